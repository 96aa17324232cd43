"""Handing freed memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Loading or running a model leaves tens of megabytes that glibc would otherwise keep for the process's life."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
