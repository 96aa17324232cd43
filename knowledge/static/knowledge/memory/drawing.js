// One frame on the canvas.
import { Labels } from "./labels.js";
import { beyond } from "./model.js";

const TURN = 2 * Math.PI;
const FEW_LINKS = 300;
const FEW_NODES = 250;
const LABELS_IN_A_CROWD = 25;
const MOST_LABELS = 150;
const SHADES = 5;
const SMALLEST_ROUND = 2;
const DIMMED = 0.22;

// The style sheet lends the theme's colours to these properties of the canvas.
export function themeOf(canvas) {
  const style = getComputedStyle(canvas);
  return { text: style.color, paper: style.backgroundColor, quiet: style.borderTopColor, accent: style.caretColor, font: style.fontFamily };
}

export function draw(canvas, { model, camera, layout, theme, leastWeight, selected, hovered, matches }) {
  const context = canvas.getContext("2d");
  const ratio = canvas.width / camera.width;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, camera.width, camera.height);
  for (const node of model.nodes) {
    node.screenX = camera.screenX(node.x);
    node.screenY = camera.screenY(node.y);
    node.screenRadius = camera.radiusOf(node);
    node.beyondEdges = beyondEdges(node, camera);
  }
  const isShown = (link) => link.weight >= leastWeight && !(link.source.beyondEdges & link.target.beyondEdges);
  const nodes = model.nodes.filter((node) => !node.beyondEdges);
  const links = model.links.filter(isShown);
  const near = (selected?.links ?? []).filter(isShown);
  const lit = matches ?? (selected && new Set([selected, ...near.map((link) => beyond(link, selected))]));

  drawGuides(context, camera, layout, theme);
  const isSparse = links.length <= FEW_LINKS;
  const opacity = (isSparse ? 0.9 : Math.max(0.2, 0.9 * Math.sqrt(FEW_LINKS / links.length))) * (lit ? 0.35 : 1);
  if (isSparse) drawLinks(context, links, theme.quiet, opacity);
  else drawHairlines(context, links, theme.quiet, opacity, ratio);
  drawLinks(context, [...near, ...(hovered?.links ?? []).filter(isShown)], theme.accent, 1.4);
  for (let at = nodes.length - 1; at >= 0; at--) drawNode(context, nodes[at], !lit || lit.has(nodes[at]) ? 1 : DIMMED);
  context.globalAlpha = 1;
  const marked = [...new Set([hovered, selected])].filter(Boolean);
  for (const node of marked) circle(context, node.screenX, node.screenY, node.screenRadius + 3, theme.text, 1.5);

  const labels = new Labels(context, theme, camera);
  const name = (node) => labels.writeBeside(node.name, node.screenX, node.screenY, node.screenRadius);
  labels.style(13, 600, theme.text);
  marked.forEach(name);
  for (const { text, x, y, radius } of layout.captions.slice(0, MOST_LABELS)) labels.write(text, camera.screenX(x), camera.screenY(y - radius) - 10);
  labels.style(12, 400, theme.text);
  const named = lit ? nodes.filter((node) => lit.has(node)) : nodes;
  named.slice(0, named.length > FEW_NODES ? LABELS_IN_A_CROWD : FEW_NODES).forEach((node) => labels.count < MOST_LABELS && !marked.includes(node) && name(node));
  canvas.dataset.labels = labels.count;
  labels.style(11, 400, theme.accent);
  for (const { type, source, target } of near.slice(0, LABELS_IN_A_CROWD)) {
    labels.write(type, (source.screenX + target.screenX) / 2, (source.screenY + target.screenY) / 2);
  }
}

// A bit for each edge of the window. A link cannot be seen if both its ends lie beyond the same edge.
function beyondEdges({ screenX: x, screenY: y, screenRadius: radius }, { width, height }) {
  return (x < -radius) | ((x > width + radius) << 1) | ((y < -radius) << 2) | ((y > height + radius) << 3);
}

function circle(context, x, y, radius, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.stroke();
}

function drawGuides(context, camera, layout, theme) {
  context.globalAlpha = 0.2;
  for (const { x, y, radius } of [...layout.rings.map((radius) => ({ x: 0, y: 0, radius })), ...layout.captions]) {
    circle(context, camera.screenX(x), camera.screenY(y), radius * camera.scale, theme.quiet, 1);
  }
}

// Lines of one device pixel, in a few long paths, are much cheaper than wide ones with arrowheads.
function drawHairlines(context, links, colour, opacity, ratio) {
  Object.assign(context, { strokeStyle: colour, lineWidth: 1 / ratio });
  for (let shade = 0; shade <= SHADES; shade++) {
    context.globalAlpha = opacity * (0.25 + (0.75 * shade) / SHADES);
    context.beginPath();
    for (const { source, target, weight } of links) {
      if (Math.round(weight * SHADES) !== shade) continue;
      context.moveTo(source.screenX, source.screenY);
      context.lineTo(target.screenX, target.screenY);
    }
    context.stroke();
  }
}

function drawLinks(context, links, colour, opacity) {
  context.strokeStyle = context.fillStyle = colour;
  for (const { source, target, weight } of links) {
    context.globalAlpha = Math.min(1, opacity * (0.25 + 0.75 * weight));
    context.lineWidth = 0.5 + 1.6 * weight;
    context.beginPath();
    if (source === target) {
      context.arc(source.screenX + source.screenRadius, source.screenY - source.screenRadius, source.screenRadius, 0, TURN);
    } else {
      context.moveTo(source.screenX, source.screenY);
      context.lineTo(target.screenX, target.screenY);
    }
    context.stroke();
    drawArrowhead(context, source, target);
  }
}

function drawArrowhead(context, source, target) {
  const length = Math.hypot(target.screenX - source.screenX, target.screenY - source.screenY);
  if (length < source.screenRadius + target.screenRadius + 14) return;
  const [dx, dy] = [(target.screenX - source.screenX) / length, (target.screenY - source.screenY) / length];
  const [x, y] = [target.screenX - dx * (target.screenRadius + 1), target.screenY - dy * (target.screenRadius + 1)];
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x - 8 * dx + 3.5 * dy, y - 8 * dy - 3.5 * dx);
  context.lineTo(x - 8 * dx - 3.5 * dy, y - 8 * dy + 3.5 * dx);
  context.fill();
}

// An entity is a dot, and a page a square. So is a dot too small to look round, since a square is cheaper.
function drawNode(context, { screenX: x, screenY: y, screenRadius: radius, colour, url }, opacity) {
  context.globalAlpha = opacity;
  context.fillStyle = colour;
  if (url || radius < SMALLEST_ROUND) return context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.fill();
}
