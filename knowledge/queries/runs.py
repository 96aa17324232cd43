"""The runs that used one material or tool, or that mention some words, as a table of their conditions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import Label, Operation, Page, PageKind, Vault
from knowledge.models.batching import batches
from knowledge.queries.entities import listed_labels
from knowledge.queries.procedures import NoteReading
from knowledge.queries.search import Filters
from knowledge.queries.vaults import switches_of
from knowledge.search.pages import PAGES
from knowledge.search.ranking import rank
from knowledge.text.labels import entity_id as entity_id_of
from knowledge.text.query import read_query
from knowledge.text.si import Scale
from knowledge.text.tokens import terms

MOST_NOTES = 5000
_STARTS_AS_NUMBER = re.compile(r"[-−+.]?\d")


@dataclass(frozen=True)
class Column:
    """Numbers are in `unit`, which is the one that most runs used. Without a `scale`, its values are text."""

    name: str
    unit: str = ""
    scale: Scale | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.unit.replace('degC', '°C')})" if self.unit else self.name


@dataclass(frozen=True)
class Value:
    """`numbers` are the ends of its range, which are equal for one number."""

    written: str
    numbers: tuple[float, float] | None = None
    sentence: str = ""
    """For a value that was read from the text."""
    about: tuple[float, float] | None = None
    """The numbers to sort and filter by, which a value with a tolerance or a remark has too."""

    @property
    def shown(self) -> str:
        return "–".join(f"{number:.6g}" for number in dict.fromkeys(self.numbers)) if self.numbers else self.written

    @property
    def number(self) -> float | None:
        return self.numbers[0] if self.numbers and self.numbers[0] == self.numbers[1] else None


@dataclass(frozen=True)
class Run:
    """One step that names the entity, or with no `step`, a note that names it outside its steps."""

    page: Page
    step: int | None
    block_id: str
    values: dict[Column, list[Value]] = field(default_factory=dict)

    @property
    def sentences(self) -> list[str]:
        """Those from which its unlabelled values were read."""
        return list(dict.fromkeys(one.sentence for values in self.values.values() for one in values if one.sentence))


Reading = tuple[Run, list[Label]]
"""A run with its conditions, before they are put into columns."""


def runs_of(
    actor: Actor, entity_id: str, *, offset: int = 0, limit: int | None
) -> tuple[list[Column], list[Run], bool]:
    """The columns, the fullest first; the runs of `limit` notes, the newest first; and whether more notes follow."""
    runs, _, has_more = _labelled(actor, [entity_id], offset, limit)
    return *_table(runs), has_more


def runs_mentioning(actor: Actor, text: str, *, offset: int = 0, limit: int) -> tuple[list[Column], list[Run], bool]:
    """The same for the steps, and sentences with values, that have all these words. The best matches come first."""
    runs, has_more = _mentioning(actor, text, offset, limit)
    return *_table(runs), has_more


def all_runs(actor: Actor, text: str, role: str = "", named_id: str = "") -> tuple[list[Column], list[Run], bool]:
    """Under every spelling of `text`: the runs that label it in this role, then those that only mention it.

    Reading them takes seconds in a large vault, so the table is kept for sorting and paging until the vault changes.
    """
    sequence = Vault.objects.values_list("sequence", flat=True).get(id=actor.vault_id)
    latest = Operation.objects.visible_to(actor).order_by("-number").values_list("id", flat=True).first()
    return _all_runs(actor, text, role, named_id, sequence, latest)


@lru_cache(maxsize=4)
def _all_runs(
    actor: Actor, text: str, role: str, named_id: str, *state: object
) -> tuple[list[Column], list[Run], bool]:
    spellings = switches_of(actor).spellings_of(text) if text.strip() else []
    ids = [named_id, *(entity_id_of(role, one) for one in spellings)]
    runs, labelled, has_more = _labelled(actor, ids, 0, MOST_NOTES) if role else ([], [], False)
    mentions: dict[object, Reading] = {}
    for spelling in spellings:
        found, is_cut = _mentioning(actor, spelling, 0, MOST_NOTES, labelled)
        has_more |= is_cut
        mentions |= {
            (run.page.id, run.step, run.block_id, *(one.value for one in labels)): (run, labels)
            for run, labels in found
        }
    columns, rows = _table([*runs, *mentions.values()])
    return (
        columns,
        [replace(run, page=Page(id=run.page.id, title=run.page.title, date=run.page.date)) for run in rows],
        has_more,
    )


def _labelled(
    actor: Actor, ids: Sequence[str], offset: int, limit: int | None
) -> tuple[list[Reading], list[UUID], bool]:
    uses = listed_labels(actor).filter(entity_id__in=ids).order_by("-date", "page_id")
    found = list(uses.values_list("page", flat=True)[offset : limit and offset + limit + 1])
    runs = []
    for page, labels in _with_labels(actor, [*dict.fromkeys(found[:limit])]):
        steps = NoteReading(page).with_labels(labels)
        in_steps = {id(label) for step in steps for label in step.labels}
        outside = [label for label in labels if id(label) not in in_steps]
        for position, named, values in [
            *((step.step.position, step.labels, step.values) for step in steps),
            (None, outside, ()),
        ]:
            if naming := next((one for one in named if one.entity_id in ids), None):
                conditions = [*_conditions(naming, named), *_comparable(values)]
                runs.append((Run(page, position, naming.block_id), conditions))
    return runs, found, len(found) > len(found[:limit])


def _mentioning(
    actor: Actor, text: str, offset: int, limit: int, excluded: Sequence[UUID] = ()
) -> tuple[list[Reading], bool]:
    query = read_query(text)
    restriction = Filters(kinds=[PageKind.NOTE], excluded=excluded).restriction(actor)
    matches = rank(actor.vault_id, PAGES, query, restriction, offset=offset, limit=limit + 1).matches
    found = [match.id for match in matches if match.has_every_word]
    words = set(query.terms) - set(query.hints)
    runs = [
        run
        for page, labels in _with_labels(actor, found[:limit])
        for run in _mentions(NoteReading(page), labels, words)
    ]
    return runs, len(found) > limit


def _with_labels(actor: Actor, page_ids: list[UUID]) -> Iterator[tuple[Page, list[Label]]]:
    for batch in batches(page_ids, 100):
        labels: dict[UUID, list[Label]] = defaultdict(list)
        for label in Label.objects.visible_to(actor).filter(page__in=batch).order_by("position"):
            labels[label.page_id].append(label)
        pages = Page.objects.visible_to(actor).in_bulk(batch)
        yield from ((pages[page_id], labels[page_id]) for page_id in batch if page_id in pages)


def _mentions(reading: NoteReading, labels: list[Label], words: set[str]) -> Iterator[tuple[Run, list[Label]]]:
    for step in reading.with_labels(labels):
        if words <= set(terms(f"{step.step.title} {step.step.text}")):
            conditions = [*(one for one in step.labels if one.role == "attribute"), *_comparable(step.values)]
            yield Run(reading.page, step.step.position, step.step.block_id), conditions
    in_steps = {value.start for placed in reading.steps for value in reading.values_of(placed)}
    outside = (value for value in reading.values if value.start not in in_steps and not value.is_labelled)
    for (start, end), values in groupby(outside, lambda value: value.sentence):
        if words <= set(terms(reading.note.current_text[start:end])):
            conditions = [reading.as_label(value) for value in values]
            yield Run(reading.page, None, conditions[0].block_id), _comparable(conditions)


def _comparable(values: Sequence[Label]) -> list[Label]:
    return [value for value in values if value.name]


def _table(runs: list[Reading]) -> tuple[list[Column], list[Run]]:
    kinds = [_kinds_of(labels) for _, labels in runs]
    columns = _columns([pair for of_run in kinds for pair in of_run])
    for (run, _), of_run in zip(runs, kinds, strict=True):
        for kind, label in of_run:
            amount, column = label.amount, columns[kind]
            # A tolerance, an approximation or a remark would be lost in a bare number.
            is_bare = amount and not amount.remark and _STARTS_AS_NUMBER.match(label.value)
            about = amount.numbers_on(column.scale) if amount and column.scale else None
            sentence = label.read.sentence if label.read else ""
            run.values.setdefault(column, []).append(Value(label.value, about if is_bare else None, sentence, about))
    return list(columns.values()), [run for run, _ in runs]


def _conditions(naming: Label, labels: list[Label]) -> list[Label]:
    """In a table, a condition belongs to the material or tool of its own row."""
    return [
        label
        for label in labels
        if label.role == "attribute"
        and (label.subject_id == naming.entity_id or not label.subject_id.startswith(f"ent_{naming.role}_"))
    ]


def _kinds_of(labels: list[Label]) -> list[tuple[tuple[str, str], Label]]:
    """Each named condition has a column. A second temperature of one name goes into `temperature 2`."""
    seen: dict[tuple[str, str], list[str]] = defaultdict(list)
    kinds = []
    for label in labels:
        name, dimension = label.qualified_name or label.measure, label.amount.dimension if label.amount else ""
        if label.value not in (earlier := seen[name, dimension]):
            earlier.append(label.value)
            kinds.append(((f"{name} {len(earlier)}" if dimension and earlier[1:] else name, dimension), label))
    return kinds


def _columns(readings: list[tuple[tuple[str, str], Label]]) -> dict[tuple[str, str], Column]:
    units: dict[tuple[str, str], Counter[tuple[str, Scale | None]]] = defaultdict(Counter)
    for kind, label in readings:
        units[kind][(label.amount.unit, label.amount.scale) if label.amount else ("", None)] += 1
    fullest_first = sorted(units, key=lambda kind: (not kind[1], -units[kind].total()))
    return {kind: Column(kind[0], *units[kind].most_common(1)[0][0]) for kind in fullest_first}
