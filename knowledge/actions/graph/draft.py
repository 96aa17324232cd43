"""Gathering an operation's changes to the graph, so that they are saved or proposed together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any, TypeVar
from uuid import UUID

from knowledge import limits
from knowledge.actions.operation import Recorder, operation
from knowledge.actions.proposing import Outcome, save_or_propose
from knowledge.messages import first_of, join, quoted, say
from knowledge.models import Entity, Material, Observation, Override, Page, Relation, State
from knowledge.models.graph import DEFAULT_IMPORTANCE, GraphRow, InSpace, OnBranch
from knowledge.models.spaces import SPACES
from knowledge.queries.graph.branches import on_branch_with_id
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

Row = TypeVar("Row", bound=OnBranch)

_POSITIONS_PER_OPERATION = 2**24
_OWN_TO_A_ROW = ("id", "version", "updated_at", "space", "branch_id", "position")


class Draft:
    """`view` shows the graph as it was before the draft. `outcome` is there once the operation has ended."""

    def __init__(self, recorder: Recorder, scope: Scope) -> None:
        self.recorder = recorder
        self.scope = scope
        self.view = View(scope, brief=not SPACES[scope.space].writes_read_whole_rows)
        self.outcome = Outcome(None)
        self._positions = count(recorder.operation.number * _POSITIONS_PER_OPERATION)
        self._new: list[InSpace] = []
        self._changed: dict[type[InSpace], dict[UUID, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))

    def summarise(self, verb: str, names: Iterable[str] = ()) -> None:
        """`names` follow the verb. To let a translation place them, put `name_rows(names)` into the message instead."""
        summary = join(" ", [verb, name_rows(names)])
        if self.scope.branch:
            summary = say("{summary} (on {branch})", summary=summary, branch=self.scope.branch_name)
        self.recorder.operation.summary = summary

    def add(self, row: Row) -> Row:
        row.space, row.branch_id, row.position = self.scope.space, self.scope.branch_id, next(self._positions)
        self._new.append(row)
        return row

    def add_entity(self, name: str, kind: str, **fields: Any) -> Entity:
        check_size(name, kind)
        return self.add(Entity(name=name, type=kind, map_id=self.scope.map_id, **self._written(fields)))

    def observe(self, entity: Entity, text: str, **fields: Any) -> Observation:
        check_size(text)
        return self.add(Observation(entity_id=entity.id, text=text, **self._written(fields)))

    def relate(self, source: Entity | str, target: Entity | Source | str, kind: str, **fields: Any) -> Relation:
        """An end given as text is loose."""
        check_size(kind, *(end for end in (source, target) if isinstance(end, str)))
        return self.add(Relation(type=kind, **ends(source, target), **self._written(fields)))

    def copy(self, rows: Iterable[tuple[Row, dict[str, Any]]]) -> list[Row]:
        """New rows like these, by the same authors, each with some fields changed."""
        rows = list(rows)
        stored: dict[UUID, Any] = {}
        for model in {type(row) for row, _ in rows}:
            ids = [row.id for row, _ in rows if type(row) is model]
            stored |= model.objects.visible_to(self.scope.actor).in_bulk(ids)
        copies = []
        for row, changes in rows:
            names = [field.attname for field in row._meta.concrete_fields if field.attname not in _OWN_TO_A_ROW]
            copies.append(self.add(type(row)(**{name: getattr(stored[row.id], name) for name in names} | changes)))
        return copies

    def change(self, row: InSpace, **fields: Any) -> None:
        """Change the stored row itself, whichever branch it is on."""
        self._changed[type(row)][row.id].update(fields)

    def remove(self, row: GraphRow) -> None:
        """On a branch, a row of main's is only hidden."""
        if row.branch_id == self.scope.branch_id:
            self.change(row, state=State.TRASHED)
        else:
            self.add(Override(row_table=row.TABLE, row_id=row.id))

    def remove_entities(self, entities: list[Entity], loose_names: Iterable[str] = ()) -> None:
        """Loose relations go too, or they would meet the next entity of the name."""
        names = {*loose_names, *(entity.name for entity in entities if entity.name_key)}
        for edge in self.view.edges([], names):
            self.remove(edge.relation)
        twin_ids = set(self.view.ids_of(entities)) - {entity.id for entity in entities}
        for twin_id in twin_ids:
            self._changed[Entity][twin_id]["state"] = State.TRASHED
        for entity in entities:
            self.remove(entity)

    def set_importance(self, relation: Relation, importance: float) -> None:
        if relation.branch_id == self.scope.branch_id:
            self.change(relation, importance=importance)
        elif importance != relation.importance:
            self.add(Override(row_table=relation.TABLE, row_id=relation.id, importance=importance))

    def save(self) -> None:
        rows: list[InSpace] = []
        for model, changes in self._changed.items():
            stored = model.objects.visible_to(self.scope.actor).in_bulk(list(changes))
            for row_id, fields in changes.items():
                rows.append(stored[row_id])
                for name, value in fields.items():
                    setattr(stored[row_id], name, value)
        self.outcome = save_or_propose(self.recorder, *rows, *self._new)

    def _written(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"by_person": self.scope.actor.is_person, "created_at": self.recorder.operation.at} | fields


@contextmanager
def drafting(scope: Scope, action: str, *, group: UUID | None = None) -> Iterator[Draft]:
    """One operation. If it would change a person's writing, all of it becomes a proposal."""
    with drafting_in(operation(scope.actor, action, group=group), scope) as draft:
        yield draft


@contextmanager
def drafting_in(begun: AbstractContextManager[Recorder], scope: Scope) -> Iterator[Draft]:
    with begun as recorder:
        draft = Draft(recorder, on_branch_with_id(scope, scope.branch_id) if scope.branch else scope)
        yield draft
        draft.save()


def name_rows(names: Iterable[str]) -> str:
    return first_of([quoted(clip(name, 60)) for name in dict.fromkeys(names)], 3, count_format=",")


def ends(source: Entity | str, target: Entity | Source | str) -> dict[str, Any]:
    """A relation's columns for these ends."""
    return {
        "source_id": source.id if isinstance(source, Entity) else None,
        "loose_source": source if isinstance(source, str) else "",
        "target_id": target.id if isinstance(target, Entity) else None,
        "page_id": target.id if isinstance(target, Page) else None,
        "material_id": target.id if isinstance(target, Material) else None,
        "loose_target": target if isinstance(target, str) else "",
    }


def check_size(*texts: str) -> None:
    for text in texts:
        if len(text) * 4 > limits.NOTE_BYTES and len(text.encode()) > limits.NOTE_BYTES:
            raise Refusal(
                "TOO_LARGE",
                say(
                    '"{text}" is over {most:,} bytes. Split it up.',
                    text=clip(text[:200], 40),
                    most=limits.NOTE_BYTES,
                ),
            )


def check_importance(importance: float) -> None:
    if not 0 <= importance <= 1:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "Importance is from 0 to 1; a new relation has {usual}.",
                usual=DEFAULT_IMPORTANCE,
            ),
        )
