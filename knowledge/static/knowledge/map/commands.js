// What the keys, the buttons and the pointer can ask for.
import { copyContext } from "./copying.js";
import { Edits } from "./edits.js";
import { tell } from "./notices.js";
import { byId, focusStage, mayEdit, sizes, texts } from "./page.js";
import { TitleEditor } from "./title-editor.js";

const [ZOOM_STEP, NUDGE] = [1.25, 24];
const cornerFor = ({ x, y }) => ({ x: Math.round(x - sizes.width / 2), y: Math.round(y - sizes.height / 2) });

export class Commands {
  constructor(store, selection, camera) {
    Object.assign(this, { store, selection, camera });
    this.edits = new Edits(store, (id) => this.goTo(id));
    this.editor = new TitleEditor(camera, () => this.addChild());
  }

  get graph() {
    return this.store.graph;
  }

  addIdea(point) {
    const { x, y } = cornerFor(point ?? this.camera.middle);
    this.#begin(() => (point ? { x, y } : this.graph.freeSpot(x, y)));
  }

  addChild(label = "") {
    const { lead } = this.selection;
    if (!lead) return this.addIdea();
    if (this.graph.isCollapsed(lead.id)) this.toggleFold(lead.id);
    this.#begin(() => this.graph.freeSpot(lead.x + sizes.column, lead.y), lead, label);
  }

  addRelated() {
    this.addChild(texts.related);
  }

  addSibling() {
    const { lead } = this.selection;
    if (!lead) return this.selection.edge ? this.rename() : this.addIdea();
    const parent = this.graph.parentsOf(lead.id).find((id) => this.graph.shown.has(id) && !this.graph.isCollapsed(id));
    this.#begin(() => this.graph.freeSpot(lead.x, lead.y), this.graph.nodes.get(parent));
  }

  rename() {
    const { lead } = this.selection;
    if (!lead) return this.inspect();
    const commit = (title) => title === lead.title || this.edits.editNode(lead.id, "title", title, lead.title);
    this.editor.open(lead, commit, { title: lead.title });
  }

  remove() {
    const { ids, lead, edge } = this.selection;
    if (edge) {
      this.edits.deleteEdge(edge.id);
      this.selection.set([edge.from]);
    } else if (ids.length) {
      const parents = lead ? this.graph.parentsOf(lead.id).filter((id) => !ids.includes(id)) : [];
      this.edits.deleteNodes(ids);
      this.selection.set(parents.slice(0, 1));
    }
  }

  connect(ids = this.selection.ids) {
    if (ids.length === 2) this.selection.set([], this.edits.connect(...ids));
    else tell(texts.selectTwo);
  }

  nudge([dx, dy]) {
    const nodes = [...this.graph.withHidden(this.selection.ids)].map((id) => this.graph.nodes.get(id));
    this.edits.moveNodes(nodes, dx * NUDGE, dy * NUDGE);
  }

  tidy() {
    this.edits.tidy(() => this.editor.isOpen || this.fit());
  }

  undo() {
    this.edits.stepBack(false);
  }

  redo() {
    this.edits.stepBack(true);
  }

  // A reader's folding stays in their tab.
  toggleFold(id = this.selection.lead?.id) {
    if (!this.graph.childrenOf(id).length) return;
    const collapsed = !this.graph.isCollapsed(id);
    if (mayEdit) {
      this.store.folds.delete(id);
      this.edits.collapse(id, collapsed);
    } else {
      this.store.folds.set(id, collapsed);
      this.store.redraw();
    }
  }

  step(direction) {
    const { lead, edge } = this.selection;
    const next = lead ? this.graph.neighbour(lead.id, direction) : (this.graph.nodes.get(edge?.from) ?? this.graph.nearest(cornerFor(this.camera.middle)));
    if (!next) return;
    this.selection.set([next.id]);
    this.camera.reveal(next);
  }

  // Reversed, so that the branch's root stays the node that the keys act on.
  selectBranch() {
    this.selection.set([...this.graph.branchOf(this.selection.ids)].reverse());
  }

  selectAll() {
    this.selection.set(this.graph.nodes.keys());
  }

  selectNothing() {
    this.selection.set([]);
  }

  // Whatever hides the node is opened in this tab only, since looking for something should change nothing.
  goTo(id) {
    const key = this.store.keyOf(id);
    if (!this.graph.nodes.has(key)) return tell(texts.notFound);
    if (!this.graph.shown.has(key)) {
      const above = [key, ...(this.graph.parentsOf(key).length ? [] : this.graph.childrenOf(key))].flatMap((one) => [...this.graph.ancestorsOf(one)]);
      above.forEach((one) => this.graph.isCollapsed(one) && this.store.folds.set(one, false));
      this.store.redraw();
    }
    this.selection.set([key]);
    this.camera.centreOn(this.graph.nodes.get(key));
    focusStage();
  }

  inspect() {
    byId("inspector").querySelector("[data-pane]:not([hidden]) :is(textarea, input, button, a)")?.focus();
  }

  copy() {
    copyContext(this.store, this.graph.fromTheRoots(this.graph.withHidden(this.selection.ids)));
  }

  search() {
    if (this.editor.isOpen) focusStage();
    if (!byId("search").open) byId("search").showModal();
    byId("search").querySelector("input").select();
  }

  help() {
    byId("help").showModal();
  }

  zoomIn() {
    this.camera.zoom(ZOOM_STEP);
  }

  zoomOut() {
    this.camera.zoom(1 / ZOOM_STEP);
  }

  fit() {
    this.camera.fit(this.graph.shownNodes());
  }

  // The place is worked out again at the end, since another's node may have taken it during the typing.
  #begin(findPlace, parent, label) {
    const commit = (title) => this.selection.set([this.edits.addNode({ title, ...findPlace(), parent: parent?.id, label })]);
    this.editor.open(findPlace(), commit, { parent });
  }
}
