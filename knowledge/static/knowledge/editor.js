// The text field of the editor: it takes files, and completes links, citations and labels.
const field = document.getElementById("id_body");
const tools = document.getElementById("editor-tools");
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// Unlike setting the value, this keeps the browser's own undo and tells the preview.
function replace(start, end, text) {
  field.focus();
  field.setSelectionRange(start, end);
  document.execCommand("insertText", false, text);
}

async function attach(files, isPasted) {
  const status = tools.querySelector("[role=status]");
  const problems = [];
  for (const file of files) {
    status.textContent = tools.dataset.sending;
    const body = new FormData();
    for (const name of ["csrfmiddlewaretoken", "in_vault", "folder"]) body.set(name, field.form.elements[name]?.value ?? "");
    // Every screenshot on the clipboard has this one name.
    const stamp = new Date().toLocaleString("sv").replaceAll(":", "");
    body.set("file", file, isPasted && file.name === "image.png" ? `Pasted ${stamp}.png` : file.name);
    const reply = await fetch(tools.dataset.attach, { method: "POST", body }).then((response) => response.json()).catch(() => ({}));
    if (reply.text) replace(field.selectionEnd, field.selectionEnd, `${reply.text}\n`);
    else problems.push(`${file.name}: ${reply.problem ?? tools.dataset.failed}`);
  }
  status.textContent = problems.join(" ");
}

const picker = tools.querySelector("input");
tools.querySelector("button").addEventListener("click", () => picker.click());
picker.addEventListener("input", () => attach([...picker.files]).then(() => (picker.value = "")));
field.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
for (const name of ["paste", "drop"]) {
  field.addEventListener(name, (event) => {
    const data = event.clipboardData ?? event.dataTransfer;
    // Cells copied from a spreadsheet come with a picture of themselves.
    if (!data.files.length || (name === "paste" && data.types.includes("text/html") && data.getData("text/plain"))) return;
    event.preventDefault();
    attach([...data.files], name === "paste");
  });
}

const OPENINGS = [
  [/\[\[source:([^[\]|\n]*)$/, () => "citation", "]]"],
  [/\[\[([^[\]|#\n]*)$/, () => "link", "]]"],
  [/\[(?:material|tool|output):: ?([^[\]\n]*)$/, (found) => found[0].slice(1).split(":")[0], "]"],
];
const list = make("ul", { className: "g-completions", id: "completions", role: "listbox", hidden: true, ariaLabel: field.labels[0]?.textContent });
field.after(list);
field.parentElement.style.position = "relative";
let asked = 0;

function close() {
  asked++;
  list.hidden = true;
  field.removeAttribute("aria-activedescendant");
}

function mark(option) {
  for (const one of list.children) one.ariaSelected = one === option;
  field.setAttribute("aria-activedescendant", option.id);
}

// A copy of the field, filled up to the caret, is as high as the caret is low.
function caretBottom() {
  const { font, lineHeight, paddingTop, paddingInline } = getComputedStyle(field);
  const copy = make("div", {}, field.value.slice(0, field.selectionEnd));
  Object.assign(copy.style, { font, lineHeight, paddingTop, paddingInline, width: `${field.clientWidth}px`, whiteSpace: "pre-wrap", overflowWrap: "break-word" });
  document.body.append(copy);
  const bottom = field.offsetTop + copy.offsetHeight - field.scrollTop;
  copy.remove();
  return bottom;
}

async function offer() {
  const end = field.selectionEnd;
  const before = field.value.slice(Math.max(0, end - 120), end);
  const [pattern, kindOf, closing] = OPENINGS.find(([one]) => one.test(before)) ?? [];
  if (!pattern) return close();
  const [found, turn] = [before.match(pattern), ++asked];
  const choices = await window.completionsFor(kindOf(found), found[1]);
  if (turn !== asked) return;
  if (!choices.length) return close();
  const option = ([text, title, remark], at) => {
    const onclick = () => replace(end - found[1].length, end + field.value.startsWith(closing, end) * closing.length, text + closing);
    return make("li", { role: "option", id: `completion-${at}`, onclick }, title, " ", make("span", { className: "g-small" }, remark));
  };
  list.replaceChildren(...choices.map(option));
  Object.assign(list, { hidden: false, forText: field.value }).style.top = `${caretBottom()}px`;
  mark(list.firstChild);
}

field.setAttribute("aria-controls", list.id);
field.addEventListener("input", offer);
field.addEventListener("blur", close);
field.addEventListener("click", close);
list.addEventListener("mousedown", (event) => event.preventDefault());
field.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const chosen = list.querySelector("[aria-selected=true]");
  const deed = {
    ArrowDown: () => mark(chosen.nextSibling ?? list.firstChild),
    ArrowUp: () => mark(chosen.previousSibling ?? list.lastChild),
    Enter: () => list.forText === field.value && chosen.click(),
    Escape: close,
  }[event.key];
  if (deed) event.preventDefault();
  (deed ?? (/^(Arrow|Home|End|Page)/.test(event.key) ? close : null))?.();
});
