"""The scheduled review: source check, insights, and a look for stale pages, gaps and duplicates."""

from functools import partial

from knowledge.actions.tasks.insights import start_insight_task
from knowledge.actions.tasks.source_check import start_source_check
from knowledge.actions.tasks.survey import start_survey
from knowledge.jobs.answering import Answerer, with_less
from knowledge.messages import aside, say
from knowledge.models import Job, JobKind, JobState, Page
from knowledge.queries.insights import coverage_of
from knowledge.queries.knowledge import MAINTAINED, nearest, of_kinds
from knowledge.queries.tasks import get_task
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal

# One review's cost is bounded. Source check and insights go on in the next.
_SOURCE_CHECKS = 20
_SENTENCES = 5
_BUNDLES = 3
_SURVEYS = 10
_SURVEY_PAGES = 20


def review(job: Job) -> str:
    answerer = Answerer(job)
    _check_sources(answerer)
    switches = switches_of(answerer.actor)
    if switches.use_claims and switches.use_insights:
        _look_for_insights(answerer)
    _survey(answerer)
    return answerer.finish()


def _check_sources(answerer: Answerer) -> None:
    start = partial(start_source_check, answerer.actor, limit=_SENTENCES)
    try:
        for number in range(1, _SOURCE_CHECKS + 1):
            if not answerer.step(
                say("source check {number}", number=number), start, smaller=with_less(start, "limit", 2, 1)
            ):
                return
    except Refusal as refusal:
        if refusal.code != "NOTHING_TO_CHECK":
            raise


def _look_for_insights(answerer: Answerer) -> None:
    actor = answerer.actor
    for number in range(1, _BUNDLES + 1):
        name, coverage = say("insights {number}", number=number), coverage_of(actor)
        # A repeated job may have a review left over from a bundle that already counts as covered.
        is_begun = answerer.job.tasks.filter(step=name, result__isnull=False).exists()
        if not is_begun and (coverage.total < 2 or coverage.covered == coverage.total):
            return
        start = partial(start_insight_task, actor)
        if not (candidates := answerer.step(name, start, smaller=with_less(start, "size", 20, 10, 5, 2))):
            return
        # The review is a call of its own, which sees nothing of the first.
        for task_id in candidates.next_tasks:
            answerer.step(say("review of {step}", step=name), partial(get_task, actor, task_id))


def _survey(answerer: Answerer) -> None:
    """Each page that changed since the last review, among its nearest."""
    actor = answerer.actor
    changed = of_kinds(actor, MAINTAINED).order_by("-updated_at", "id")
    reviews = Job.objects.visible_to(actor).filter(kind=JobKind.REVIEW, state=JobState.DONE)
    if last := reviews.order_by("-created_at").first():
        changed = changed.filter(updated_at__gte=last.created_at)
    seen: set[Page] = set()
    surveys = 0
    for page in changed[: _SURVEYS * _SURVEY_PAGES]:
        if page not in seen and surveys < _SURVEYS:
            group = list(
                dict.fromkeys([page, *nearest(actor, f"{page.title}\n{page.body}", MAINTAINED, _SURVEY_PAGES)])
            )
            seen.update(group)
            surveys += 1
            if len(group) > 1:
                whole, *smaller = (partial(start_survey, actor, group[:size]) for size in (None, 10, 5, 2))
                answerer.step(say("survey{around}", around=aside(f" around {page.id}")), whole, smaller=smaller)
