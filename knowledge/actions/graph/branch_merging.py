"""Merging a branch. Its rows move to main, where it still sees them; another branch gets copies."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from knowledge.actions.graph.draft import Draft, drafting, ends
from knowledge.actions.proposing import Outcome
from knowledge.messages import named, say
from knowledge.models import Entity, Observation, Override, Page, Relation, State
from knowledge.models.graph import MAIN, GraphRow
from knowledge.queries.graph.branches import on_branch
from knowledge.queries.graph.view import Scope, page_reference
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


@dataclass
class Merged:
    """`combined` has the names made on both sides. `left` has what stays behind because its entity was deleted."""

    added: Counter[str] = field(default_factory=Counter)
    removed: int = 0
    combined: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    outcome: Outcome = field(default_factory=lambda: Outcome(None))


def merge_branch(scope: Scope, source_name: str, target_name: str = MAIN) -> Merged:
    with drafting(on_branch(scope, target_name), "merge_branch") as draft:
        source = on_branch(scope, source_name)
        if not source.branch or source.branch == draft.scope.branch:
            message = say(
                "{target_name} sees all of {source_name} already. Give the branch that has the work as source.",
                target_name=target_name,
                source_name=source_name,
            )
            raise Refusal("INVALID_ARGUMENT", message)
        draft.recorder.operation.summary = say(
            "Merge branch {source_name} into {target_name}", source_name=source_name, target_name=target_name
        )
        merged = _Merge(draft, source).run()
    merged.outcome = draft.outcome
    return merged


class _Merge:
    def __init__(self, draft: Draft, source: Scope) -> None:
        self.draft = draft
        self.source = source
        self.merged = Merged()
        self.is_into_main = not draft.scope.branch
        self.hidden: set[UUID] = set()
        # For each entity that the branch refers to, the one that stands for it in the target.
        self.counterparts: dict[UUID, Entity] = {}
        self.by_name: dict[str, Entity] = {}

    def run(self) -> Merged:
        self._apply_overrides()
        entities, observations, relations = (self._own(model) for model in (Entity, Observation, Relation))
        referred = {one.entity_id for one in observations}
        referred |= {end for one in relations for end in (one.source_id, one.target_id) if end}
        others = Entity.objects.visible_to(self.source.actor).in_bulk(referred - {one.id for one in entities})
        self._merge_entities(entities, others)
        self._merge_observations(observations, others)
        self._merge_relations(relations, others)
        return self.merged

    def _own(self, model: type[Any]) -> list[Any]:
        rows = model.objects.visible_to(self.source.actor).filter(branch=self.source.branch, state=State.LIVE)
        return list(rows.order_by("position"))

    def _apply_overrides(self) -> None:
        overrides: list[Override] = self._own(Override)
        rows: dict[UUID, Any] = {}
        for model in (Entity, Observation, Relation):
            ids = [one.row_id for one in overrides if one.row_table == model.TABLE]
            rows |= self.draft.view.stored(model).filter(branch=None).in_bulk(ids)
        for override in overrides:
            row = rows.get(override.row_id)
            if row and self.draft.view.shows(row) and row.id not in self.hidden:
                if override.importance is None:
                    self.draft.remove(row)
                    self.merged.removed += 1
                else:
                    self.draft.set_importance(row, override.importance)
            if override.importance is None:
                self.hidden.add(override.row_id)
            if self.is_into_main:
                self.draft.change(override, state=State.TRASHED)

    def _merge_entities(self, own: list[Entity], others: dict[UUID, Entity]) -> None:
        namesakes = self.draft.view.named(entity.name for entity in (*own, *others.values()))
        self.by_name = {name: entity for name, entity in namesakes.items() if entity.id not in self.hidden}
        for entity in own:
            if twin := self.by_name.get(entity.name):
                self.merged.combined.append(entity.name)
                self._drop(entity)
            self.counterparts[entity.id] = twin or self._carry(entity)
        self.by_name |= {entity.name: self.counterparts[entity.id] for entity in own if entity.name_key}
        shown = self.draft.view.resolve(others.keys())
        for entity in others.values():
            # What hangs on an entity that the branch itself deleted went with it.
            if entity.id in self.hidden or entity.branch_id:
                continue
            # Main may have deleted it and made the name anew.
            if counterpart := shown.get(entity.id) or self.by_name.get(entity.name):
                self.counterparts[entity.id] = counterpart

    def _merge_observations(self, own: list[Observation], others: dict[UUID, Entity]) -> None:
        present = self.draft.view.observations(list(self.counterparts.values()))
        known = {(key, one.text) for key, rows in present.items() for one in rows if one.id not in self.hidden}
        for observation in own:
            if not (entity := self.counterparts.get(observation.entity_id)):
                self._leave(
                    observation, named("observation", clip(observation.text, 80)), [others[observation.entity_id]]
                )
            elif (entity.id, observation.text) in known:
                self._drop(observation)
            else:
                self._carry(observation, entity_id=entity.id)

    def _merge_relations(self, own: list[Relation], others: dict[UUID, Entity]) -> None:
        loose_names = [name for relation in own for name in (relation.loose_source, relation.loose_target)]
        around = [*self.counterparts.values(), *self.draft.view.named(loose_names).values()]
        known = {
            edge.triple
            for edge in self.draft.view.edges(around, loose_names)
            if self.hidden.isdisjoint([edge.relation.id, edge.relation.source_id, edge.relation.target_id])
        }
        for relation in own:
            end_ids = [end for end in (relation.source_id, relation.target_id) if end]
            if gone := [others[end] for end in end_ids if end not in self.counterparts]:
                self._leave(relation, named("relation", clip(relation.type, 80)), gone)
                continue
            source = self.counterparts[relation.source_id] if relation.source_id else relation.loose_source
            target = self.counterparts[relation.target_id] if relation.target_id else relation.loose_target
            page = Page(id=relation.page_id) if relation.page_id else None
            if (str(source), page_reference(page.id) if page else str(target), relation.type) in known:
                self._drop(relation)
            else:
                self._carry(relation, **ends(source, page or target))

    def _carry(self, row: Any, **fields: Any) -> Any:
        self.merged.added[row.TABLE] += 1
        if not self.is_into_main:
            return self.draft.copy([(row, fields)])[0]
        self.draft.change(row, branch_id=None, **fields)
        return row

    def _drop(self, row: GraphRow) -> None:
        """The branch sees main's equal of it from now on."""
        if self.is_into_main:
            self.draft.change(row, state=State.TRASHED)

    def _leave(self, row: GraphRow, described: str, gone: list[Entity]) -> None:
        if any(entity.id in self.hidden or entity.branch_id for entity in gone):
            self._drop(row)
        else:
            where = self.draft.scope.branch_name
            self.merged.left.append(
                say(
                    'The {row} belongs to "{name}", deleted on {branch}.',
                    row=described,
                    name=clip(gone[0].name, 80),
                    branch=where,
                )
            )
