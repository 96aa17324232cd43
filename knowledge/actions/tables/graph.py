"""The rules for the graph's tables, in every space."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q

from knowledge.actions.tables.base import Doomed, Loss, Protected, TableRules, Write
from knowledge.actor import Actor, ActorKind
from knowledge.messages import aside, join, named, say, term
from knowledge.models import Branch, Entity, Material, Observation, Override, Page, Relation, State, Tracked
from knowledge.models.batching import batches
from knowledge.models.graph import GraphRow, InSpace, is_map, name_key, noun_for
from knowledge.models.object_types import FIELD
from knowledge.queries.vaults import switches_of
from knowledge.text.block_merging import merge_texts
from knowledge.text.folding import clip

Row = TypeVar("Row", bound=InSpace)
Written = TypeVar("Written", bound=GraphRow)

_NOT_WRITING = ("status", "layout")


def _leaves(write: Write[Any]) -> bool:
    """Whether the row goes out of sight for someone: into the trash, or from main back to a branch."""
    if not write.before or write.before.state == State.TRASHED:
        return False
    if write.row.state == State.TRASHED:
        return True
    return isinstance(write.row, GraphRow) and write.row.branch_id is not None and write.alters("branch_id")


def _named(row: GraphRow) -> str:
    return named(row._meta.verbose_name_raw, clip(str(row), 80))


def _free_name(name: str, is_taken: Callable[[str], bool], layout: str) -> str:
    return next(other for number in count(2) if not is_taken(other := layout.format(name, number)))


class _SpaceRules(TableRules[Row]):
    is_exported = False

    def hides_with(self, row: Row) -> Mapping[str, type[Tracked]]:
        references = super().hides_with(row)
        if row.space_rules.hides_with_sources:
            return references
        return {column: target for column, target in references.items() if target is not Entity}

    def held_by(self, ids: list[UUID]) -> list[tuple[type[GraphRow], Q]]:
        """The rows that can be seen only while these can."""
        return []

    def objection(self, write: Write[Row]) -> str:
        """Why only a person may make this change to a stored row, if that is so."""
        return ""

    def guard(self, actor: Actor, writes: Sequence[Write[Row]], *, undoing: bool) -> None:
        reason = next(filter(None, (self.objection(write) for write in writes if write.before)), "")
        # As a person sees them: a relation to a page that is hidden from assistants is protected too.
        if not reason and (
            held := next(self._held(replace(actor, kind=ActorKind.PERSON), writes, Q(by_person=True)), None)
        ):
            reason = say("A person wrote the {row}, which would go too.", row=_named(held))
        if reason and not switches_of(actor).assistants_edit_directly:
            raise Protected(reason)

    def dependants(self, actor: Actor, writes: Sequence[Write[Row]], changing: set[UUID]) -> Iterator[str]:
        for held in self._held(actor, writes, Q()):
            if held.id not in changing:
                yield say("The {row} would go out of sight too.", row=join("", [_named(held), aside(f" ({held.id})")]))

    def _held(self, actor: Actor, writes: Sequence[Write[Row]], test: Q) -> Iterator[GraphRow]:
        for ids in batches((write.row.id for write in writes if _leaves(write)), 400):
            for model, is_held in self.held_by(ids):
                held = model.objects.visible_to(actor).filter(is_held, test, state=State.LIVE)
                yield from held.only(model.TEXT)


class _WritingRules(_SpaceRules[Written]):
    def credit(self, write: Write[Written], stamp: dict[str, str]) -> None:
        if write.before and (names := [*filter(write.alters, self._credited())]):
            write.row.credits = write.row.credits | dict.fromkeys(names, stamp)

    def carry_credit(self, row: Written, start: Written, goal: Written) -> None:
        for name in self._credited():
            if getattr(start, name) != getattr(goal, name) == getattr(row, name):
                row.credits = row.credits | {name: goal.credits.get(name) or goal.author}

    def _credited(self) -> list[str]:
        return [name for name in (self.model.TEXT, "status") if name in self.fields]

    def objection(self, write: Write[Written]) -> str:
        """A person's row may be merged into main, gain details, and change status or place. The rest is theirs."""
        before, after = write.before, write.row
        assert before is not None
        if not before.by_person:
            return ""
        keeps_details = all(after.details.get(name) == value for name, value in before.details.items())
        fixed = [name for name in self.fields if name not in ("details", "branch_id", *_NOT_WRITING)]
        if write.alters(*fixed) or _leaves(write) or not keeps_details:
            return say("A person wrote the {row}.", row=self.describe(before))
        return ""


