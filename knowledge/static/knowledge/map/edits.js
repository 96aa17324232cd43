// Each change that a person can make: what is sent, how it looks meanwhile, and what is offered if it is refused.
import { ask, quoted, tell } from "./notices.js";
import { make, say, texts } from "./page.js";

const BLANK_NODE = { summary: "", notes: "", status: "seed", tags: [], questions: [], sources: [], provenance: "user", collapsed: false };

const patch = (rows, id, fields) => rows.has(id) && rows.set(id, { ...rows.get(id), ...fields });
const reasonFor = (refusal) => (refusal.code === "NOT_FOUND" ? texts.notFound : (refusal.message ?? texts.failed));

export class Edits {
  constructor(store, goTo) {
    Object.assign(this, { store, goTo });
  }

  addNode({ title, x, y, parent, label = "" }) {
    const makes = { node: this.store.newKey(), edge: this.store.newKey() };
    const preview = ({ nodes, edges }, { arguments: given, isHeld }) => {
      nodes.set(makes.node, { ...BLANK_NODE, id: makes.node, title: given.title, x, y, isHeld });
      edges.set(makes.edge, { id: makes.edge, from: given.parent, to: makes.node, label });
    };
    const refused = (refusal, write) => {
      if (refusal.code === "POSSIBLE_DUPLICATE") this.#offerDuplicates(refusal, write);
      else if (refusal.code === "NOT_FOUND") this.#keepTyping(refusal, write, write.arguments.title, texts.addAnyway, { parent: null });
      else this.#keepTyping(refusal, write, write.arguments.title);
    };
    this.#write("add_node", { title, at: [x, y], parent, label, once: `once ${makes.node}` }, { makes, preview, refused });
    return makes.node;
  }

  // `seen` is what the field held when the person began. The server keeps what others have added since.
  editNode(node, field, typed, seen) {
    const held = this.#heldCreationOf(node);
    if (held && field === "title") return this.store.resend(held, { title: typed });
    const refused = (refusal, write) => {
      if (refusal.code === "VERSION_CONFLICT") this.#offerBothTexts(refusal, write, field, typed);
      else this.#keepTyping(refusal, write, [typed].flat().join("\n"));
    };
    const preview = ({ nodes }) => patch(nodes, node, { [field]: typed });
    this.#write("edit_node", { node, typed: { [field]: typed }, seen: { [field]: seen } }, { preview, refused });
  }

  deleteNodes(keys) {
    const ids = keys.filter((key) => !this.#heldCreationOf(key));
    keys.map((key) => this.#heldCreationOf(key)).forEach((held) => held && this.store.drop(held));
    if (ids.length) this.#write("delete_nodes", { ids }, { preview: ({ nodes }) => ids.forEach((id) => nodes.delete(id)) });
  }

  moveNodes(from, dx, dy) {
    const moved = [...from].filter((node) => this.store.graph.nodes.has(node.id));
    const places = moved.map((node) => [node.id, Math.round(node.x + dx), Math.round(node.y + dy)]);
    const preview = ({ nodes }) => places.forEach(([id, x, y]) => patch(nodes, id, { x, y }));
    if (places.length) this.#write("move_nodes", { places }, { preview });
  }

  collapse(node, collapsed) {
    this.#write("collapse", { node, is_collapsed: collapsed }, { preview: ({ nodes }) => patch(nodes, node, { collapsed }) });
  }

  tidy(shown) {
    this.#write("tidy", {}, { shown });
  }

  // Returns the edge, which is the one that they have if they are connected already.
  connect(source, target) {
    const known = this.store.graph.edgesOf(source).find((edge) => edge.from === target || edge.to === target);
    if (known) return known.id;
    const id = this.store.newKey();
    const preview = ({ edges }) => edges.set(id, { id, from: source, to: target, label: "" });
    this.#write("connect", { source, target }, { makes: { edge: id }, preview });
    return id;
  }

  labelEdge(edge, label) {
    const refused = (refusal, write) => this.#keepTyping(refusal, write, label);
    this.#write("label_edge", { edge, label }, { preview: ({ edges }) => patch(edges, edge, { label }), refused });
  }

  deleteEdge(edge) {
    this.#write("delete_edge", { edge }, { preview: ({ edges }) => edges.delete(edge) });
  }

  addSource(node, reference) {
    this.#write("add_source", { node, reference }, { refused: (refusal, write) => this.#keepTyping(refusal, write, reference) });
  }

  removeSource(node, source) {
    const preview = ({ nodes }) => patch(nodes, node, { sources: nodes.get(node)?.sources.filter((one) => one.id !== source) });
    this.#write("remove_source", { node, source }, { preview });
  }

  undo(operationId, confirm = false, seen = "") {
    this.#takeBack("undo", { operation_id: operationId, confirm, seen });
  }

  stepBack(redo) {
    const last = this.store.unsaved.at(-1);
    if (last?.isHeld && !redo) this.store.drop(last);
    else this.#takeBack("step_back", { redo });
  }

  #takeBack(deed, given) {
    const refused = (refusal, write) => {
      if (refusal.code !== "CONFIRM_REQUIRED") return this.#giveUp(refusal, write);
      this.store.drop(write);
      ask([texts.undoConflict, make("ul", { className: "g-bullets" }, ...refusal.obstacles.map((one) => make("li", {}, one)))], {
        [texts.undoAnyway]: () => this.undo(refusal.operation_id ?? given.operation_id, true, refusal.seen),
        [texts.cancel]: () => {},
      });
    };
    this.#write(deed, given, { refused, isSentOnce: true, done: ({ summary }) => tell(given.redo ? texts.redid : say("undid", summary)) });
  }

  #write(deed, given, more) {
    this.store.write({ deed, arguments: given, refused: (refusal, write) => this.#giveUp(refusal, write), ...more });
  }

  #heldCreationOf(key) {
    return this.store.unsaved.find((write) => write.isHeld && write.makes?.node === key);
  }

  #giveUp(refusal, write) {
    this.store.drop(write);
    tell(reasonFor(refusal));
  }

  #hold(write, parts, again, changes, discard = texts.discard) {
    write.notice = ask(parts, { [again]: () => this.store.resend(write, changes), [discard]: () => this.store.drop(write) });
  }

  #keepTyping(refusal, write, typed, again = texts.tryAgain, changes = {}) {
    this.#hold(write, [`${reasonFor(refusal)} ${texts.notSaved}`, quoted(typed)], again, changes);
  }

  #offerDuplicates({ candidates }, write) {
    const link = ({ id, title }) => make("li", {}, make("button", { className: "g-link", onclick: () => this.goTo(id) }, title));
    const list = make("ul", { className: "g-bullets" }, ...candidates.map(link));
    this.#hold(write, [say("duplicate", write.arguments.title), list], texts.addAnyway, { allow_duplicate: true });
  }

  #offerBothTexts({ stored }, write, field, typed) {
    const parts = [texts.conflict, quoted(stored), texts.yours, quoted(typed)];
    this.#hold(write, parts, texts.keepMine, { seen: { [field]: stored } }, texts.keepTheirs);
  }
}
