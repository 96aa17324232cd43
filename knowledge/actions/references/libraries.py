"""Keeping the vault's references in step with a bibliography file."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db.models import Q, QuerySet

from knowledge.actions.operation import Recorder
from knowledge.actor import Actor
from knowledge.messages import first_of, join, say
from knowledge.models import Material, MaterialType, State
from knowledge.models.batching import batches
from knowledge.models.files import open_file
from knowledge.queries.sources import find_sources
from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.folding import clip, digest
from knowledge.text.references.fields import Entry, Fields, Library, identities, label
from knowledge.text.references.reading import LARGEST_FILE, SUFFIXES, is_bibliography, read_library

_ENTRIES_AT_ONCE = 100
_MOST_FILES = 20


@dataclass
class LibraryReport:
    library: Library
    added: int = 0
    updated: int = 0
    archived: int = 0
    shared_keys: Sequence[str] = ()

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
                say(
                    "These keys already name another work, and go on doing so: {keys}. Give the new entries other"
                    " keys.",
                    keys=first_of(self.shared_keys, 10),
                )
                if self.shared_keys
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


def entries_of(actor: Actor, library_id: str, place: str = "") -> QuerySet[Material]:
    """`place` finds them when the file's earlier import was undone or purged."""
    of_library = Q(entry__library=library_id) | Q(entry__place=place) if place else Q(entry__library=library_id)
    return Material.objects.visible_to(actor).filter(of_library, type=MaterialType.REFERENCE)


def take_library(
    actor: Actor,
    library: Library,
    library_id: str,
    folder: str,
    batch: Callable[[], AbstractContextManager[Recorder]],
    place: str = "",
) -> LibraryReport:
    """A person's corrections are kept apart from the entry, so taking it again never overwrites one."""
    stored = list(entries_of(actor, library_id, place).order_by("created_at"))
    report, unmatched, changes = LibraryReport(library), {one.id: one for one in stored}, []
    for entry, row in zip(library.entries, _rows_of(library.entries, stored), strict=True):
        unmatched.pop(row.id if row else uuid4(), None)
        written = _as_stored(entry, library_id, row) | {"folder": folder, "place": place}
        if written != (row and row.entry):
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
            rows = [_with_entry(current.get(row.id) if row else None, written, folder) for row, written in part]
            recorder.save(*rows)
        report.shared_keys = [*report.shared_keys, *_shared_keys(actor, rows)]
    return report


def _rows_of(entries: Sequence[Entry], stored: list[Material]) -> list[Material | None]:
    """A DOI is surer than a key: a reference manager makes new keys, and gives an old one to another work."""
    found: list[Material | None] = [None] * len(entries)

    def match(marks: Callable[[Fields], list[str]]) -> None:
        taken = set(found)
        free: dict[str, list[Material]] = defaultdict(list)
        for row in stored:
            for mark in [] if row in taken else marks(row.entry["fields"]):
                free[mark].append(row)
        for at, entry in enumerate(entries):
            rows = (row for mark in marks(entry.fields) for row in free[mark] if row not in taken)
            found[at] = found[at] or next(
                (row for row in rows if not _are_apart(row.entry["fields"], entry.fields)), None
            )
            taken.add(found[at])

    match(lambda fields: [f"{fields['id'].lower()} {one}" for one in identities(fields)])
    match(identities)
    match(lambda fields: [fields["id"].lower()])
    return found


def _are_apart(one: Fields, other: Fields) -> bool:
    """A correction changes the DOI or the title, and not both."""
    return all(one.get(name) and other.get(name) for name in ("DOI", "title")) and not {*identities(one)} & {
        *identities(other)
    }


def _shared_keys(actor: Actor, rows: list[Material]) -> list[str]:
    live = Material.objects.filter(id__in=[row.id for row in rows], state=State.LIVE)
    owners = {f"@{row.entry['fields']['id']}": row.joined_to or row.id for row in live}
    return [key[1:] for key, holder in find_sources(actor, owners).items() if holder.id != owners[key]]


def _as_stored(entry: Entry, library_id: str, row: Material | None) -> dict[str, object]:
    former = {*row.entry.get("former_keys", ()), row.entry["fields"]["id"]} - {entry.fields["id"]} if row else set()
    files = [clip(storable(path), 1000) for path in entry.files[:_MOST_FILES]]
    return {"library": library_id, "fields": entry.fields, "files": files, "former_keys": sorted(former)}


def _with_entry(row: Material | None, entry: dict[str, Any], folder: str) -> Material:
    row = row or Material(type=MaterialType.REFERENCE, folder=folder, sha256=digest(uuid4().bytes))
    row.folder = folder if entry.get("folder") != row.entry.get("folder") else row.folder
    is_new_to_it = entry["library"] != row.entry.get("library")
    if is_new_to_it or (row.state != State.TRASHED and entry.get("is_gone") != row.entry.get("is_gone")):
        row.state = State.ARCHIVED if entry.get("is_gone") else State.LIVE
    row.entry, row.name = entry, clip(label(entry["fields"]) or entry["fields"]["id"], 250)
    return row
