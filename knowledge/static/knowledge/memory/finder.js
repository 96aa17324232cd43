// Finding a node by a part of its name.
const MOST_LISTED = 8;

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export function offerFinding(input, list, model, { noMatch, light, choose }) {
  const close = () => {
    input.value = "";
    search();
  };
  const entry = (node) => {
    const button = element("button", node.name);
    button.addEventListener("click", () => {
      close();
      choose(node);
    });
    return button;
  };
  const search = () => {
    const wanted = folded(input.value.trim());
    const found = wanted ? model.nodes.filter((node) => folded(node.name).includes(wanted)) : [];
    found.sort((one, other) => one.name.length - other.name.length);
    list.replaceChildren(...(found.length ? found.slice(0, MOST_LISTED).map(entry) : [element("p", noMatch)]));
    list.hidden = !wanted;
    light(wanted ? new Set(found) : null);
  };
  input.addEventListener("input", search);
  list.parentElement.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
}
