"""A look over topics and Q&A pages for what no rule can see: stale pages, gaps and duplicates by meaning."""

import uuid
from collections.abc import Sequence
from typing import Any

from knowledge.actions.operation import Recorder
from knowledge.actions.tasks.answers import items_of
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, submit
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Advice, Page, Task, TaskKind
from knowledge.queries.knowledge import MAINTAINED, titled
from knowledge.queries.pages import get_pages
from knowledge.queries.sources import fingerprint
from knowledge.text.folding import clip, fold_name
from knowledge.text.language import language_of
from knowledge.text.plain import searchable


def start_survey(actor: Actor, pages: Sequence[Page]) -> Task:
    entries = [
        f'- p{number} ({page.kind}, written {page.updated_at.date()}) "{clip(page.title, 200)}"\n'
        f"  {clip(searchable(page.body[:3000]), 500)}"
        for number, page in enumerate(pages, start=1)
    ]
    language = language_of(" ".join(page.body[:300] for page in pages))
    data = {"pages": [str(page.id) for page in pages]}
    return open_task(
        actor, TaskKind.SURVEY, "\n".join(["## Pages", *entries]), language=language, rests_on=pages, data=data
    )


def submit_survey(actor: Actor, task_id: str | uuid.UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.SURVEY, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    pages = {f"p{number}": page for number, page in enumerate(get_pages(actor, task.data["pages"]), start=1)}
    items = items_of(answer, "findings", "finding", report.remarks)
    advice: dict[uuid.UUID, Advice] = {}
    malformed = []
    for item in items:
        kind, subject = item.choice("kind", Advice.KINDS), item.text("subject")
        basis = {str(pages[ref].id): fingerprint(pages[ref]) for ref in item.texts("pages") if ref in pages}
        if not kind or not item.text("reason") or len(basis) < (2 if kind == "duplicate" else 1):
            malformed.append(item)
            item.drop("", "it takes a kind, a reason and listed pages, two of them for a duplicate")
        elif kind == "gap" and subject and titled(actor, subject, MAINTAINED):
            item.drop("", f'a page "{clip(subject, 60)}" exists')
        else:
            identity = uuid.uuid5(uuid.NAMESPACE_OID, repr((kind, sorted(basis.items()), fold_name(subject))))
            reason = clip(f"{subject}: {item.text('reason')}" if subject else item.text("reason"), 600)
            advice[identity] = Advice(id=identity, kind=kind, basis=basis, reason=reason)
    if items and len(malformed) == len(items):
        raise invalid(*report.remarks)

    def save(recorder: Recorder, report: Report) -> None:
        known = Advice.objects.visible_to(actor).in_bulk(list(advice))
        recorder.operation.summary = say("Note what the review found")
        recorder.save(*(one for one in advice.values() if one.id not in known))
        report.lines.append(say("{count} finding(s) on {pages} pages.", count=len(advice), pages=len(pages)))

    return save
