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

// update gives an element new content. What has not changed stays, with its focus and any click under way.
function update(element, fresh) {
  const [old, now] = [[...element.childNodes], [...fresh.childNodes]];
  if (old.length !== now.length) return element.replaceChildren(...now);
  for (const [i, child] of old.entries()) {
    if (child.cloneNode().isEqualNode(now[i].cloneNode())) update(child, now[i]);
    else child.replaceWith(now[i]);
  }
}

async function refresh() {
  const fresh = (await fetchPage("/activity")).body;
  const { stamp, busy } = fresh.firstElementChild.dataset;
  const following = busy !== undefined && document.querySelector("[data-live='while busy']");
  const parts = document.querySelectorAll("[data-live]");
  if (parts.length > 0 && (stamp !== shown || following)) {
    const page = await fetchPage(location.href);
    for (const part of parts) update(part, page.getElementById(part.id) ?? part);
  }
  update(activity, fresh);
  shown = stamp;
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, "busy" in pulse() ? 400 : 1000));
  if (!document.hidden) await refresh().catch(() => {}); // the monitor may be restarting
}
