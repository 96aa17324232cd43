"""The runs that used one material or tool, as a table of their conditions."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import Label, Page
from knowledge.models.batching import batches
from knowledge.queries.entities import listed_labels
from knowledge.text.amounts import Amount, read_amount
from knowledge.text.si import Scale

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


def runs_of(
    actor: Actor, entity_id: str, *, offset: int = 0, limit: int | None
) -> tuple[list[Column], list[Run], bool]:
    """The columns, the fullest first; the runs of `limit` notes, the newest first; and whether more notes follow."""
    uses = listed_labels(actor).filter(entity_id=entity_id).order_by("-date", "page_id")
    found = list(
        uses.select_related("page").only("page__title", "page__date", "page__path")[
            offset : limit and offset + limit + 1
        ]
    )
    pages = {use.page_id: use.page for use in found[:limit]}
    by_step: dict[UUID, dict[int | None, list[Label]]] = {page_id: defaultdict(list) for page_id in pages}
    for batch in batches(pages):
        for label in Label.objects.visible_to(actor).filter(page__in=batch).order_by("position"):
            by_step[label.page_id][label.step].append(label)
    readings = [
        (
            Run(pages[page_id], step, naming.block_id),
            [(one, read_amount(one.value)) for one in _conditions(naming, labels)],
        )
        for page_id, steps in by_step.items()
        for step, labels in steps.items()
        if (naming := next((one for one in labels if one.entity_id == entity_id), None))
    ]
    columns = _columns([pair for _, pairs in readings for pair in pairs])
    for run, pairs in readings:
        for label, amount in pairs:
            column = columns[_kind_of(label, amount)]
            # A tolerance, an approximation or a remark would be lost in a bare number.
            is_bare = amount and not amount.remark and _STARTS_AS_NUMBER.match(label.value)
            numbers = amount.numbers_on(column.scale) if amount and is_bare and column.scale else None
            run.values.setdefault(column, []).append(Value(label.value, numbers))
    return list(columns.values()), [run for run, _ in readings], len(found) > len(pages)


def _conditions(naming: Label, labels: list[Label]) -> list[Label]:
    """In a table, a condition belongs to the material or tool of its own row."""
    return [
        label
        for label in labels
        if label.role == "attribute"
        and (label.subject_id == naming.entity_id or not label.subject_id.startswith(f"ent_{naming.role}_"))
    ]


def _kind_of(label: Label, amount: Amount | None) -> tuple[str, str]:
    return label.measure, amount.dimension if amount else ""


def _columns(readings: list[tuple[Label, Amount | None]]) -> dict[tuple[str, str], Column]:
    units: dict[tuple[str, str], Counter[tuple[str, Scale | None]]] = defaultdict(Counter)
    for label, amount in readings:
        units[_kind_of(label, amount)][(amount.unit, amount.scale) if amount else ("", None)] += 1
    fullest_first = sorted(units, key=lambda kind: (not kind[1], -units[kind].total()))
    return {kind: Column(kind[0], *units[kind].most_common(1)[0][0]) for kind in fullest_first}
