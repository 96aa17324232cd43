// Which part of the map is in view.
import { byId, sizes } from "./page.js";

const [FARTHEST, LEGIBLE, COMFORTABLE, NEAREST] = [0.05, 0.3, 0.6, 2];
// At this scale a title is 11 pixels high.
const READABLE = 0.8;
const [MARGIN, BEYOND] = [48, 300];
const between = (low, value, high) => Math.max(low, Math.min(value, high));

export class Camera extends EventTarget {
  x = 0;
  y = 0;
  scale = 1;
  #stage = byId("stage");

  // Gives a test of whether the box around two nodes may be in view. The window stands for the stage, which is smaller,
  // so that asking forces no layout.
  nearView() {
    const [left, top] = [(-this.x - BEYOND) / this.scale - sizes.width, (-this.y - BEYOND) / this.scale - sizes.height];
    const [right, bottom] = [(innerWidth - this.x + BEYOND) / this.scale, (innerHeight - this.y + BEYOND) / this.scale];
    return (one, other = one) =>
      Math.max(one.x, other.x) > left && Math.min(one.x, other.x) < right && Math.max(one.y, other.y) > top && Math.min(one.y, other.y) < bottom;
  }

  // From the window's coordinates to the map's.
  pointAt({ clientX, clientY }) {
    const box = this.#stage.getBoundingClientRect();
    return { x: (clientX - box.left - this.x) / this.scale, y: (clientY - box.top - this.y) / this.scale };
  }

  get middle() {
    return { x: (this.#stage.clientWidth / 2 - this.x) / this.scale, y: (this.#stage.clientHeight / 2 - this.y) / this.scale };
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    byId("world").style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
    this.#stage.classList.toggle("g-map-far", this.scale < LEGIBLE);
    this.dispatchEvent(new Event("move"));
  }

  zoom(factor, about = this.middle) {
    const before = this.scale;
    this.scale = between(FARTHEST, before * factor, NEAREST);
    this.pan(about.x * (before - this.scale), about.y * (before - this.scale));
  }

  // If they would be too small to read, it looks at `otherwise`, when that is given.
  fit(nodes, otherwise) {
    if (!nodes.length) return this.#lookAt(0, 0, 1);
    const [xs, ys] = [nodes.map((node) => node.x), nodes.map((node) => node.y)];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    // An edge may swing out to the right of the last column.
    const [width, height] = [Math.max(...xs) + sizes.width + MARGIN - left, Math.max(...ys) + sizes.height - top];
    const scale = Math.min((this.#stage.clientWidth - MARGIN) / width, (this.#stage.clientHeight - 2 * MARGIN) / height);
    // The root goes to the left, so that as much of its tree as possible is in view.
    const middle = Math.min(left + width / 2, (otherwise?.x ?? 0) + (this.#stage.clientWidth / 2 - MARGIN / 2) / READABLE);
    if (otherwise && scale < READABLE) this.#lookAt(Math.max(middle, otherwise.x), otherwise.y + sizes.height / 2, READABLE);
    else this.#lookAt(left + width / 2, top + height / 2, between(FARTHEST, scale, 1));
  }

  centreOn({ x, y }) {
    this.#lookAt(x + sizes.width / 2, y + sizes.height / 2, Math.max(this.scale, 0.9));
  }

  // Moves no more than it takes to read a node.
  reveal(node) {
    if (this.scale < COMFORTABLE) return this.centreOn(node);
    const shift = (start, length, room) => between(MARGIN, start, room - MARGIN - length * this.scale) - start;
    this.pan(
      shift(node.x * this.scale + this.x, sizes.width, this.#stage.clientWidth),
      shift(node.y * this.scale + this.y, sizes.height, this.#stage.clientHeight),
    );
  }

  #lookAt(x, y, scale) {
    Object.assign(this, { scale, x: Math.round(this.#stage.clientWidth / 2 - x * scale), y: Math.round(this.#stage.clientHeight / 2 - y * scale) });
    this.pan(0, 0);
  }
}
