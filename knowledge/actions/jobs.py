"""Starting jobs: write the row, and tell the queue once it is committed."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from knowledge.actor import Actor
from knowledge.extract.addresses import NOT_FETCHED_MESSAGE
from knowledge.extract.result import Cause
from knowledge.messages import say
from knowledge.models import UNFINISHED, Entity, Extraction, Job, JobKind, JobState, Material, MaterialType, Vault
from knowledge.models.batching import batches
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

RUNNER = "knowledge.jobs.runner.run_job"

work_arrived = threading.Event()
"""Wakes this process's own background thread, if it has one."""


def start_jobs(jobs: Sequence[Job]) -> None:
    if jobs:
        Job.objects.bulk_create(jobs)
        # If this fails or the process dies first, a worker still finds the rows when its queue is empty.
        transaction.on_commit(lambda: enqueue(job.id for job in jobs), robust=True)


def enqueue(job_ids: Iterable[UUID]) -> None:
    from django_q.tasks import async_task

    work_arrived.set()
    with transaction.atomic():
        for job_id in job_ids:
            async_task(RUNNER, str(job_id))


def queue_reading(materials: Sequence[Material], *, again: bool = False, fetch: bool = False) -> None:
    """Have each material's text extracted, unless that is under way or, without `again`, done.

    A web page that was left unfetched stays so, unless `fetch` says that a person now asks for it.
    """
    for batch in batches([one for one in materials if one.type != MaterialType.REFERENCE]):
        ids = [material.id for material in batch]
        if fetch:
            Extraction.objects.filter(material__in=ids, cause=Cause.NOT_FETCHED).delete()
        reading = Job.objects.filter(subject_id__in=ids, kind__in=(JobKind.EXTRACT, JobKind.SNAPSHOT))
        settled = set(reading.filter(state__in=UNFINISHED).values_list("subject_id", flat=True))
        if not again:
            settled |= set(Extraction.objects.filter(material__in=ids).values_list("material", flat=True))
        start_jobs([_reading_job(material) for material in batch if material.id not in settled])


def withhold_fetching(pages: Sequence[Material]) -> None:
    """Mark the web pages that have not been read yet, so that no process fetches them. Call it under `vault_lock`."""
    for batch in batches(pages):
        read = set(Extraction.objects.filter(material__in=batch).values_list("material", flat=True))
        unread = {page.id: page.vault_id for page in batch if page.id not in read}
        Extraction.objects.bulk_create(
            Extraction(vault_id=vault_id, material_id=page_id, cause=Cause.NOT_FETCHED, message=NOT_FETCHED_MESSAGE)
            for page_id, vault_id in unread.items()
        )
        Job.objects.filter(subject_id__in=unread, kind=JobKind.SNAPSHOT, state=JobState.QUEUED).delete()


def _reading_job(material: Material) -> Job:
    return Job(
        vault_id=material.vault_id,
        kind=JobKind.SNAPSHOT if material.url else JobKind.EXTRACT,
        subject_id=material.id,
        summary=say("Read {name}", name=clip(material.name, 200)),
        user=material.editor["user"],
    )


def retry_jobs(actor: Actor, job_ids: Sequence[UUID]) -> int:
    """Give failed jobs a fresh set of attempts. Returns how many there were."""
    if not actor.is_person or actor.read_only:
        raise Refusal("FORBIDDEN", "Only a person retries a job, in the admin.")
    failed = Job.objects.visible_to(actor).filter(id__in=job_ids, state=JobState.FAILED)
    ids = list(failed.values_list("id", flat=True))
    failed.update(state=JobState.QUEUED, attempts=0, due_at=timezone.now(), finished_at=None)
    enqueue(ids)
    return len(ids)


def model_is_set() -> bool:
    return bool(settings.GRAPHIUM_LLM_BASE_URL and settings.GRAPHIUM_LLM_MODEL)


def check_model_is_set() -> None:
    if not model_is_set():
        raise Refusal(
            "NO_MODEL",
            "No language model is set. Set GRAPHIUM_LLM_BASE_URL and GRAPHIUM_LLM_MODEL, or ask a connected assistant,"
            " which needs neither.",
        )


def queue_ingest(actor: Actor, sources: Sequence[Source]) -> list[Job]:
    """Have the configured model add each source to knowledge."""
    if hidden := [source for source in sources if source.is_hidden]:
        raise Refusal(
            "FORBIDDEN", say('"{title}" is hidden from assistants and model jobs.', title=clip(hidden[0].title, 80))
        )
    subjects = {source.id: say('Add "{title}" to knowledge', title=clip(source.title, 200)) for source in sources}
    return _queue_model_jobs(actor, JobKind.INGEST, subjects)


def queue_review(actor: Actor) -> list[Job]:
    return _queue_model_jobs(actor, JobKind.REVIEW, {None: say("Review the knowledge pages")})


def queue_digest(
    actor: Actor, source: Source, *, layers: Sequence[str] = (), characters: int | None = None, **objects: object
) -> Job:
    """`characters` is how much of the text the model gets at a time, if less than the setting allows."""
    summary = say('Draw claims and nodes from "{title}"', title=clip(source.title, 200))
    return _queue_model_jobs(
        actor, JobKind.DIGEST, {source.id: summary}, layers=list(layers), characters=characters, objects=objects
    )[0]


def queue_synthesis(actor: Actor, project: Entity) -> Job:
    return _queue_model_jobs(
        actor, JobKind.SYNTHESIS, {project.id: say('Write articles for "{name}"', name=clip(project.name, 200))}
    )[0]


def _queue_model_jobs(actor: Actor, kind: JobKind, summaries: Mapping[Any, str], **options: Any) -> list[Job]:
    """A subject that has such a job waiting gets no second one."""
    if actor.read_only:
        raise Refusal("READ_ONLY", "You may only read here, and a model job writes.")
    check_model_is_set()
    with transaction.atomic():
        Vault.objects.select_for_update().get(id=actor.vault_id)
        waiting = {job.subject_id: job for job in Job.objects.visible_to(actor).filter(kind=kind, state__in=UNFINISHED)}
        jobs = [
            waiting.get(subject)
            or Job(
                vault_id=actor.vault_id,
                kind=kind,
                subject_id=subject,
                summary=summary,
                user=actor.user,
                options=options,
            )
            for subject, summary in summaries.items()
        ]
        start_jobs([job for job in jobs if job.subject_id not in waiting])
    return jobs
