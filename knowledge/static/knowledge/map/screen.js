// Puts the canvas together.
import { Camera } from "./camera.js";
import { drawChanges } from "./changes.js";
import { Commands } from "./commands.js";
import { Drawing } from "./drawing.js";
import { Gestures } from "./gestures.js";
import { Inspector } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { keepSaying } from "./notices.js";
import { byId, focusStage, mayEdit, sizes, texts } from "./page.js";
import { offerSearch } from "./search.js";
import { Selection } from "./selection.js";
import { Store } from "./store.js";

const root = document.getElementById("map");
const store = new Store();
const selection = new Selection(store);
const camera = new Camera();
const drawing = new Drawing(store, selection, camera);
const commands = new Commands(store, selection, camera);
const inspector = new Inspector(store, selection, commands.edits);

function draw() {
  drawing.draw();
  inspector.draw();
}

function drawStanding() {
  const { failure, latest, unsaved } = store;
  const isStuck = failure || unsaved.some((write) => write.isHeld);
  if (mayEdit) byId("saving").textContent = texts[unsaved.length ? (isStuck ? "unsaved" : "saving") : "saved"];
  keepSaying("standing", failure ? texts[failure] : latest?.is_trashed ? texts.trashed : "");
  if (latest) drawChanges(latest, commands.edits);
}

// The page has no size until unfold has set its theme.
function showOnceLoaded() {
  if (!store.latest || !byId("stage").clientWidth) return requestAnimationFrame(showOnceLoaded);
  const wanted = new URLSearchParams(location.search).get("node");
  const nodes = store.graph.shownNodes();
  camera.fit(nodes, nodes[0]);
  if (document.activeElement === document.body) focusStage();
  if (wanted) commands.goTo(wanted);
  byId("stage").ariaBusy = false;
}

root.style.setProperty("--node-width", `${sizes.width}px`);
root.style.setProperty("--node-height", `${sizes.height}px`);
root.addEventListener("click", ({ target }) => {
  if (target.matches("dialog")) target.close();
  const command = target.closest("[data-command]")?.dataset.command;
  if (!command) return;
  focusStage();
  commands[command]();
});
window.addEventListener("beforeunload", (event) => {
  if (store.unsaved.length || inspector.hasTyping || commands.editor.isOpen) event.preventDefault();
});
window.addEventListener("resize", () => drawing.draw());
store.addEventListener("change", draw);
store.addEventListener("change", drawStanding);
selection.addEventListener("change", draw);
camera.addEventListener("move", () => drawing.draw());
new Gestures({ store, selection, camera, drawing, commands });
listenToKeys(commands, selection);
offerSearch(store, commands);
store.start();
showOnceLoaded();
