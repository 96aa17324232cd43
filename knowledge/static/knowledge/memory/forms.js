// Suggestions for a relation's other end.
const TYPING_PAUSE_MS = 150;

for (const input of document.querySelectorAll("[data-suggest]")) {
  const list = Object.assign(document.createElement("datalist"), { id: `${input.id}-suggestions` });
  input.after(list);
  input.setAttribute("list", list.id);
  let timer;
  let latest;
  const suggest = async () => {
    const address = (latest = new URL(input.dataset.suggest, location.href));
    address.searchParams.set("q", input.value);
    address.searchParams.set("way", input.form.elements.way.value);
    const reply = await fetch(address).then((response) => response.json()).catch(() => ({ names: [] }));
    if (address === latest) list.replaceChildren(...reply.names.map((name) => new Option("", name)));
  };
  input.addEventListener("focus", suggest);
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_PAUSE_MS);
  });
}
