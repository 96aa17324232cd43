// The map's recent changes, each with its undo, and the proposals that wait.
import { assistantMark, byId, fillList, focusStage, make, mayEdit, texts } from "./page.js";

export function drawChanges({ changes, proposals }, edits) {
  fillList(byId("changes"), changes, (change) => changeRow(change, edits));
  fillList(byId("proposals"), proposals, ({ summary, address }) => make("p", {}, `${texts.proposal} `, make("a", { href: address }, summary)));
  byId("proposals").hidden = !proposals.length;
}

function changeRow(change, edits) {
  const onclick = () => {
    focusStage();
    edits.undo(change.id);
  };
  const about = make(
    "div",
    {},
    make("a", { className: "g-title", href: change.address }, change.summary),
    make("div", { className: "g-small" }, change.by_assistant && assistantMark(), `${change.who} · ${change.when}`),
  );
  const undo = mayEdit && make("button", { className: "g-button", onclick }, texts.undo);
  return make("li", {}, about, change.is_undone ? make("span", { className: "g-chip" }, texts.undone) : undo);
}
