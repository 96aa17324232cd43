import os
import signal
import sys
import threading
from argparse import SUPPRESS
from typing import Any

from django.core.management.base import CommandParser
from django.db import connection

from knowledge.management.base import GraphiumCommand

_GRACE_SECONDS = 5


class Command(GraphiumCommand):
    help = "Run a django-q2 job worker. `serve` starts one by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        from django_q.cluster import Cluster

        from knowledge.jobs.schedule import install_schedule

        install_schedule()
        # The cluster forks, and a connection must not be shared across a fork.
        connection.close()
        cluster = Cluster()
        cluster.start()
        if not options["until_stdin_closes"]:
            cluster.sentinel.join()
            return
        # The pipe closes however `serve` ends, even by SIGKILL, so the worker never outlives it.
        sys.stdin.read()
        impatience = threading.Timer(_GRACE_SECONDS, _kill_own_group)
        impatience.daemon = True
        impatience.start()
        cluster.stop()


def _kill_own_group() -> None:
    """A job that is cut short here runs again when its lease has ended."""
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
