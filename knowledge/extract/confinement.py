"""The limits that the child process puts on itself before it opens the file."""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from knowledge.extract.protocol import OUT_OF_MEMORY_STATUS

_PR_SET_PDEATHSIG = 1
_POLL_SECONDS = 0.1


def confine(parent_id: int, memory_mb: int) -> None:
    """Cap this process's memory and tie its life to its parent's. The parent enforces the deadline."""
    memory_bytes = memory_mb * 1024 * 1024
    threading.Thread(target=watch, args=(parent_id, memory_bytes), daemon=True).start()
    if sys.platform == "linux":
        import resource

        # Unlike the watching thread, the kernel also acts while native code holds the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # RLIMIT_AS would also count address space that is only reserved, of which the OCR libraries take gigabytes.
        # A ValueError means that a stricter limit is already in force.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))


def watch(parent_id: int, memory_bytes: int) -> None:
    """End this process once it is orphaned or too large. On macOS and Windows nothing else does."""
    this_process = psutil.Process()
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            if this_process.memory_info().rss > memory_bytes:
                os._exit(OUT_OF_MEMORY_STATUS)
            time.sleep(_POLL_SECONDS)
    os._exit(1)
