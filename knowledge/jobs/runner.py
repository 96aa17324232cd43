"""Running a job at most once at a time, a bounded number of times, whichever process picks it up."""

import logging
import threading
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from knowledge.disk import disk_full, is_disk_full
from knowledge.messages import coded, say, term
from knowledge.models import UNFINISHED, Job, JobKind, JobState
from knowledge.models.wording import worded
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
_WORK = {
    JobKind.EXTRACT: "knowledge.jobs.reading.read_file",
    JobKind.SNAPSHOT: "knowledge.jobs.reading.save_web_page",
    JobKind.INGEST: "knowledge.jobs.ingest.ingest",
    JobKind.REVIEW: "knowledge.jobs.review.review",
    JobKind.DIGEST: "knowledge.jobs.ingest.digest",
    JobKind.SYNTHESIS: "knowledge.jobs.ingest.synthesize",
    JobKind.READ_AGAIN: "knowledge.jobs.reading.read_again",
    JobKind.REREAD: "knowledge.jobs.rereading.reread",
    JobKind.CATCH_UP: "knowledge.jobs.rereading.finish_rows",
    JobKind.IMPORT: "knowledge.jobs.importing.run_import",
}
_held: set[uuid.UUID] = set()


class TryAgain(Exception):
    """A passing fault, such as a server that did not answer."""

    @property
    def message(self) -> str:
        return term(self.args[0] if self.args else "")


def due_jobs(kinds: Collection[str] = ()) -> QuerySet[Job]:
    """Jobs that wait to start, and running ones whose process has stopped renewing its lease."""
    due = Job.objects.filter(state__in=UNFINISHED, due_at__lte=timezone.now()).order_by("due_at")
    return due.filter(kind__in=kinds) if kinds else due


def run_job(job_id: str | uuid.UUID) -> None:
    """Does nothing unless the job is due, so a repeated message from the queue is harmless."""
    holder = uuid.uuid4()
    claim = due_jobs().filter(id=job_id)
    if not claim.update(state=JobState.RUNNING, holder=holder, attempts=F("attempts") + 1, due_at=_lease_end()):
        return
    job = Job.objects.get(id=job_id)
    mine = Job.objects.filter(id=job_id, holder=holder)
    if job.attempts > MOST_ATTEMPTS:
        mine.update(attempts=MOST_ATTEMPTS)
        _finish(
            mine,
            JobState.FAILED,
            say(
                "Its process stopped before it was done, on the last of {count} attempts.",
                count=MOST_ATTEMPTS,
            ),
        )
        return
    work: Callable[[Job], str] = import_string(_WORK[JobKind(job.kind)])
    try:
        with _lease_renewed(mine, holder):
            message = work(job)
    except Refusal as refusal:
        _after_failure(job, mine, coded(refusal.code, refusal.message), may_pass=refusal.code in ("BUSY", "DISK_FULL"))
    except TryAgain as fault:
        _after_failure(job, mine, fault.message, may_pass=True)
    except Exception as error:
        logger.exception("Job %s failed", job.id)
        cause = f"{type(error).__name__}: {error}"
        if is_disk_full(error, folder=settings.GRAPHIUM_ROOT):
            cause = coded("DISK_FULL", disk_full().message)
        _after_failure(job, mine, cause, may_pass=True)
    else:
        _finish(mine, JobState.DONE, message)


def give_back_held_jobs() -> None:
    """For a process that is told to stop. The attempt is not counted, since the job did nothing wrong."""
    Job.objects.filter(holder__in=list(_held), state=JobState.RUNNING).update(
        state=JobState.QUEUED, holder=None, attempts=F("attempts") - 1, due_at=timezone.now()
    )


def _after_failure(job: Job, mine: QuerySet[Job], message: str, *, may_pass: bool) -> None:
    if not may_pass or job.attempts >= MOST_ATTEMPTS:
        _finish(mine, JobState.FAILED, message)
        return
    pause = timedelta(seconds=settings.GRAPHIUM_JOB_LEASE_SECONDS * job.attempts**2)
    mine.update(state=JobState.QUEUED, holder=None, due_at=timezone.now() + pause, **worded(message=_shown(message)))


def _finish(mine: QuerySet[Job], state: JobState, message: str) -> None:
    mine.update(state=state, holder=None, finished_at=timezone.now(), **worded(message=_shown(message)))


def _shown(message: str) -> str:
    return clip(storable(message), 2000)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.GRAPHIUM_JOB_LEASE_SECONDS)


@contextmanager
def _lease_renewed(mine: QuerySet[Job], holder: uuid.UUID) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(settings.GRAPHIUM_JOB_LEASE_SECONDS / 4):
            with suppress(DatabaseError):
                mine.update(due_at=_lease_end())
            connection.close()

    threading.Thread(target=renew, daemon=True, name="lease").start()
    _held.add(holder)
    try:
        yield
    finally:
        done.set()
        _held.discard(holder)
