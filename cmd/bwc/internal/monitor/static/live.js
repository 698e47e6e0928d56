// Keeps the parts of a page that are marked data-live up to date. Asking for the activity takes no
// lock, so an open tab reads the warehouse only when a writer has come or gone.
const activity = document.getElementById("activity");
const pulse = () => activity.firstElementChild.dataset;
let shown = pulse().stamp;

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// replace gives an element new content, and keeps the keyboard's place in it.
function replace(element, fresh) {
  if (!fresh || element.innerHTML === fresh.innerHTML) return;
  const controls = () => [...element.querySelectorAll("a, button, summary")];
  const focused = element.contains(document.activeElement) && document.activeElement.outerHTML;
  element.replaceChildren(...fresh.childNodes);
  controls().find((control) => control.outerHTML === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const fresh = (await fetchPage("/activity")).body;
  const { stamp, busy } = fresh.firstElementChild.dataset;
  const following = busy !== undefined && document.querySelector("[data-live='while busy']");
  const parts = document.querySelectorAll("[data-live]");
  if (parts.length > 0 && (stamp !== shown || following)) {
    const page = await fetchPage(location.href);
    for (const part of parts) replace(part, page.getElementById(part.id));
  }
  replace(activity, fresh);
  shown = stamp;
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, "busy" in pulse() ? 400 : 1000));
  if (!document.hidden) await refresh().catch(() => {}); // the monitor may be restarting
}
