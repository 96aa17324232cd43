"""The optional task of tidying a claim that has been added to."""

from copy import copy
from typing import Any
from uuid import UUID

from knowledge.actions.citations import closed
from knowledge.actions.content import put_body, read_body
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import save_or_propose
from knowledge.actions.sourcing import losses
from knowledge.actions.tasks.answers import Item
from knowledge.actions.tasks.protocol import Report, Saving, enclosed, invalid, open_task, submit
from knowledge.actions.tasks.switched import check_claims_on
from knowledge.actions.tasks.topics import kept_blocks
from knowledge.actor import Actor
from knowledge.messages import aside, say
from knowledge.models import Page, Task, TaskKind
from knowledge.queries.pages import get_page
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, one_line


def sections_text(item: Item) -> str:
    """`sections` as Markdown. A code fence that one leaves open is closed, or it would swallow the next."""
    parts = []
    for section in item.children("sections"):
        heading = one_line(section.text("heading")).lstrip("# ")
        if content := section.text("content"):
            parts.append(closed(f"## {heading}\n\n{content}" if heading else content))
        else:
            section.drop("", "it has no content")
    if not parts:
        raise Refusal("INVALID_OUTPUT", 'It has no sections. Give [{"heading": …, "content": …}].')
    return "\n".join(parts)


def open_rewrite(actor: Actor, claim: Page, language: str) -> Task:
    material = f'## Claim: "{clip(claim.title, 300)}"\n{enclosed("page text", claim.body)}{kept_blocks(claim)}'
    return open_task(
        actor, TaskKind.REWRITE, material, language=language, rests_on=[claim], data={"page": str(claim.id)}
    )


def submit_rewrite(actor: Actor, task_id: str | UUID, output: str) -> Report:
    check_claims_on(actor)
    return submit(actor, task_id, TaskKind.REWRITE, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    try:
        body = read_body(
            sections_text(
                Item(answer if isinstance(answer, dict) else {"sections": answer}, "the rewrite", report.remarks)
            )
        )
    except Refusal as refusal:
        raise invalid(refusal.message) from refusal

    def save(recorder: Recorder, report: Report) -> None:
        claim = get_page(actor, task.data["page"])
        old = copy(claim)
        put_body(claim, body, by_person=False)
        recorder.operation.summary = say('Tidy claim "{title}"', title=clip(claim.title, 200))
        report.outcome, report.pages = save_or_propose(recorder, claim), [claim]
        report.lines.append(
            say('Rewrote claim "{title}"{id}', title=clip(claim.title, 200), id=aside(f" [claimId: {claim.id}]"))
        )
        report.afterwards = lambda: losses(actor, [old], claim).warnings()

    return save
