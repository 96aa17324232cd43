"""The words of the admin for what the rest of the program stores as codes or says in English."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any

from django.utils import timezone
from django.utils.translation import get_language, gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from knowledge.actor import ActorKind
from knowledge.models import Operation

SECTIONS: dict[str, Any] = {
    "note": _("Notes"),
    "topic": _("Topics"),
    "answer": _("Q&A pages"),
    "claim": _("Claims"),
    "insight": _("Insights"),
}
KINDS: dict[str, Any] = {
    "note": _("Note"),
    "topic": _("Topic"),
    "answer": _("Q&A"),
    "claim": _("Claim"),
    "insight": _("Insight"),
    "pdf": "PDF",
    "document": _("Document"),
    "image": _("Image"),
    "audio": _("Audio"),
    "video": _("Video"),
    "data": _("Data"),
    "url": _("Web page"),
    "other": _("File"),
    "outside": _("Not in the vault"),
    "material": _("Material"),
    "tool": _("Tool"),
    "output": _("Output"),
    "attribute": _("Condition"),
    "contradicted": _("Judged contradicted"),
    "not-in-source": _("Judged not in the source"),
    "unclear": _("Judged unclear"),
    "figure-not-found": _("Figure not found"),
    "passage-not-found": _("Passage not found"),
    "source-missing": _("Missing source"),
    "source-unreadable": _("Source unreadable"),
}
FIELDS: dict[str, Any] = {
    "body": _("Text"),
    "title": _("Title"),
    "name": _("Name"),
    "folder": _("Folder"),
    "path": _("Path"),
    "date": _("Date"),
    "state": _("State"),
    "sources": _("Sources"),
    "details": _("Details"),
    "curated": _("Details"),
    "outcome": _("Decision"),
}
FACTS: dict[str, Any] = {
    "status": _("State"),
    "evidence": _("Evidence"),
    "epistemicStatus": _("Certainty"),
    "type": _("Type"),
    "level": _("Level"),
    "claimRole": _("Role"),
    "statementForm": _("Form"),
    "confidence": _("Confidence"),
}

# Summaries, findings and refusals are written once, in English, for assistants and people alike. A translation is found
# by their shape. `{a}` is kept as it is, and `{x}` is translated in its turn. The first shape that fits is taken.
_SHAPES = (
    gettext_noop("Undo: {x}"),
    gettext_noop("Accept: {x}"),
    gettext_noop("Reject: {x}"),
    gettext_noop("Proposed: {x}"),
    gettext_noop("{x} (on {a})"),
    gettext_noop("{x} and {a} more"),
    gettext_noop("Remember {a}"),
    gettext_noop("Relate {a}"),
    gettext_noop("Add observations to {a}"),
    gettext_noop("Forget observations of {a}"),
    gettext_noop("Forget relations of {a}"),
    gettext_noop("Forget {a}"),
    gettext_noop("Set importance {a} between {b}"),
    gettext_noop("Save a session's summary on {a}"),
    gettext_noop("Merge the first into the second: {a}"),
    gettext_noop("Merge branch {a} into {b}"),
    gettext_noop("Create branch {a}"),
    gettext_noop("Delete branch {a}"),
    gettext_noop("Import memory from {a}"),
    gettext_noop("Add a source to {a}"),
    gettext_noop("Remove a source from {a}"),
    gettext_noop("Delete node {a}"),
    gettext_noop("Move {a}"),
    gettext_noop("Collapse {a}"),
    gettext_noop("Expand {a}"),
    gettext_noop("Tidy map {a}"),
    gettext_noop("Connect {a}"),
    gettext_noop("Disconnect {a}"),
    gettext_noop("Label the edge between {a}"),
    gettext_noop("Add to node {a}"),
    gettext_noop("Add to a project {a}"),
    gettext_noop("Resolve decision {a}"),
    gettext_noop('Draw claims and nodes from "{a}"'),
    gettext_noop('Write articles for "{a}"'),
    gettext_noop("Clear memory"),
    gettext_noop("Clear memory: {a}"),
    gettext_noop('Undo {a} operation(s) of the client "{b}"'),
    gettext_noop('Import "{a}"'),
    gettext_noop('Draw claims from "{a}"'),
    gettext_noop('Write topics from "{a}"'),
    gettext_noop('Add "{a}" to knowledge'),
    gettext_noop('Dismiss a finding on "{a}"'),
    gettext_noop('Accept a finding on "{a}"'),
    gettext_noop("Judge {a} sentence(s) against their sources"),
    gettext_noop("Change the vault's switches"),
    gettext_noop("Purge {a} item(s) from the trash"),
    gettext_noop("(About something that has been purged)"),
    gettext_noop("Review the knowledge pages"),
    gettext_noop("Save reviewed insights"),
    gettext_noop("Confirm the sources of {x}"),
    gettext_noop("Corroborated"),
    gettext_noop("candidate"),
    gettext_noop("located"),
    gettext_noop("unverified"),
    gettext_noop("speculation"),
    gettext_noop("interpretation"),
    gettext_noop("observation"),
    gettext_noop("established"),
    gettext_noop("{x} (the lowest of its {a} claims)"),
    gettext_noop('Save Topic page "{a}"'),
    gettext_noop('Save Q&A page "{a}"'),
    gettext_noop("Merge {x} into {y}"),
    gettext_noop("Create {x}"),
    gettext_noop("Add {x}"),
    gettext_noop("Edit {x}"),
    gettext_noop("Revise {x}"),
    gettext_noop("Archive {x}"),
    gettext_noop("Trash {x}"),
    gettext_noop("Restore {x}"),
    gettext_noop("Read {a} characters."),
    gettext_noop("Read {a}"),
    gettext_noop("The titles are the same."),
    gettext_noop("The titles are nearly the same."),
    gettext_noop("They are very close in meaning."),
    gettext_noop("A review found that both cannot hold."),
    gettext_noop("It is tied to no source and no other page."),
    gettext_noop("It cites no source."),
    gettext_noop("It has no text."),
    gettext_noop("All of its sources are gone."),
    gettext_noop("Nothing live answers to: {a}."),
    gettext_noop("In the trash or not in the vault: {a}."),
    gettext_noop("Changed after this page was written: {a}."),
    gettext_noop("{a} is in none of the sources that it cites."),
    gettext_noop("{a} are in none of the sources that it cites."),
    gettext_noop('"{a}" is not in "{b}".'),
    gettext_noop("The {x} is a person's."),
    gettext_noop('A person wrote "{a}" in the {x}.'),
    gettext_noop("The {x} has changed since this was proposed; accepting replaces that change."),
    gettext_noop("The {x} was changed afterwards, last by {a}; that change would go too."),
    gettext_noop('The {x} relies on "{a}", which would go to the trash.'),
    gettext_noop("Moved to the trash: {x}."),
    gettext_noop("Too many failed attempts. Wait 15 minutes, then try again."),
    gettext_noop("Nothing that this client did since then is still in force."),
    gettext_noop("Later operations have already put back all that this one changed."),
    gettext_noop("{x}: live → trashed"),
    gettext_noop("{x}: trashed → live"),
    gettext_noop("{x}: live → archived"),
    gettext_noop("{x}: archived → live"),
    gettext_noop("{x}: body restored"),
    gettext_noop("{x}: body changed"),
    gettext_noop("{x}: text restored"),
    gettext_noop("{x}: text changed"),
    gettext_noop("{x}: name restored"),
    gettext_noop("{x}: name changed"),
    gettext_noop("{x}: type restored"),
    gettext_noop("{x}: type changed"),
    gettext_noop("{x}: status restored"),
    gettext_noop("{x}: status changed"),
    gettext_noop("{x}: layout restored"),
    gettext_noop("{x}: layout changed"),
    gettext_noop("{x}: added"),
    gettext_noop("A person wrote the {x}, which would go too."),
    gettext_noop("A person wrote the {x}, which would be superseded."),
    gettext_noop("A person wrote the {x}."),
    gettext_noop("The {x} would go out of sight too."),
    gettext_noop("Another entity is named {a}. Rename one of them, or merge them."),
    gettext_noop("No entity is named {a} on {b}. {x}"),
    gettext_noop("Did you mean {a}?"),
    gettext_noop("Names must be exact."),
    gettext_noop("It is in the trash of main. Restore it there."),
    gettext_noop('There is a map called "{a}". Use that one, or choose another title.'),
    gettext_noop("You have no change to undo on this map."),
    gettext_noop("There is nothing to redo."),
    gettext_noop("unlabelled edge"),
    gettext_noop('map "{a}"'),
    gettext_noop('node "{a}"'),
    gettext_noop('entity "{a}"'),
    gettext_noop('observation "{a}"'),
    gettext_noop('relation "{a}"'),
    gettext_noop('branch "{a}"'),
    gettext_noop('note "{a}"'),
    gettext_noop('topic "{a}"'),
    gettext_noop('answer "{a}"'),
    gettext_noop('claim "{a}"'),
    gettext_noop('insight "{a}"'),
    gettext_noop('material "{a}"'),
)
_ID = r"(?:[a-z]+:)?[0-9a-f]{8}-[0-9a-f-]{27}"
_AFTER_TABLE = "(?:(?<=of entity)|(?<=of observation)|(?<=of relation))"
_IDS = re.compile(rf" \((?:(?:noteId|id): )?{_ID}\)| in operation {_ID}|{_AFTER_TABLE} {_ID}")
_GRAPH_EFFECT = re.compile(r'((?:entity|map|node|observation|relation) ".*": )([^"]+)', re.DOTALL)
_COLUMN = re.compile(r"\b(?:loose_)?([a-z]+?)(?:_id)?\b")
_PLACE = re.compile(r"\{(\w)\}")


def said(text: str) -> str:
    """A message for a person: without the ids that assistants need, and in the person's language if it is known."""
    text = _IDS.sub("", str(text))
    if effect := _GRAPH_EFFECT.fullmatch(text):
        text = effect[1] + _COLUMN.sub(r"\1", effect[2]).replace("by_person", "authorship")
    text = text.replace('relation ""', "unlabelled edge")
    for shape, pattern in () if (get_language() or "en").startswith("en") else _patterns():
        if found := pattern.fullmatch(text):
            parts = {name: said(part) if name in "xy" else part for name, part in found.groupdict().items()}
            return gettext(shape).format_map(parts)
    return text


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    def pattern(shape: str) -> str:
        return "".join(f"(?P<{part}>.+)" if at % 2 else re.escape(part) for at, part in enumerate(_PLACE.split(shape)))

    return [(shape, re.compile(pattern(shape))) for shape in _SHAPES]


def writer(who: Operation | Mapping[str, str]) -> str:
    if isinstance(who, Operation):
        who = {"kind": who.actor_kind, "user": who.user, "client": who.client, "model": who.model}
    user, client, model = (who.get(name, "") for name in ("user", "client", "model"))
    if who.get("kind") == ActorKind.PERSON:
        return user if client in ("", "admin") else f"{user} ({client})"
    return gettext("%(client)s for %(user)s") % {"client": f"{client} ({model})" if model else client, "user": user}


def moment(when: datetime) -> str:
    return f"{timezone.localtime(when):%Y-%m-%d %H:%M}"
