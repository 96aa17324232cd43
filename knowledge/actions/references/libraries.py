"""Keeping the vault's references in step with a bibliography file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db.models import QuerySet

from knowledge.actions.operation import Recorder
from knowledge.actor import Actor
from knowledge.messages import first_of, join, say
from knowledge.models import Material, MaterialType, State
from knowledge.models.batching import batches
from knowledge.models.files import open_file
from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.folding import clip, digest
from knowledge.text.references.fields import Entry, Library, identities, label
from knowledge.text.references.reading import LARGEST_FILE, SUFFIXES, is_bibliography, read_library

_ENTRIES_AT_ONCE = 100
_MOST_FILES = 20


@dataclass
class LibraryReport:
    library: Library
    added: int = 0
    updated: int = 0
    archived: int = 0

    @property
    def summary(self) -> str:
        library = self.library
        return join(
            " ",
            [
                say(
                    "References: {added} added, {updated} updated, {unchanged} unchanged.",
                    added=self.added,
                    updated=self.updated,
                    unchanged=len(library.entries) - self.added - self.updated,
                ),
                say("Archived, since the file no longer has them: {count}.", count=self.archived)
                if self.archived
                else "",
                say("Entries that the file repeats: {count}.", count=library.repeats) if library.repeats else "",
                say("Given a new key, since theirs was taken: {keys}.", keys=first_of(library.renamed, 10))
                if library.renamed
                else "",
                say("Not read: {problems}.", problems="; ".join(library.problems[:50])) if library.problems else "",
            ],
        )


def library_in(file: Material, encoding: str = "") -> Library | None:
    """None if the file is no bibliography."""
    if not file.name.lower().endswith(SUFFIXES):
        return None
    with open_file(file.vault_id, file.sha256) as stream:
        if not is_bibliography(file.name, stream.read(20_000).replace(b"\0", b"").decode("ascii", "ignore")):
            return None
        if file.size > LARGEST_FILE:
            raise Refusal(
                "TOO_LARGE",
                say("A bibliography has at most {megabytes} MB. Split it.", megabytes=LARGEST_FILE // 2**20),
            )
        stream.seek(0)
        try:
            return read_library(file.name, decode_text(stream.read(), encoding).text)
        except NotText:
            return None


def entries_of(actor: Actor, library_id: str) -> QuerySet[Material]:
    return Material.objects.visible_to(actor).filter(type=MaterialType.REFERENCE, entry__library=library_id)


def take_library(
    actor: Actor, library: Library, library_id: str, folder: str, batch: Callable[[], AbstractContextManager[Recorder]]
) -> LibraryReport:
    """A person's corrections are kept apart from the entry, so taking it again never overwrites one."""
    stored = list(entries_of(actor, library_id).order_by("created_at"))
    known = {one.entry["fields"]["id"].lower(): one for one in stored}
    keys = {entry.fields["id"].lower() for entry in library.entries}
    # A reference manager makes a new key when the author or year is corrected.
    rekeyed = {
        identity: one for key, one in known.items() if key not in keys for identity in identities(one.entry["fields"])
    }
    report, unmatched, changes = LibraryReport(library), {one.id: one for one in stored}, []
    for entry in library.entries:
        candidates = [known.get(entry.fields["id"].lower()), *map(rekeyed.get, identities(entry.fields))]
        row = next((unmatched.pop(one.id) for one in candidates if one and one.id in unmatched), None)
        if (written := _as_stored(entry, library_id, row)) != (row and row.entry):
            changes.append((row, written))
            report.added, report.updated = report.added + (not row), report.updated + bool(row)
    # A file that is damaged or half written says nothing about what the library has lost.
    if library.entries and not library.problems:
        gone = [one for one in unmatched.values() if one.state == State.LIVE and not one.entry.get("is_gone")]
        changes += [(one, one.entry | {"is_gone": True}) for one in gone]
        report.archived = len(gone)
    for part in batches(changes, _ENTRIES_AT_ONCE):
        with batch() as recorder:
            current = Material.objects.visible_to(actor).in_bulk([row.id for row, _ in part if row])
            recorder.save(
                *(_with_entry(current.get(row.id) if row else None, written, folder) for row, written in part)
            )
    return report


def _as_stored(entry: Entry, library_id: str, row: Material | None) -> dict[str, object]:
    former = {*row.entry.get("former_keys", ()), row.entry["fields"]["id"]} - {entry.fields["id"]} if row else set()
    files = [clip(storable(path), 1000) for path in entry.files[:_MOST_FILES]]
    return {"library": library_id, "fields": entry.fields, "files": files, "former_keys": sorted(former)}


def _with_entry(row: Material | None, entry: dict[str, Any], folder: str) -> Material:
    row = row or Material(type=MaterialType.REFERENCE, folder=folder, sha256=digest(uuid4().bytes))
    if row.state != State.TRASHED and entry.get("is_gone") != row.entry.get("is_gone"):
        row.state = State.ARCHIVED if entry.get("is_gone") else State.LIVE
    row.entry, row.name = entry, clip(label(entry["fields"]) or entry["fields"]["id"], 250)
    return row
