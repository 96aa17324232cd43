"""django-q2's cluster of worker processes, started in the way that is safe on this system."""

import multiprocessing
import sys
from typing import Any

from django_q import cluster


def new_cluster(*, spawns: bool = sys.platform == "darwin") -> Any:
    """django-q2 forks wherever it can, but on macOS a forked process may crash in its first HTTP request."""
    if spawns:
        _spawn_from_now_on()
        cluster.Sentinel = _spawning_sentinel
    return cluster.Cluster()


def _spawn_from_now_on() -> None:
    multiprocessing.set_start_method("spawn", force=True)
    cluster.get_mp_context = multiprocessing.get_context


def _spawning_sentinel(*arguments: Any) -> None:
    """The sentinel is a new process, which knows nothing of our choice, and it starts the workers."""
    _spawn_from_now_on()
    cluster.Sentinel(*arguments)
