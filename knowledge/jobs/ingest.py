"""Model jobs that read sources: for topics and claims, for claims and typed nodes, and for a project's articles."""

from collections.abc import Iterator
from functools import partial

from django.conf import settings

from knowledge.actions.tasks.claims import start_claim_task
from knowledge.actions.tasks.digest import start_digest_task
from knowledge.actions.tasks.protocol import Report, text_for_task
from knowledge.actions.tasks.synthesis import start_synthesis_task
from knowledge.actions.tasks.topics import start_topic_task
from knowledge.actor import Actor
from knowledge.jobs.answering import Answerer
from knowledge.jobs.in_process import read_source_now
from knowledge.jobs.runner import TryAgain
from knowledge.messages import aside, say
from knowledge.models import UNFINISHED, Job, JobKind
from knowledge.queries.sources import Source, fingerprint, get_source
from knowledge.queries.tasks import get_task
from knowledge.queries.vaults import switches_of
from knowledge.text.windows import SMALLEST_SIZE, Windows


def ingest(job: Job) -> str:
    answerer = Answerer(job)
    actor, source = answerer.actor, _read_source(answerer.actor, job)
    for part, span in _parts(actor, source, settings.GRAPHIUM_LLM_SOURCE_CHARACTERS):
        answerer.step(
            say("topics from {part}", part=part), partial(start_topic_task, actor, source.source_id, span=span)
        )
        if switches_of(actor).use_claims:
            start = partial(start_claim_task, actor, source.source_id, span=span)
            _tidy(answerer, answerer.step(say("claims from {part}", part=part), start))
    return answerer.finish()


def digest(job: Job) -> str:
    answerer = Answerer(job)
    actor, source, most = answerer.actor, _read_source(answerer.actor, job), settings.GRAPHIUM_LLM_SOURCE_CHARACTERS
    for part, span in _parts(actor, source, min(most, max(SMALLEST_SIZE, job.options["characters"] or most))):
        start = partial(
            start_digest_task,
            actor,
            source.source_id,
            layers=job.options["layers"],
            span=span,
            **job.options.get("objects", {}),
        )
        _tidy(answerer, answerer.step(say("claims and nodes from {part}", part=part), start))
    return answerer.finish()


def synthesize(job: Job) -> str:
    answerer = Answerer(job)
    characters = settings.GRAPHIUM_LLM_SOURCE_CHARACTERS
    answerer.step(
        say("articles"), partial(start_synthesis_task, answerer.actor, str(job.subject_id), characters=characters)
    )
    return answerer.finish()


def _read_source(actor: Actor, job: Job) -> Source:
    source = get_source(actor, str(job.subject_id))
    read_source_now(actor, source.source_id)
    if Job.objects.filter(
        subject_id=source.id, kind__in=(JobKind.EXTRACT, JobKind.SNAPSHOT), state__in=UNFINISHED
    ).exists():
        raise TryAgain("Its text is still being read.")
    return source


def _parts(actor: Actor, source: Source, size: int) -> Iterator[tuple[str, tuple[int, int]]]:
    windows = Windows(text_for_task(actor, source).length, size)
    for span in map(windows.span, range(windows.count)):
        # A step is known again by its name, so that must change with the text that it covers.
        version = aside(f" of text {fingerprint(source)[:6]}")
        yield say("characters {start}-{end}{version}", start=span[0], end=span[1], version=version), span


def _tidy(answerer: Answerer, drawn: Report | None) -> None:
    for task_id in drawn.next_tasks if drawn else ():
        name = say("tidying{id}", id=aside(f" {task_id}"))
        answerer.step(name, partial(get_task, answerer.actor, task_id), is_optional=True)
