// The map at one moment, and what follows from its shape. Nodes and edges are replaced and never changed in place.
import { sizes } from "./page.js";

export class Graph {
  #from = new Map();
  #to = new Map();

  // `folds` holds what is collapsed or expanded in this tab only.
  constructor(nodes, edges, folds) {
    this.nodes = nodes;
    this.edges = new Map([...edges].filter(([, edge]) => nodes.has(edge.from) && nodes.has(edge.to)));
    this.folds = folds;
    for (const edge of this.edges.values()) {
      (this.#from.get(edge.from) ?? this.#from.set(edge.from, []).get(edge.from)).push(edge);
      (this.#to.get(edge.to) ?? this.#to.set(edge.to, []).get(edge.to)).push(edge);
    }
    this.shown = this.#unfolded();
  }

  edgesOf = (id) => [...(this.#to.get(id) ?? []), ...(this.#from.get(id) ?? [])];
  childrenOf = (id) => (this.#from.get(id) ?? []).map((edge) => edge.to);
  parentsOf = (id) => (this.#to.get(id) ?? []).map((edge) => edge.from);
  isCollapsed = (id) => this.folds.get(id) ?? this.nodes.get(id).collapsed;
  branchOf = (ids) => this.#reach(ids, this.childrenOf);
  ancestorsOf = (id) => this.#reach(this.parentsOf(id), this.parentsOf);
  shownNodes = () => [...this.shown].map((id) => this.nodes.get(id));

  // With the nodes that they hide, which have to move along.
  withHidden(ids) {
    return this.#reach(ids, (id) => this.childrenOf(id).filter((child) => !this.shown.has(child)));
  }

  // Each of these after its parents among them.
  fromTheRoots(ids) {
    const roots = [...ids].filter((id) => !this.parentsOf(id).some((parent) => ids.has(parent)));
    return [...new Set([...this.#reach(roots, (id) => this.childrenOf(id).filter((child) => ids.has(child))), ...ids])];
  }

  // The first place, going down, that overlaps nothing.
  freeSpot(x, y) {
    const inColumn = [...this.nodes.values()].filter((node) => Math.abs(node.x - x) < sizes.width);
    for (const other of inColumn.map((node) => node.y).sort((one, another) => one - another)) {
      if (Math.abs(other - y) < sizes.row) y = other + sizes.row;
    }
    return { x, y };
  }

  // Sideways, a node that is connected goes before a nearer one that is not.
  neighbour(id, [dx, dy]) {
    const start = this.nodes.get(id);
    const along = (node) => (node.x - start.x) * dx + (node.y - start.y) * dy;
    const across = (node) => Math.abs((node.x - start.x) * dy + (node.y - start.y) * dx);
    const ahead = this.shownNodes().filter((node) => along(node) > 0);
    const joined = new Set(dx ? [...this.parentsOf(id), ...this.childrenOf(id)] : []);
    const connected = ahead.filter((node) => joined.has(node.id));
    return least(connected.length ? connected : ahead, (node) => along(node) + 3 * across(node));
  }

  nearest({ x, y }) {
    return least(this.shownNodes(), (node) => Math.hypot(node.x - x, node.y - y));
  }

  // A node that only points into a collapsed branch of a larger tree is folded away with that branch.
  #unfolded() {
    const [shown, covered] = [new Set(), new Set()];
    const trees = this.#roots().map((root) => [root, this.branchOf([root])]);
    for (const [root, branch] of trees.sort((one, other) => other[1].size - one[1].size)) {
      const children = this.childrenOf(root);
      if (children.length && children.every((child) => covered.has(child) && !shown.has(child))) continue;
      this.#reach([root], (id) => (this.isCollapsed(id) ? [] : this.childrenOf(id))).forEach((id) => shown.add(id));
      branch.forEach((id) => covered.add(id));
    }
    return shown;
  }

  // A ring has no node without a parent, so it is opened at its first.
  #roots() {
    const roots = [...this.nodes.keys()].filter((id) => !this.#to.has(id));
    const reached = this.branchOf(roots);
    for (const id of this.nodes.keys()) {
      if (reached.has(id)) continue;
      roots.push(id);
      this.branchOf([id]).forEach((one) => reached.add(one));
    }
    return roots;
  }

  #reach(ids, next) {
    const reached = new Set(ids);
    for (const id of reached) next(id).forEach((one) => reached.add(one));
    return reached;
  }
}

const least = (items, cost) => items.reduce((best, item) => (best && cost(best) <= cost(item) ? best : item), null);
