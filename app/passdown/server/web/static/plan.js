// Lays the plan out. Pieces with an edge go where dagre puts them, and the rest stay in rows below.
import { Graph, layout } from "./dagre.js";

const region = document.getElementById("outline");
const narrow = matchMedia("(max-width: 640px)");
let scrolled = 0;

// The middle of the side on which an edge leaves a card (1), or enters it (-1).
function port({ x, y, width, height }, side) {
  return narrow.matches ? { x, y: y + (side * height) / 2 } : { x: x + (side * width) / 2, y };
}

function curve(points) {
  const bends = points.slice(1).map((to, index) => {
    const from = points[index];
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    return `C${narrow.matches ? [from.x, y, to.x, y] : [x, from.y, x, to.y]} ${to.x},${to.y}`;
  });
  return `M${points[0].x},${points[0].y}${bends.join("")}`;
}

function draw() {
  const canvas = region.querySelector(".canvas");
  if (!canvas) return;
  canvas.parentElement.hidden = false;
  const graph = new Graph().setGraph({ rankdir: narrow.matches ? "TB" : "LR", nodesep: 12, ranksep: 40, marginx: 4, marginy: 4 });
  const [cards, edges] = [canvas.querySelectorAll(".piece"), canvas.querySelectorAll("[data-from]")];
  for (const card of cards) graph.setNode(card.dataset.id, { width: card.offsetWidth, height: card.offsetHeight });
  // A heavy edge is kept short and straight.
  for (const edge of edges) graph.setEdge(edge.dataset.from, edge.dataset.to, { weight: edge.matches(".chain") ? 4 : 1 });
  layout(graph);

  for (const card of cards) {
    const { x, y, width, height } = graph.node(card.dataset.id);
    card.style.translate = `${x - width / 2}px ${y - height / 2}px`;
  }
  for (const edge of edges) {
    const [from, to] = [graph.node(edge.dataset.from), graph.node(edge.dataset.to)];
    const between = graph.edge(edge.dataset.from, edge.dataset.to).points.slice(2, -2);
    edge.setAttribute("d", curve([port(from, 1), ...between, port(to, -1)]));
  }
  canvas.style.width = `${graph.graph().width}px`;
  canvas.style.height = `${graph.graph().height}px`;
  canvas.parentElement.scrollLeft = scrolled;
}

region.addEventListener("scroll", ({ target }) => (scrolled = target.scrollLeft), { capture: true });
new MutationObserver(draw).observe(region, { childList: true });
narrow.addEventListener("change", draw);
draw();
