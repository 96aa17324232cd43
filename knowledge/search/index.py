"""The word index: a disposable cache on disk that follows the change feed."""

import errno
import logging
import re
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tantivy
from django.conf import settings
from django.db.models import QuerySet
from filelock import FileLock

from knowledge.disk import disk_full, has_room, is_disk_full, whole_file
from knowledge.models import FeedEntry
from knowledge.models.prepared import fetch, fetch_values
from knowledge.search.schema import SCHEMA, VERSION, Shelf

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

_POSITION_ID = "position"
_WRITER_BYTES = 64_000_000
_RESTS_FOR_A_COMMIT = 3
_LONGEST_REST_SECONDS = 0.3
_NO_ROOM = re.compile(rf"(os error|code:) ({errno.ENOSPC}|{errno.EDQUOT}|{errno.EFBIG})\b")


@dataclass(frozen=True)
class _Position:
    """The last feed entry that an index has seen. It is stored as a document, so it commits with the rest."""

    number: int = 0
    token: str = ""

    def __str__(self) -> str:
        return f"{VERSION} {self.number} {self.token}"


@dataclass(frozen=True)
class _Open:
    """An index as this process last brought it up to date."""

    owner: "_WordIndex"
    folder: Path
    index: tantivy.Index
    position: _Position
    searcher: tantivy.Searcher


class _Queue:
    """The threads of this process that need one index brought up to date.

    A commit costs about the same for one row as for twenty. So while searches keep meeting here, each commit is put off
    a little, to take in more writes. A search that comes alone is never put off.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_crowded = False
        self._rested_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._is_crowded |= self._lock.locked()
        with self._lock:
            yield

    @contextmanager
    def paced(self) -> Iterator[None]:
        if self._is_crowded:
            self._is_crowded = False
            time.sleep(max(0, self._rested_at - time.monotonic()))
        began = time.monotonic()
        yield
        ended = time.monotonic()
        self._rested_at = ended + min(_LONGEST_REST_SECONDS, _RESTS_FOR_A_COMMIT * (ended - began))


_open_searchers: dict[Path, _Open] = {}
_queues: dict[Path, _Queue] = {}


def with_searcher(
    vault_id: int, shelf: Shelf, search: Callable[[tantivy.Searcher, int], Result], *, at_head: int = 0
) -> Result:
    """Run `search` on an index that holds every committed write, with the number of the last. If the index proves
    damaged, it is rebuilt once."""
    index = _WordIndex(vault_id, shelf)
    try:
        return search(*index.searcher(at_head=at_head))
    except BaseException as error:
        if not _is_from_the_index(error):
            raise
        logger.warning("Rebuilding the word index in %s: %s", index.home, error)
    return search(*index.searcher(rebuild=True))


def _is_from_the_index(error: BaseException) -> bool:
    # tantivy reports a fault as ValueError or as a Rust panic, whose class cannot be imported.
    return isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"


def feed_head(vault_id: int, table: str) -> tuple[int, str]:
    """The number and token of the feed's last entry."""
    last = fetch(_last_entry, (vault_id, table))
    return (last[0].number, str(last[0].token)) if last else (0, "")


def _last_entry(scope: tuple[int, str], ids: list[uuid.UUID]) -> QuerySet[FeedEntry]:
    return FeedEntry.objects.filter(vault_id=scope[0], table=scope[1]).order_by("-number").only("number", "token")[:1]


def _entries_between(feed: tuple[int, str], first: int, last: int) -> QuerySet[FeedEntry, Any]:
    entries = FeedEntry.objects.filter(vault_id=feed[0], table=feed[1], number__gte=first, number__lte=last)
    return entries.order_by("number").values_list("number", "token", "row_ids")


def catch_up(vault_id: int, shelf: Shelf) -> None:
    with_searcher(vault_id, shelf, lambda searcher, head: None)


