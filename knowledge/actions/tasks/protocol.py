"""What all tasks share, whether an assistant or a configured model answers them."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import resources
from typing import Any
from uuid import UUID

from django.utils import timezone

from knowledge.actions.checking import check_saved
from knowledge.actions.operation import Recorder, check_may_write, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actor import Actor
from knowledge.messages import as_json, from_json, join, say, term
from knowledge.models import TASK_LIFE, Operation, Page, Proposal, ProposalState, State, Task, TaskKind
from knowledge.queries.source_text import SourceText, stored_text
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.queries.tasks import get_task
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.json_text import read_answer
from knowledge.text.language import NAMES


@dataclass
class Report:
    """What came of an answer. `lines` tell what was saved, and `remarks` what was dropped or doubtful, and why."""

    lines: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    next_tasks: list[str] = field(default_factory=list)
    outcome: Outcome = field(default_factory=lambda: Outcome(None))
    pages: list[Page] = field(default_factory=list)
    """The pages written, for the mechanical check."""
    afterwards: Callable[[], list[str]] = list
    """Gives more remarks once the lock is free."""
    is_repeat: bool = False


Saving = Callable[[Recorder, Report], None]
"""Runs under the vault's lock. Whatever reads a whole source has been done before."""


def open_task(
    actor: Actor,
    kind: TaskKind,
    material: str,
    *,
    language: str,
    rests_on: Iterable[Source],
    data: dict[str, Any],
    builds_on: Iterable[TaskKind] = (),
    variant: str = "",
) -> Task:
    """It goes stale if anything that it `rests_on` is changed or put away. What it `builds_on` is told first."""
    check_may_write(actor)
    # An expired task is kept for as long again, so that it can be told from an unknown one.
    Task.objects.visible_to(actor).filter(created_at__lt=timezone.now() - 2 * TASK_LIFE).delete()
    names = (*builds_on, kind, *([f"{kind}_{variant}"] if variant else []), "common")
    instructions = "\n".join(map(_instructions, names)).replace("{language}", NAMES[language])
    return Task.objects.create(
        vault_id=actor.vault_id,
        kind=kind,
        instructions=instructions.strip(),
        material=material,
        basis={source.source_id: _standing(source) for source in rests_on},
        data=data | {"language": language},
    )


def submit(
    actor: Actor, task_id: str | UUID, kind: TaskKind, output: str, check: Callable[[Actor, Task, Any, Report], Saving]
) -> Report:
    """Check an answer and save it as one operation. A refusal leaves the task open; a repeat gets the first result."""
    task = get_task(actor, task_id, kind)
    if task.result:
        return _repeated_report(actor, task)
    check_open(actor, task)
    try:
        answer = read_answer(output)
    except ValueError as error:
        raise invalid(say("It is not valid JSON: {error}.", error=error)) from error
    report = Report()
    save = check(actor, task, answer, report)
    with operation(actor, f"submit_{kind}") as recorder:
        task.refresh_from_db(fields=["result"])
        if task.result:
            return _repeated_report(actor, task)
        check_open(actor, task)
        save(recorder, report)
        report.outcome = outcome_of(recorder, report.outcome.proposal)
        _keep(task, report)
    if not report.outcome.proposal and (warnings := [*report.afterwards(), *check_saved(actor, report.pages)]):
        report.remarks += warnings
        _keep(task, report)
    return report


def task_to_read(actor: Actor, task_id: str | UUID) -> Task:
    """A task that would refuse its answer is refused now, before the work is done."""
    task = get_task(actor, task_id)
    if not task.result:
        check_open(actor, task)
    return task


def check_open(actor: Actor, task: Task) -> None:
    if task.expires_at < timezone.now():
        raise Refusal("TASK_EXPIRED", "A task lasts 24 hours, and this one is older. Start a new one.")
    sources = find_sources(actor, task.basis)
    for source_id, standing in task.basis.items():
        if source_id not in sources or _standing(sources[source_id]) != standing:
            name = clip(sources[source_id].title, 80) if source_id in sources else source_id
            raise Refusal(
                "TASK_STALE", say('"{name}" was changed or put away after this task began. Start a new one.', name=name)
            )


def invalid(*problems: str) -> Refusal:
    return Refusal(
        "INVALID_OUTPUT",
        say("{problems} Nothing was saved. The task is still open: submit again.", problems=join(" ", problems[:20])),
    )


def text_for_task(actor: Actor, source: Source) -> SourceText:
    if source.state == State.TRASHED:
        raise Refusal("NOT_FOUND", say('"{title}" is in the trash.', title=clip(source.title, 80)))
    try:
        text = stored_text(actor, source)
    except Refusal as refusal:
        raise Refusal("SOURCE_UNAVAILABLE", say("It has no text. {message}", message=refusal.message)) from refusal
    if text is None:
        raise Refusal("SOURCE_UNAVAILABLE", "Its text has not been read yet; see Jobs in the admin. Try again shortly.")
    if text.length < 1000 and not text.whole().strip():
        raise Refusal("EMPTY_NOTE", say('"{title}" has no text to work from.', title=clip(source.title, 80)))
    return text


def enclosed(label: str, text: str) -> str:
    """Stored text inside a task's material, between lines that it cannot foresee."""
    mark = secrets.token_hex(3)
    return f"<<< {label} [{mark}]\n{text}\n>>> end [{mark}]"


def source_section(source: Source, text: SourceText, span: tuple[int, int] | None) -> str:
    start, end = span or (0, text.length)
    part = f", characters {start}-{end} of {text.length}" if end - start < text.length else ""
    heading = f'## Source: "{clip(source.title, 200)}" (id: {source.source_id}{part})'
    return f"{heading}\n{enclosed('source text', text.read(start, end))}"


def _instructions(name: str) -> str:
    return (resources.files(__package__) / "instructions" / f"{name}.md").read_text(encoding="utf-8")


def _standing(source: Source) -> str:
    return f"{source.state} {fingerprint(source)}"


def _keep(task: Task, report: Report) -> None:
    operation_, proposal = report.outcome.operation, report.outcome.proposal
    result = {
        "lines": report.lines,
        "remarks": report.remarks,
        "wording": {"lines": [*map(as_json, report.lines)], "remarks": [*map(as_json, report.remarks)]},
        "next_tasks": report.next_tasks,
        "operation": operation_ and str(operation_.id),
        "proposal": proposal and str(proposal.id),
    }
    Task.objects.filter(id=task.id).update(result=result)


def _repeated_report(actor: Actor, task: Task) -> Report:
    """The first result, for as long as it is still true."""
    report = first_report(actor, task)
    operation_, proposal = report.outcome.operation, report.outcome.proposal
    if proposal and proposal.state != ProposalState.PENDING:
        since = say("its proposal has since been {state}.", state=term(proposal.state))
    elif not proposal and operation_ and operation_.undone_by_id:
        since = say("that has since been undone. To bring it back, undo operationId: {id}", id=operation_.undone_by_id)
    else:
        return report
    raise Refusal(
        "TASK_DONE",
        say(
            "Nothing was saved. This task was answered before, and {since}\nAnother answer takes a new task.",
            since=since,
        ),
    )


def first_report(actor: Actor, task: Task) -> Report:
    result = task.result or {}
    outcome = Outcome(
        Operation.objects.visible_to(actor).filter(id=result["operation"]).first(),
        Proposal.objects.visible_to(actor).filter(id=result["proposal"]).first(),
    )
    wording = result.get("wording", result)
    lines, remarks = ([*map(from_json, wording[part])] for part in ("lines", "remarks"))
    return Report(lines, remarks, result["next_tasks"], outcome, is_repeat=True)
