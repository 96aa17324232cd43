"""Finding branches, and counting what is on them."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Count, QuerySet

from knowledge.messages import say
from knowledge.models import Branch, State
from knowledge.models.graph import BRANCHED_MODELS, MAIN
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


@dataclass(frozen=True)
class BranchSummary:
    """`rows` counts its own live rows by table."""

    branch: Branch
    rows: dict[str, int]


def live_branches(scope: Scope) -> QuerySet[Branch]:
    return Branch.objects.visible_to(scope.actor).filter(space=scope.space, state=State.LIVE).order_by("created_at")


def on_branch(scope: Scope, name: str) -> Scope:
    """The same space, seen from the branch of this name."""
    if name == MAIN:
        return replace(scope, branch=None)
    if branch := live_branches(scope).filter(name=name).first():
        return replace(scope, branch=branch)
    known = ", ".join([MAIN, *live_branches(scope).values_list("name", flat=True)[:30]])
    raise Refusal(
        "NOT_FOUND",
        say("There is no branch {name}. The branches are: {known}.", name=repr(clip(name, 100)), known=known),
    )


def on_branch_with_id(scope: Scope, branch_id: UUID | None) -> Scope:
    """A write meant for a branch that has gone must not land on main."""
    if not branch_id:
        return replace(scope, branch=None)
    if branch := live_branches(scope).filter(id=branch_id).first():
        return replace(scope, branch=branch)
    raise Refusal(
        "NOT_FOUND", say('The current branch has been deleted. Call switch_branch {{"name": "{main}"}}.', main=MAIN)
    )


def branch_summaries(scope: Scope) -> list[BranchSummary]:
    branches = live_branches(scope)
    counts = {
        model.TABLE: dict(
            model.objects.visible_to(scope.actor)
            .filter(branch__in=branches, state=State.LIVE)
            .values_list("branch")
            .annotate(Count("id"))
        )
        for model in BRANCHED_MODELS
    }
    return [BranchSummary(one, {table: rows.get(one.id, 0) for table, rows in counts.items()}) for one in branches]
