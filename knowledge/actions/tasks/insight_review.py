"""The review of candidate insights: four checks, each with a default, and then the save."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from knowledge.actions.content import clean_title, put_body, read_body
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import save_or_propose
from knowledge.actions.sourcing import set_sources
from knowledge.actions.tasks.answers import Item, by_index, items_of
from knowledge.actions.tasks.claim_fields import Details, compact
from knowledge.actions.tasks.claim_lists import claim_line, source_labels
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, submit
from knowledge.actions.tasks.switched import check_insights_on
from knowledge.actor import Actor
from knowledge.messages import aside, say, term
from knowledge.models import Page, PageKind, Task, TaskKind
from knowledge.queries.claims import lowest_certainty
from knowledge.queries.insights import coverage_of
from knowledge.queries.knowledge import of_kinds
from knowledge.queries.pages import get_pages
from knowledge.queries.sources import fingerprint
from knowledge.text.folding import clip, fold_name, one_line

_LIST_OF_CHECK = {"transfer": "items", "fold": "items", "relift": "atoms", "duplicates": "verdicts"}
_DEFAULTS = {
    "transfer": "its example from another field is removed",
    "fold": "it keeps all its claims",
    "relift": "it keeps its wording",
    "duplicates": "it is taken as new",
}


def open_review(actor: Actor, candidates: list[Details], rivals: Sequence[Sequence[Page]], language: str) -> Task:
    claims = {
        str(page.id): page
        for page in get_pages(actor, (one for candidate in candidates for one in candidate["claims"]))
    }
    asked = {
        "transfer": [at for at, candidate in enumerate(candidates) if "transfer" in candidate["details"]],
        "fold": list(range(len(candidates))),
        "relift": list(range(len(candidates))),
        "duplicates": [at for at, pages in enumerate(rivals) if pages],
    }
    asked = compact(asked)
    lines = [f"The checks to answer: {', '.join(asked)}."]
    for check, positions in asked.items():
        lines.append(f"\n## {check}")
        for index, at in enumerate(positions, start=1):
            candidate = candidates[at]
            lines.append(f"### index {index}: {candidate['title']}\n{one_line(candidate['body'])}")
            lines += _shown_for(check, candidate, claims, rivals[at])
    data = {
        "candidates": candidates,
        "asked": asked,
        "rivals": [{str(page.id): fingerprint(page) for page in pages} for pages in rivals],
        "author": actor.stamp,
    }
    return open_task(
        actor, TaskKind.INSIGHT_REVIEW, "\n".join(lines), language=language, rests_on=claims.values(), data=data
    )


def _shown_for(check: str, candidate: Details, claims: dict[str, Page], rivals: Sequence[Page]) -> Iterator[str]:
    if check == "transfer":
        transfer = candidate["details"]["transfer"]
        yield f"Example from {one_line(transfer['field']) or 'another field'}: {one_line(transfer['example'])}"
    elif check == "fold":
        labels = source_labels(claims.values())
        yield from (claim_line(claims[claim_id], labels) for claim_id in candidate["claims"])
    elif check == "duplicates":
        yield from (f"- existingId: {page.id} {clip(page.title, 200)}\n  {clip(page.body, 500)}" for page in rivals)


@dataclass
class _Candidate:
    title: str
    body: str
    claims: list[str]
    details: Details
    rivals: dict[str, str]
    same_as: str = ""
    contradicts: list[str] = field(default_factory=list)


def submit_insight_review(actor: Actor, task_id: str | UUID, output: str) -> Report:
    check_insights_on(actor)
    return submit(actor, task_id, TaskKind.INSIGHT_REVIEW, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    # Postgres does not keep the order of a JSON object's keys.
    asked: dict[str, list[int]] = {
        check: task.data["asked"][check] for check in _LIST_OF_CHECK if check in task.data["asked"]
    }
    if missing := [check for check in asked if not isinstance(answer, dict) or answer.get(check) is None]:
        raise invalid(
            say("Every check needs an answer, even an empty one ([]). Missing: {checks}.", checks=", ".join(missing))
        )
    candidates = [
        _Candidate(**one, rivals=rivals)
        for one, rivals in zip(task.data["candidates"], task.data["rivals"], strict=True)
    ]
    steps = {"transfer": _transfer, "fold": _fold, "relift": _relift, "duplicates": _duplicates}
    for check in asked:
        items = items_of(answer[check] or [], _LIST_OF_CHECK[check], f"{check} answer", report.remarks)
        answers = by_index(items, len(asked[check]))
        for index, at in enumerate(asked[check]):
            if index not in answers:
                report.remarks.append(f'No {check} answer for "{clip(candidates[at].title, 60)}": {_DEFAULTS[check]}.')
            steps[check](candidates[at], answers.get(index, []))

    def save(recorder: Recorder, report: Report) -> None:
        rival_ids = {page_id for candidate in candidates for page_id in candidate.rivals}
        existing = {str(page.id): page for page in of_kinds(actor, [PageKind.INSIGHT]).filter(id__in=rival_ids)}
        created: dict[str, Page] = {}
        written = [page for one in candidates for page in _place(actor, task, one, existing, created, report)]
        recorder.operation.summary = say("Save reviewed insights")
        report.outcome = save_or_propose(recorder, *dict.fromkeys(written))
        report.lines += [*([] if written else [say("No insight was saved.")]), str(coverage_of(actor))]

    return save


def _transfer(candidate: _Candidate, answers: list[Item]) -> None:
    if not (answers and answers[0].fields.get("valid") in (True, "true")):
        del candidate.details["transfer"]
        for answer in answers[:1]:
            answer.remarks.append(
                f'Dropped the example of "{clip(candidate.title, 60)}": the review did not accept it.'
            )


def _fold(candidate: _Candidate, answers: list[Item]) -> None:
    if answers and "coherentClaimIds" in answers[0].fields:
        coherent = answers[0].texts("coherentClaimIds")
        for stranger in (claim_id for claim_id in coherent if claim_id not in candidate.claims):
            answers[0].drop(f"claim {clip(stranger, 40)!r}", "it is not one of that candidate's")
        candidate.claims = [claim_id for claim_id in candidate.claims if claim_id in coherent]


def _relift(candidate: _Candidate, answers: list[Item]) -> None:
    for answer in answers[:1]:
        candidate.title = clean_title(answer.text("title") or candidate.title)
        candidate.body = answer.text("body") or candidate.body


def _duplicates(candidate: _Candidate, answers: list[Item]) -> None:
    for answer in answers:
        verdict = answer.choice("verdict", ("same", "contradiction", "different"))
        existing_id = answer.text("existingId") or (next(iter(candidate.rivals)) if len(candidate.rivals) == 1 else "")
        if verdict in ("same", "contradiction") and existing_id not in candidate.rivals:
            answer.drop("", "its existingId is not one of those shown for that candidate")
        elif verdict == "same" and candidate.same_as not in ("", existing_id):
            answer.drop("", "a candidate reinforces one insight, and another was judged the same first")
        elif verdict == "same":
            candidate.same_as = existing_id
        elif verdict == "contradiction":
            candidate.contradicts.append(existing_id)


def _place(
    actor: Actor, task: Task, candidate: _Candidate, existing: dict[str, Page], created: dict[str, Page], report: Report
) -> list[Page]:
    name = f'"{clip(candidate.title, 80)}"'
    unchanged = {
        one: existing[one]
        for one, basis in candidate.rivals.items()
        if one in existing and fingerprint(existing[one]) == basis
    }
    if {candidate.same_as, *candidate.contradicts} - {"", *unchanged}:
        report.remarks.append(f"An insight that {name} was compared with has changed since, and counts as different.")
    twin = unchanged.get(candidate.same_as) or created.get(fold_name(candidate.title))
    if len(candidate.claims) < (1 if twin else 2):
        report.remarks.append(f"Dropped {name}: after the review, fewer than two of its claims belong together.")
        return []
    if twin:
        written = _reinforce(actor, twin, candidate, report)
    else:
        written = [created.setdefault(fold_name(candidate.title), _create(actor, task, candidate, report))]
    opposed = [unchanged[one] for one in dict.fromkeys(candidate.contradicts) if one in unchanged]
    return [*written, *(page for other in opposed for page in _oppose(twin or written[0], other, name, report))]


def _reinforce(actor: Actor, twin: Page, candidate: _Candidate, report: Report) -> list[Page]:
    if set(candidate.claims) <= set(twin.source_ids):
        report.remarks.append(
            f'Dropped "{clip(candidate.title, 80)}": it repeats "{clip(twin.title, 80)}" and brings no new claim.'
        )
        return []
    set_sources(actor, twin, [*twin.source_ids, *candidate.claims], seen=candidate.claims)
    report.lines.append(
        say('Reinforced insight "{title}"{id}', title=clip(twin.title, 200), id=aside(f" [insightId: {twin.id}]"))
    )
    return [twin]


def _create(actor: Actor, task: Task, candidate: _Candidate, report: Report) -> Page:
    name = f'"{clip(candidate.title, 80)}"'
    claims = get_pages(actor, candidate.claims)
    if sum(bool(claim.details.get("rebuttal_conditions")) for claim in claims) < 2 and candidate.details.pop(
        "rebuttal_conditions", None
    ):
        report.remarks.append(f"Dropped rebuttalConditions of {name}: fewer than two of its claims have any.")
    page = Page(kind=PageKind.INSIGHT, title=candidate.title, details=candidate.details, author=task.data["author"])
    put_body(page, read_body(candidate.body), by_person=False)
    set_sources(actor, page, candidate.claims)
    report.lines.append(
        say(
            'Created insight "{title}" ({certainty}, {count} claims){id}',
            title=clip(candidate.title, 80),
            certainty=term(lowest_certainty(claims)),
            count=len(claims),
            id=aside(f" [insightId: {page.id}]"),
        )
    )
    return page


def _oppose(page: Page, other: Page, candidate_name: str, report: Report) -> list[Page]:
    if page is other:
        report.remarks.append(
            f"Dropped a contradiction of {candidate_name}: it was also judged the same as that insight."
        )
        return []
    for one, another in ((page, other), (other, page)):
        conflicts = dict.fromkeys([*one.details.get("conflicts_with", ()), str(another.id)])
        one.details = one.details | {"conflicts_with": list(conflicts)}
    report.lines.append(
        say(
            '"{title}" contradicts "{other}"{id}; the two are linked.',
            title=clip(page.title, 80),
            other=clip(other.title, 200),
            id=aside(f" ({other.id})"),
        )
    )
    return [page, other]
