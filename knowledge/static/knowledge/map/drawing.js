// Keeps the elements of nodes and edges in step with the graph, touching only those that differ.
// What is far out of view has no element, so that a large map costs the browser little more than a small one.
import { assistantMark, byId, icon, make, mayEdit, sizes, texts } from "./page.js";

const LONGEST_LABEL = 24;
const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);

export class Drawing {
  // Nodes in the person's hand, as { starts, dx, dy }. They stay there whatever the server sends.
  drag = null;
  #nodes = new Map();
  #edges = new Map();
  #known = null;

  constructor(store, selection, camera) {
    Object.assign(this, { store, selection, camera });
  }

  draw() {
    const { graph, latest } = this.store;
    const [{ lead }, isNear] = [this.selection, this.camera.nearView()];
    const nodes = graph.shownNodes().filter((node) => node === lead || isNear(this.#placeOf(node.id)));
    const isDrawn = ({ from, to }) => graph.shown.has(from) && graph.shown.has(to) && isNear(this.#placeOf(from), this.#placeOf(to));
    const edges = [...graph.edges.values()].filter(isDrawn);
    keepOnly(this.#nodes, nodes);
    keepOnly(this.#edges, edges);
    nodes.forEach((node) => this.#drawNode(node));
    edges.forEach((edge) => this.#drawEdge(edge));
    if (latest) this.#known = graph.nodes;
    byId("empty").hidden = !latest || graph.nodes.size > 0;
    if (lead) byId("stage").setAttribute("aria-activedescendant", `node-${lead.id}`);
    else byId("stage").removeAttribute("aria-activedescendant");
  }

  #placeOf(id) {
    const start = this.drag?.starts.get(id);
    return start ? { x: start.x + this.drag.dx, y: start.y + this.drag.dy } : this.store.graph.nodes.get(id);
  }

  #drawNode(node) {
    const { graph } = this.store;
    const drawn = this.#nodes.get(node.id) ?? this.#addNode(node);
    const { element } = drawn;
    const { x, y } = this.#placeOf(node.id);
    ifChanged(drawn, "place", `translate(${x}px, ${y}px)`, (place) => (element.style.transform = place));
    ifChanged(drawn, "selected", this.selection.chosenIds.has(node.id), (is) => (element.ariaSelected = is));
    if (drawn.graph === graph) return;
    drawn.graph = graph;
    const children = graph.childrenOf(node.id).length;
    const face = {
      title: node.title,
      summary: node.summary.slice(0, 120),
      status: node.status,
      isByAssistant: node.provenance === "ai",
      isHeld: Boolean(node.isHeld),
      counts: [node.notes ? 1 : 0, node.questions.length, node.sources.length],
      hasChildren: children > 0,
      hidden: children && graph.isCollapsed(node.id) ? children : 0,
    };
    ifChanged(drawn, "face", JSON.stringify(face), () => paint(element, face));
  }

  #addNode(node) {
    const element = make("div", { className: "g-map-node", id: `node-${node.id}`, role: "option" });
    element.dataset.node = node.id;
    element.classList.toggle("g-map-arrived", node.provenance === "ai" && this.#known?.has(node.id) === false);
    byId("nodes").append(element);
    return this.#nodes.set(node.id, { element }).get(node.id);
  }

  #drawEdge(edge) {
    const drawn = this.#edges.get(edge.id) ?? this.#addEdge(edge);
    const [grip, line, label] = drawn.element.children;
    const { path, x, y } = curve(this.#placeOf(edge.from), this.#placeOf(edge.to));
    ifChanged(drawn, "path", path, () => {
      [grip, line].forEach((one) => one.setAttribute("d", path));
      label.setAttribute("transform", `translate(${x} ${y})`);
    });
    ifChanged(drawn, "label", edge.label, (text) => (label.textContent = text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text));
    ifChanged(drawn, "selected", this.selection.chosenEdge === edge.id, (is) => drawn.element.classList.toggle("g-map-chosen", is));
  }

  #addEdge(edge) {
    const element = svg("g");
    element.dataset.edge = edge.id;
    element.append(svg("path"), svg("path"), svg("text"));
    byId("edges").append(element);
    return this.#edges.set(edge.id, { element }).get(edge.id);
  }
}

// The line to a node that is not there yet, or to the pointer. Without ends, it is rubbed out.
export const sketchEdge = (from, to) => byId("sketch").setAttribute("d", from && to ? curve(from, to).path : "");

function curve(from, to) {
  const isForward = to.x >= from.x + sizes.width;
  const isBackward = from.x >= to.x + sizes.width;
  const [x1, x2] = [from.x + (isBackward ? 0 : sizes.width), to.x + (isForward ? 0 : sizes.width)];
  const [y1, y2] = [from.y + sizes.height / 2, to.y + sizes.height / 2];
  // Within one column, the edge swings out to the right.
  const bend = isForward || isBackward ? (x1 + x2) / 2 : Math.max(x1, x2) + 56;
  return { path: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`, x: (x1 + x2 + 6 * bend) / 8, y: (y1 + y2) / 2 };
}

function paint(element, face) {
  const kinds = [["notes", texts.hasNotes], ["help", texts.questions], ["link", texts.sources]];
  const counts = kinds.map(([name, title], at) => face.counts[at] && make("span", { title }, icon(name), at && String(face.counts[at])));
  Object.assign(element.dataset, { status: face.status, byAssistant: face.isByAssistant, held: face.isHeld });
  element.ariaLabel = face.isByAssistant ? `${face.title} (${texts.byAssistant})` : face.title;
  const parts = [
    make("b", { title: face.title }, face.title),
    make("small", {}, make("span", { className: "g-map-summary" }, face.summary || texts.statuses[face.status]), ...counts),
    face.isByAssistant && assistantMark(),
    face.hasChildren && make("span", { className: "g-map-fold", title: face.hidden ? texts.expand : texts.collapse }, face.hidden ? `+${face.hidden}` : "−"),
    mayEdit && make("span", { className: "g-map-handle", title: texts.dragToConnect }),
  ];
  element.replaceChildren(...parts.filter(Boolean));
}

function ifChanged(drawn, name, value, apply) {
  if (drawn[name] !== value) apply((drawn[name] = value));
}

function keepOnly(drawn, rows) {
  const ids = new Set(rows.map((row) => row.id));
  for (const [id, { element }] of drawn) {
    if (ids.has(id)) continue;
    element.remove();
    drawn.delete(id);
  }
}
