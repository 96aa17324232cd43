// The keyboard.
import { byId, isComposing, mayEdit } from "./page.js";

const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const READING = {
  b: "selectBranch", "mod+a": "selectAll", escape: "selectNothing", " ": "toggleFold", i: "inspect", "mod+c": "copy",
  "/": "search", "?": "help", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", f: "fit",
};
const EDITING = {
  n: "addIdea", tab: "addChild", enter: "addSibling", r: "addRelated", f2: "rename", c: "connect", t: "tidy",
  delete: "remove", backspace: "remove", "mod+z": "undo", "mod+shift+z": "redo", "mod+y": "redo",
};
const COMMANDS = mayEdit ? { ...READING, ...EDITING } : READING;
const BEYOND_THE_STAGE = ["search", "help", "undo", "redo"];
const REPEATING = ["zoomIn", "zoomOut", "undo", "redo"];

// Shift counts only with Ctrl or Cmd, since some keyboards need it for a slash.
const nameOf = (event) => (event.ctrlKey || event.metaKey ? `mod+${event.shiftKey ? "shift+" : ""}` : "") + event.key.toLowerCase();

export function listenToKeys(commands, selection) {
  // In the capturing phase, ahead of the title box and of the theme's own shortcut.
  window.addEventListener("keydown", (event) => {
    if (!event.key || nameOf(event) !== "mod+k") return;
    event.preventDefault();
    event.stopPropagation();
    commands.search();
  }, true);

  document.addEventListener("keydown", (event) => {
    if (!event.key || event.altKey || isComposing(event) || event.target.closest("input, textarea, select, dialog")) return;
    const [name, isOnStage] = [nameOf(event), event.target === byId("stage")];
    const [command, direction] = [COMMANDS[name], DIRECTIONS[name]];
    if (!isOnStage && !BEYOND_THE_STAGE.includes(command)) return;
    // Tab must still lead out of the canvas.
    if (name === "tab" && (event.shiftKey || !selection.lead)) return;
    if (!command && !direction) return;
    event.preventDefault();
    event.stopPropagation();
    if (direction && event.shiftKey && mayEdit) commands.nudge(direction);
    else if (direction) commands.step(direction);
    else if (!event.repeat || REPEATING.includes(command)) commands[command]();
  });
}
