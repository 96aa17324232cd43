// The inspector's fields. Each is saved on leaving it, to the row that it showed when the typing began.
import { focusStage, isComposing, mayEdit, onLeaving } from "./page.js";

export class TextField {
  isDirty = false;
  #row = null;

  // `save` takes the row as it was shown, and the text.
  constructor(field, save) {
    Object.assign(this, { field, save });
    field.readOnly = !mayEdit;
    field.addEventListener("input", () => (this.isDirty = true));
    onLeaving(field, () => this.#commit());
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || isComposing(event) || !("oneLine" in field.dataset || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      focusStage();
    });
  }

  // A field that has the focus is left alone even before the first key, or its caret would jump.
  show(row) {
    if (this.isDirty || (document.activeElement === this.field && row.id === this.#row?.id)) return;
    this.#row = row;
    if (this.field.value !== row[this.field.name]) this.field.value = row[this.field.name];
  }

  #commit() {
    const wasDirty = this.isDirty;
    this.isDirty = false;
    if (wasDirty && this.field.value !== this.#row[this.field.name]) this.save(this.#row, this.field.value);
  }
}

// A field that adds an entry to a list, on Enter or on leaving it.
export function addsEntries(field, add) {
  const commit = () => {
    const text = field.value.trim();
    field.value = "";
    if (text) add(text);
  };
  onLeaving(field, commit);
  field.addEventListener("keydown", (event) => event.key === "Enter" && !isComposing(event) && commit());
}
