// Messages over the canvas. None takes the focus, since the person may have typed on in the meantime.
import { byId, focusStage, make } from "./page.js";

const TOLD_FOR_MS = 5000;
const lines = new Map();

export const quoted = (text) => make("blockquote", { className: "g-quote" }, text);

// One line for each subject, until an empty text takes it away.
export function keepSaying(subject, text, className = "g-map-notice") {
  if (!lines.has(subject)) lines.set(subject, byId("notices").appendChild(make("p", { className })));
  const line = lines.get(subject);
  if (line.textContent !== text) line.textContent = text;
  line.hidden = !text;
}

let timer;

export function tell(text) {
  keepSaying("passing", text, "g-map-toast");
  clearTimeout(timer);
  timer = setTimeout(() => keepSaying("passing", ""), TOLD_FOR_MS);
}

// `answers` gives each button's text and what it does.
export function ask(parts, answers) {
  const button = ([text, answer]) => {
    const onclick = () => {
      notice.remove();
      answer();
      focusStage();
    };
    return make("button", { className: "g-button", onclick }, text);
  };
  const body = parts.map((part) => (typeof part === "string" ? make("p", {}, part) : part));
  const buttons = make("p", { className: "g-row" }, ...Object.entries(answers).map(button));
  const notice = make("div", { className: "g-map-notice", role: "alert" }, ...body, buttons);
  return byId("notices").appendChild(notice);
}
