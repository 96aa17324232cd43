// The canvas and all that is on it. It draws only while something changes.
import { Camera } from "./camera.js";
import { draw, themeOf } from "./drawing.js";
import { LAYOUTS } from "./layouts.js";
import { Model } from "./model.js";
import { Motion } from "./motion.js";

const STEPPING_MS = 8;
const MOST_STEPS_PER_FRAME = 3;

export class Stage {
  model = new Model();
  camera = new Camera();
  motion = new Motion(this.model);
  leastWeight = 0;
  selected = null;
  hovered = null;
  matches = null;
  #isDue = false;

  constructor(canvas) {
    this.canvas = canvas;
    this.arrange("force");
    new ResizeObserver(() => this.#resize()).observe(canvas);
    new MutationObserver(() => this.#resize()).observe(document.documentElement, { attributeFilter: ["class"] });
    document.fonts.ready.then(() => this.redraw());
  }

  arrange(name) {
    this.model.forgetPlacesOfAbsent();
    this.layout = new LAYOUTS[name](this.model, this.motion);
    this.layout.arrange(this.selected);
    this.fit();
  }

  fit() {
    this.camera.isFitting = true;
    this.redraw();
  }

  redraw() {
    if (!this.#isDue) requestAnimationFrame(() => this.#frame());
    this.#isDue = true;
    this.canvas.ariaBusy = true;
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.camera, { width, height });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.theme = themeOf(this.canvas);
    this.redraw();
  }

  #frame() {
    this.#isDue = false;
    // The page is hidden until its theme is set. Showing it resizes the canvas, which starts this again.
    if (!this.theme || !this.camera.width) return;
    const isMoving = this.#advance();
    if (this.camera.isFitting) this.camera.fit([...this.model.nodes, ...this.layout.captions]);
    this.camera.isFitting &&= isMoving;
    draw(this.canvas, this);
    this.canvas.ariaBusy = isMoving;
    if (isMoving) this.redraw();
  }

  #advance() {
    const deadline = performance.now() + STEPPING_MS;
    const most = matchMedia("(prefers-reduced-motion)").matches ? Infinity : MOST_STEPS_PER_FRAME;
    for (let steps = 1; this.motion.step(); steps++) {
      if (steps >= most || performance.now() > deadline) return true;
    }
    return false;
  }
}
