"""The insight task: a bundle of related claims in, candidates out. They are saved only after a review."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from knowledge.actions.content import clean_title
from knowledge.actions.operation import Recorder, check_may_write
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.claim_fields import Details, compact
from knowledge.actions.tasks.claim_lists import claim_line, source_labels
from knowledge.actions.tasks.insight_review import open_review
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, submit
from knowledge.actions.tasks.switched import check_insights_on
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import TASK_LIFE, InsightCoverage, Page, PageKind, Task, TaskKind
from knowledge.queries.insights import coverage_of
from knowledge.queries.knowledge import alike, nearest, of_kinds
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.language import language_of

BUNDLE_SIZE = 50
ATOM_TYPES = (
    "causal",
    "correlational",
    "mechanistic",
    "conditional",
    "definitional",
    "methodological",
    "observational",
    "boundary",
)
_SHAPES_OF_FAMILY = {
    "functional-dependence": ("monotonic-increase", "monotonic-decrease", "optimal-middle", "threshold", "trade-off"),
    "structural": ("composition-structure",),
    "conditional": ("enabling-condition",),
    "dynamic-feedback": ("reinforcing-loop", "balancing-loop"),
    "other": ("other",),
}
FAMILY_OF_SHAPE = {shape: family for family, shapes in _SHAPES_OF_FAMILY.items() for shape in shapes}
_FIELDS = (
    "title",
    "body",
    "sourceConceptIds",
    "confidence",
    "atomType",
    "shape",
    "shapeFamily",
    "transfer",
    "rebuttalConditions",
)
_CLAIMS = (PageKind.CLAIM,)
_RANKED = 500
_NEAREST_INSIGHTS = 3


def start_insight_task(actor: Actor, *, language: str = "", restart: bool = False, size: int = BUNDLE_SIZE) -> Task:
    check_may_write(actor)
    check_insights_on(actor)
    ids = [str(one) for one in of_kinds(actor, _CLAIMS).order_by("-created_at", "id").values_list("id", flat=True)]
    if len(ids) < 2:
        raise Refusal(
            "NOT_ENOUGH_CLAIMS", "An insight takes at least two claims. start_claim_task draws them from notes."
        )
    coverage = InsightCoverage.objects.get_or_create(vault_id=actor.vault_id)[0]
    if restart or set(ids) <= set(coverage.covered):
        coverage.round, coverage.covered = coverage.round + 1, []
        coverage.save()
    bundle = _bundle(actor, ids, set(coverage.covered), _pending(actor, coverage.round))[:size]
    labels = source_labels(bundle)
    material = "\n".join([f"## Claims ({len(bundle)})", *(claim_line(claim, labels) for claim in bundle)])
    data = {"claims": [str(claim.id) for claim in bundle], "round": coverage.round, "seed": bundle[0].title}
    language = language or language_of("\n".join(f"{claim.title} {claim.body[:300]}" for claim in bundle))
    return open_task(actor, TaskKind.INSIGHTS, material, language=language, rests_on=bundle, data=data)


def _pending(actor: Actor, round_number: int) -> set[str]:
    tasks = Task.objects.visible_to(actor).filter(
        kind=TaskKind.INSIGHTS, result__isnull=True, created_at__gt=timezone.now() - TASK_LIFE
    )
    return {
        claim
        for data in tasks.values_list("data", flat=True)
        if data["round"] == round_number
        for claim in data["claims"]
    }


def _bundle(actor: Actor, ids: list[str], covered: set[str], pending: set[str]) -> list[Page]:
    """The newest claim that is still to be looked at, then its nearest: first such claims, then any others."""

    def turn(claim_id: str) -> int:
        return 2 if claim_id in covered else int(claim_id in pending)

    seed = of_kinds(actor, _CLAIMS).get(id=min(ids, key=turn))
    near = [str(claim.id) for claim in alike(actor, f"{seed.title}\n{seed.body}", _CLAIMS, _RANKED)]
    chosen = sorted(dict.fromkeys([str(seed.id), *near, *ids]), key=turn)[:BUNDLE_SIZE]
    claims = of_kinds(actor, _CLAIMS).in_bulk(chosen)
    return [claims[UUID(claim_id)] for claim_id in chosen if UUID(claim_id) in claims]


def submit_insights(actor: Actor, task_id: str | UUID, output: str) -> Report:
    check_insights_on(actor)
    return submit(actor, task_id, TaskKind.INSIGHTS, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    items = items_of(answer, "atoms", "insight", report.remarks)
    candidates = [candidate for item in items if (candidate := _candidate(item, task.data["claims"]))]
    if items and not candidates:
        raise invalid(*report.remarks)
    # No threshold: true repeats are reworded, and score no higher than strangers.
    rivals = [
        nearest(actor, f"{one['title']}\n{one['body']}", [PageKind.INSIGHT], _NEAREST_INSIGHTS) for one in candidates
    ]

    def save(recorder: Recorder, report: Report) -> None:
        coverage = InsightCoverage.objects.get_or_create(vault_id=actor.vault_id)[0]
        if coverage.round == task.data["round"]:
            coverage.covered = sorted({*coverage.covered, *task.data["claims"]})
            coverage.save()
        report.lines += [
            say('Candidate {number}: "{title}"', number=number, title=clip(one["title"], 200))
            for number, one in enumerate(candidates, 1)
        ]
        report.lines.append(
            say("Nothing is saved until the review is answered.") if candidates else say("No insight was found.")
        )
        report.lines.append(str(coverage_of(actor)))
        if candidates:
            report.next_tasks = [str(open_review(actor, candidates, rivals, task.data["language"]).id)]

    return save


def _candidate(item: Item, bundle: list[str]) -> Details | None:
    item.ignore_others(_FIELDS)
    cited = item.texts("sourceConceptIds")
    for stranger in (claim_id for claim_id in cited if claim_id not in bundle):
        item.drop(f"claim {clip(stranger, 40)!r}", "it is not in this bundle")
    claims = [claim_id for claim_id in cited if claim_id in bundle]
    if not item.text("title") or not item.text("body"):
        item.drop("", "it takes a title and a body")
        return None
    if len(claims) < 2:
        item.drop("", "it must rest on at least two claims of the bundle")
        return None
    shape, transfer = item.choice("shape", FAMILY_OF_SHAPE), item.child("transfer")
    if (family := item.choice("shapeFamily", _SHAPES_OF_FAMILY)) and family != FAMILY_OF_SHAPE.get(shape):
        derived = f"{shape} is {FAMILY_OF_SHAPE[shape]}" if shape else "there is none"
        item.drop("shapeFamily", f"it follows from the shape, and {derived}")
    details = {
        "confidence": item.number("confidence", 0, 1),
        "atom_type": item.choice("atomType", ATOM_TYPES),
        "shape": shape,
        "shape_family": FAMILY_OF_SHAPE.get(shape),
        "transfer": transfer
        and transfer.text("example")
        and {"field": transfer.text("field"), "example": transfer.text("example")},
        "rebuttal_conditions": item.texts("rebuttalConditions"),
    }
    return {
        "title": clean_title(item.text("title")),
        "body": item.text("body"),
        "claims": claims,
        "details": compact(details),
    }
