// Nodes push each other apart. A far group counts as one body (Barnes and Hut), which makes it n log n.
const STRENGTH = 90;
const FAR_ENOUGH = 1.1;
const SMALLEST_CELL = 0.01;
const NEAREST_SQUARED = 25;

export function repel(nodes, heat) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of nodes) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x);
    bottom = Math.max(bottom, y);
  }
  const root = cell(left, top, Math.max(right - left, bottom - top) + 1);
  for (const node of nodes) insert(root, node);
  for (const node of nodes) if (node.isFree) push(root, node, STRENGTH * heat);
}

const cell = (left, top, size) => ({ left, top, size, x: 0, y: 0, mass: 0, node: null, quarters: null });

function insert(into, node) {
  if (into.mass === 0) {
    into.node = node;
  } else if (into.size > SMALLEST_CELL) {
    if (into.node) insert(quarterFor(into, into.node), into.node);
    into.node = null;
    insert(quarterFor(into, node), node);
  }
  into.mass += 1;
  into.x += (node.x - into.x) / into.mass;
  into.y += (node.y - into.y) / into.mass;
}

function quarterFor(parent, node) {
  const half = parent.size / 2;
  const column = node.x >= parent.left + half ? 1 : 0;
  const row = node.y >= parent.top + half ? 1 : 0;
  parent.quarters ??= [null, null, null, null];
  return (parent.quarters[row * 2 + column] ??= cell(parent.left + column * half, parent.top + row * half, half));
}

function push(from, node, strength) {
  if (from.node === node) return;
  const dx = node.x - from.x;
  const dy = node.y - from.y;
  const squared = dx * dx + dy * dy;
  if (from.quarters && from.size * from.size > FAR_ENOUGH * squared) {
    for (let at = 0; at < 4; at++) if (from.quarters[at]) push(from.quarters[at], node, strength);
  } else {
    const force = (strength * from.mass) / Math.max(squared, NEAREST_SQUARED);
    node.vx += (dx || Math.random() - 0.5) * force;
    node.vy += dy * force;
  }
}
