"""Parsing a large import's notes in other processes, while this one stores those before them."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.notes import ParsedNote, parse_note

LARGEST_FILE = 100_000
# For fewer notes, starting a process takes longer than it saves.
_FEWEST_FILES = 200
_FILES_A_TASK = 20
_TASKS_AHEAD = 20
# Storing is done by one process, which more readers than this would only wait for.
_MOST_PROCESSES = 2

Parsed = tuple[str, ParsedNote] | None
"""A file's text and its parse. None leaves the file to the importing process, which says what is wrong with it."""


def parsed_ahead(locations: Sequence[Path]) -> Iterator[Parsed]:
    """One result for each file, in order."""
    if len(locations) < _FEWEST_FILES or os.cpu_count() == 1:
        yield from (None for _ in locations)
        return
    pool = ProcessPoolExecutor(_MOST_PROCESSES, multiprocessing.get_context("spawn"), _end_with_parent)
    running: deque[Future[list[Parsed]]] = deque()
    try:
        for start in range(0, len(locations), _FILES_A_TASK):
            running.append(pool.submit(_parse_all, locations[start : start + _FILES_A_TASK]))
            if len(running) > _TASKS_AHEAD:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Ctrl+C is the importing process's to handle, and if that is killed, nothing else would end this one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _parse_all(locations: Sequence[Path]) -> list[Parsed]:
    return [_parse(location) for location in locations]


def _parse(location: Path) -> Parsed:
    try:
        text = storable(decode_text(location.read_bytes()).text)
        return text, parse_note(text).with_values_read()
    except (OSError, NotText, Refusal):
        return None
