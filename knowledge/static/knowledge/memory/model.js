// The nodes and links on show. A node that has ever been shown keeps its object, and so its place.
export class Model {
  nodes = [];
  links = [];
  #known = new Map();
  #shown = new Set();

  // Returns the nodes that have no place yet.
  load(picture) {
    this.nodes = picture.nodes.map((fields) => {
      const node = this.#known.get(fields.id) ?? { x: NaN, y: NaN, vx: 0, vy: 0, isFree: false, goal: null };
      this.#known.set(fields.id, node);
      return Object.assign(node, fields, { links: [], radius: Math.min(16, 4 + 1.5 * Math.sqrt(fields.degree)) });
    });
    this.links = picture.links.map(([from, to, weight, type]) => ({ source: this.nodes[from], target: this.nodes[to], weight, type }));
    for (const link of this.links) {
      link.source.links.push(link);
      if (link.target !== link.source) link.target.links.push(link);
    }
    // Names settle ties, so that one graph starts from the same places on any database.
    this.nodes.sort((one, other) => other.degree - one.degree || one.name.localeCompare(other.name));
    this.#shown = new Set(this.nodes);
    return this.nodes.filter((node) => Number.isNaN(node.x));
  }

  find(id) {
    const node = this.#known.get(id);
    return this.#shown.has(node) ? node : null;
  }

  forgetPlacesOfAbsent() {
    for (const [id, node] of this.#known) if (!this.#shown.has(node)) this.#known.delete(id);
  }
}

export const beyond = (link, node) => (link.source === node ? link.target : link.source);
