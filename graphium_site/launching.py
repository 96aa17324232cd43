"""Starting this same program as another process."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import graphium_site


def own_command() -> list[str]:
    # Not resolved: a virtual environment's python is a link, and its target knows nothing of our packages.
    python = str(Path(sys.executable).absolute())
    manage = Path(graphium_site.__file__).resolve().parent.parent / "manage.py"
    # -P keeps the working directory, which may hold any project's modules, off the import path.
    return [python, str(manage)] if manage.exists() else [python, "-P", "-m", "graphium_site"]


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextmanager
def job_worker() -> Iterator[None]:
    """A worker in a process group of its own. Leaving the block closes its stdin and waits for it to stop."""
    with subprocess.Popen(
        [*own_command(), "qcluster", "--until-stdin-closes"], stdin=subprocess.PIPE, start_new_session=True
    ):
        yield
