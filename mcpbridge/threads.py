"""The threads on which requests use the database, off the event loop.

Writers have threads of their own, because they may wait long for a vault, and a read must not queue behind them.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import connection

from knowledge.api.turns import MOST_WRITERS, turn_to_write

Result = TypeVar("Result")

_readers = ThreadPoolExecutor(8, thread_name_prefix="tool")
_writers = ThreadPoolExecutor(MOST_WRITERS, thread_name_prefix="writing-tool")
_turning_away = ThreadPoolExecutor(1, thread_name_prefix="bad-token")


async def in_thread(work: Callable[[], Result]) -> Result:
    return await _run(_readers, work)


async def in_writing_thread(work: Callable[[], Result]) -> Result:
    asked_at = time.monotonic()

    def in_turn() -> Result:
        with turn_to_write(asked_at):
            return work()

    return await _run(_writers, in_turn)


async def in_refusing_thread(work: Callable[[], Result]) -> Result:
    """For a bad token. Counting it is a write, and strangers must hold up neither readers nor writers."""
    return await _run(_turning_away, work)


async def _run(threads: ThreadPoolExecutor, work: Callable[[], Result]) -> Result:
    """A cancelled call only stops waiting. Its thread runs on, so a write still ends whole."""

    def run() -> Result:
        try:
            return work()
        finally:
            # A pooled connection goes back, to be checked before its next use. Any other is the thread's to keep.
            if getattr(connection, "pool", None):
                connection.close()

    return await asyncio.get_running_loop().run_in_executor(threads, run)