class BranchRules(_SpaceRules[Branch]):
    model = Branch
    groups = (("name",), ("description",), ("state",))

    def held_by(self, ids: list[UUID]) -> list[tuple[type[GraphRow], Q]]:
        return [(model, Q(branch__in=ids)) for model in (Entity, Observation, Relation)]

    def make_room(self, actor: Actor, writes: Sequence[Write[Branch]]) -> Iterator[str]:
        others = Branch.objects.visible_to(actor).filter(state=State.LIVE)
        taken = set(others.exclude(id__in=[write.row.id for write in writes]).values_list("space", "name"))
        for row in (write.row for write in writes if write.row.state == State.LIVE):
            if (row.space, wanted := row.name) in taken:
                names = {name for space, name in taken if space == row.space}
                row.name = _free_name(wanted[:90], names.__contains__, "{}-{}")
                yield say(
                    "The name {wanted} has been taken since, so the branch comes back as {name}.",
                    wanted=wanted,
                    name=row.name,
                )
            taken.add((row.space, row.name))

    def before_storing(self, writes: Sequence[Write[Branch]]) -> None:
        # One branch may take the name that another gives up, and the database checks each row as it is written.
        if len(writes) > 1:
            Branch.objects.filter(id__in=[write.row.id for write in writes]).update(state=State.TRASHED)


class EntityRules(_WritingRules[Entity]):
    model = Entity
    groups = (
        ("name", "type", "by_person"),
        ("details",),
        ("status",),
        ("layout",),
        ("origin_page_id", "origin_material_id"),
        ("map_id",),
        ("branch_id",),
        ("state",),
    )

    def objection(self, write: Write[Entity]) -> str:
        node = write.before
        if node and write.alters("status") and write.row.status in node.space_rules.overruling_statuses:
            persons_texts = Observation.objects.filter(entity=node, by_person=True, state=State.LIVE)
            if node.by_person or persons_texts.exists():
                return say("A person wrote the {row}, which would be superseded.", row=self.describe(node))
        return super().objection(write)

    def describe(self, row: Entity) -> str:
        return named(noun_for(row), clip(row.name, 80))

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        """Nodes go with the documents they were drawn from, unless a person worked on them or another has them."""
        yield from super().purged_with(actor, doomed)
        for ids in batches([*doomed.get(Page, ()), *doomed.get(Material, ())], 200):
            nodes = Entity.objects.visible_to(actor).filter(Q(origin_page__in=ids) | Q(origin_material__in=ids))
            if not (drawn := set(nodes.filter(by_person=False).values_list("id", flat=True))):
                continue
            at_nodes = Q(source__in=nodes) | Q(target__in=nodes)
            edges = Relation.objects.visible_to(actor).filter(at_nodes, state=State.LIVE)
            kept = {*Observation.objects.filter(entity__in=nodes, by_person=True).values_list("entity", flat=True)}
            kept |= {end for ends in edges.filter(by_person=True).values_list("source", "target") for end in ends}
            kept |= {*edges.filter(target=None).exclude(target_key__in=ids).values_list("source", flat=True)}
            yield from drawn - kept

    def searched_as(self, write: Write[Entity]) -> list[tuple[str, UUID]]:
        is_found_alike = not write.alters(*(name for name in self.fields if name not in _NOT_WRITING))
        return [] if is_found_alike else [(Entity.TABLE, write.row.id)]

    def prepare(self, actor: Actor, row: Entity) -> None:
        row.name_key = name_key(row.name) if row.space_rules.has_unique_names else None

    def held_by(self, ids: list[UUID]) -> list[tuple[type[GraphRow], Q]]:
        return [
            (Observation, Q(entity__in=ids)),
            (Relation, Q(source_key__in=ids) | Q(target_key__in=ids)),
            (Entity, Q(map__in=ids)),
        ]

    def _held(self, actor: Actor, writes: Sequence[Write[Entity]], test: Q) -> Iterator[GraphRow]:
        yield from super()._held(actor, writes, test)
        if maps := [write.row.id for write in writes if _leaves(write) and is_map(write.row)]:
            nodes = Entity.objects.visible_to(actor).filter(map__in=maps, state=State.LIVE)
            yield from super()._held(actor, [Write(node, self.retired(copy(node))) for node in nodes], test)

    def make_room(self, actor: Actor, writes: Sequence[Write[Entity]]) -> Iterator[str]:
        arriving = [
            write.row
            for write in sorted(writes, key=lambda write: write.alters("name", "state", "branch_id"))
            if write.row.state == State.LIVE and write.row.space_rules.has_unique_names
        ]
        changing = {write.row.id for write in writes}
        live = Entity.objects.visible_to(actor).filter(state=State.LIVE)
        taken = {
            (holder.space, holder.branch_id, holder.name)
            for batch in batches(name_key(row.name) for row in arriving)
            for holder in live.filter(name_key__in=batch).only("space", "branch", "name")
            if holder.id not in changing
        }
        wanted_names = {row.name for row in arriving}

        def is_taken(name: str) -> bool:
            return name in wanted_names or live.filter(name_key=name_key(name)).exists()

        for row in arriving:
            if (row.space, row.branch_id, wanted := row.name) in taken:
                row.name = _free_name(wanted, is_taken, "{} ({})")
                wanted_names.add(row.name)
                yield say(
                    'The name "{wanted}" has been taken since, so it becomes "{name}".',
                    wanted=clip(wanted, 80),
                    name=clip(row.name, 90),
                )
            taken.add((row.space, row.branch_id, row.name))

    def before_storing(self, writes: Sequence[Write[Entity]]) -> None:
        # One entity may take the name that another gives up, and the database checks each row as it is written.
        if len(writes) > 1:
            for batch in batches(write.row.id for write in writes if write.before):
                Entity.objects.filter(id__in=batch).update(name_key=None)


