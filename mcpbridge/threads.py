"""The threads on which requests use the database, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import connection

Result = TypeVar("Result")

_threads = ThreadPoolExecutor(8, thread_name_prefix="tool")


async def in_thread(work: Callable[[], Result]) -> Result:
    """A cancelled call only stops waiting. Its thread runs on, so a write still ends whole."""

    def run() -> Result:
        try:
            return work()
        finally:
            # A pooled connection goes back, to be checked before its next use. Any other is the thread's to keep.
            if getattr(connection, "pool", None):
                connection.close()

    return await asyncio.get_running_loop().run_in_executor(_threads, run)
