// Ties the graph screen's controls to the stage.
import { Colours } from "./colours.js";
import { Details } from "./details.js";
import { Feed } from "./feed.js";
import { offerFinding } from "./finder.js";
import { listen } from "./gestures.js";
import { shortened } from "./labels.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const ZOOM_STEP = 1.5;

const root = document.getElementById("memory-graph");
const control = (id) => root.querySelector(`#${id}`);
const texts = root.dataset;

export const stage = new Stage(root.querySelector("canvas"));
const { model, camera } = stage;
const colours = new Colours(texts.other);
const feed = new Feed(texts.picture, { isLive: () => control("live").checked, show, complain });
const timeline = new Timeline(control("time"), control("day"), control("time-shown"), texts.now, (at) => feed.goTo(at));
const details = new Details(control("details"), feed, { close: () => select(null), follow: (id) => goTo(model.find(id)) });

function show(picture) {
  const arrivals = model.load(picture);
  if (picture.moments) timeline.offer(picture.moments);
  if (arrivals.length && arrivals.length === model.nodes.length) {
    stage.selected = model.find(location.hash.slice(1));
    if (stage.selected) control("layout").value = "radial";
    stage.arrange(control("layout").value);
  } else if (arrivals.length) {
    stage.layout.admit(arrivals);
  }
  stage.hovered = null;
  control("nothing").hidden = model.nodes.length > 0;
  select(model.find(stage.selected?.id));
  paint();
  weigh();
}

function complain(problem) {
  Object.assign(control("problem"), { textContent: problem ?? texts.failed, hidden: problem === "" });
}

function select(node) {
  stage.selected = node;
  details.show(node);
  camera.covered = details.covered;
  stage.redraw();
}

function goTo(node) {
  if (!node) return false;
  select(node);
  camera.centreOn(node.goal ?? node);
  if (!node.goal) stage.motion.hold(node);
  return true;
}

function paint() {
  const entries = colours.paint(model.nodes, control("colour").value).map(([label, colour]) => {
    const entry = Object.assign(document.createElement("li"), { textContent: shortened(label) });
    entry.style.setProperty("--swatch", colour);
    return entry;
  });
  control("legend").replaceChildren(...entries);
  stage.redraw();
}

function weigh() {
  stage.leastWeight = control("weight").valueAsNumber;
  control("weight-shown").textContent = stage.leastWeight.toFixed(2);
  control("entity-count").textContent = model.nodes.filter((node) => !node.url).length.toLocaleString();
  control("relation-count").textContent = model.links.filter((link) => link.weight >= stage.leastWeight).length.toLocaleString();
  stage.redraw();
}

function hover(node) {
  if (node === stage.hovered) return;
  stage.hovered = node;
  stage.canvas.style.cursor = node ? "pointer" : "";
  stage.redraw();
}

function drag(node, place) {
  camera.isFitting = false;
  stage.motion.hold(node, place);
  stage.layout.dragged(node);
}

function light(matches) {
  stage.matches = matches;
  stage.redraw();
}

function zoom(factor) {
  camera.zoom(factor);
  stage.redraw();
}

listen(stage.canvas, stage, { select, hover, drag, redraw: () => stage.redraw() });
offerFinding(control("find"), control("found"), model, { noMatch: texts.noMatch, light, choose: goTo });
control("layout").addEventListener("change", (event) => stage.arrange(event.target.value));
control("colour").addEventListener("change", paint);
control("weight").addEventListener("input", weigh);
control("zoom-in").addEventListener("click", () => zoom(ZOOM_STEP));
control("zoom-out").addEventListener("click", () => zoom(1 / ZOOM_STEP));
control("fit").addEventListener("click", () => stage.fit());
feed.goTo("");
