// Draws the arrows of each .g-graph from where the page has put its boxes, and again whenever they move.
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const HEAD = 4;

  function boxOf(node, frame) {
    const box = node.getBoundingClientRect();
    const left = box.left - frame.left;
    const top = box.top - frame.top;
    return { left, top, right: left + box.width, bottom: top + box.height, x: left + box.width / 2, y: top + box.height / 2 };
  }

  function head(x, y, dx, dy) {
    const [backX, backY] = [x - dx * HEAD * 1.4, y - dy * HEAD * 1.4];
    return `M${backX - dy * HEAD},${backY - dx * HEAD} L${x},${y} L${backX + dy * HEAD},${backY + dx * HEAD}`;
  }

  function arrow(from, to, { isSideways, isBlocked, margin }) {
    if (isSideways) {
      const middle = (from.right + to.left) / 2;
      return [`M${from.right},${from.y} C${middle},${from.y} ${middle - 6},${to.y} ${to.left},${to.y}`, head(to.left, to.y, 1, 0)];
    }
    if (isBlocked) {
      return [`M${from.right},${from.y} H${margin - 8} q8,0 8,8 V${to.y - 8} q0,8 -8,8 H${to.right}`, head(to.right, to.y, -1, 0)];
    }
    const [start, end, direction] = from.y < to.y ? [from.bottom, to.top, 1] : [from.top, to.bottom, -1];
    const middle = (start + end) / 2;
    return [`M${from.x},${start} C${from.x},${middle} ${to.x},${middle - 6 * direction} ${to.x},${end}`, head(to.x, end, 0, direction)];
  }

  function draw(graph, canvas) {
    const frame = graph.getBoundingClientRect();
    const nodes = [...graph.querySelectorAll("[data-node]")];
    const byId = new Map(nodes.map((node) => [node.dataset.node, { node, box: boxOf(node, frame) }]));
    const steps = [...byId.values()].filter(({ node }) => node.matches(".g-node-step"));
    const paths = [];
    for (const { node, box } of byId.values()) {
      for (const id of [...node.dataset.after.split(" "), node.dataset.follows]) {
        const origin = byId.get(id);
        if (!origin || origin.node === node) continue;
        const isOrderOnly = id === node.dataset.follows;
        const passesOutputs = isOrderOnly && origin.node.nextElementSibling.matches(".g-outputs");
        const [line, tip] = arrow(origin.box, box, {
          isSideways: origin.node.parentElement.matches(".g-inputs"),
          isBlocked: passesOutputs || steps.some((step) => origin.box.y < step.box.y && step.box.y < box.y),
          margin: frame.width - (isOrderOnly ? 10 : 2),
        });
        paths.push(path(line, isOrderOnly), path(tip, false));
      }
    }
    canvas.replaceChildren(...paths);
  }

  function path(outline, isDotted) {
    const element = document.createElementNS(SVG, "path");
    element.setAttribute("d", outline);
    if (isDotted) element.setAttribute("stroke-dasharray", "2 4");
    return element;
  }

  document.addEventListener("DOMContentLoaded", () => {
    for (const graph of document.querySelectorAll(".g-graph")) {
      const canvas = document.createElementNS(SVG, "svg");
      const look = { fill: "none", stroke: "currentColor", "stroke-width": "1.3", "aria-hidden": "true" };
      for (const [name, value] of Object.entries(look)) canvas.setAttribute(name, value);
      graph.append(canvas);
      new ResizeObserver(() => draw(graph, canvas)).observe(graph);
      document.fonts.ready.then(() => draw(graph, canvas));
    }
  });
})();
