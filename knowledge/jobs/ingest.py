"""Model jobs that read sources: for topics and claims, for claims and typed nodes, and for a project's articles."""

from collections.abc import Callable, Iterator
from functools import partial

from django.conf import settings

from knowledge.actions.tasks.claims import start_claim_task
from knowledge.actions.tasks.digest import start_digest_task
from knowledge.actions.tasks.protocol import text_for_task
from knowledge.actions.tasks.synthesis import start_synthesis_task
from knowledge.actions.tasks.topics import start_topic_task
from knowledge.actor import Actor
from knowledge.jobs.answering import Answerer, with_less
from knowledge.jobs.in_process import read_source_now
from knowledge.jobs.language_model import request_tokens
from knowledge.jobs.runner import TryAgain
from knowledge.messages import aside, say
from knowledge.models import UNFINISHED, Job, JobKind, Task
from knowledge.queries.sources import Source, fingerprint, get_source
from knowledge.queries.tasks import get_task
from knowledge.queries.vaults import switches_of
from knowledge.text.model_tokens import estimate_tokens
from knowledge.text.windows import OVERLAP, SMALLEST_SIZE, Windows

_INSTRUCTION_TOKENS = 1900
"""Those of the longest task, with its headings."""
_NARROWEST = OVERLAP + 200
_FEWER_PAGES = (30, 10, 3, 0)


def ingest(job: Job) -> str:
    answerer = Answerer(job)
    actor, source = answerer.actor, _read_source(answerer.actor, job)
    for part, span in _parts(actor, source, settings.GRAPHIUM_LLM_SOURCE_CHARACTERS):
        start = partial(start_topic_task, actor, source.source_id, span=span)
        _draw(answerer, say("topics from {part}", part=part), start)
        if switches_of(actor).use_claims:
            start = partial(start_claim_task, actor, source.source_id, span=span)
            _draw(answerer, say("claims from {part}", part=part), start)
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
        _draw(answerer, say("claims and nodes from {part}", part=part), start)
    return answerer.finish()


def synthesize(job: Job) -> str:
    answerer = Answerer(job)
    characters = settings.GRAPHIUM_LLM_SOURCE_CHARACTERS
    start = partial(start_synthesis_task, answerer.actor, str(job.subject_id), characters=characters)
    answerer.step(
        say("articles"), start, smaller=with_less(start, "characters", *(characters >> n for n in (1, 2, 3, 4)))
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
    text = text_for_task(actor, source)
    windows = Windows(text.length, size)
    # A third of the room is left to the pages that are there already.
    room = (request_tokens() - _INSTRUCTION_TOKENS) * 2 // 3
    while windows.size > _NARROWEST and any(
        estimate_tokens(text.read(*windows.span(number))) > room for number in range(windows.count)
    ):
        windows = Windows(text.length, max(_NARROWEST, min(windows.size, text.length) * 3 // 4))
    for span in map(windows.span, range(windows.count)):
        # A step is known again by its name, so that must change with the text that it covers.
        version = aside(f" of text {fingerprint(source)[:6]}")
        yield say("characters {start}-{end}{version}", start=span[0], end=span[1], version=version), span


def _draw(answerer: Answerer, step: str, start: Callable[..., Task]) -> None:
    drawn = answerer.step(step, start, smaller=with_less(start, "related", *_FEWER_PAGES))
    for task_id in drawn.next_tasks if drawn else ():
        name = say("tidying{id}", id=aside(f" {task_id}"))
        answerer.step(name, partial(get_task, answerer.actor, task_id), is_optional=True)
