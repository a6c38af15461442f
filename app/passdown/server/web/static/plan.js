// Lays the plan out. Pieces with an edge go where dagre puts them, and the rest stay in rows below.
import { Graph, layout } from "./dagre.js";

const region = document.getElementById("outline");
const narrow = matchMedia("(max-width: 640px)");
let scrolled = 0;

// The middle of the side on which an edge leaves a card (1), or enters it (-1).
function port({ x, y, width, height }, side, downward) {
  return downward ? { x, y: y + (side * height) / 2 } : { x: x + (side * width) / 2, y };
}

function curve(points, downward) {
  const bends = points.slice(1).map((to, index) => {
    const from = points[index];
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    return `C${downward ? [from.x, y, to.x, y] : [x, from.y, x, to.y]} ${to.x},${to.y}`;
  });
  return `M${points[0].x},${points[0].y}${bends.join("")}`;
}

function laidOut(cards, edges, rankdir) {
  const graph = new Graph().setGraph({ rankdir, nodesep: 12, ranksep: narrow.matches ? 28 : 40, marginx: 4, marginy: 4 });
  for (const card of cards) graph.setNode(card.dataset.id, { width: card.offsetWidth, height: card.offsetHeight });
  // A heavy edge is kept short and straight.
  for (const edge of edges) graph.setEdge(edge.dataset.from, edge.dataset.to, { weight: edge.matches(".chain") ? 4 : 1 });
  layout(graph);
  // Among equals dagre puts the first last, so the picture is mirrored.
  const [axis, extent] = rankdir === "LR" ? ["y", graph.graph().height] : ["x", graph.graph().width];
  const points = [...graph.nodes().map((id) => graph.node(id)), ...graph.edges().flatMap((edge) => graph.edge(edge).points)];
  for (const point of points) point[axis] = extent - point[axis];
  return graph;
}

function draw() {
  const canvas = region.querySelector(".canvas");
  if (!canvas) return;
  canvas.parentElement.hidden = false;
  const [cards, edges] = [canvas.querySelectorAll(".piece"), canvas.querySelectorAll("[data-from]")];
  // A phone gets the narrower direction: downward for a long chain, and across for many parts side by side.
  const drafts = (narrow.matches ? ["TB", "LR"] : ["LR"]).map((rankdir) => laidOut(cards, edges, rankdir));
  const [graph] = drafts.sort((one, other) => one.graph().width - other.graph().width);
  const downward = graph.graph().rankdir === "TB";

  for (const card of cards) {
    const { x, y, width, height } = graph.node(card.dataset.id);
    card.style.translate = `${x - width / 2}px ${y - height / 2}px`;
  }
  for (const edge of edges) {
    const [from, to] = [graph.node(edge.dataset.from), graph.node(edge.dataset.to)];
    const between = graph.edge(edge.dataset.from, edge.dataset.to).points.slice(2, -2);
    edge.setAttribute("d", curve([port(from, 1, downward), ...between, port(to, -1, downward)], downward));
  }
  canvas.style.width = `${graph.graph().width}px`;
  canvas.style.height = `${graph.graph().height}px`;
  canvas.parentElement.scrollLeft = scrolled;
}

region.addEventListener("scroll", ({ target }) => (scrolled = target.scrollLeft), { capture: true });
new MutationObserver(draw).observe(region, { childList: true });
narrow.addEventListener("change", draw);
draw();
