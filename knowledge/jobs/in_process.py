"""Running jobs without a worker: in the background of mcp_serve, or while a command waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from django.db import connection

from knowledge.actions.jobs import model_is_set, work_arrived
from knowledge.actor import Actor
from knowledge.jobs.runner import due_jobs, give_back_held_jobs, run_job
from knowledge.models import UNFINISHED, Job, JobKind, JobState, Material
from knowledge.queries.sources import find_sources
from knowledge.queries.vaults import unfinished_upgrade

logger = logging.getLogger(__name__)

_READING = (JobKind.EXTRACT, JobKind.SNAPSHOT, JobKind.CATCH_UP, JobKind.READ_AGAIN)
_BEGUN_BY_TOOLS = (JobKind.DIGEST, JobKind.SYNTHESIS)
_IDLE_SECONDS = 2
_SECONDS_FOR_ANOTHER_PROCESS = 40
_reading_in_background = threading.Event()


@contextmanager
def background_reading(vault_id: int) -> Iterator[None]:
    _reading_in_background.set()
    threading.Thread(target=_keep_running, args=[vault_id, _READING], daemon=True, name="reading").start()
    threading.Thread(target=_finish_upgrade, args=[vault_id], daemon=True, name="upgrade").start()
    if model_is_set():
        # A thread of their own, or a slow model would keep files waiting.
        threading.Thread(target=_keep_running, args=[vault_id, _BEGUN_BY_TOOLS], daemon=True, name="model").start()
    try:
        yield
    finally:
        _reading_in_background.clear()
        with suppress(DatabaseError):
            give_back_held_jobs()


def _keep_running(vault_id: int, kinds: tuple[JobKind, ...]) -> None:
    # The first wait keeps the handshake free of us.
    work_arrived.wait(1)
    while _reading_in_background.is_set():
        work_arrived.clear()
        try:
            # Files come before web pages, and new ones first: somebody may be waiting for them.
            job = due_jobs(kinds).filter(vault_id=vault_id).order_by("kind", "-created_at").first()
            if job:
                run_job(job.id)
                continue
        except DatabaseError as error:
            logger.warning("Background work paused: %s", error)
            connection.close()
        work_arrived.wait(_IDLE_SECONDS)


def _finish_upgrade(vault_id: int) -> None:
    """It can take minutes, so it has a thread of its own, which ends with it."""
    time.sleep(1)
    with suppress(DatabaseError):
        while _reading_in_background.is_set() and (job := unfinished_upgrade(vault_id)):
            run_job(job.id)
            time.sleep(_IDLE_SECONDS)
    connection.close()


def await_files(vault_id: int, seconds: float) -> None:
    """Give this process's background reading a moment to finish the files that are waiting."""
    deadline = time.monotonic() + seconds
    waiting = Job.objects.filter(vault_id=vault_id, kind=JobKind.EXTRACT, state__in=UNFINISHED, attempts__lte=1)
    while _reading_in_background.is_set() and time.monotonic() < deadline and waiting.exists():
        work_arrived.set()
        time.sleep(0.05)


def read_waiting(vault_id: int, kinds: tuple[JobKind, ...], progress: Callable[[int, int], None]) -> list[Job]:
    """Run the due jobs of these kinds here, and return them as they stand afterwards."""
    jobs = list(due_jobs(kinds).filter(vault_id=vault_id))
    try:
        for done, job in enumerate(jobs):
            progress(done, len(jobs))
            run_job(job.id)
            job.refresh_from_db()
    finally:
        give_back_held_jobs()
    return jobs


def read_source_now(actor: Actor, source_id: str) -> None:
    """For work that needs a material's stored text: run its job here, or wait for whoever is running it."""
    source = find_sources(actor, [source_id]).get(source_id)
    if not isinstance(source, Material):
        return
    jobs = Job.objects.filter(subject_id=source.id, kind__in=_READING, state__in=UNFINISHED)
    for job in jobs:
        run_job(job.id)
    deadline = time.monotonic() + _SECONDS_FOR_ANOTHER_PROCESS
    while time.monotonic() < deadline and jobs.filter(state=JobState.RUNNING).exists():
        time.sleep(0.1)
