"""The topic task: a source in, topics created or revised out."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from knowledge.actions.content import Body, clean_title, put_body
from knowledge.actions.knowledge import NOTHING_CITED, active, required_body
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import save_or_propose
from knowledge.actions.sourcing import losses, set_sources, still_changed
from knowledge.actions.tables.pages import persons_wording
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.protocol import (
    Report,
    Saving,
    enclosed,
    invalid,
    open_task,
    source_section,
    submit,
    text_for_task,
)
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say, term
from knowledge.models import LinkType, Page, PageKind, Task, TaskKind
from knowledge.queries.knowledge import MAINTAINED, get_maintained, nearest, titled
from knowledge.queries.links import links_to
from knowledge.queries.sources import Source, get_source
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name
from knowledge.text.language import language_of

TOPIC_TYPES = ("concept", "material", "method", "agent", "place")
_SHOWN_WHOLE = 6
_SHOWN_BY_TITLE = 100


def start_topic_task(
    actor: Actor, source_id: str, *, language: str = "", span: tuple[int, int] | None = None, related: int | None = None
) -> Task:
    """For a model with a small context, `span` limits the source to a stretch, and `related` the pages shown."""
    source = get_source(actor, source_id)
    text = text_for_task(actor, source)
    wording = text.read(*(span or (0, text.length)))
    existing, versions = existing_pages(actor, [source], f"{source.title}\n{wording}", related)
    material = f"{source_section(source, text, span)}\n\n{existing}"
    data = {"source": source.source_id, "versions": versions}
    language = language or language_of(wording)
    return open_task(actor, TaskKind.TOPICS, material, language=language, rests_on=[source], data=data)


def existing_pages(
    actor: Actor, sources: Sequence[Source], wording: str, most: int | None = None
) -> tuple[str, dict[str, int]]:
    """The part of a task that shows the pages which it may revise, and their versions."""
    citing = [
        found.link.page_id for found in links_to(actor, sources, [LinkType.CITES]) if found.link.page.kind in MAINTAINED
    ]
    related = [page for page in nearest(actor, wording, MAINTAINED, _SHOWN_BY_TITLE) if page not in sources][:most]
    whole = list(
        dict.fromkeys([*(get_maintained(actor, str(one)) for one in dict.fromkeys(citing)), *related[:_SHOWN_WHOLE]])
    )[: None if most is None else -(-most // 5)]
    others = [f'- {page.kind} "{clip(page.title, 200)}" (id: {page.id})' for page in related if page not in whole]
    sections = [
        "## Existing pages that you may revise",
        *([_page_section(page) for page in whole] or ["None."]),
        *(["## Other existing pages, by title only", *others] if others else []),
    ]
    return "\n\n".join(sections), {str(page.id): page.version for page in whole}


def _page_section(page: Page) -> str:
    heading = f'### {page.kind} "{clip(page.title, 200)}" (id: {page.id})'
    return f"{heading}\n{enclosed('page text', page.body)}{kept_blocks(page)}"


def kept_blocks(page: Page) -> str:
    kept = "".join(f'\n- "{clip(wording, 80)}"' for wording in persons_wording(page))
    return (
        kept and f"\nA person wrote the blocks that begin as follows. Keep each word for word, as its own block:{kept}"
    )


@dataclass(frozen=True)
class _Draft:
    item: Item
    page_id: str
    title: str
    body: Body


def submit_topics(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.TOPICS, output, check_topics)


def check_topics(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    """For a task with one `source` or several `sources`."""
    drafts = []
    for item in items_of(answer, "pages", "page", report.remarks):
        item.ignore_others(("id", "title", "body", "topicType", "expectedVersion"))
        try:
            title = "" if item.text("id") else clean_title(item.text("title"))
            drafts.append(_Draft(item, item.text("id"), title, required_body(item.text("body"))))
        except Refusal as refusal:
            raise invalid(_about(item.name, refusal.message)) from refusal

    def save(recorder: Recorder, report: Report) -> None:
        pages: dict[object, Page] = {}
        for draft in drafts:
            try:
                page = _written(actor, task, draft, report)
            except Refusal as refusal:
                raise (
                    refusal if refusal.code == "TASK_STALE" else invalid(_about(draft.item.name, refusal.message))
                ) from None
            if pages.setdefault(page.id if page.version else fold_name(page.title), page) is not page:
                raise invalid(say('"{title}" comes twice. Give each page once.', title=clip(page.title, 80)))
        subject = task.data.get("subject") or get_source(actor, task.data["source"]).title
        recorder.operation.summary = say('Write topics from "{subject}"', subject=clip(subject, 200))
        report.pages = list(pages.values())
        report.lines += [] if pages else [say("No page was needed.")]
        report.outcome = save_or_propose(recorder, *report.pages)

    return save


def _written(actor: Actor, task: Task, draft: _Draft, report: Report) -> Page:
    page = _page_for(actor, task, draft)
    old = copy(page)
    put_body(page, draft.body, by_person=False)
    given = task.data.get("sources") or [task.data["source"]]
    set_sources(actor, page, page.source_ids, seen=given)
    if not page.version and set(given).isdisjoint(page.source_ids):
        citations = " or ".join(f"[[source:{one}]]" for one in given[:3])
        raise Refusal(
            "INVALID_OUTPUT", say("It never cites {citations}, which it is to be written from.", citations=citations)
        )
    if topic_type := draft.item.choice("topicType", TOPIC_TYPES):
        page.details = page.details | {"topic_type": topic_type}
    name = named(page.kind, clip(page.title, 200))
    what = join("", [name, aside(f" [topicId: {page.id}]")])
    report.lines.append(say("Revised {what}", what=what) if page.version else say("Created {what}", what=what))
    warnings = [
        *losses(actor, [old], page).warnings(),
        *still_changed(actor, page),
        *([] if page.cited_ids else [term(NOTHING_CITED)]),
    ]
    report.remarks += [_about(name, warning) for warning in warnings]
    return page


def _about(what: str, problem: str) -> str:
    return say("In {what}: {problem}", what=what, problem=problem)


def _page_for(actor: Actor, task: Task, draft: _Draft) -> Page:
    """Nobody rewrites a page unread: it was in the task, or the answer proves having read it by its version."""
    if not draft.page_id:
        if twins := titled(actor, draft.title, [PageKind.TOPIC]):
            raise Refusal(
                "INVALID_OUTPUT",
                say("That topic exists. Revise it by its id, {id}, or choose another title.", id=twins[0].id),
            )
        return Page(kind=PageKind.TOPIC, title=draft.title)
    page = active(get_maintained(actor, draft.page_id))
    version = draft.item.number("expectedVersion", 1, 2**31) or task.data["versions"].get(str(page.id))
    if not version:
        raise Refusal(
            "INVALID_OUTPUT", "Its text was not in the task. Read it with get_topic and give its expectedVersion."
        )
    if version != page.version:
        raise Refusal(
            "TASK_STALE",
            say(
                '"{title}" has changed since you read it. Read it with get_topic and submit again with its'
                " expectedVersion in that entry, or start a new task.",
                title=clip(page.title, 80),
            ),
        )
    return page
