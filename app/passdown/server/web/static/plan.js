// Lays the plan out. Pieces with an edge go where dagre puts them, and the rest stay in rows below.
import { Graph, layout } from "./dagre.js";

const region = document.getElementById("outline");
const MARGIN = 4;
let scrolled = 0;

function curve([from, ...points]) {
  return points.reduce((path, to, index) => {
    const last = points[index - 1] ?? from;
    const middle = (last.x + to.x) / 2;
    return `${path}C${middle} ${last.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  }, `M${from.x} ${from.y}`);
}

function draw() {
  const canvas = region.querySelector(".canvas");
  if (!canvas) return;
  canvas.parentElement.hidden = false;
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 12, ranksep: 40, marginx: MARGIN, marginy: MARGIN });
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
    edge.setAttribute("d", curve([{ x: from.x + from.width / 2, y: from.y }, ...between, { x: to.x - to.width / 2, y: to.y }]));
  }
  canvas.style.width = `${graph.graph().width}px`;
  canvas.style.height = `${graph.graph().height}px`;
  canvas.parentElement.scrollLeft = scrolled;
}

region.addEventListener("scroll", ({ target }) => (scrolled = target.scrollLeft), { capture: true });
new MutationObserver(draw).observe(region, { childList: true });
draw();
