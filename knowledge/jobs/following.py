"""Following one watched folder. The system's notices only say when to look; a fresh listing says what changed."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles
from django.conf import settings
from django.db import connection

from knowledge.actions.importing.folder import follow_folder
from knowledge.actions.importing.results import FileResult, ImportReport, Status
from knowledge.actions.importing.scan import FoundFile, Scan, is_ignored, scan_part
from knowledge.actor import Actor, ActorKind
from knowledge.models import ImportedFolder

logger = logging.getLogger(__name__)

_QUIET_MILLISECONDS = 100
_MOST_MILLISECONDS_GATHERED = 500
# Network drives send no notice of what other machines write.
_SECONDS_BETWEEN_LISTINGS = 15
_SECONDS_WITHOUT_NOTICES = 1
_SECONDS_AFTER_A_FAULT = 5
# Some editors save by removing or emptying the file first.
_SECONDS_TO_REAPPEAR = 0.4
# FAT's clock ticks every two seconds, so a file younger than this may change again without its times showing it.
_SECONDS_TO_SETTLE = 2


class _Stopped(Exception):
    pass


class Follower:
    def __init__(
        self, folder: ImportedFolder, listener: Callable[[ImportReport], None] | None, stop: threading.Event
    ) -> None:
        self.folder, self.listener, self.stop = folder, listener or _log, stop
        self.root = Path(folder.location)
        # What is saved in the folder is its owner's writing, whichever process notices it.
        self.actor = Actor(kind=ActorKind.PERSON, vault_id=folder.vault_id, user=folder.watched_by, client="watch")
        self.listed: dict[str, FoundFile] = {}
        self.settled: dict[str, FoundFile] = {}
        self.troubles: set[FileResult] = set()

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                for _ in self._times_to_look():
                    self.look()
            except _Stopped:
                return
            except Exception as error:  # Whatever it was, the folder is still there to be followed.
                logger.warning("Watching %s paused: %s", self.root, error)
                connection.close()
                self.stop.wait(_SECONDS_AFTER_A_FAULT)

    def look(self) -> None:
        started = time.time()
        scan = self._steady_scan()
        # A file that is as it was keeps the hash that has been worked out for it.
        known = {path: old for path, old in self.settled.items() if scan.files.get(path) == old}
        if known and len(known) == len(scan.files) == len(self.listed):
            return
        scan.files |= known
        report = follow_folder(self.actor, self.folder, scan, self._check_stop)
        self.listed = scan.files
        self.settled = {path: one for path, one in scan.files.items() if one.touched < started - _SECONDS_TO_SETTLE}
        self._tell(report)

    def _steady_scan(self) -> Scan:
        """A listing taken while no file is on its way out, be it in a save or because the whole folder is going."""
        earlier, scan = self.listed, self._scan()
        while any(path not in scan.files or (old.size and not scan.files[path].size) for path, old in earlier.items()):
            if self.stop.wait(_SECONDS_TO_REAPPEAR):
                raise _Stopped
            earlier, scan = scan.files, self._scan()
        return scan

    def _scan(self) -> Scan:
        return scan_part(self.root, self.root) if self._identity() else Scan()

    def _times_to_look(self) -> Iterator[None]:
        """Ends when the folder has been replaced, since the notices are tied to the old one."""
        identity, last_look = self._identity(), None
        # The folder is away, or the system has no watches left.
        with suppress(OSError, RuntimeError):
            for changes in self._notices() if identity else ():
                if changes or last_look is None or time.monotonic() - last_look > _SECONDS_BETWEEN_LISTINGS:
                    yield
                    last_look = time.monotonic()
                if self._identity() != identity:
                    return
        for _ in range(_SECONDS_BETWEEN_LISTINGS):
            if self.stop.wait(_SECONDS_WITHOUT_NOTICES) or self._identity() != identity:
                return
            yield

    def _notices(self) -> Iterator[object]:
        return watchfiles.watch(
            self.root,
            watch_filter=self._matters,
            debounce=_MOST_MILLISECONDS_GATHERED,
            step=_QUIET_MILLISECONDS,
            stop_event=self.stop,
            rust_timeout=_MOST_MILLISECONDS_GATHERED,
            yield_on_timeout=True,
            # Its debugging goes to standard output, which belongs to the protocol.
            debug=False,
            ignore_permission_denied=True,
        )

    def _matters(self, change: object, location: str) -> bool:
        place = Path(location)
        inside = place.relative_to(self.root).parts if place.is_relative_to(self.root) else ()
        is_our_own = place.is_relative_to(settings.GRAPHIUM_ROOT) and not self.root.is_relative_to(
            settings.GRAPHIUM_ROOT
        )
        return not is_our_own and not any(map(is_ignored, inside))

    def _identity(self) -> tuple[int, int] | None:
        with suppress(OSError):
            if self.root.is_dir():
                return (facts := self.root.stat()).st_dev, facts.st_ino
        return None

    def _check_stop(self, done: int, total: int) -> None:
        if self.stop.is_set():
            raise _Stopped

    def _tell(self, report: ImportReport) -> None:
        """A trouble is told once, not at every look."""
        if report.remark:
            report.results.append(FileResult(".", Status.SKIPPED, report.remark))
        news = [one for one in report.results if one.status is not Status.UNCHANGED and one not in self.troubles]
        self.troubles = {one for one in report.results if one.status.is_trouble}
        if news:
            self.listener(ImportReport(report.name, results=news, operation_id=report.operation_id))


def _log(report: ImportReport) -> None:
    for result in report.results:
        if result.status.is_trouble:
            logger.warning('Watching "%s": %s: %s: %s', report.name, result.status, result.path, result.remark)
