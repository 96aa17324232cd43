"""The admin's words for the types, statuses and edges of typed reasoning."""

from typing import Any

from django.utils.translation import gettext_lazy as _

_TYPES: dict[str, Any] = {
    "Goal": _("Goal"),
    "Project": _("Project"),
    "Milestone": _("Milestone"),
    "Decision": _("Decision"),
    "Option": _("Option"),
    "Constraint": _("Constraint"),
    "Question": _("Question"),
    "OpenQuestion": _("Question"),
    "Hypothesis": _("Hypothesis"),
    "Claim": _("Claim"),
    "Evidence": _("Evidence"),
}
_STATUSES: dict[str, Any] = {
    "pending": _("To do"),
    "in_progress": _("In progress"),
    "blocked": _("Blocked"),
    "cancelled": _("Cancelled"),
    "active": _("Active"),
    "open": _("Still open"),
    "completed": _("Completed"),
    "answered": _("Answered"),
    "resolved": _("Resolved"),
    "abandoned": _("Abandoned"),
    "proposed": _("Put forward"),
    "supported": _("Borne out"),
    "refuted": _("Refuted"),
    "superseded": _("Superseded"),
    "mentioned": _("Mentioned in a document"),
}


def type_name(kind: str) -> str:
    """The types that a person makes are translated. The others are shown as the tools spell them."""
    return str(_TYPES.get(kind, kind))


def status_name(status: str) -> str:
    return str(_STATUSES.get(status, status))


def edge_name(kind: str) -> str:
    return kind.replace("_", " ").lower()
