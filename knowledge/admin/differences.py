"""Recorded changes, laid out for reading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from knowledge.actions.tables import TABLES
from knowledge.actor import Actor
from knowledge.admin.graph_wording import GraphNames
from knowledge.admin.wording import FIELDS, moment
from knowledge.models import Material, Page, PageKind, Tracked
from knowledge.models.graph import InSpace
from knowledge.models.snapshots import Snapshot, hashes_in, load_blobs, row_from
from knowledge.queries.assistant_labels import ACCEPTED, WRITTEN
from knowledge.queries.claims import worded
from knowledge.queries.sources import Source, find_sources
from knowledge.text.diffs import Piece, word_diff
from knowledge.text.folding import clip

MOST_SHOWN = 25
HIDDEN_TABLES = tuple(table for table, rules in TABLES.items() if not rules.is_shown)
_USUAL_WHEN_NEW = ("state", "title", "date", "folder")
_CITED_ID = re.compile(r"(?<=\[\[source:)[^\]|]+")


@dataclass(frozen=True)
class Difference:
    """A row of the graph means little by itself, so a heading stands for it."""

    row: Tracked | str
    is_new: bool
    fields: list[tuple[str, list[Piece]]]
    address: str = ""

    @property
    def source(self) -> Source | None:
        return self.row if isinstance(self.row, Page | Material) else None


def differences(actor: Actor, changes: Sequence[tuple[str, Snapshot | None, Snapshot | None]]) -> list[Difference]:
    changes = [change for change in changes if change[0] not in HIDDEN_TABLES][:MOST_SHOWN]
    blobs = load_blobs(actor.vault_id, (sha for change in changes for side in change[1:] for sha in hashes_in(side)))
    pairs = []
    for table, *sides in changes:
        rules = TABLES[table]
        before, after = (row_from(rules.model, side, blobs) if side else None for side in sides)
        if row := after or before:
            pairs.append((row, before, after, [name for name in rules.fields if name not in rules.unshown_fields]))
    pages = [side for pair in pairs for side in pair[1:3] if isinstance(side, Page)]
    titles = {
        one: source.title
        for one, source in find_sources(actor, {one for page in pages for one in page.source_ids}).items()
    }
    graph_names = GraphNames(actor, (side for pair in pairs for side in pair[1:3] if isinstance(side, InSpace)))
    found = []
    for row, before, after, names in pairs:
        if isinstance(row, InSpace):
            found.append(_in_graph(graph_names, row, before, after))
            continue
        texts = [
            (name, _shown(before, name, titles), _shown(after, name, titles))
            for name in names
            if before or name not in _USUAL_WHEN_NEW
        ]
        fields = [(_field_name(row, name), word_diff(old, new)) for name, old, new in texts if old != new]
        found.append(Difference(row, before is None, fields))
    return found


def _in_graph(names: GraphNames, row: InSpace, before: Tracked | None, after: Tracked | None) -> Difference:
    old, new = (
        names.fields(side) | (names.placement(side) if before else {}) if isinstance(side, InSpace) else {}
        for side in (before, after)
    )
    fields = [
        (label, word_diff(old.get(label, ""), new.get(label, "")))
        for label in old | new
        # The heading of an observation does not say which it is, so its text is shown even if it stays.
        if old.get(label, "") != new.get(label, "") or label == _("Text")
    ]
    return Difference(names.heading(row), before is None, fields, names.address(row))


def _field_name(row: Tracked, name: str) -> str:
    return str(FIELDS.get(name) or getattr(row._meta.get_field(name), "verbose_name", name))


def _shown(row: Tracked | None, name: str, titles: Mapping[str, str]) -> str:
    """As a person would read it: sources by their titles, and no JSON."""
    value: Any = "" if row is None or getattr(row, name) is None else getattr(row, name)
    if row and value and (target := TABLES[row.TABLE].references.get(name)):
        return str(target.objects.filter(vault_id=row.vault_id, id=value).first() or _("Not in the vault"))
    if name == "sources":
        return "\n".join(titles.get(entry["id"], entry["id"]) for entry in value)
    if name == "body":
        return _CITED_ID.sub(lambda cited: clip(titles.get(cited[0], cited[0]), 40), value)
    if isinstance(row, Page) and row.kind == PageKind.NOTE and name in ("details", "curated"):
        value = {key: item for key, item in value.items() if key not in (WRITTEN, ACCEPTED)} or ""
        if name == "curated" and ACCEPTED in row.curated:
            return "\n".join(_("Labels by %s") % one["client"] for one in row.curated[ACCEPTED])
    if isinstance(value, datetime):
        return moment(value)
    if isinstance(value, bool):
        return _("On") if value else _("Off")
    if isinstance(value, dict):
        return "\n".join(f"{key.replace('_', ' ')}: {worded(item)}" for key, item in sorted(value.items()))
    return str(getattr(row, f"get_{name}_display", lambda: worded(value))())
