"""The claim task: a source in, claims created or added to out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from uuid import UUID

from knowledge.actions.content import clean_title, put_body, read_body
from knowledge.actions.operation import Recorder, check_may_write, vault_lock
from knowledge.actions.proposing import save_or_propose
from knowledge.actions.sourcing import set_sources
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.claim_fields import FIELDS, Details, claim_details, compact
from knowledge.actions.tasks.claim_lists import claim_text
from knowledge.actions.tasks.claim_merging import merged_details
from knowledge.actions.tasks.protocol import (
    Report,
    Saving,
    check_open,
    invalid,
    open_task,
    source_section,
    submit,
    text_for_task,
)
from knowledge.actions.tasks.rewrites import open_rewrite, sections_text
from knowledge.actions.tasks.switched import check_claims_on
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say, term
from knowledge.models import Page, PageKind, Task, TaskKind
from knowledge.queries.claims import evidenced_sources, lack_of_corroboration
from knowledge.queries.knowledge import alike, nearest, of_kinds, references_of, titled
from knowledge.queries.sources import Source, find_sources, get_source
from knowledge.queries.tasks import get_task
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name
from knowledge.text.language import language_of
from knowledge.text.query import check_length

_CLAIMS = (PageKind.CLAIM,)
LISTED = 100
# The nearest are the likely ones to add to. As much text for all would crowd a small model's context.
_SHOWN_AT_LENGTH = 15


def start_claim_task(
    actor: Actor, source_id: str, *, language: str = "", span: tuple[int, int] | None = None, related: int = LISTED
) -> Task:
    check_claims_on(actor)
    source = source_to_draw_from(actor, source_id)
    text = text_for_task(actor, source)
    wording = text.read(*(span or (0, text.length)))
    existing, listed = existing_claims(actor, source, wording, related)
    material = f"{source_section(source, text, span)}\n\n{existing}"
    data = {"source": source.source_id, "listed": listed}
    return open_task(
        actor, TaskKind.CLAIMS, material, language=language or language_of(wording), rests_on=[source], data=data
    )


def source_to_draw_from(actor: Actor, source_id: str) -> Source:
    source = find_sources(actor, [source_id]).get(source_id)
    if source is None:
        raise Refusal(
            "NOT_FOUND",
            say(
                "No note or material has the id {source_id}. Search for it first.", source_id=repr(clip(source_id, 80))
            ),
        )
    if isinstance(source, Page) and source.kind != PageKind.NOTE:
        raise Refusal(
            "NOT_A_NOTE", say("Claims are drawn from notes and materials, not from a {kind}.", kind=term(source.kind))
        )
    return source


def existing_claims(actor: Actor, source: Source, wording: str, most: int = LISTED) -> tuple[str, list[str]]:
    """The part of a task that lists the claims which it may add to, and their ids."""
    listed = nearest(actor, f"{source.title}\n{wording}", _CLAIMS, LISTED)[:most]
    omitted = of_kinds(actor, _CLAIMS).count() - len(listed)
    heading = f"## Existing claims ({len(listed)} listed, {omitted} omitted)"
    return "\n".join([heading, *_listed(listed, source.source_id, first=1)]), [str(claim.id) for claim in listed]


def _listed(claims: Sequence[Page], source_id: str, *, first: int) -> Iterator[str]:
    for rank, claim in enumerate(claims):
        drawn = " (already drawn from this source)" * (source_id in claim.source_ids)
        text = claim_text(claim, 400 if rank < _SHOWN_AT_LENGTH else 80)
        yield f"- c{first + rank}: {clip(claim.title, 200)}{drawn}\n  {text}"


def find_claims_for_task(actor: Actor, task_id: str, query: str, limit: int, *, room: int) -> list[str]:
    """List more existing claims in a task, within `room` bytes, which makes them ones that it may add to."""
    check_may_write(actor)
    check_claims_on(actor)
    check_length(query)
    found = alike(actor, query, _CLAIMS, limit + len(get_task(actor, task_id, TaskKind.CLAIMS).data["listed"]))
    with vault_lock(actor.vault_id):
        task = get_task(actor, task_id)
        if task.result:
            raise Refusal("TASK_DONE", "That task has been answered. start_claim_task begins another.")
        check_open(actor, task)
        listed = task.data["listed"]
        more = [claim for claim in found if str(claim.id) not in listed][:limit]
        lines = list(_listed(more, task.data["source"], first=len(listed) + 1))
        lines = lines[: max(1, sum(used <= room for used in accumulate(len(line.encode()) + 1 for line in lines)))]
        listed += [str(claim.id) for claim in more[: len(lines)]]
        task.save(update_fields=["data"])
    return lines


@dataclass(frozen=True)
class _Draft:
    item: Item
    title: str
    text: str
    details: Details
    target_id: str


def submit_claims(actor: Actor, task_id: str | UUID, output: str) -> Report:
    check_claims_on(actor)
    return submit(actor, task_id, TaskKind.CLAIMS, output, check_claims)


def check_claims(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    source = get_source(actor, task.data["source"])
    text = text_for_task(actor, source).whole()
    items = items_of(answer, "wikis", "claim", report.remarks)
    drafts = [draft for item in items if (draft := _draft(task, item, text))]
    if items and not drafts:
        raise invalid(*report.remarks)

    def save(recorder: Recorder, report: Report) -> None:
        claims = _Claims(actor, task)
        placed = [(draft, page) for draft in drafts if (page := claims.place(draft))]
        for draft, page in placed:
            claims.take_details(draft, page)
        report.pages = list(dict.fromkeys(page for _, page in placed))
        added_to = [page for page in report.pages if page.version]
        recorder.operation.summary = say('Draw claims from "{title}"', title=clip(source.title, 200))
        report.outcome = save_or_propose(recorder, *report.pages)
        for page in report.pages:
            is_located = any(one["source"] == source.source_id for one in page.details.get("evidence", ()))
            what = join("", [named("claim", clip(page.title, 200)), aside(f" [claimId: {page.id}]")])
            line = say("Added to {what}", what=what) if page in added_to else say("Created {what}", what=what)
            doubt = "" if is_located else say("(unverified: no evidenceSpan was found in the source)")
            report.lines.append(join(" ", [line, doubt]))
        report.lines += [] if placed else [say("No claim was saved.")]
        if not report.outcome.proposal:
            report.next_tasks = [str(open_rewrite(actor, page, task.data["language"]).id) for page in added_to]
            report.afterwards = lambda: _promotions(actor, added_to)

    return save


def _promotions(actor: Actor, claims: list[Page]) -> list[str]:
    return [
        say('"{title}" stays a candidate: {lack}', title=clip(claim.title, 80), lack=lack)
        if (lack := lack_of_corroboration(actor, claim, evidenced_sources(actor, claim, references_of(actor, claim))))
        else say('"{title}" is Corroborated.', title=clip(claim.title, 80))
        for claim in claims
    ]


def _draft(task: Task, item: Item, text: str) -> _Draft | None:
    item.ignore_others(FIELDS)
    reference = item.text("mergeTargetId")
    is_merge = item.choice("suggestedAction", ("create", "merge")) == "merge" or bool(
        reference and not item.text("suggestedAction")
    )
    target_id = _listed_id(task, reference) if is_merge else ""
    try:
        title, body = item.text("title") if is_merge else clean_title(item.text("title")), sections_text(item)
    except Refusal as refusal:
        item.drop("", refusal.message.rstrip("."))
        return None
    if item.text("kind") not in ("", "claim", "concept"):
        item.drop("", "its kind is not claim")
    elif is_merge and not target_id:
        item.drop("", f"{clip(reference, 40)!r} is not a claim that this task listed; find_claims_for_task lists more")
    else:
        return _Draft(item, title, body, claim_details(item, task.data["source"], text), target_id)
    return None


def _listed_id(task: Task, reference: str) -> str:
    listed: list[str] = task.data["listed"]
    by_ref = {f"c{number}": claim_id for number, claim_id in enumerate(listed, start=1)}
    return by_ref.get(reference.lower()) or (reference if reference in listed else "")


class _Claims:
    """The claims that one answer writes, and those that it may name."""

    def __init__(self, actor: Actor, task: Task) -> None:
        self.actor, self.task, self.source_id = actor, task, task.data["source"]
        self.by_id = {str(claim.id): claim for claim in of_kinds(actor, _CLAIMS).filter(id__in=task.data["listed"])}
        self.by_title = {fold_name(claim.title): claim for claim in self.by_id.values()}
        self.new_titles: set[str] = set()

    def place(self, draft: _Draft) -> Page | None:
        page = self._added_to(draft) if draft.target_id else self._created(draft)
        if page:
            self.by_title[fold_name(draft.title or page.title)] = page
            body = f"{page.body.rstrip()}\n\n{draft.text}" if page.body else draft.text
            put_body(page, read_body(body), by_person=False)
            set_sources(self.actor, page, [*page.source_ids, self.source_id], seen=[self.source_id])
        return page

    def _created(self, draft: _Draft) -> Page | None:
        twins = titled(self.actor, draft.title, _CLAIMS)
        if fold_name(draft.title) in self.new_titles or any(self.source_id in twin.source_ids for twin in twins):
            draft.item.drop("", "a claim with this title has been drawn from this source already")
            return None
        self.new_titles.add(fold_name(draft.title))
        return Page(kind=PageKind.CLAIM, title=draft.title)

    def _added_to(self, draft: _Draft) -> Page | None:
        page = self.by_id.get(draft.target_id)
        if page is None:
            draft.item.drop("", "the claim to add to has been archived or trashed")
        elif self.source_id in page.source_ids and draft.text.strip() in page.body:
            draft.item.drop("", "the claim has this text from this source already")
        else:
            return page
        return None

    def take_details(self, draft: _Draft, page: Page) -> None:
        details: Details = draft.details | {"related_claims": self._related(draft, page)}
        if frame := details.get("decision_frame"):
            ids = {key: self._ids(draft.item, frame.get(key, ())) for key in ("triggers", "rationale_rules")}
            details["decision_frame"] = compact(frame | ids)
        details["backing"] = [self._backing(draft.item, backing) for backing in details.get("backing", ())]
        page.details = merged_details(draft.item, page, compact(details)) if draft.target_id else compact(details)

    def _backing(self, item: Item, backing: Details) -> Details:
        ids = self._ids(item, [backing["internal_claim_id"]]) if "internal_claim_id" in backing else []
        return compact(backing | {"internal_claim_id": "".join(ids)})

    def _related(self, draft: _Draft, page: Page) -> list[Details]:
        return [
            compact({"id": claim_id, "citation": related.get("citation")})
            for related in draft.details.get("related_claims", ())
            for claim_id in self._ids(draft.item, [related.get("title", "")])
            if claim_id != str(page.id)
        ]

    def _ids(self, item: Item, titles: list[str]) -> list[str]:
        ids = []
        for title in titles:
            if claim := self.by_title.get(fold_name(title)) or self.by_id.get(_listed_id(self.task, title)):
                ids.append(str(claim.id))
            else:
                item.drop(f'the link to "{clip(title, 60)}"', "no claim in this task or answer has that title or ref")
        return ids
