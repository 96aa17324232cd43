// What the server put in the page, and the few ways in which the other modules add to it.
export const byId = (name) => document.getElementById(`map-${name}`);
export const { mapId, address, mayEdit, sizes, texts } = JSON.parse(byId("setup").textContent);

export const say = (name, value) => texts[name].replace("{a}", () => value);

// Strings among the children become text nodes, so nobody's writing is ever read as HTML.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const icon = (name) => make("span", { className: "material-symbols-outlined", ariaHidden: "true" }, name);
export const assistantMark = () => make("span", { className: "g-map-mark", title: texts.byAssistant }, texts.ai);

// Safari ends a composition before the keydown of its Enter, and only the legacy code tells.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// A field stays the active element when it is the window that loses focus, as on a switch to an assistant.
export const onLeaving = (field, handle) => field.addEventListener("blur", () => document.activeElement === field || handle());

export const focusStage = () => byId("stage").focus({ preventScroll: true });

const rowsOf = new WeakMap();

// The row of an item that has not changed is left alone, and so keeps the focus and any click that is under way.
export function fillList(list, items, rowFor) {
  const known = rowsOf.get(list) ?? new Map();
  const rows = new Map(items.map((item) => [JSON.stringify(item), item]).map(([key, item]) => [key, known.get(key) ?? rowFor(item)]));
  for (const [key, row] of known) if (!rows.has(key)) row.remove();
  [...rows.values()].forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null));
  rowsOf.set(list, rows);
}
