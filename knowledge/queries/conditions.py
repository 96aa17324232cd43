"""Notes that meet a condition: first by their labels, then by what is read from their text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Label, Page
from knowledge.queries.bounds import MOST_COUNTED as MOST_COUNTED
from knowledge.queries.bounds import Within as Within
from knowledge.queries.bounds import is_within_bounds
from knowledge.queries.entities import Count, listed_labels, matching_counts
from knowledge.queries.listing import Listing, MoreThan, count_up_to, in_folder, page_of
from knowledge.queries.read_conditions import ReadMeeting, TextSearch
from knowledge.queries.vaults import has_unread_notes
from knowledge.refusals import Refusal
from knowledge.text.conditions import Condition, read_conditions
from knowledge.text.labels import entity_key

_MOST_ENTITIES = 500
_EXAMPLES = 3
_SHOWN_FIELDS = (
    "page__title",
    "page__state",
    "page__date",
    "page__details",
    "page__curated",
    "position",
    "step",
    "block_id",
    "role",
    "name",
    "value",
    "subject",
)


@dataclass(frozen=True)
class Meeting:
    """A note, and the labels by which it meets the conditions, in written order."""

    page: Page
    labels: list[Label]


@dataclass(frozen=True)
class Findings:
    """`unread` counts the values of the names asked for that are text or of another dimension.

    `unused_names` are those that no label bears, which is then why nothing was found.
    """

    notes: Listing[Meeting]
    unread: int
    unread_examples: list[str]
    unused_names: Sequence[str] = ()
    entities: Sequence[Count] = ()
    read: Listing[ReadMeeting] | None = None
    """The notes that follow `notes`, found by their text. None if the text was not looked at."""
    is_cut_short: bool = False
    """Older notes with such values were not looked into for the words."""
    is_upgrading: bool = False


def find_notes_meeting(
    actor: Actor,
    condition: str,
    *,
    text: str = "",
    entity_id: str = "",
    role: str = "",
    partial: bool = True,
    within: Within | None = None,
    folder: str = "",
    offset: int = 0,
    limit: int,
) -> Findings:
    """Newest first. By default the conditions and a tool share a step, and a material is anywhere in the note."""
    conditions = read_conditions(condition)
    entities = None
    if text or entity_id:
        entities = matching_counts(actor, text=text, entity_id=entity_id, role=role, partial=partial, folder=folder)
        # "graphite die" is not met by graphite, unless nothing comes nearer, and then the reply says so.
        entities = [one for one in entities if entity_id or entity_key(text) in one.key] or entities
        if len(entities) > _MOST_ENTITIES:
            raise Refusal(
                "TOO_LARGE",
                say("The text matches {count:,} labels. Give more of the name, or an entityId.", count=len(entities)),
            )
    search = None if entities == [] else _Search(actor, conditions, entities or [], within, folder)
    found = search.findings(offset, limit) if search else Findings(Listing([], 0, offset), 0, [])
    labelled = found.notes.total
    if entity_id and entities:
        text = entities[0].key
    if not partial or (entity_id and not entities) or isinstance(labelled, MoreThan):
        return found
    in_text = TextSearch(
        actor,
        conditions,
        text=text,
        within=within,
        folder=folder,
        found_by_labels=search.holds_for_note() if search and labelled else None,
        needs_plain_value=not text or any(entity_key(text) in one.key for one in entities or ()),
    )
    read = in_text.meetings(max(0, offset - labelled), limit - len(found.notes.items))
    unclear, examples = in_text.unclear()
    return replace(
        found,
        unread=found.unread if isinstance(found.unread, MoreThan) else found.unread + unclear,
        unread_examples=[*found.unread_examples, *examples][:_EXAMPLES],
        read=read,
        is_cut_short=in_text.is_cut_short,
        is_upgrading=has_unread_notes(actor),
    )


class _Search:
    """Only the outermost query names an index's flag. The inner ones then have to go by their note, which is quick."""

    def __init__(
        self, actor: Actor, conditions: list[Condition], entities: Sequence[Count], within: Within | None, folder: str
    ) -> None:
        self.actor, self.conditions, self.entities = actor, conditions, entities
        self.within, self.folder = within, folder
        self.labels = Label.objects.visible_to(actor)
        self.indexed = in_folder(self.labels.filter(is_condition=True), folder)

    def findings(self, offset: int, limit: int) -> Findings:
        if not self.indexed.filter(measure__in={one.measure for one in self.conditions}).exists():
            names = list(dict.fromkeys(one.qualified_name or one.measure for one in self.conditions))
            return Findings(Listing([], 0, offset), 0, [], names, self.entities)
        page_ids, total = self.page_ids(offset, limit)
        notes = Listing(self.meetings(page_ids), total, offset)
        return Findings(notes, *self.unread(), () if total else self.unused_names(), self.entities)

    def holds_for_note(self) -> Q:
        """A test for any row with a page: its note is among the findings."""
        return Q(Exists(self.labels.filter(self._passes(self.conditions[0]), page=OuterRef("page"))))

    def page_ids(self, offset: int, limit: int) -> tuple[list[UUID], int]:
        """Walks whichever of the conditions and the entities is rarest, and tests the rest note by note."""
        first, size = self.conditions[0], 0
        if self.entities or self.conditions[1:]:
            sizes = {one: count_up_to(self.indexed.filter(_meets(one)), MOST_COUNTED) for one in self.conditions}
            first, size = min(sizes.items(), key=lambda pair: pair[1])
        rows = self.indexed.filter(self._passes(first))
        if self.entities and (notes := sum(entity.notes for entity in self.entities)) < size:
            uses = in_folder(listed_labels(self.actor), self.folder).filter(entity_id__in=self._entity_ids())
            rows, size = uses.filter(Exists(self.labels.filter(self._passes(first), page=OuterRef("page")))), notes
        in_order = rows.values_list("date", "page").distinct().order_by("-date", "page_id")
        found = page_of(in_order, offset, limit, count_to=MOST_COUNTED if size <= MOST_COUNTED else 0)
        return [page_id for _, page_id in found.items], found.total

    def meetings(self, page_ids: list[UUID]) -> list[Meeting]:
        passing = self.labels.filter(reduce(or_, map(self._passes, self.conditions)), page__in=page_ids)
        labels: dict[UUID, list[Label]] = defaultdict(list)
        for label in passing.select_related("page").only(*_SHOWN_FIELDS).order_by("position"):
            labels[label.page_id].append(label)
        return [Meeting(labels[page_id][0].page, labels[page_id]) for page_id in page_ids if labels[page_id]]

    def unread(self) -> tuple[int, list[str]]:
        found: dict[int, str] = {}
        for one in self.conditions:
            # Two ranges, because an index cannot seek to "any but".
            for other_dimension in (Q(dimension__lt=one.dimension), Q(dimension__gt=one.dimension)):
                rows = self.indexed.filter(_named(one), other_dimension).order_by("dimension", "-date", "page_id")
                values = rows.values_list("id", "value")
                # Postgres expects many such rows where there are none, and would prepare a join for them.
                if not self.entities or values[:1]:
                    found |= dict(values.filter(self._goes_with_entity())[: MOST_COUNTED + 1])
        count = len(found) if len(found) <= MOST_COUNTED else MoreThan(MOST_COUNTED)
        return count, sorted(set(found.values()))[:_EXAMPLES]

    def unused_names(self) -> list[str]:
        by_name = {one.qualified_name or one.measure: one for one in self.conditions}
        return [name for name, one in by_name.items() if not self.indexed.filter(_named(one)).exists()]

    def _passes(self, condition: Condition) -> Q:
        """The label meets `condition`, and the other conditions and the entity are found where they must be."""
        test = _meets(condition) & self._goes_with_entity()
        for other in self.conditions:
            if other != condition:
                beside = self.labels.filter(_meets(other), self._not_of_another(), page=OuterRef("page"))
                test &= Q(Exists(beside if self.within == "note" else _in_same_step(beside)))
        return test

    def _goes_with_entity(self) -> Q:
        if not self.entities:
            return Q()
        uses = self.labels.filter(page=OuterRef("page"), entity_id__in=self._entity_ids())
        if self.within == "step":
            uses = _in_same_step(uses)
        elif not self.within:
            # A material is carried on into later steps, where it goes by other names. A tool is not.
            uses = uses.filter(Q(step=OuterRef("step")) | Q(step=None) | Q(role__in=("material", "output")))
        return self._not_of_another() & Q(Exists(uses))

    def _not_of_another(self) -> Q:
        """In a table with a row for each material, the mass of one is not the mass of the next."""
        test = Q()
        for role in {entity.role for entity in self.entities}:
            test &= ~Q(subject_id__startswith=f"ent_{role}_")
        return test and test | Q(subject_id__in=self._entity_ids())

    def _entity_ids(self) -> list[str]:
        return [entity.id for entity in self.entities]


def _named(condition: Condition) -> Q:
    qualified = Q(qualified_name=condition.qualified_name) if condition.qualified_name else Q()
    return Q(measure=condition.measure) & qualified


def _meets(condition: Condition) -> Q:
    return _named(condition) & Q(dimension=condition.dimension) & is_within_bounds(condition)


def _in_same_step(labels: QuerySet[Label]) -> QuerySet[Label]:
    """Outside the steps, a block stands in for one."""
    return labels.filter(Q(step=OuterRef("step")) | Q(step=None, block_id=OuterRef("block_id")))
