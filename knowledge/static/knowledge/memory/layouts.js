// Where nodes go. Each layout arranges all of them when it is chosen, and later admits new ones without moving the rest.
import { beyond } from "./model.js";

const TURN = 2 * Math.PI;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const RING_GAP = 110;
const SPACING = 30;
const MOST_LANES = 6;
const CLUSTER_GAP = 70;

const polar = (centre, radius, angle) => ({ x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) });
const spiral = (centre, index, step) => polar(centre, step * Math.sqrt(index), index * GOLDEN_ANGLE);
const ORIGIN = { x: 0, y: 0 };

class Layout {
  rings = [];
  captions = [];

  constructor(model, motion) {
    Object.assign(this, { model, motion });
  }

  dragged() {}
}

class Force extends Layout {
  arrange() {
    this.model.nodes.forEach((node, index) => Number.isNaN(node.x) && Object.assign(node, spiral(ORIGIN, index, 20)));
    this.motion.release(this.model.nodes, 1);
  }

  admit(arrivals) {
    const edge = this.model.nodes.reduce((most, node) => Math.max(most, Math.hypot(node.x, node.y) || 0), 0);
    arrivals.forEach((node, index) => {
      const neighbour = node.links.map((link) => beyond(link, node)).find((other) => !Number.isNaN(other.x));
      const angle = (this.model.nodes.length + index) * GOLDEN_ANGLE;
      Object.assign(node, neighbour ? polar(neighbour, 50, angle) : polar(ORIGIN, edge * 0.8 + 20, angle));
    });
    this.motion.release(arrivals, 0.4);
  }

  dragged(node) {
    const leaves = node.links.map((link) => beyond(link, node)).filter((other) => other !== node && other.links.length === 1);
    this.motion.release(leaves, 0.3);
  }
}

// A ring for each hop from the centre, and a last one for what cannot be reached from it.
class Radial extends Layout {
  arrange(chosen) {
    this.centre = chosen;
    const { places, rings } = this.#plan();
    this.rings = rings;
    for (const [node, place] of places) this.motion.send(node, place);
  }

  admit(arrivals) {
    const { places } = this.#plan();
    for (const node of arrivals) this.motion.send(node, places.get(node));
  }

  #plan() {
    const centre = this.model.find(this.centre?.id) ?? this.model.nodes[0];
    const places = new Map(centre ? [[centre, ORIGIN]] : []);
    const rings = [];
    let outermost = 0;
    const addRing = (members, parents) => {
      const lanes = Math.min(MOST_LANES, Math.ceil((members.length * SPACING) / (TURN * (outermost + RING_GAP))));
      const radius = Math.max(outermost + RING_GAP, (members.length * SPACING) / lanes / TURN);
      const angleOf = (index) => (TURN * index) / members.length;
      // The ring is turned to where its members lie nearest to their parents.
      const gaps = parents.map((parent, index) => Math.atan2(parent.y, parent.x) - angleOf(index));
      const sum = (part) => gaps.reduce((total, gap) => total + part(gap), 0);
      const turn = rings.length ? Math.atan2(sum(Math.sin), sum(Math.cos)) : 0.4;
      members.forEach((node, index) => places.set(node, polar(ORIGIN, radius + (index % lanes) * SPACING, turn + angleOf(index))));
      rings.push(radius);
      outermost = radius + (lanes - 1) * SPACING;
    };
    for (let ring = [...places.keys()]; ring.length; ) {
      const parents = new Map();
      for (const parent of ring) {
        for (const node of parent.links.map((link) => beyond(link, parent))) {
          if (!places.has(node) && !parents.has(node)) parents.set(node, places.get(parent));
        }
      }
      ring = [...parents.keys()];
      if (ring.length) addRing(ring, [...parents.values()]);
    }
    const apart = this.model.nodes.filter((node) => !places.has(node)).sort((one, other) => one.component - other.component);
    if (apart.length) addRing(apart, []);
    return { places, rings };
  }
}

// A disc for each type, with its hubs in the middle. The discs are set in rows, the largest first.
class Clustered extends Layout {
  #discs = new Map();
  #cursor = { x: 0, y: 0, height: 0 };
  #width = 0;

  arrange() {
    const count = this.model.nodes.length;
    this.step = count > 200 ? 17 : 38;
    const area = [...groups(this.model.nodes).values()].reduce((sum, { length }) => sum + this.#room(length) ** 2, 0);
    this.#width = Math.sqrt(area) * 1.5;
    this.admit(this.model.nodes);
  }

  admit(arrivals) {
    for (const [type, members] of [...groups(arrivals)].sort((one, other) => other[1].length - one[1].length)) {
      const disc = this.#discs.get(type) ?? this.#addDisc(type, members.length);
      for (const node of members) this.motion.send(node, spiral(disc, disc.taken++, this.step));
    }
  }

  #room(count) {
    return 2 * this.step * Math.sqrt(count + 1) + CLUSTER_GAP;
  }

  #addDisc(type, count) {
    const room = this.#room(count);
    if (this.#cursor.x && this.#cursor.x + room > this.#width) this.#cursor = { x: 0, y: this.#cursor.y + this.#cursor.height, height: 0 };
    const disc = { x: this.#cursor.x + room / 2, y: this.#cursor.y + room / 2, radius: (room - CLUSTER_GAP) / 2 + 14, text: type, taken: 0 };
    this.#cursor.x += room;
    this.#cursor.height = Math.max(this.#cursor.height, room);
    this.#discs.set(type, disc);
    this.captions.push(disc);
    return disc;
  }
}

function groups(nodes) {
  const byType = new Map();
  for (const node of nodes) (byType.get(node.type) ?? byType.set(node.type, []).get(node.type)).push(node);
  return byType;
}

export const LAYOUTS = { force: Force, radial: Radial, clustered: Clustered };
