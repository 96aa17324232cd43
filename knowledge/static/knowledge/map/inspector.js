// The details of what is selected.
import { choicesIn, Chooser } from "./chooser.js";
import { addsEntries, TextField } from "./fields.js";
import { assistantMark, byId, fillList, focusStage, isComposing, make, mayEdit, onLeaving, say, texts } from "./page.js";
import { get } from "./server.js";

const LINKABLE = /^(https?:\/\/|mailto:)\S+$/i;
const ADDRESS = /^(https?:\/\/|mailto:|www\.|doi\.org\/|(doi: *)?10\.\d{4,9}\/)\S+$/i;
const panel = byId("inspector");
const field = (name) => panel.querySelector(`[name=${name}]`);
const list = (name) => panel.querySelector(`[data-list=${name}]`);

export class Inspector {
  #node = null;

  constructor(store, selection, edits) {
    Object.assign(this, { store, selection, edits });
    const saveText = (name) => (node, typed) => (name !== "title" || typed.trim()) && edits.editNode(node.id, name, typed, node[name]);
    this.texts = ["title", "summary", "notes"].map((name) => new TextField(field(name), saveText(name)));
    this.label = new TextField(field("label"), (edge, typed) => edits.labelEdge(edge.id, typed));
    this.sources = new Chooser(field("source"), byId("documents"), (text) => this.#findSources(text));
    for (const name of ["tags", "questions"]) addsEntries(field(name), (text) => this.#editList(name, [...this.#node[name], text]));
    onLeaving(field("source"), () => this.#keepAddress());
    field("status").disabled = !mayEdit;
    field("status").addEventListener("change", ({ target }) => edits.editNode(this.#node.id, "status", target.value));
    panel.addEventListener("keydown", (event) => event.key === "Escape" && !isComposing(event) && focusStage());
    // What was held back from a field while it had the focus is shown once it is left.
    panel.addEventListener("focusout", () => setTimeout(() => this.draw()));
  }

  get hasTyping() {
    return [...this.texts, this.label].some((one) => one.isDirty) || Boolean(field("tags").value || field("questions").value || field("source").value);
  }

  draw() {
    const { ids, edge } = this.selection;
    const pane = edge ? "edge" : ["map", "node", "nodes"][Math.min(ids.length, 2)];
    // Someone else has deleted what is being written about. Its fields stay until they are left.
    if (pane === "map" && panel.contains(document.activeElement) && document.activeElement.matches("input, textarea")) return;
    for (const one of panel.querySelectorAll("[data-pane]")) one.hidden = one.dataset.pane !== pane;
    if (pane === "node") this.#drawNode(this.store.graph.nodes.get(ids[0]));
    if (pane === "nodes") byId("count").textContent = say("selected", ids.length);
    if (pane === "edge") {
      byId("ends").textContent = `${this.#titleOf(edge.from)} → ${this.#titleOf(edge.to)}`;
      this.label.show(edge);
    }
  }

  #drawNode(node) {
    if (node.id !== this.#node?.id) {
      const [left, typed] = [this.#node, field("source").value];
      this.#node = node;
      this.sources.clear();
      if (left) this.#addAddress(left, typed);
    }
    this.#node = node;
    byId("maker").replaceChildren(node.provenance === "ai" ? assistantMark() : "", node.made_by ? say("madeBy", node.made_by) : texts.unsaved, ...(node.credits ?? []).map((one) => ` · ${one}`));
    this.texts.forEach((one) => one.show(node));
    if (field("status").value !== node.status) field("status").value = node.status;
    for (const name of ["tags", "questions"]) {
      const without = (text) => this.#editList(name, this.#node[name].filter((one) => one !== text));
      fillList(list(name), node[name], (text) => removable(text, text, () => without(text)));
    }
    fillList(list("sources"), node.sources, (source) =>
      removable(sourceLine(source), source.title || source.url, () => this.edits.removeSource(this.#node.id, source.id)));
    const edges = this.store.graph.edgesOf(node.id).map(({ id, from, to, label }) => ({
      id,
      label,
      text: from === node.id ? `→ ${this.#titleOf(to)}` : `← ${this.#titleOf(from)}`,
    }));
    fillList(list("edges"), edges, (edge) => this.#edgeRow(edge));
  }

  #edgeRow({ id, label, text }) {
    const onclick = () => {
      this.selection.set([], id);
      field("label").focus();
    };
    return make("li", {}, make("button", { className: "g-title", onclick }, text), make("span", { className: "g-small" }, label));
  }

  #titleOf(id) {
    return this.store.graph.nodes.get(id).title;
  }

  #editList(name, entries) {
    this.edits.editNode(this.#node.id, name, entries, this.#node[name]);
  }

  #keepAddress() {
    const typed = field("source").value;
    if (ADDRESS.test(typed.trim())) this.sources.clear();
    this.#addAddress(this.#node, typed);
  }

  #addAddress(node, typed) {
    if (ADDRESS.test(typed.trim())) this.edits.addSource(node.id, typed.trim());
  }

  async #findSources(text) {
    const node = this.#node.id;
    const adding = (reference) => () => {
      this.sources.clear();
      this.edits.addSource(node, reference);
    };
    if (ADDRESS.test(text)) return [{ title: text, detail: texts.addAddress, choose: adding(text) }];
    return choicesIn(await get("documents", { q: text }), ({ id, title, kind }) => ({ title, detail: kind, choose: adding(id) }));
  }
}

function removable(content, name, remove) {
  const onclick = ({ target }) => {
    target.closest("div").querySelector("input").focus();
    remove();
  };
  const button = mayEdit && make("button", { className: "g-map-remove", title: texts.remove, ariaLabel: `${texts.remove}: ${name}`, onclick }, "×");
  return make("li", {}, make("span", {}, content), button);
}

function sourceLine({ address, url, title, kind, notes }) {
  const href = address ?? (LINKABLE.test(url) ? url : "");
  const name = href ? make("a", { className: "g-link", href, target: "_blank", rel: "noopener noreferrer" }, title || url) : title || url;
  return make("span", {}, make("span", { className: "g-chip" }, kind), " ", name, notes && make("small", { className: "g-small" }, ` ${notes}`));
}
