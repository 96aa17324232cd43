"""Importing a vault or a bundle of the app: its media first, since the pages point at them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from knowledge.actions.importing.graphium_app.drafts import Draft, Drafter, title_of
from knowledge.actions.importing.graphium_app.media import read_medium, store_media
from knowledge.actions.importing.graphium_app.pages import store_pages
from knowledge.actions.importing.graphium_app.records import free_ids, last_given, recognise
from knowledge.actions.importing.intake import Progress
from knowledge.actions.importing.results import FileResult, ImportReport, Status
from knowledge.actions.importing.web_pages import remember_fetching, settle_web_pages, withhold_new_pages
from knowledge.actions.materials import url_material
from knowledge.actions.operation import Recorder, check_may_write
from knowledge.actions.series import Series, in_batches
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ImportedFolder, Material, PageKind, State
from knowledge.refusals import Refusal
from knowledge.search import index
from knowledge.search.pages import PAGES
from knowledge.text import paths
from knowledge.text.folding import digest
from knowledge.text.graphium_app.catalogue import Catalogue, Target
from knowledge.text.graphium_app.contents import Contents, Document, Medium, key_at, read_bundle, read_vault
from knowledge.text.graphium_app.documents import kind_of
from knowledge.text.graphium_app.recognition import DOCUMENT_FOLDERS, is_app_vault, is_bundle

_SOURCES_FIRST = (PageKind.NOTE, PageKind.CLAIM, PageKind.INSIGHT, PageKind.TOPIC, PageKind.ANSWER)

Item = TypeVar("Item", Document, Medium)
Read = TypeVar("Read")


@dataclass
class AppReport(ImportReport):
    kinds: Counter[PageKind] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    """What has no counterpart here and was kept in another form, by what it is."""


def comes_from_app(location: Path) -> bool:
    """Refuses a part of a vault, whose documents an ordinary import would store as files of JSON."""
    if is_app_vault(location) or is_bundle(location):
        return True
    part = location.parent if location.suffix == ".json" else location
    if part.name in DOCUMENT_FOLDERS and is_app_vault(part.parent):
        raise Refusal(
            "INVALID_ARGUMENT", say("This is a part of a vault of the Graphium app. Give {parent}.", parent=part.parent)
        )
    return False


def import_from_app(
    actor: Actor, location: Path, *, name: str, watch: bool, progress: Progress, fetch: bool | None = None
) -> AppReport:
    check_may_write(actor)
    if watch:
        raise Refusal(
            "INVALID_ARGUMENT", "The Graphium app's files are not watched. Import them again without --watch."
        )
    contents = read_vault(location) if location.is_dir() else read_bundle(location)
    present = {one.path for one in contents.documents.values()} | {one.path for one in contents.media}
    folder, remark = recognise(actor, location, present, name)
    remember_fetching(folder, fetch)
    series = Series(actor, "import", say('Import "{name}"', name=folder.name), task=str(folder.id))
    run = _Run(actor, folder, contents, AppReport(folder.name, remark), progress, series)
    run.take_media()
    run.take_documents()
    series.finish()
    run.report.operation_id = series.group
    run.name_the_rest(present)
    settle_web_pages(actor, folder, run.report)
    index.catch_up(actor.vault_id, PAGES)
    return run.report


@dataclass
class _Run:
    actor: Actor
    folder: ImportedFolder
    contents: Contents
    report: AppReport
    progress: Progress
    series: Series
    done: int = 0

    def take_media(self) -> None:
        recorded = dict(self.folder.files.values_list("path", "sha256"))
        unindexed = (medium.path for medium in self.contents.media if "fileId" not in medium.entry)
        earlier = dict(last_given(self.actor, self.folder, unindexed))
        for batch in self._read(
            self.contents.media, lambda one: read_medium(self.actor, one, earlier.get(one.path, {}))
        ):
            self.report.kept.update(
                "side file of a material (now a material)" for one in batch if one.medium.is_side_file
            )
            changed = [one for one in batch if recorded.get(one.path) != digest(one.keepsake)]
            self._unchanged({one.path for one in batch} - {one.path for one in changed}, is_note=False)
            if changed:
                with self._batch() as recorder:
                    results = store_media(recorder, self.folder, changed)
                self.report.results += results

    def take_documents(self) -> None:
        drafter, recorded = self._drafter(), dict(self.folder.files.values_list("path", "sha256"))
        documents = sorted(
            self.contents.documents.values(), key=lambda one: _SOURCES_FIRST.index(PageKind(kind_of(one.wiki_kind)))
        )
        for batch in self._read(documents, drafter.draft):
            for draft in batch:
                self.report.kinds[draft.kind] += 1
                self.report.kept += draft.kept
            changed = [one for one in batch if recorded.get(one.path) != digest(one.keepsake)]
            self._unchanged({one.path for one in batch} - {one.path for one in changed}, is_note=True)
            if changed:
                with self._batch() as recorder:
                    _register_addresses(recorder, changed)
                    results = store_pages(recorder, self.folder, changed, drafter.basis_of)
                self.report.results += results

    def name_the_rest(self, present: set[str]) -> None:
        failures, results = self.contents.failures, self.report.results
        for path, refusal in failures.items():
            results.append(FileResult(path, Status.FAILED, str(refusal), path.startswith(DOCUMENT_FOLDERS)))
        if count := self.contents.passed_over:
            passed = f"Not read, as caches or the app's own bookkeeping: {count:,} file(s)."
            self.report.remark = f"{self.report.remark} {passed}".strip()
        remark = "It is none of the app's own files. Import it by itself."
        results += [FileResult(path, Status.SKIPPED, remark, is_note=False) for path in self.contents.strangers]
        kept = self.folder.files.exclude(page__state=State.TRASHED).exclude(material__state=State.TRASHED)
        for path, title, page_id in kept.order_by("path").values_list("path", "title", "page"):
            if path not in present and not failures.keys() & {".", *paths.folder_and_parents(path)}:
                remark = f'"{title}" is no longer in the app; what was imported from it is kept.'
                results.append(FileResult(path, Status.MISSING, remark, is_note=bool(page_id)))

    def _drafter(self) -> Drafter:
        """Earlier imports stay in the catalogue, so that a damaged file does not cut the links to its page."""
        catalogue, ids = Catalogue(), {}
        documents = {document.path: document for document in self.contents.documents.values()}
        for record in self.folder.files.select_related("material"):
            if material := record.material:
                target = Target(material.source_id, record.title)
                catalogue.add(f"url:{material.url}" if material.url else material.source_id, target)
                catalogue.add(record.path.removeprefix("media/"), target)
            elif record.page_id:
                ids[record.path] = record.page_id
                if record.path not in documents:
                    catalogue.add(key_at(record.path), Target(str(record.page_id), record.title))
        ids |= free_ids(self.actor, self.folder, {path: one.key for path, one in documents.items() if path not in ids})
        for path, document in documents.items():
            catalogue.add(document.key, Target(str(ids[path]), title_of(document)))
        unindexed = (path for path, document in documents.items() if document.state is None)
        states = {path: given["state"] for path, given in last_given(self.actor, self.folder, unindexed)}
        return Drafter(self.contents, catalogue, ids, states)

    def _read(self, items: Iterable[Item], read: Callable[[Item], Read]) -> Iterator[list[Read]]:
        def read_each() -> Iterator[Read | None]:
            for item in items:
                try:
                    yield read(item)
                except Refusal as refusal:
                    self.contents.failures[item.path] = refusal
                    yield None
                self.done += 1
                self.progress(self.done, len(self.contents.media) + len(self.contents.documents))

        return in_batches(read_each())

    def _unchanged(self, item_paths: set[str], *, is_note: bool) -> None:
        self.report.results += [FileResult(path, Status.UNCHANGED, is_note=is_note) for path in sorted(item_paths)]

    @contextmanager
    def _batch(self) -> Iterator[Recorder]:
        with self.series.batch() as recorder:
            yield recorder
            withhold_new_pages(recorder, self.folder)


def _register_addresses(recorder: Recorder, drafts: Sequence[Draft]) -> None:
    """Only those that a note was made from. An address that a model wrote into a page is never fetched unasked."""
    wanted: dict[str, Material] = {}
    for draft in drafts:
        for url in (
            draft.converted.parsed.source_urls
            if (draft.kind, draft.given["state"]) == (PageKind.NOTE, State.LIVE)
            else ()
        ):
            with suppress(Refusal):
                material = url_material(url, folder=draft.given["folder"])
                wanted.setdefault(material.sha256, material)
    known = Material.objects.visible_to(recorder.actor).filter(sha256__in=wanted).exclude(url="")
    recorder.save(*(wanted[one] for one in sorted(wanted.keys() - {material.sha256 for material in known})))