def catch_up_open_indexes() -> None:
    """Do now, for the indexes that this process has searched, what their next search would have to wait for."""
    for known in list(_open_searchers.values()):
        if known.folder.is_relative_to(settings.GRAPHIUM_ROOT):
            catch_up(known.owner.vault_id, known.owner.shelf)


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
        if known and not rebuild and 0 < at_head == known.position.number:
            return known.searcher, at_head
        needed = self._head()
        if rebuild or not known or known.position != needed:
            with (queue := _queues.setdefault(self.home, _Queue())).turn():
                # One commit serves all the threads that waited for it, even if the feed has moved on since.
                newer = _open_searchers.get(self.home)
                if rebuild or not newer or newer is known or newer.position.number < needed.number:
                    with queue.paced(), self._full_disk_named():
                        newer = _open_searchers[self.home] = self._brought_up_to_date(newer, rebuild=rebuild)
                known = newer
        return known.searcher, known.position.number

    def opened(self) -> tantivy.Index:
        index = tantivy.Index.open(str(self._current_folder()))
        index.config_reader(reload_policy="manual")
        return index

    def _current_folder(self) -> Path:
        return self.home / (self.home / "current").read_text(encoding="utf-8")

    def _head(self) -> _Position:
        return _Position(*feed_head(self.vault_id, self.shelf.table))

    def _brought_up_to_date(self, known: _Open | None, *, rebuild: bool) -> _Open:
        self.home.mkdir(parents=True, exist_ok=True)
        with FileLock(self.home / "writer.lock").acquire(poll_interval=0.005):
            # The head is read before the rows, so a write that lands in between is indexed again and never missed.
            head = self._head()
            index = (None if rebuild else self._caught_up(head, known)) or self._rebuilt(head)
            return _Open(self, self._current_folder(), index, head, index.searcher())

    def _caught_up(self, head: _Position, known: _Open | None) -> tantivy.Index | None:
        """The index on disk brought up to `head`, or None if it is missing or follows another history."""
        if not (self.home / "current").exists():
            return None
        if known and known.folder == self._current_folder():
            # Another process may have written to it.
            (index := known.index).reload()
        else:
            index = self.opened()
        seen = _stored_position(index.searcher())
        if seen == head:
            return index
        if not seen or not seen.number:
            return None
        since = fetch_values(_entries_between, (self.vault_id, self.shelf.table), seen.number, head.number)
        if not since or _Position(since[0][0], str(since[0][1])) != seen:
            return None
        changed = {uuid.UUID(row_id) for _, _, row_ids in since[1:] for row_id in row_ids}
        self._write(index, head, changed)
        return index

    def _rebuilt(self, head: _Position) -> tantivy.Index:
        # A new folder each time, because other processes may still have the old files mapped.
        folder = self.home / uuid.uuid4().hex
        folder.mkdir()
        try:
            with self._full_disk_named():
                index = tantivy.Index(SCHEMA, str(folder))
                index.config_reader(reload_policy="manual")
                self._write(index, head, None)
                with whole_file(self.home / "current") as stream:
                    stream.write(folder.name.encode())
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        for old in self.home.iterdir():
            if old.is_dir() and old != folder:
                shutil.rmtree(old, ignore_errors=True)
        return index

    @contextmanager
    def _writer(self, index: tantivy.Index) -> Iterator[tantivy.IndexWriter]:
        """Leaving the block waits for the writer's merges."""
        try:
            with self._full_disk_named():
                writer = index.writer(_WRITER_BYTES, 1)
                try:
                    yield writer
                finally:
                    writer.wait_merging_threads()
        except BaseException:
            # The index is as it was at its last commit, but the unfinished files still take up room.
            with suppress(ValueError):
                sweeper = index.writer(_WRITER_BYTES, 1)
                try:
                    sweeper.garbage_collect_files()
                finally:
                    sweeper.wait_merging_threads()
            raise

    def _write(self, index: tantivy.Index, head: _Position, changed: Collection[uuid.UUID] | None) -> None:
        with self._writer(index) as writer:
            for row_id in (_POSITION_ID, *(changed or ())):
                writer.delete_documents_by_term("id", str(row_id))
            for entry in self.shelf.entries(self.vault_id, changed):
                for document in entry.documents():
                    writer.add_document(document)
            writer.add_document(tantivy.Document(id=_POSITION_ID, position=str(head)))
            writer.commit()
        index.reload()

    @contextmanager
    def _full_disk_named(self) -> Iterator[None]:
        """A full disk must not be taken for damage, since a rebuild needs still more room."""
        try:
            yield
        except BaseException as error:
            # When one of tantivy's threads fails, the error may not say why.
            if _is_from_the_index(error) and (
                is_disk_full(error) or _NO_ROOM.search(str(error)) or not has_room(self.home)
            ):
                raise disk_full() from error
            raise


def _stored_position(searcher: tantivy.Searcher) -> _Position | None:
    hits = searcher.search(tantivy.Query.term_query(SCHEMA, "id", _POSITION_ID, "basic"), 1).hits
    if not hits:
        return None
    version, number, token = str(searcher.doc(hits[0][1]).get_first("position")).split(" ")
    return _Position(int(number), token) if version == VERSION else None
