"""Adding a source to knowledge: topics, related Q&A pages and claims."""

from functools import partial

from django.conf import settings

from knowledge.actions.tasks.claims import start_claim_task
from knowledge.actions.tasks.protocol import text_for_task
from knowledge.actions.tasks.topics import start_topic_task
from knowledge.jobs.answering import Answerer
from knowledge.jobs.in_process import read_source_now
from knowledge.jobs.runner import TryAgain
from knowledge.models import UNFINISHED, Job, JobKind
from knowledge.queries.sources import fingerprint, get_source
from knowledge.queries.tasks import get_task
from knowledge.queries.vaults import switches_of
from knowledge.text.windows import Windows


def ingest(job: Job) -> str:
    answerer = Answerer(job)
    actor = answerer.actor
    source = get_source(actor, str(job.subject_id))
    read_source_now(actor, source.source_id)
    if Job.objects.filter(
        subject_id=source.id, kind__in=(JobKind.EXTRACT, JobKind.SNAPSHOT), state__in=UNFINISHED
    ).exists():
        raise TryAgain("Its text is still being read.")
    windows = Windows(text_for_task(actor, source).length, settings.GRAPHIUM_LLM_SOURCE_CHARACTERS)
    for number in range(windows.count):
        span = windows.span(number)
        # A step is known again by its name, so that must change with the text that it covers.
        part = f"characters {span[0]}-{span[1]} of text {fingerprint(source)[:6]}"
        answerer.step(f"topics from {part}", partial(start_topic_task, actor, source.source_id, span=span))
        if switches_of(actor).use_claims:
            drawn = answerer.step(f"claims from {part}", partial(start_claim_task, actor, source.source_id, span=span))
            for task_id in drawn.next_tasks if drawn else ():
                answerer.step(f"tidying {task_id}", partial(get_task, actor, task_id), is_optional=True)
    return answerer.finish()
