"""What an undo or an acceptance would do, in words, and whether that is what a person agreed to."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from knowledge.actions.replay import Plan
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Loss, Write
from knowledge.actor import Actor
from knowledge.messages import aside, first_of, join, say, term
from knowledge.models import Change, Operation, Tracked
from knowledge.models.snapshots import hashes_in, load_blobs, row_from
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, digest

# Telling who wrote what reads a row's later versions, so past these counts it is not tried.
_MOST_NAMED = 200
_MOST_VERSIONS_READ = 100


@dataclass(frozen=True)
class Conflict:
    """A row on which later work would be replaced: the texts as they read now, and each writer's last operation."""

    row_id: UUID
    message: str
    texts: Sequence[str] = ()
    writers: Sequence[Operation] = ()
    name: str = ""
    removed: Sequence[str] = ()
    """What they removed, and would come back."""


@dataclass(frozen=True)
class Estimate:
    """What an undo does, what is in its way, and why it would have to wait for a curator."""

    effects: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    protected: str = ""
    conflicts: list[Conflict] = field(default_factory=list)
    """Their messages are the first of `obstacles`."""
    token: str = ""
    """It changes when the estimate does. Given back, it makes sure that what was shown is what is done."""
    left: list[str] = field(default_factory=list)
    """What came up while a large undo was at work, and what it did about that."""

    @property
    def other_obstacles(self) -> list[str]:
        return self.obstacles[len(self.conflicts) :]


class ConfirmRequired(Refusal):
    def __init__(self, estimate: Estimate, *, has_changed: bool = False) -> None:
        changed = [say("Something has changed since the estimate, so nothing was done.")] if has_changed else []
        super().__init__("CONFIRM_REQUIRED", join(" ", [*changed, *estimate.obstacles[:3]]))
        self.estimate = estimate
        self.has_changed = has_changed


def check_consent(estimate: Estimate, *, confirm: bool, seen: str = "") -> None:
    """`seen` is the token of the estimate that was shown, if one was."""
    if seen and seen != estimate.token:
        raise ConfirmRequired(estimate, has_changed=True)
    if estimate.obstacles and not confirm:
        raise ConfirmRequired(estimate)


def estimate_of(actor: Actor, plan: Plan, *, since: int, undoing: Collection[UUID] = ()) -> Estimate:
    """`since` is the number of the last operation that the plan knows of, apart from those that it is `undoing`."""
    conflicts = []
    for at, row in enumerate(plan.moved_on):
        losses = plan.losses[row.id]
        writers = _writers(actor, row, losses, since, undoing) if at < _MOST_NAMED else []
        conflicts.append(_conflict(row, losses, writers, is_undo=bool(undoing)))
    shown = [write for write in plan.writes if TABLES[write.row.TABLE].is_shown] or plan.writes
    effects: list[str] = [
        say("{row}: keeps only what others added to it", row=TABLES[write.row.TABLE].describe(write.row))
        if write.row.id in plan.outlasting
        else describe_effect(write, "restored" if undoing else "changed")
        for write in shown
    ]
    at_stake = {str(row_id): losses for row_id, losses in plan.losses.items()}
    content = [sorted(map(str, undoing)), sorted(effects), sorted(plan.obstacles), at_stake]
    token = digest(json.dumps(content, sort_keys=True))[:16]
    return Estimate(effects, [one.message for one in conflicts] + plan.obstacles, conflicts=conflicts, token=token)


def describe_effect(write: Write[Any], verb: str = "restored") -> str:
    rules = TABLES[write.row.TABLE]
    row = rules.describe(write.row)
    if not write.before or not write.after:
        return say("{row}: removed", row=row) if write.before else say("{row}: added", row=row)
    changes = []
    for group in rules.groups_of(write.row):
        if group == ("state",) and write.alters("state"):
            changes.append(join(" → ", [term(write.before.state), term(write.after.state)]))
        elif name := next(filter(write.alters, group), ""):
            what = rules.word_for(name)
            changes.append(
                say("{what} restored", what=what) if verb == "restored" else say("{what} changed", what=what)
            )
    return say("{row}: {changes}", row=row, changes=join(", ", changes))


def _conflict(row: Tracked, losses: Sequence[Loss], writers: Sequence[Operation], *, is_undo: bool) -> Conflict:
    name = TABLES[row.TABLE].describe(row)
    texts = list(dict.fromkeys(loss.text for loss in losses if loss.text and loss.field != "state"))
    removed = [loss.removed for loss in losses if loss.removed]
    who = join("; ", (join("", [one.who, aside(f" in operation {one.id}")]) for one in writers))
    sentences = [
        say("The {row} was changed afterwards; that change would go too.", row=name)
        if is_undo
        else say("The {row} has changed since this was proposed; accepting replaces that change.", row=name),
        say("Changed by {writers}.", writers=who) if writers else "",
        say("At stake: {texts}", texts=first_of([f'"{clip(text, 200)}"' for text in texts], 3)) if texts else "",
        say("Removed since: {texts}", texts=first_of([f'"{clip(text, 200)}"' for text in removed], 3))
        if removed
        else "",
    ]
    return Conflict(row.id, join(" ", sentences), texts, writers, name, removed)


def _writers(
    actor: Actor, row: Tracked, losses: Sequence[Loss], since: int, undoing: Collection[UUID]
) -> list[Operation]:
    rules = TABLES[row.TABLE]
    later = Operation.objects.visible_to(actor).filter(number__gt=since, undone_by=None)
    found = Change.objects.filter(row_id=row.id, operation__in=later).select_related("operation")
    changes = [one for one in found.order_by("operation__number") if one.operation_id not in undoing]
    if len(changes) <= _MOST_VERSIONS_READ and len(changes) > 1:
        sides = (side for one in changes for side in (one.before, one.after))
        blobs = load_blobs(actor.vault_id, (sha for side in sides for sha in hashes_in(side)))

        def parts(side: Any) -> list[object]:
            version = side and row_from(rules.model, side, blobs)
            return [rules.part(version, loss) for loss in losses] if version else []

        changes = [one for one in changes if parts(one.before) != parts(one.after)] or changes
    return list({one.operation.who: one.operation for one in changes}.values())
