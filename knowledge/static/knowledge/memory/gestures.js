// Mouse, touch and keys on the canvas: pan, zoom, pinch, drag and click.
const CLICK_SLACK = 4;
const REACH = { mouse: 4, pen: 6, touch: 14 };
const PAN_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 };

const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

export function listen(canvas, { model, camera }, { select, hover, drag, redraw }) {
  const pointers = new Map();
  let press = null;
  const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });
  const nodeUnder = (event) => camera.nodeAt(model.nodes, pointOf(event), REACH[event.pointerType] ?? REACH.mouse);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    press = pointers.size === 1 ? { start: pointOf(event), node: nodeUnder(event), hasMoved: false } : { node: null, hasMoved: true };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [last, point] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last) return hover(nodeUnder(event));
    press.hasMoved ||= distance(press.start, point) > CLICK_SLACK;
    if (!press.hasMoved) return;
    pointers.set(event.pointerId, point);
    const other = [...pointers.values()].find((one) => one !== point);
    if (other) {
      camera.pan((point.x - last.x) / 2, (point.y - last.y) / 2);
      camera.zoom(distance(point, other) / (distance(last, other) || 1), { x: (point.x + other.x) / 2, y: (point.y + other.y) / 2 });
    } else if (press.node) {
      drag(press.node, camera.toWorld(point));
    } else {
      camera.pan(point.x - last.x, point.y - last.y);
    }
    redraw();
  });

  canvas.addEventListener("pointerup", (event) => pointers.delete(event.pointerId) && !press.hasMoved && select(press.node));
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => hover(null));

  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad comes as a slow wheel with the control key.
    camera.zoom(Math.exp(-Math.max(-60, Math.min(60, pixels)) * (event.ctrlKey ? 0.01 : 0.004)), pointOf(event));
    redraw();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) camera.pan(...ARROWS[event.key].map((sign) => sign * PAN_STEP));
    else if (event.key in ZOOMS) camera.zoom(ZOOMS[event.key]);
    else if (event.key === "Escape") select(null);
    else return;
    event.preventDefault();
    redraw();
  });
}
