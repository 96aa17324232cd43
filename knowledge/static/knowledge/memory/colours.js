// Colours by type, component or degree. All of them can be told from both a light and a dark ground.
const DISTINCT = ["#3b82f6", "#f59e0b", "#10b981", "#ec4899", "#8b5cf6", "#06b6d4", "#ef4444", "#84cc16", "#b4783c", "#d946ef"];
const OTHER = "#94a3b8";
const DEGREES = [
  [0, "0", OTHER],
  [1, "1", "#60a5fa"],
  [3, "2–3", "#14b8a6"],
  [7, "4–7", "#84cc16"],
  [15, "8–15", "#f59e0b"],
  [Infinity, "16+", "#ef4444"],
];

export class Colours {
  // A type keeps its colour while the graph changes.
  #byType = new Map();

  constructor(otherLabel) {
    this.other = [otherLabel, OTHER];
  }

  // Sets each node's `colour`, and returns the legend as pairs of a label and a colour.
  paint(nodes, by) {
    const entryOf = { type: () => this.#types(nodes), component: () => this.#components(nodes), degree: () => degreeEntry }[by]();
    const legend = new Map();
    for (const node of nodes) {
      const [label, colour] = entryOf(node);
      node.colour = colour;
      legend.set(colour, label);
    }
    const order = by === "degree" ? DEGREES.map((band) => band[2]) : [...DISTINCT, OTHER];
    return order.filter((colour) => legend.has(colour)).map((colour) => [legend.get(colour), colour]);
  }

  #types(nodes) {
    const counts = new Map();
    for (const { type } of nodes) counts.set(type, (counts.get(type) ?? 0) + 1);
    for (const [type] of [...counts].sort((one, other) => other[1] - one[1])) {
      if (!this.#byType.has(type) && this.#byType.size < DISTINCT.length) this.#byType.set(type, [type, DISTINCT[this.#byType.size]]);
    }
    return (node) => this.#byType.get(node.type) ?? this.other;
  }

  // A component is named after its hub, which comes first among the nodes.
  #components(nodes) {
    const entries = [];
    for (const { component, name, degree } of nodes) {
      if (degree && component < DISTINCT.length) entries[component] ??= [name, DISTINCT[component]];
    }
    return (node) => entries[node.component] ?? this.other;
  }
}

const degreeEntry = (node) => DEGREES.find(([most]) => node.degree <= most).slice(1);
