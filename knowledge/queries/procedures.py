"""A note's whole procedure: the steps of the notation, and the steps and values that are read from its text."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from knowledge.actor import Actor
from knowledge.models import Label, Page, PageKind, Step
from knowledge.queries.listing import Listing
from knowledge.queries.pages import LabelledStep
from knowledge.text.amounts import BARE_NUMBER, Amount, measure_of, qualified_name, unit_in
from knowledge.text.labels import entity_id, label_text, name_with_unit
from knowledge.text.prose.owners import ReadValue, describe
from knowledge.text.prose.steps import read_steps
from knowledge.text.prose.values import Value
from knowledge.text.step_order import Order, declared_orders
from knowledge.text.units import scale_of


@dataclass(frozen=True)
class PlacedStep:
    """`stored` is its position among the steps of the notation, and None for one that was read from the text."""

    step: Step
    stored: int | None
    start: int
    end: int


class NoteReading:
    """Nothing here is stored, so a better reader serves every note at once. Only notes are read this way."""

    def __init__(self, page: Page) -> None:
        self.page, self.note, self.block_ids = page, page.parsed, page.block_ids
        self.values = self.note.values if page.kind == PageKind.NOTE else []

    @cached_property
    def steps(self) -> list[PlacedStep]:
        """In written order, and numbered so."""
        blocks, found = self.note.blocks, []
        for position, marked in enumerate(self.note.steps):
            step = Step(page=self.page, block_id=self.block_ids[marked.blocks[0]], title=marked.title)
            step.text = self.note.text_of(marked)
            found.append(PlacedStep(step, position, blocks[marked.blocks[0]].start, blocks[marked.blocks[-1]].end))
        for read in read_steps(self.note, self.values) if self.page.kind == PageKind.NOTE else ():
            step = Step(page=self.page, block_id=self.block_ids[read.block], title=read.title, text=read.text)
            found.append(PlacedStep(step, None, read.start, read.end))
        found.sort(key=lambda placed: placed.start)
        for position, placed in enumerate(found):
            placed.step.position = position
        return found

    def with_labels(self, labels: list[Label], part: slice = slice(None)) -> list[LabelledStep]:
        """`labels` are the page's stored ones."""
        by_step: dict[int | None, list[Label]] = defaultdict(list)
        for label in labels:
            by_step[label.step].append(label)
        outside: dict[str, list[Label]] = defaultdict(list)
        for label in by_step[None]:
            outside[label.block_id].append(label)
        numbered = {placed.stored: placed.step.position for placed in self.steps}
        orders: dict[int | None, Order] = {
            at: Order([numbered[one] for one in order.after], order.unknown)
            for at, order in declared_orders(self.note, self.block_ids).items()
        }
        return [
            LabelledStep(
                placed.step,
                outside.pop(placed.step.block_id, []) if placed.stored is None else by_step[placed.stored],
                [self.as_label(value) for value in self.values_of(placed)],
                is_read=placed.stored is None,
                order=orders.get(placed.stored),
            )
            for placed in self.steps[part]
        ]

    def values_of(self, placed: PlacedStep) -> list[Value]:
        values = self.values_between(placed.start, placed.end)
        if placed.stored is None:
            return values
        blocks = set(self.note.steps[placed.stored].blocks)
        return [value for value in values if value.block in blocks]

    def values_between(self, start: int, end: int) -> list[Value]:
        first, last = (bisect_left(self.values, offset, key=lambda value: value.start) for offset in (start, end))
        return [value for value in self.values[first:last] if not value.is_labelled]

    def described(self, value: Value) -> ReadValue:
        span = (value.start, value.end)
        return describe(self.note.current_text, span, value.sentence, value.dimension, value.name)

    def as_label(self, value: Value) -> Label:
        """Never saved. In this shape, tables and comparisons take it along with the labels."""
        read = self.described(value)
        name = (name_with_unit(read.kind) or (read.kind,))[0]
        scale = scale_of(value.unit) if value.unit else BARE_NUMBER
        unit = unit_in(read.written, value.unit)
        label = Label(page=self.page, block_id=self.block_ids[value.block], role="attribute", name=name)
        label.value = (
            f"{read.written} {unit}"
            if unit and read.written[-1].isdigit() and unit not in read.written
            else read.written
        )
        label.measure, label.qualified_name = measure_of(name, None) or value.dimension, qualified_name(name)
        label.entity_id = entity_id("attribute", label_text(name, label.value))
        label.amount = None if value.is_unclear else Amount(value.low, value.high, unit, scale)
        label.read = read
        return label


def labels_of(actor: Actor, page: Page) -> list[Label]:
    return list(Label.objects.visible_to(actor).filter(page=page).order_by("position"))


def procedure_of(actor: Actor, page: Page, *, offset: int = 0, limit: int) -> Listing[LabelledStep]:
    reading = NoteReading(page)
    steps = reading.with_labels(labels_of(actor, page) if page.parsed.labels else [], slice(offset, offset + limit))
    return Listing(steps, len(reading.steps), offset)
