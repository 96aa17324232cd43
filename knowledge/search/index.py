"""The word index: a disposable cache on disk that follows the change feed."""

import logging
import shutil
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import tantivy
from django.conf import settings
from django.db.models import QuerySet
from filelock import FileLock

from knowledge.models import FeedEntry
from knowledge.models.prepared import fetch
from knowledge.search.schema import SCHEMA, VERSION, Shelf

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

_POSITION_ID = "position"
_WRITER_BYTES = 64_000_000


@dataclass(frozen=True)
class _Position:
    """The last feed entry that an index has seen. It is stored as a document, so it commits with the rest."""

    number: int = 0
    token: str = ""

    def __str__(self) -> str:
        return f"{VERSION} {self.number} {self.token}"


_open_searchers: dict[Path, tuple[_Position, tantivy.Searcher]] = {}


def with_searcher(
    vault_id: int, shelf: Shelf, search: Callable[[tantivy.Searcher, int], Result], *, at_head: int = 0
) -> Result:
    """Run `search` on an index that holds every committed write, with the number of the last. If the index proves
    damaged, it is rebuilt once."""
    index = _WordIndex(vault_id, shelf)
    try:
        return search(*index.searcher(at_head=at_head))
    except BaseException as error:
        # tantivy reports damage as ValueError or as a Rust panic, whose class cannot be imported.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        logger.warning("Rebuilding the word index in %s: %s", index.home, error)
    return search(*index.searcher(rebuild=True))


def feed_head(vault_id: int, table: str) -> tuple[int, str]:
    """The number and token of the feed's last entry."""
    last = fetch(_last_entry, (vault_id, table))
    return (last[0].number, str(last[0].token)) if last else (0, "")


def _last_entry(scope: tuple[int, str], ids: list[uuid.UUID]) -> QuerySet[FeedEntry]:
    return FeedEntry.objects.filter(vault_id=scope[0], table=scope[1]).order_by("-number").only("number", "token")[:1]


def catch_up(vault_id: int, shelf: Shelf) -> None:
    with_searcher(vault_id, shelf, lambda searcher, head: None)


def lag_of(vault_id: int, shelf: Shelf) -> int:
    """How many feed entries the index on disk has yet to see. A missing or damaged one has seen none."""
    index, seen = _WordIndex(vault_id, shelf), None
    with suppress(OSError, ValueError):
        seen = _stored_position(index.opened().searcher())
    is_ours = seen and seen.number and index.feed.filter(number=seen.number, token=seen.token).exists()
    return index.feed.filter(number__gt=seen.number if seen and is_ours else 0).count()


def rebuild(vault_id: int, shelf: Shelf) -> None:
    _WordIndex(vault_id, shelf).searcher(rebuild=True)


class _WordIndex:
    def __init__(self, vault_id: int, shelf: Shelf) -> None:
        self.vault_id = vault_id
        self.shelf = shelf
        self.home: Path = settings.GRAPHIUM_ROOT / "index" / f"{vault_id}-{shelf.name}"

    @property
    def feed(self) -> QuerySet[FeedEntry]:
        return FeedEntry.objects.filter(vault_id=self.vault_id, table=self.shelf.table)

    def searcher(self, *, rebuild: bool = False, at_head: int = 0) -> tuple[tantivy.Searcher, int]:
        known = _open_searchers.get(self.home)
        if known and not rebuild and (0 < at_head == known[0].number or known[0] == self._head()):
            return known[1], known[0].number
        self.home.mkdir(parents=True, exist_ok=True)
        with FileLock(self.home / "writer.lock").acquire(poll_interval=0.005):
            # The head is read before the rows, so a write that lands in between is indexed again and never missed.
            head = self._head()
            index = (None if rebuild else self._caught_up(head)) or self._rebuilt(head)
            searcher = index.searcher()
            _open_searchers[self.home] = (head, searcher)
        return searcher, head.number

    def opened(self) -> tantivy.Index:
        index = tantivy.Index.open(str(self.home / (self.home / "current").read_text(encoding="utf-8")))
        index.config_reader(reload_policy="manual")
        return index

    def _head(self) -> _Position:
        return _Position(*feed_head(self.vault_id, self.shelf.table))

    def _caught_up(self, head: _Position) -> tantivy.Index | None:
        """The index on disk brought up to `head`, or None if it is missing or follows another history."""
        if not (self.home / "current").exists():
            return None
        index = self.opened()
        seen = _stored_position(index.searcher())
        if seen == head:
            return index
        if not seen or not seen.number or not self.feed.filter(number=seen.number, token=seen.token).exists():
            return None
        entries = self.feed.filter(number__gt=seen.number, number__lte=head.number).values_list("row_ids", flat=True)
        self._write(index, head, {uuid.UUID(row_id) for row_ids in entries for row_id in row_ids})
        return index

    def _rebuilt(self, head: _Position) -> tantivy.Index:
        # A new folder each time, because other processes may still have the old files mapped.
        folder = self.home / uuid.uuid4().hex
        folder.mkdir()
        index = tantivy.Index(SCHEMA, str(folder))
        index.config_reader(reload_policy="manual")
        self._write(index, head, None)
        (self.home / "current").write_text(folder.name, encoding="utf-8")
        for old in self.home.iterdir():
            if old.is_dir() and old != folder:
                shutil.rmtree(old, ignore_errors=True)
        return index

    def _write(self, index: tantivy.Index, head: _Position, changed: Collection[uuid.UUID] | None) -> None:
        writer = index.writer(_WRITER_BYTES, 1)
        try:
            for row_id in (_POSITION_ID, *(changed or ())):
                writer.delete_documents_by_term("id", str(row_id))
            for entry in self.shelf.entries(self.vault_id, changed):
                for document in entry.documents():
                    writer.add_document(document)
            writer.add_document(tantivy.Document(id=_POSITION_ID, position=str(head)))
            writer.commit()
        finally:
            writer.wait_merging_threads()
        index.reload()


def _stored_position(searcher: tantivy.Searcher) -> _Position | None:
    hits = searcher.search(tantivy.Query.term_query(SCHEMA, "id", _POSITION_ID, "basic"), 1).hits
    if not hits:
        return None
    version, number, token = str(searcher.doc(hits[0][1]).get_first("position")).split(" ")
    return _Position(int(number), token) if version == VERSION else None
