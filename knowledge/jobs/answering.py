"""A configured model as the answerer of tasks. Its answers meet the same checks as an assistant's."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from django.conf import settings

from knowledge.actions.tasks import (
    claims,
    digest,
    insight_review,
    insights,
    rewrites,
    source_check,
    survey,
    synthesis,
    topics,
)
from knowledge.actions.tasks.protocol import Report, first_report
from knowledge.actor import Actor, ActorKind
from knowledge.jobs.answer_shapes import shape_of
from knowledge.jobs.embedding import load_stored
from knowledge.jobs.language_model import complete, request_tokens, tokens_of
from knowledge.jobs.runner import TryAgain
from knowledge.messages import Message, coded, join, say
from knowledge.models import Job, Task, TaskKind
from knowledge.models.wording import worded
from knowledge.refusals import Refusal

_TRIES = 3
# What a request leaves free for telling the model why its answer was refused.
_FEEDBACK_TOKENS = 150
_SUBMIT: dict[str, Callable[[Actor, str, str], Report]] = {
    TaskKind.TOPICS: topics.submit_topics,
    TaskKind.CLAIMS: claims.submit_claims,
    TaskKind.REWRITE: rewrites.submit_rewrite,
    TaskKind.INSIGHTS: insights.submit_insights,
    TaskKind.INSIGHT_REVIEW: insight_review.submit_insight_review,
    TaskKind.SOURCE_CHECK: source_check.submit_source_check,
    TaskKind.SURVEY: survey.submit_survey,
    TaskKind.DIGEST: digest.submit_digest,
    TaskKind.SYNTHESIS: synthesis.submit_synthesis,
}
_CUT_OFF = "Your answer was cut off at the length limit. Answer again, more briefly and with fewer entries."


class Answerer:
    """Works through a job's steps. Each is saved whole or not at all, and a repeated job skips those that were."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.actor = Actor(
            kind=ActorKind.JOB,
            vault_id=job.vault_id,
            user=job.user,
            client=job.kind,
            model=settings.GRAPHIUM_LLM_MODEL,
            session=str(job.id),
        )
        load_stored(job.vault_id)
        self.reports: list[Report] = []
        self.failures: list[str] = []

    def step(
        self,
        name: str,
        start: Callable[[], Task],
        *,
        is_optional: bool = False,
        smaller: Iterable[Callable[[], Task]] = (),
    ) -> Report | None:
        """None if the model gave no usable answer. The other steps still run, and `finish` reports it.

        A task that is too long for the model's context gives way to the next of the `smaller` ones.
        """
        if done := self.job.tasks.filter(step=name, result__isnull=False).first():
            report = first_report(self.actor, done)
        else:
            Job.objects.filter(id=self.job.id).update(**worded(message=say("Working on: {step}", step=name)))
            task = _first_that_fits([start, *smaller])
            Task.objects.filter(id=task.id).update(job=self.job, step=name)
            try:
                report = self._answer(task)
            except Refusal as refusal:
                if is_optional and refusal.code in ("INVALID_OUTPUT", "TASK_STALE", "TOO_LARGE"):
                    return None
                if refusal.code == "TASK_STALE":
                    raise TryAgain(coded(refusal.code, refusal.message)) from refusal
                if refusal.code not in ("INVALID_OUTPUT", "TOO_LARGE"):
                    raise
                self.failures.append(join(": ", [name, refusal.message]))
                return None
        self.reports.append(report)
        return report

    def finish(self) -> str:
        done = join(" ", (line for report in self.reports for line in self._lines(report)))
        if self.failures:
            raise Refusal(
                "INVALID_OUTPUT",
                say("{failures} Other steps: {done}", failures=join(" ", self.failures), done=done or say("none")),
            )
        return done or say("There was nothing to do.")

    def _lines(self, report: Report) -> list[str]:
        made = [say("A change to a person's text waits as a proposal.")] if report.outcome.proposal else report.lines
        return [*made, *report.remarks]

    def _answer(self, task: Task) -> Report:
        messages = _messages(task)
        if not _fits(task):
            raise Refusal(
                "TOO_LARGE",
                say(
                    "It takes about {tokens} tokens, and GRAPHIUM_LLM_CONTEXT_TOKENS leaves {room} for a request.",
                    tokens=tokens_of(messages) + _FEEDBACK_TOKENS,
                    room=request_tokens(),
                ),
            )
        feedback: list[dict[str, str]] = []
        problem = ""
        for _ in range(_TRIES):
            completion = complete([*messages, *feedback], shape_of(task))
            problem = _CUT_OFF
            if not completion.is_cut_off:
                try:
                    return _SUBMIT[task.kind](self.actor, str(task.id), completion.text)
                except Refusal as refusal:
                    if refusal.code not in ("INVALID_OUTPUT", "INVALID_ARGUMENT", "TOO_DEEP", "TOO_LARGE"):
                        raise
                    problem = refusal.message
            feedback = _feedback(completion.text, problem, request_tokens() - tokens_of(messages))
        reason = say("It was cut off at the length limit.") if problem == _CUT_OFF else _without_advice(problem)
        raise Refusal(
            "INVALID_OUTPUT",
            say(
                "No usable answer in {tries} tries, so nothing of this step was saved. {reason}",
                tries=_TRIES,
                reason=reason,
            ),
        )


def with_less(start: Callable[..., Task], size: str, *amounts: int) -> Iterator[Callable[[], Task]]:
    return (partial(start, **{size: amount}) for amount in amounts)


def _messages(task: Task) -> list[dict[str, str]]:
    return [{"role": "system", "content": task.instructions}, {"role": "user", "content": task.material}]


def _fits(task: Task) -> bool:
    return tokens_of(_messages(task)) + _FEEDBACK_TOKENS <= request_tokens()


def _first_that_fits(starts: list[Callable[[], Task]]) -> Task:
    """Or else the last."""
    for start in starts[:-1]:
        if _fits(task := start()):
            return task
        task.delete()
    return starts[-1]()


def _feedback(answer: str, problem: str, room: int) -> list[dict[str, str]]:
    feedback = [{"role": "assistant", "content": answer[:4000] or "…"}, {"role": "user", "content": str(problem)}]
    while tokens_of(feedback) > room:
        longer = max(feedback, key=lambda message: len(message["content"]))
        longer["content"] = longer["content"][: len(longer["content"]) // 2]
    return feedback


def _without_advice(problem: str) -> str:
    """`invalid` tells the model to submit again, which is no longer true once the job gives up."""
    return problem.parameters.get("problems", problem) if isinstance(problem, Message) else problem
