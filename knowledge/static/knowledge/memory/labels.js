// Texts on the canvas. One that would cover an earlier one is left out, so the most important are written first.
const LONGEST = 32;
const HEIGHT = 15;

export class Labels {
  #taken = [];

  constructor(context, theme, camera) {
    Object.assign(this, { context, theme, camera });
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3, strokeStyle: theme.paper });
  }

  get count() {
    return this.#taken.length;
  }

  style(size, weight, colour) {
    Object.assign(this.context, { font: `${weight} ${size}px ${this.theme.font}`, fillStyle: colour });
  }

  write(text, x, y) {
    const { context, camera } = this;
    const overlaps = (half) => this.#taken.some((box) => Math.abs(box.y - y) < HEIGHT && Math.abs(box.x - x) < box.half + half);
    if (x < 0 || x > camera.width || y < 0 || y > camera.height || overlaps(0)) return false;
    const shown = shortened(text);
    const half = context.measureText(shown).width / 2 + 4;
    x = Math.max(half, Math.min(camera.width - half, x));
    if (overlaps(half)) return false;
    this.#taken.push({ x, y, half });
    context.strokeText(shown, x, y);
    context.fillText(shown, x, y);
    return true;
  }

  // Below its dot if there is room, else above it or to either side.
  writeBeside(text, x, y, radius) {
    if (this.write(text, x, y + radius + 11) || this.write(text, x, y - radius - 9)) return true;
    const aside = this.context.measureText(shortened(text)).width / 2 + radius + 5;
    return [0, HEIGHT, -HEIGHT].some((down) => this.write(text, x + aside, y + down) || this.write(text, x - aside, y + down));
  }
}

export function shortened(text) {
  return text.length > LONGEST ? `${[...text].slice(0, LONGEST - 1).join("")}…` : text;
}
