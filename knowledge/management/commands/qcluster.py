import os
import signal
import threading
from argparse import SUPPRESS
from typing import Any, BinaryIO

from django.core.management.base import CommandParser
from django.db import connection

from knowledge.management.base import GraphiumCommand

_GRACE_SECONDS = 5


class Command(GraphiumCommand):
    help = "Run a django-q2 job worker. `serve` starts one by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        from knowledge.jobs.schedule import install_schedule
        from knowledge.jobs.worker import new_cluster

        install_schedule()
        # The cluster forks, and a connection must not be shared across a fork.
        connection.close()
        lifeline = _taken_stdin() if options["until_stdin_closes"] else None
        cluster = new_cluster()
        cluster.start()
        if not lifeline:
            cluster.sentinel.join()
            return
        # The pipe closes however `serve` ends, even by SIGKILL, so the worker never outlives it.
        lifeline.read()
        impatience = threading.Timer(_GRACE_SECONDS, _kill_own_group)
        impatience.daemon = True
        impatience.start()
        cluster.stop()


def _taken_stdin() -> BinaryIO:
    """On Windows a new Python hangs at its start if it inherits a pipe that is being read, so none may inherit it."""
    taken = os.fdopen(os.dup(0), "rb")
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    return taken


def _kill_own_group() -> None:
    """A job that is cut short here runs again when its lease has ended."""
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
