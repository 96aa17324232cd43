"""Writing a vault into a folder."""

import io
import json
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from uuid import UUID

from django.utils import timezone

from knowledge.actions.exporting.graph_files import graph_files
from knowledge.actions.exporting.layout import Layout, plan_layout
from knowledge.actions.exporting.markdown import page_text, web_page_text
from knowledge.actions.importing.manifest import NO_ROW, Exported, write_manifest
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import TableRules
from knowledge.actor import Actor
from knowledge.disk import is_disk_full
from knowledge.messages import say
from knowledge.models import (
    Entity,
    ImportedFile,
    ImportedFolder,
    Material,
    Operation,
    Page,
    PageKind,
    Proposal,
    ProposalState,
    State,
)
from knowledge.models.batching import batches
from knowledge.models.files import open_file
from knowledge.models.snapshots import load_blobs
from knowledge.queries.links import ResolvedLink, links_from, spells_path
from knowledge.queries.references import all_works, csl_items
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import digest

_PAGES_AT_ONCE = 200


@dataclass
class ExportReport:
    """`counts` go by note, knowledge page, material and table. `verbatim` of the notes are their imported bytes."""

    root: Path
    counts: Counter[str] = field(default_factory=Counter)
    verbatim: int = 0
    remarks: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def export_vault(
    actor: Actor,
    root: Path,
    *,
    portable: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    notes_only: bool = False,
) -> ExportReport:
    """All but what `left_out` names. No file is ever replaced; one that fails is reported and the rest go on."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person exports a vault to the disk.")
    root = root.expanduser().resolve()
    _check_destination(actor, root)
    layout = plan_layout(actor, portable=portable)
    root.mkdir(parents=True, exist_ok=True)
    writer = _Writer(actor, layout, ExportReport(root, remarks=layout.remarks))
    done, total = 0, len(layout.page_ids) + len(layout.materials)
    for ids in batches(layout.page_ids, _PAGES_AT_ONCE):
        writer.write_pages(list(Page.objects.visible_to(actor).filter(id__in=ids)))
        progress(done := done + len(ids), total)
    for material in layout.materials:
        writer.write_material(material)
        progress(done := done + 1, total)
    for folder in layout.folders:
        writer.make_folder(folder)
    if not notes_only:
        for rules in TABLES.values():
            if rules.is_exported:
                writer.write_table(rules)
        writer.write_references()
        for what, place, content in graph_files(actor, layout):
            writer.write_own(what, place, json.dumps(content, ensure_ascii=False, indent=1))
    writer.report.left_out = left_out(actor, notes_only=notes_only)
    write_manifest(root, writer.written, writer.report.left_out)
    return writer.report


def left_out(actor: Actor, *, notes_only: bool = False) -> list[str]:
    """What only a backup holds."""
    trashed = sum(one.objects.visible_to(actor).filter(state=State.TRASHED).count() for one in (Page, Material, Entity))
    waiting = Proposal.objects.visible_to(actor).filter(state=ProposalState.PENDING).count()
    return [
        *(
            [say("references without a file, tables of series, mind maps, memory, typed nodes, objects and tasks")]
            * notes_only
        ),
        say("the trash ({count:,})", count=trashed),
        say("the history of changes ({count:,})", count=Operation.objects.visible_to(actor).count()),
        say("proposals that wait ({count:,})", count=waiting),
        say("verdicts on sentences that are not in doubt"),
        say("members, tokens, settings, jobs and leases"),
    ]


def _check_destination(actor: Actor, root: Path) -> None:
    if root.exists() and (not root.is_dir() or any(not entry.name.startswith(".") for entry in root.iterdir())):
        raise Refusal(
            "ALREADY_EXISTS",
            say("{root} is not an empty folder, and an export replaces nothing. Give a new one.", root=root),
        )
    watched = ImportedFolder.objects.visible_to(actor).exclude(watched_from="").values_list("location", flat=True)
    for location in watched:
        if root.is_relative_to(location):
            raise Refusal(
                "INVALID_ARGUMENT",
                say("{location} is watched, and would import the export. Give a folder outside it.", location=location),
            )


class _Writer:
    def __init__(self, actor: Actor, layout: Layout, report: ExportReport) -> None:
        self.actor, self.layout, self.report = actor, layout, report
        self.written: dict[str, Exported] = {}

    def write_pages(self, pages: Sequence[Page]) -> None:
        originals = self._originals(pages)
        links: dict[UUID, list[ResolvedLink]] = defaultdict(list)
        for found in links_from(self.actor, pages):
            links[found.link.page_id].append(found)
        for page in pages:
            place, is_note = self.layout.places[page.id][0], page.kind == PageKind.NOTE
            if (data := originals.get(page.id)) is not None:
                entry = Exported(page.id, digest(data))
                self._remark_on_stranded_links(page, links[page.id])
            else:
                text = page_text(self.actor, page, links[page.id], self.layout)
                entry = Exported(page.id, digest(data := text.encode()), text if is_note else None)
            if self._write(place, io.BytesIO(data), entry, page.date):
                self.report.counts["note" if is_note else "knowledge page"] += 1
                self.report.verbatim += page.id in originals

    def write_material(self, material: Material) -> None:
        for place in self.layout.places[material.id]:
            data = web_page_text(self.actor, material).encode() if material.url else b""
            entry = Exported(material.id, digest(data) if material.url else material.sha256)
            try:
                with io.BytesIO(data) if material.url else open_file(material.vault_id, material.sha256) as stream:
                    self.report.counts["material"] += self._write(place, stream, entry, material.created_at)
            except Refusal as refusal:
                self.report.failures.append(f"{place}: {refusal}")

    def write_table(self, rules: TableRules[Any]) -> None:
        rows = rules.model.objects.visible_to(self.actor).order_by("created_at", "id")
        kept = rows.exclude(state=State.TRASHED) if rules.model.has_trash() else rows
        values = (row | rules.exported_with(row["id"]) for row in kept.values("id", "created_at", *rules.fields))
        if data := "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in values):
            self.write_own("table", f"Tables/{rules.model.TABLE}.jsonl", data)

    def write_references(self) -> None:
        if items := csl_items(all_works(self.actor)):
            self.write_own("table", "Tables/references.csl.json", json.dumps(items, ensure_ascii=False, indent=1))

    def write_own(self, what: str, place: str, text: str) -> None:
        """A file that is no note or material. It gives way to one of those that has its path."""
        place, data = self.layout.plan.take(self.layout.plan.respelled(place)), text.encode()
        self.report.counts[what] += self._write(place, io.BytesIO(data), Exported(NO_ROW, digest(data)), timezone.now())

    def make_folder(self, folder: str) -> None:
        try:
            (self.report.root / folder).mkdir(parents=True, exist_ok=True)
        except (OSError, UnicodeEncodeError) as error:
            self._fail(folder, error)

    def _fail(self, place: str, error: OSError | UnicodeEncodeError) -> None:
        cause = error.strerror if isinstance(error, OSError) else "This locale cannot spell the name. Set PYTHONUTF8=1"
        self.report.failures.append(f"{place}: {'DISK_FULL' if is_disk_full(error) else 'UNWRITABLE'}: {cause}.")

    def _originals(self, pages: Sequence[Page]) -> dict[UUID, bytes]:
        """The imported bytes of the notes whose text is still what those bytes gave."""
        text_hashes = {page.id: digest(page.body) for page in pages}
        records = ImportedFile.objects.visible_to(self.actor).filter(page__in=text_hashes).order_by("updated_at")
        hashes = {
            page_id: sha256
            for page_id, text_hash, sha256 in records.values_list("page", "text_hash", "sha256")
            if text_hash == text_hashes[page_id]
        }
        blobs = load_blobs(self.actor.vault_id, hashes.values())
        return {page_id: blobs[sha256] for page_id, sha256 in hashes.items() if sha256 in blobs}

    def _remark_on_stranded_links(self, page: Page, links: Sequence[ResolvedLink]) -> None:
        place = self.layout.places[page.id][0]
        for written, target in {found.link.target: found.target for found in links}.items():
            if not target or not (places := self.layout.places.get(target.id)):
                continue
            known = [target.path, *target.details.get("aliases", ())] if isinstance(target, Page) else target.paths
            was_followed = any(spells_path(written, page.folder, path) for path in known)
            if was_followed and not any(spells_path(written, paths.folder_of(place), one) for one in places):
                self.report.remarks.append(
                    f"{place} is as it was imported, so its link to {written} misses {places[0]}."
                )

    def _write(self, place: str, content: IO[bytes], entry: Exported, date: datetime) -> bool:
        file, is_ours = self.report.root / place, False
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as stream:
                is_ours = True
                shutil.copyfileobj(content, stream)
        except (OSError, UnicodeEncodeError) as error:
            if is_ours:
                file.unlink(missing_ok=True)
            self._fail(place, error)
            return False
        # An import dates a note by its file when the text gives no date. Some file systems refuse early ones.
        with suppress(OSError, OverflowError):
            os.utime(file, (date.timestamp(), date.timestamp()))
        self.written[place] = entry
        return True
