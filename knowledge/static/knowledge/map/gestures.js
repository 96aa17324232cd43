// The pointer. Pressing begins a gesture, which is { move, end, cancel }.
import { sketchEdge } from "./drawing.js";
import { byId, focusStage, make, mayEdit, sizes } from "./page.js";

const LEAST_DRAG = 4;
const WHEEL_LINE = 24;
const nodeOf = (element) => element?.closest("[data-node]")?.dataset.node;
const edgeOf = (element) => element?.closest("[data-edge]")?.dataset.edge;
// While the stage holds the pointer, it is the target of every event.
const under = (event) => document.elementFromPoint(event.clientX, event.clientY);
const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);

export class Gestures {
  #pointers = new Map();
  #gesture = null;

  constructor({ store, selection, camera, drawing, commands }) {
    Object.assign(this, { store, selection, camera, drawing, commands });
    const stage = byId("stage");
    stage.addEventListener("pointerdown", (event) => this.#press(event));
    stage.addEventListener("pointermove", (event) => this.#move(event));
    stage.addEventListener("pointerup", (event) => this.#release(event));
    stage.addEventListener("pointercancel", (event) => this.#release(event));
    stage.addEventListener("dblclick", (event) => this.#doubleClick(event));
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  #press(event) {
    if (event.target === byId("editor") || event.button > 1) return;
    // Leaving a field saves it, which may draw the pressed node afresh, so what was pressed is read first.
    const pressed = { node: nodeOf(event.target), edge: edgeOf(event.target), part: event.target.getAttribute("class") };
    focusStage();
    byId("stage").setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    this.#gesture?.cancel?.();
    this.#gesture = this.#pointers.size > 1 ? null : { start: event, hasMoved: false, ...this.#gestureFor(event, pressed) };
  }

  #gestureFor(event, { node, edge, part }) {
    if (event.button === 1) return this.#panning(() => {});
    if (!node) return event.shiftKey ? this.#framing(event) : this.#panning(() => this.selection.set([], edge));
    if (part === "g-map-fold") return this.#panning(() => this.commands.toggleFold(node));
    if (part === "g-map-handle") return this.#connecting(node);
    if (event.shiftKey || event.ctrlKey || event.metaKey) return this.#panning(() => this.selection.toggle(node));
    return mayEdit ? this.#dragging(event, node) : this.#panning(() => this.selection.set([node]));
  }

  #move(event) {
    const [before, gesture] = [this.#pointers.get(event.pointerId), this.#gesture];
    if (!before) return;
    if (gesture && !gesture.hasMoved && apart(event, gesture.start) < LEAST_DRAG) return;
    this.#pointers.set(event.pointerId, event);
    const otherFinger = [...this.#pointers.values()].find((one) => one !== event);
    if (otherFinger) this.camera.zoom(apart(event, otherFinger) / (apart(before, otherFinger) || 1), this.camera.pointAt(otherFinger));
    if (!gesture) return;
    gesture.hasMoved = true;
    gesture.move(event, before);
  }

  #release(event) {
    const gesture = this.#gesture;
    this.#pointers.delete(event.pointerId);
    this.#gesture = null;
    if (event.type === "pointerup") gesture?.end(gesture.hasMoved, event);
    gesture?.cancel?.();
  }

  #panning(click) {
    return {
      move: (event, before) => this.camera.pan(event.clientX - before.clientX, event.clientY - before.clientY),
      end: (hasMoved) => hasMoved || click(),
    };
  }

  #dragging(start, node) {
    if (!this.selection.chosenIds.has(node)) this.selection.set([node]);
    const { graph } = this.store;
    const origin = this.camera.pointAt(start);
    const starts = new Map([...graph.withHidden(this.selection.ids)].map((id) => [id, graph.nodes.get(id)]));
    const hold = (drag) => {
      this.drawing.drag = drag;
      this.drawing.draw();
    };
    return {
      move: (event) => {
        const { x, y } = this.camera.pointAt(event);
        hold({ starts, dx: x - origin.x, dy: y - origin.y });
      },
      end: (hasMoved) => (hasMoved ? this.commands.edits.moveNodes(starts.values(), this.drawing.drag.dx, this.drawing.drag.dy) : this.selection.set([node])),
      cancel: () => hold(null),
    };
  }

  #connecting(node) {
    return {
      move: (event) => {
        const { x, y } = this.camera.pointAt(event);
        sketchEdge(this.store.graph.nodes.get(node), { x, y: y - sizes.height / 2 });
      },
      end: (_, event) => {
        const target = nodeOf(under(event));
        if (target && target !== node) this.commands.connect([node, target]);
      },
      cancel: () => sketchEdge(),
    };
  }

  #framing(start) {
    const [origin, before] = [this.camera.pointAt(start), this.selection.ids];
    const frame = byId("world").appendChild(make("div", { className: "g-map-lasso" }));
    const move = (event) => {
      const { x, y } = this.camera.pointAt(event);
      const [left, top, right, bottom] = [Math.min(x, origin.x), Math.min(y, origin.y), Math.max(x, origin.x), Math.max(y, origin.y)];
      Object.assign(frame.style, { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` });
      const isInside = (node) => node.x < right && node.x + sizes.width > left && node.y < bottom && node.y + sizes.height > top;
      this.selection.set([...before, ...this.store.graph.shownNodes().filter(isInside).map((node) => node.id)]);
    };
    return { move, end: () => {}, cancel: () => frame.remove() };
  }

  #doubleClick(event) {
    const element = under(event);
    if (!mayEdit || event.shiftKey || element?.matches(".g-map-fold, .g-map-handle, .g-map-editor")) return;
    if (nodeOf(element) || edgeOf(element)) this.commands.rename();
    else this.commands.addIdea(this.camera.pointAt(event));
  }

  // A pinch on a touchpad arrives as the wheel with Ctrl.
  #wheel(event) {
    event.preventDefault();
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? WHEEL_LINE : 1));
    if (event.ctrlKey || event.metaKey) this.camera.zoom(Math.exp(-Math.max(-25, Math.min(dy, 25)) / 120), this.camera.pointAt(event));
    else this.camera.pan(-dx, -dy);
  }
}
