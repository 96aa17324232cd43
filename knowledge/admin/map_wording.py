"""The words of mind maps: those that the canvas's script shows, and those for a map's rows in the history."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.queries.mindmap.nodes import Role

STATUS_NAMES: dict[str, Any] = {
    "seed": gettext_lazy("Seed"),
    "exploring": gettext_lazy("Exploring"),
    "understood": gettext_lazy("Understood"),
}
TEXT_HEADINGS: dict[str, Any] = {
    Role.SUMMARY: gettext_lazy("Summary of %s"),
    Role.NOTES: gettext_lazy("Notes on %s"),
    Role.TAG: gettext_lazy("Tag of %s"),
    Role.QUESTION: gettext_lazy("Question about %s"),
    Role.SOURCE: gettext_lazy("Source of %s"),
}


def key_help(may_edit: bool) -> list[tuple[list[str], str]]:
    editing = [
        (["N"], _("New idea, or double-click the canvas")),
        (["Tab"], _("Add a child")),
        (["Enter"], _("Add a sibling")),
        (["R"], _("Add a related idea")),
        (["F2"], _("Rename, or double-click the node")),
        (["C"], _("Connect two selected nodes, or drag from a node's dot")),
        (["Delete"], _("Delete the selection")),
        (["Shift+←↑↓→"], _("Move the selected nodes, or drag them")),
        (["T"], _("Tidy layout")),
        (["Ctrl+Z"], _("Undo your last change")),
        (["Ctrl+Shift+Z"], _("Redo")),
    ]
    reading = [
        (["←↑↓→"], _("Select a neighbour")),
        (["B"], _("Select the branch")),
        (["Ctrl+A"], _("Select all. Shift with a click or a drag selects several.")),
        (["Space"], _("Collapse or expand")),
        (["I"], _("Go to the inspector")),
        (["/", "Ctrl+K"], _("Search all maps")),
        (["Ctrl+C"], _("Copy as AI context")),
        (["+", "−", "F"], _("Zoom in, zoom out, fit")),
        (["Esc"], _("Select nothing. Tab then leaves the canvas.")),
    ]
    return [*(editing if may_edit else []), *reading]


def canvas_texts() -> dict[str, Any]:
    """The script fills in `{a}`."""
    return {
        "statuses": STATUS_NAMES,
        "ai": _("AI"),
        "byAssistant": _("Made by an assistant"),
        "madeBy": _("Made by {a}"),
        "related": _("related to"),
        "collapse": _("Collapse"),
        "expand": _("Expand"),
        "dragToConnect": _("Drag to another node to connect them"),
        "hasNotes": _("Has notes"),
        "questions": _("Open questions"),
        "sources": _("Sources"),
        "selected": _("Nodes selected: {a}"),
        "selectTwo": _("Select two nodes first, with Shift and a click."),
        "remove": _("Remove"),
        "close": _("Close"),
        "cancel": _("Cancel"),
        "saving": _("Saving…"),
        "saved": _("All saved"),
        "unsaved": _("Not saved yet"),
        "unreachable": _("The server does not answer. Your changes wait in this tab. Trying again…"),
        "signedOut": _("You are signed out, or may no longer do this. Sign in again in another tab."),
        "gone": _("This map is no longer there."),
        "trashed": _("This map is in the trash."),
        "failed": _("That did not work. Try again."),
        "notFound": _("That is no longer on the map."),
        "notSaved": _("This was not saved:"),
        "tryAgain": _("Try again"),
        "discard": _("Discard"),
        "duplicate": _("“{a}” may be on this map already:"),
        "addAnyway": _("Add anyway"),
        "conflict": _("Someone else changed this while you were typing. It now reads:"),
        "yours": _("You typed:"),
        "keepMine": _("Replace it with mine"),
        "keepTheirs": _("Keep theirs"),
        "undo": _("Undo"),
        "undoAnyway": _("Undo anyway"),
        "undoConflict": _("Nothing was undone, because of later changes:"),
        "undone": _("Undone"),
        "undid": _("Undone: {a}"),
        "redid": _("Redone."),
        "proposal": _("A proposal waits:"),
        "copied": _("Copied. Nodes: {a}"),
        "nothingFound": _("Nothing was found."),
        "addAddress": _("Add this address"),
    }
