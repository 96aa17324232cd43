// Some nodes, or one edge. Only the person changes it: a row that goes away is passed over, and counts again if it returns.
export class Selection extends EventTarget {
  chosenIds = new Set();
  chosenEdge = null;

  constructor(store) {
    super();
    this.store = store;
  }

  get ids() {
    return [...this.chosenIds].filter((id) => this.store.graph.nodes.has(id));
  }

  // The node that the keys act on: the last one chosen.
  get lead() {
    return this.store.graph.nodes.get(this.ids.findLast((id) => this.store.graph.shown.has(id)));
  }

  get edge() {
    return this.store.graph.edges.get(this.chosenEdge);
  }

  set(ids, edge = null) {
    this.chosenIds = new Set(ids);
    this.chosenEdge = edge;
    this.dispatchEvent(new Event("change"));
  }

  toggle(id) {
    this.set(this.chosenIds.has(id) ? this.ids.filter((one) => one !== id) : [...this.ids, id]);
  }
}
