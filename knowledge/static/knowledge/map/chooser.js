// A field that offers choices as one types. `find` gives a promise of { title, detail, choose }s, or of a text to show.
import { isComposing, make, texts } from "./page.js";

const PAUSE_MS = 150;

export class Chooser {
  #choices = [];
  #at = 0;
  #asked = 0;
  #timer;
  #isStale = false;

  constructor(field, list, find) {
    Object.assign(this, { field, list, find });
    field.addEventListener("input", () => {
      this.#forget();
      this.#isStale = true;
      this.#timer = setTimeout(() => this.#look(), PAUSE_MS);
    });
    field.addEventListener("keydown", (event) => this.#onKey(event));
    list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  clear() {
    this.#forget();
    this.field.value = "";
    this.#show([]);
  }

  #forget() {
    clearTimeout(this.#timer);
    return ++this.#asked;
  }

  // False if the text has changed before the answer came.
  async #look() {
    const [asked, text] = [this.#forget(), this.field.value.trim()];
    const found = text ? await this.find(text) : [];
    if (asked !== this.#asked) return false;
    this.#isStale = false;
    if (typeof found === "string") this.#show([], found);
    else this.#show(found, text && !found.length ? texts.nothingFound : "");
    return true;
  }

  async #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (isComposing(event) || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) this.#mark((this.#at + step + this.#choices.length) % this.#choices.length);
    else if (!this.#isStale || (await this.#look())) this.#choices[this.#at]?.choose();
  }

  #show(choices, remark) {
    const row = ({ title, detail, choose }, at) =>
      make("div", { role: "option", id: `${this.list.id}-${at}`, onclick: choose }, make("b", {}, title), make("small", {}, detail));
    this.#choices = choices;
    this.list.replaceChildren(...choices.map(row), ...(remark ? [make("p", { className: "g-small" }, remark)] : []));
    this.#mark(0);
  }

  #mark(at) {
    this.#at = at;
    const rows = [...this.list.querySelectorAll("[role=option]")];
    rows.forEach((row, place) => (row.ariaSelected = place === at));
    this.field.setAttribute("aria-activedescendant", rows[at]?.id ?? "");
    rows[at]?.scrollIntoView({ block: "nearest" });
  }
}

export const choicesIn = (reply, choiceFor) => reply.found?.map(choiceFor) ?? reply.refusal?.message ?? texts.failed;