class ObservationRules(_WritingRules[Observation]):
    model = Observation
    groups = (("text", "role", "by_person"), ("details",), ("entity_id",), ("branch_id",), ("state",))

    def merge(self, row: Observation, start: Observation, goal: Observation, group: tuple[str, ...]) -> list[Loss]:
        # A text that was emptied or filled has no blocks to tell an addition from a replacement.
        if "text" not in group or not (row.role == start.role == goal.role and start.text and goal.text):
            return super().merge(row, start, goal, group)
        merged = merge_texts(start.text, row.text, goal.text)
        row.text = merged.version.text
        row.by_person = goal.by_person or (row.by_person and row.text != goal.text)
        return [Loss("text", clash.ours) for clash in merged.clashes]

    def named_by(self, row: Observation) -> Iterable[str]:
        return [row.details["source"]] if row.details.get("source") else []

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        """What a document said of an object goes with the document."""
        yield from super().purged_with(actor, doomed)
        for ids in batches(map(str, [*doomed.get(Page, ()), *doomed.get(Material, ())])):
            said = Observation.objects.visible_to(actor).filter(role=FIELD, details__source__in=ids)
            yield from said.values_list("id", flat=True)

    def searched_as(self, write: Write[Observation]) -> list[tuple[str, UUID]]:
        return [(Entity.TABLE, side.entity_id) for side in (write.before, write.after) if side]


class RelationRules(_WritingRules[Relation]):
    model = Relation
    groups = (
        ("type", "by_person"),
        ("source_id", "loose_source"),
        ("target_id", "page_id", "material_id", "loose_target"),
        ("importance",),
        ("details",),
        ("branch_id",),
        ("state",),
    )

    def describe(self, row: Relation) -> str:
        if row.type:
            return join("", [_named(row), aside(f" ({row.id})")])
        names = dict(Entity.objects.filter(id__in=[row.source_id, row.target_id]).values_list("id", "name"))
        start, end = (clip(names.get(one, "?") if one else "?", 60) for one in (row.source_id, row.target_id))
        return join("", [say('edge from "{start}" to "{end}"', start=start, end=end), aside(f" ({row.id})")])

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        """Loose relations went to the trash with the entity whose name they bear."""
        yield from super().purged_with(actor, doomed)
        trashed = Relation.objects.visible_to(actor).filter(state=State.TRASHED)
        for ids in batches(doomed.get(Entity, ()), 200):
            names = Entity.objects.filter(id__in=ids).exclude(name_key=None).values("name_key")
            yield from trashed.filter(Q(source_key__in=names) | Q(target_key__in=names)).values_list("id", flat=True)

    def make_room(self, actor: Actor, writes: Sequence[Write[Relation]]) -> Iterator[str]:
        others = Relation.objects.visible_to(actor).filter(state=State.LIVE)
        changing = {write.row.id for write in writes}
        for row in (write.row for write in writes if write.alters("state")):
            if row.space_rules.has_one_edge_per_pair and row.state == State.LIVE and row.target_id:
                ends = (row.source_id, row.target_id)
                if set(others.filter(source_key__in=ends, target_key__in=ends).values_list("id", flat=True)) - changing:
                    yield say("The two nodes have been connected again since, so they would have two edges.")

    def prepare(self, actor: Actor, row: Relation) -> None:
        row.source_key = row.source_id or name_key(row.loose_source)
        row.target_key = row.target_id or row.page_id or row.material_id or name_key(row.loose_target)


class OverrideRules(_SpaceRules[Override]):
    """An override leaves main's row as it is. It is the merge that meets that row's guard."""

    model = Override
    groups = (("importance",), ("state",))

    def describe(self, row: Override) -> str:
        return join("", [self._deed(row), aside(f" {row.row_id}")])

    def _deed(self, row: Override) -> str:
        if row.importance is None:
            return say("branch's deletion of {table}", table=term(row.row_table))
        return say("branch's importance of {table}", table=term(row.row_table))

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        yield from super().purged_with(actor, doomed)
        if ids := {one for model, ids in doomed.items() if issubclass(model, GraphRow) for one in ids}:
            overrides = Override.objects.visible_to(actor).values_list("id", "row_id")
            yield from (identity for identity, row_id in overrides if row_id in ids)
