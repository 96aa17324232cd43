// The box in which a title is typed. It opens within the keystroke that asks for it, so the next one cannot miss it.
import { sketchEdge } from "./drawing.js";
import { byId, focusStage, isComposing, onLeaving } from "./page.js";

export class TitleEditor {
  #field = byId("editor");
  #commit = null;

  constructor(camera, addChild) {
    this.camera = camera;
    onLeaving(this.#field, () => this.#close(true));
    this.#field.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (isComposing(event) || !["Enter", "Tab", "Escape"].includes(event.key)) return;
      event.preventDefault();
      const isKept = this.#close(event.key !== "Escape");
      focusStage();
      if (isKept && event.key === "Tab" && !event.shiftKey) addChild();
    });
  }

  get isOpen() {
    return Boolean(this.#commit);
  }

  open(place, commit, { title = "", parent } = {}) {
    this.#close(true);
    this.#commit = commit;
    Object.assign(this.#field, { value: title, hidden: false });
    this.#field.style.transform = `translate(${place.x}px, ${place.y}px)`;
    sketchEdge(parent, place);
    this.camera.reveal(place);
    this.#field.focus({ preventScroll: true });
    this.#field.select();
  }

  #close(keeps) {
    const [commit, title] = [this.#commit, this.#field.value.replace(/\s+/g, " ").trim()];
    if (!commit) return false;
    this.#commit = null;
    this.#field.hidden = true;
    sketchEdge();
    if (keeps && title) commit(title);
    return keeps && Boolean(title);
  }
}
