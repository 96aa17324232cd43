// Which part of the graph is in the window: the point at its middle, and the scale.
const LEAST_SCALE = 0.01;
const MOST_SCALE = 6;
const MOST_FITTED_SCALE = 1.7;
const MARGIN = 45;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  width = 1;
  height = 1;
  // How much of the window a panel hides.
  covered = { right: 0, bottom: 0 };
  // It keeps the whole graph in the window while a layout settles, until a person moves it.
  isFitting = true;

  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  toWorld({ x, y }) {
    return { x: (x - this.width / 2) / this.scale + this.x, y: (y - this.height / 2) / this.scale + this.y };
  }

  // Dots shrink more slowly than distances, so that they can still be seen from afar.
  radiusOf(node) {
    return Math.max(1.5, node.radius * Math.min(this.scale ** 0.75, 1.5));
  }

  pan(dx, dy) {
    this.isFitting = false;
    this.x -= dx / this.scale;
    this.y -= dy / this.scale;
  }

  zoom(factor, around = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.toWorld(around);
    this.scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    this.pan(around.x - this.screenX(fixed.x), around.y - this.screenY(fixed.y));
  }

  centreOn({ x, y }) {
    this.isFitting = false;
    this.#look(x, y, Math.max(this.scale, 1));
  }

  #look(x, y, scale) {
    Object.assign(this, { x: x + this.covered.right / 2 / scale, y: y + this.covered.bottom / 2 / scale, scale });
  }

  // Takes anything with a place and a radius.
  fit(circles) {
    if (!circles.length) return;
    const span = (axis) => [
      circles.reduce((least, one) => Math.min(least, one[axis] - one.radius), Infinity),
      circles.reduce((most, one) => Math.max(most, one[axis] + one.radius), -Infinity),
    ];
    const [[left, right], [top, bottom]] = [span("x"), span("y")];
    const [width, height] = [this.width - this.covered.right - 2 * MARGIN, this.height - this.covered.bottom - 2 * MARGIN];
    const scale = Math.min(width / (right - left), height / (bottom - top), MOST_FITTED_SCALE);
    this.#look((left + right) / 2, (top + bottom) / 2, Math.max(LEAST_SCALE, scale));
  }

  nodeAt(nodes, point, reach) {
    let nearest = null;
    for (const node of nodes) {
      const gap = Math.hypot(this.screenX(node.x) - point.x, this.screenY(node.y) - point.y) - this.radiusOf(node);
      if (gap < reach) [nearest, reach] = [node, gap];
    }
    return nearest;
  }
}
