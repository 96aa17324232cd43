// What moves nodes: forces for those that are free, and a glide for those that have a goal. The rest stand still.
import { repel } from "./repulsion.js";

const LINK_LENGTH = 55;
const GRAVITY = 0.035;
const COOLING = 0.965;
const COLD = 0.01;
const KEPT_SPEED = 0.6;
const GLIDE = 0.25;

export class Motion {
  #heat = 0;

  constructor(model) {
    this.model = model;
  }

  release(nodes, heat) {
    for (const node of nodes) Object.assign(node, { isFree: true, goal: null });
    if (nodes.length) this.#heat = Math.max(this.#heat, heat);
  }

  send(node, goal) {
    Object.assign(node, { isFree: false, goal }, Number.isNaN(node.x) ? goal : {});
  }

  hold(node, place) {
    Object.assign(node, { isFree: false, goal: null, vx: 0, vy: 0 }, place);
  }

  // Returns whether anything is still moving.
  step() {
    const isGliding = this.#glide();
    if (this.#heat) this.#applyForces();
    return isGliding || this.#heat > 0;
  }

  #glide() {
    let isGliding = false;
    for (const node of this.model.nodes) {
      if (!node.goal) continue;
      isGliding = true;
      node.x += (node.goal.x - node.x) * GLIDE;
      node.y += (node.goal.y - node.y) * GLIDE;
      if (Math.hypot(node.goal.x - node.x, node.goal.y - node.y) < 0.5) this.hold(node, node.goal);
    }
    return isGliding;
  }

  #applyForces() {
    const { nodes, links } = this.model;
    for (const link of links) if (link.source !== link.target) pull(link, this.#heat);
    repel(nodes, this.#heat);
    this.#heat = this.#heat < COLD ? 0 : this.#heat * COOLING;
    for (const node of nodes) {
      if (node.isFree) {
        node.x += node.vx = (node.vx - node.x * GRAVITY * this.#heat) * KEPT_SPEED;
        node.y += node.vy = (node.vy - node.y * GRAVITY * this.#heat) * KEPT_SPEED;
        node.isFree = this.#heat > 0;
      }
      if (!node.isFree) node.vx = node.vy = 0;
    }
  }
}

// The end with fewer links gives way more, so a hub is not shaken by all its leaves.
function pull({ source, target }, heat) {
  const dx = target.x + target.vx - source.x - source.vx;
  const dy = target.y + target.vy - source.y - source.vy;
  const length = Math.sqrt(dx * dx + dy * dy) || 1;
  const slack = length - LINK_LENGTH - source.radius - target.radius;
  const force = ((slack / length) * heat) / Math.min(source.links.length, target.links.length);
  const share = source.links.length / (source.links.length + target.links.length);
  if (target.isFree) {
    target.vx -= dx * force * share;
    target.vy -= dy * force * share;
  }
  if (source.isFree) {
    source.vx += dx * force * (1 - share);
    source.vy += dy * force * (1 - share);
  }
}
