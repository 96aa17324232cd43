"""Notes whose unlabelled text meets a condition."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import or_
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Page, PageKind, Reading
from knowledge.models.readings import Form
from knowledge.queries.bounds import MOST_COUNTED, Within, is_within_bounds
from knowledge.queries.listing import Listing, MoreThan, count_up_to, in_folder, page_of
from knowledge.queries.pages import live_pages_by_id
from knowledge.queries.search import Filters
from knowledge.search.pages import PAGES
from knowledge.search.ranking import rows_with_words
from knowledge.text.amounts import BARE_NUMBER, KELVIN_SLACK
from knowledge.text.block_ids import id_at
from knowledge.text.conditions import Condition
from knowledge.text.current import current_text
from knowledge.text.prose.naming import is_called, qualifiers_of
from knowledge.text.prose.owners import ReadValue, describe
from knowledge.text.prose.values import MEASURE_OF_SETTING
from knowledge.text.query import read_query
from knowledge.text.tokens import terms

MOST_LOOKED_INTO = 2000
_FEW_NOTES = 900
_SLICE = 100
_MOST_VALUES_SHOWN = 4
_COLUMNS = ("page_id", "start", "end", "sentence_start", "sentence_end", "scope", "dimension", "name", "is_labelled")


@dataclass(frozen=True)
class ReadMeeting:
    """A note, and the values by which its text meets the conditions, each with its block id."""

    page: Page
    values: list[tuple[ReadValue, str]]
    more: int = 0
    has_words_elsewhere: bool = False
    """The words asked for are in the note, but not in the sentences of these values."""


@dataclass(frozen=True)
class _Row:
    page_id: UUID
    start: int
    end: int
    sentence_start: int
    sentence_end: int
    scope: int
    dimension: str
    name: str
    is_labelled: bool


class TextSearch:
    """The database finds the values. Words, and names such as `sintering temperature`, are then sought beside them.

    `found_by_labels` tests a row for its note being in the labelled part of the answer. With `needs_plain_value`, a
    note is not found by labelled values alone, since the labels have had their say.
    """

    def __init__(
        self,
        actor: Actor,
        conditions: Sequence[Condition],
        *,
        text: str,
        within: Within | None,
        folder: str,
        found_by_labels: Q | None,
        needs_plain_value: bool,
    ) -> None:
        self.actor, self.conditions, self.within, self.folder = actor, conditions, within, folder
        self.words = frozenset(read_query(text).words) if text else frozenset()
        self.qualifiers = [qualifiers_of(condition) for condition in conditions]
        self.found_by_labels, self.needs_plain_value = found_by_labels, needs_plain_value
        self.readings = Reading.objects.visible_to(actor)
        self.is_cut_short = False

    def meetings(self, offset: int, limit: int) -> Listing[ReadMeeting]:
        """Newest first."""
        if not self.words and not any(self.qualifiers):
            places = self._places()
            found = page_of(places, offset, limit, count_to=MOST_COUNTED)
            return Listing(list(self._read([page_id for _, page_id in found.items])), found.total, offset)
        wanted = max(offset + limit, _SLICE)
        meetings = list(islice((one for ids in self._slices() for one in self._read(ids)), wanted + 1))
        total = MoreThan(wanted) if len(meetings) > wanted else len(meetings)
        return Listing(meetings[offset : offset + limit], total, offset)

    def unclear(self) -> tuple[int, list[str]]:
        """How many values of the kinds asked for could be read in two ways, and some of them."""
        rows = self.readings.filter(dimension__in={one.dimension for one in self.conditions}, form=Form.UNCLEAR)
        found = list(
            in_folder(rows, self.folder).filter(is_labelled=False).values_list("page", "start", "end")[:MOST_COUNTED]
        )
        pages = live_pages_by_id(self.actor, [page_id for page_id, _, _ in found[:3]], "body")
        return len(found), [pages[page_id].body[start:end] for page_id, start, end in found[:3] if page_id in pages]

    def _places(self, among: Sequence[UUID] | None = None) -> QuerySet[Reading, tuple[object, UUID]]:
        """Dates and ids of notes. A rare value is looked up. For a common one, the newest notes are walked."""
        rows, first = self.readings, self.conditions[0]
        if among is not None:
            rows = rows.filter(page__in=among).filter(_meets(first))
        else:
            by_value = {one: self.readings.filter(_by_value(one)) for one in self.conditions}
            size, first = min(
                ((count_up_to(found, _FEW_NOTES), one) for one, found in by_value.items()), key=lambda pair: pair[0]
            )
            if size <= _FEW_NOTES:
                rows = rows.filter(id__in=by_value[first].values("id"))
            else:
                rows = rows.filter(_meets(first), is_clear=True)
        beside = self.readings.filter(page=OuterRef("page"))
        beside = beside if self.within == "note" else beside.filter(scope=OuterRef("scope"))
        others = [_meets(other) for other in self.conditions if other != first]
        rows = rows.filter(*(Exists(beside.filter(other)) for other in others))
        if self.needs_plain_value:
            plain = (Q(Exists(beside.filter(other, is_labelled=False))) for other in others)
            rows = rows.filter(reduce(or_, plain, Q(is_labelled=False)))
        if self.found_by_labels:
            rows = rows.filter(~self.found_by_labels)
        return in_folder(rows, self.folder).values_list("date", "page").distinct().order_by("-date", "page_id")

    def _slices(self) -> Iterator[list[UUID]]:
        """Notes that have the values and, somewhere, the words."""
        words = self.words.union(*self.qualifiers)
        restriction = Filters(kinds=[PageKind.NOTE], folder=self.folder).restriction(self.actor)
        few = rows_with_words(self.actor.vault_id, PAGES, words, restriction, _FEW_NOTES + 1)
        is_rare = len(few) <= _FEW_NOTES
        ids = [page_id for _, page_id in self._places(list(few) if is_rare else None)[: MOST_LOOKED_INTO + 1]]
        for start in range(0, min(len(ids), MOST_LOOKED_INTO), _SLICE):
            part = ids[start : start + _SLICE]
            if not is_rare:
                few = rows_with_words(self.actor.vault_id, PAGES, words, replace(restriction, only=part), _SLICE)
            yield [page_id for page_id in part if page_id in few]
        self.is_cut_short = len(ids) > MOST_LOOKED_INTO

    def _read(self, ids: list[UUID]) -> Iterator[ReadMeeting]:
        if not ids:
            return
        rows: dict[UUID, list[list[_Row]]] = defaultdict(lambda: [[] for _ in self.conditions])
        for at, condition in enumerate(self.conditions):
            for columns in self.readings.filter(_meets(condition), page__in=ids).values_list(*_COLUMNS):
                rows[columns[0]][at].append(_Row(*columns))
        pages = Page.objects.visible_to(self.actor).only("title", "state", "body", "blocks", "date").in_bulk(ids)
        amounts: dict[UUID, list[_Row]] = defaultdict(list)
        if kinds := self.words and {one.dimension for one in self.conditions} - MEASURE_OF_SETTING.keys():
            for columns in self.readings.filter(dimension__in=kinds, page__in=ids).values_list(*_COLUMNS):
                amounts[columns[0]].append(_Row(*columns))
        for page_id in ids:
            if page_id in pages and (meeting := self._meeting(pages[page_id], rows[page_id], amounts[page_id])):
                yield meeting

    def _meeting(self, page: Page, rows: list[list[_Row]], amounts: list[_Row]) -> ReadMeeting | None:
        text = current_text(page.body)

        def read(row: _Row) -> ReadValue:
            return describe(text, (row.start, row.end), (row.sentence_start, row.sentence_end), row.dimension, row.name)

        rows = [
            [
                row
                for row in found
                if not wanted or is_called(read(row), wanted, is_bare=row.dimension == BARE_NUMBER.dimension)
            ]
            for found, wanted in zip(rows, self.qualifiers, strict=True)
        ]
        # Where the material asked for has an amount of its own, another material's amount is no answer.
        own = [row for row in amounts if self.words <= set(terms(read(row).owner))]
        if self.within != "note" and (kinds := {row.dimension for row in own}):
            rows = [[row for row in found if row.dimension not in kinds or row in own] for found in rows]
        if self.within != "note":
            scopes = set.intersection(*({row.scope for row in found} for found in rows))
            rows = [[row for row in found if row.scope in scopes] for found in rows]
        if not all(rows):
            return None
        shown = sorted({row for found in rows for row in found}, key=lambda row: row.start)
        if self.needs_plain_value and all(row.is_labelled for row in shown):
            return None
        near = (
            {row.scope for row in shown if self.words <= set(terms(text[row.sentence_start : row.sentence_end]))}
            if self.words
            else set()
        )
        if near and self.within != "note":
            shown = [row for row in shown if row.scope in near]
        elif self.words and not near and (self.within == "step" or not self._has_words(page, text)):
            return None
        # A protocol repeats its sentences, and one showing of each leaves room for the others.
        distinct: dict[tuple[str, int], _Row] = {}
        for row in shown:
            distinct.setdefault((text[row.sentence_start : row.sentence_end], row.start - row.sentence_start), row)
        values = [(read(row), id_at(page.blocks, row.start)) for row in islice(distinct.values(), _MOST_VALUES_SHOWN)]
        return ReadMeeting(page, values, len(shown) - len(values), bool(self.words) and not near)

    def _has_words(self, page: Page, text: str) -> bool:
        """The word index has found them, but it also holds what is struck out."""
        return text == page.body or self.words <= set(terms(f"{page.title} {text}"))


def _meets(condition: Condition) -> Q:
    return Q(dimension=condition.dimension) & is_within_bounds(condition) & ~Q(form=Form.UNCLEAR)


def _by_value(condition: Condition) -> Q:
    """`_meets`, spelled so that the index of values can seek. An exact value's lower end is bounded on both sides."""
    exact = Q(dimension=condition.dimension, form=Form.EXACT)
    if condition.lower:
        exact &= Q(low__gte=condition.lower.value - (KELVIN_SLACK * 2 if condition.dimension == "K" else 0))
    return (exact & is_within_bounds(condition)) | (
        Q(dimension=condition.dimension, form=Form.RANGE) & is_within_bounds(condition)
    )
