// Zooms the graph, and lights up all that comes before and after the object that is pointed at.
const canvas = document.getElementById("graph");

// Smaller than this, names cannot be read. Only the visitor goes there.
const legible = 0.75;
let scale = 1;

const size = () => canvas.firstElementChild.viewBox.baseVal;

function zoom(to) {
  const before = scale;
  scale = Math.min(Math.max(to, 0.05), 2);
  const middle = (scrolled, visible) => ((scrolled + visible / 2) * scale) / before - visible / 2;
  const place = [middle(canvas.scrollLeft, canvas.clientWidth), middle(canvas.scrollTop, canvas.clientHeight)];
  canvas.style.setProperty("--graph-width", `${Math.floor(size().width * scale)}px`);
  canvas.scrollTo(...place);
}

// centre scrolls the canvas, and not the page, to a node.
function centre(node) {
  const [inner, outer] = [node, canvas].map((element) => element.getBoundingClientRect());
  canvas.scrollBy(inner.x - outer.x - (outer.width - inner.width) / 2, inner.y - outer.y - (outer.height - inner.height) / 2);
}

function light(object) {
  const edges = [...canvas.querySelectorAll(".edge")];
  const lit = new Set();
  for (const [near, far] of [["from", "to"], ["to", "from"]]) {
    const reached = new Set([object]);
    for (const each of reached) {
      for (const edge of edges.filter((edge) => edge.dataset[near] === each)) {
        reached.add(edge.dataset[far]);
        lit.add(edge);
      }
      lit.add(each);
    }
  }
  canvas.classList.toggle("lighting", object !== undefined);
  for (const part of canvas.querySelectorAll(".edge, .node")) part.classList.toggle("lit", lit.has(part.dataset.object ?? part));
}

if (canvas) {
  zoom(Math.min(Math.max(canvas.clientWidth / size().width, legible), 1));
  const first = ["[aria-current]", ".failed", ".stacked"].map((which) => canvas.querySelector(which)).find(Boolean);
  canvas.scrollTo(0, 0);
  if (first) centre(first);

  for (const button of document.querySelectorAll("[data-zoom]")) {
    const whole = () => Math.min(canvas.clientWidth / size().width, parseFloat(getComputedStyle(canvas).maxHeight) / size().height, 1);
    button.addEventListener("click", () => zoom(button.dataset.zoom === "fit" ? whole() : scale * button.dataset.zoom));
  }
  for (const type of ["pointerover", "focusin"]) canvas.addEventListener(type, (event) => light(event.target.closest(".node")?.dataset.object));
  for (const type of ["pointerleave", "focusout"]) canvas.addEventListener(type, () => light());
}
