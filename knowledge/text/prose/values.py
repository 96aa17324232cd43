"""The values that a note gives in its text, lists, tables and front matter, each with its place."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import TYPE_CHECKING

from knowledge.text.amounts import BARE_NUMBER, MEASURE_OF_DIMENSION, ends_of, measure_of
from knowledge.text.blocks import Block
from knowledge.text.folding import clip
from knowledge.text.labels import name_with_unit
from knowledge.text.number_styles import NumberStyle
from knowledge.text.patterns import compile_later
from knowledge.text.prose.actions import action_at, actions_in
from knowledge.text.quantities import Quantity, is_range, quantities_in_words, read_quantities, whole_unit
from knowledge.text.sentences import sentence_spans
from knowledge.text.units import GRAVITY, RPM, Unit, scale_of

if TYPE_CHECKING:
    from knowledge.text.notes import ParsedNote

MOST_VALUES = 20_000
MEASURE_OF_SETTING = MEASURE_OF_DIMENSION | {scale_of(unit).dimension: "speed" for unit in (RPM, GRAVITY)}
"""The kinds of value that belong to an action, where others belong to a material."""

_FIRST_READ = 100_000
_CITATION_REACH = 10_000
_READ_KINDS = ("front_matter", "heading", "paragraph", "item", "table")
_TIME_IN_WORDS = compile_later(r"(?:[a-z] |[一二三四五六七八九十])(?:hour|minute|second|day|week|時間|分|日間)")
_MAY_HOLD_SEVERAL = compile_later(r"[.!?]\s+\S|[\n。！？]")
_MARKER = compile_later(r"[ \t>]*+(?:(?:#{1,6}|[-*+]|\d{1,9}[.)])[ \t]+(?:\[.\] )?)?")
_FIELD_BEFORE = compile_later(
    r"(?:[\[(]|^[-*+> ]*)([^\[\]():\n]{1,64}(?:\([^()\n]{1,20}\))?)[:：]{2}(?:[^\[\]()\n]|\([^()\n]*\)?){0,80}$",
    re.MULTILINE,
)
_NAME_BEFORE = compile_later(
    r"(?:\b(pH|OD ?\d{0,3}|RIN)(?: of| to| was| is)?|(?<![\w/])([^\W\d][\w/]{0,24}) ?[=:])[ ~≈*]*$"
)
_NAME_AFTER = compile_later(r" ?(cycles|passages|サイクル)")
_KEY = compile_later(r"""[ \t-]*["']?([^:\n"']{1,80})["']?:""")
_CELL_EDGE = compile_later(r"(?<!\\)\|")
_NO_MEASUREMENTS = ("title", "id", "uid", "date", "created", "updated", "modified", "tags", "aliases", "source", "url")


@dataclass(slots=True)
class Value:
    """Offsets are into the body. `low` and `high` are in base units, and differ in a range."""

    start: int
    end: int
    dimension: str
    low: float
    high: float
    is_in_degrees: bool
    is_unclear: bool
    unit: Unit
    block: int = 0
    sentence: tuple[int, int] = (0, 0)
    """For a table, its row."""
    scope: int = 0
    """Values with one scope hold together, as the temperature and time of one action do."""
    name: str = ""
    """What a column, a key or `pH` calls it."""
    is_labelled: bool = False


def figures_in(text: str, style: NumberStyle) -> list[Value]:
    """The first `MOST_VALUES`, not yet placed or named. A long text is read only as far as they go."""
    length = _FIRST_READ
    while True:
        end = text.find("\n", length) + 1 or len(text)
        figures = list(islice(_figures(text[:end], style), MOST_VALUES))
        if end == len(text) or (len(figures) == MOST_VALUES and figures[-1].end < end - _CITATION_REACH):
            return figures
        length = int(end * max(2, 1.2 * MOST_VALUES / (len(figures) + 1)))


def values_in(note: "ParsedNote") -> list[Value]:
    """In written order, up to `MOST_VALUES`. A number without a unit is a value only if it has a name."""
    text, blocks = note.current_text, note.current_blocks
    step_of = {block: number for number, step in enumerate(note.steps) for block in step.blocks}
    labelled = {placed.block for placed in note.labels}
    starts = [block.start for block in blocks]
    found: list[Value] = []
    for position, group in groupby(note.figures, lambda one: bisect_right(starts, one.start) - 1):
        if position < 0 or (block := blocks[position]).kind not in _READ_KINDS or block.is_struck:
            continue
        values = [
            Value(one.start, one.end, one.dimension, one.low, one.high, one.is_in_degrees, one.is_unclear, one.unit)
            for one in group
            if one.start < block.end
        ]
        if block.kind in ("table", "front_matter"):
            _place_in_lines(text, block, values)
        else:
            _place_in_sentences(text, block, values)
        for value in values:
            value.block = position
            if position in labelled:
                _mark_if_labelled(text, block, value, in_step=position in step_of)
            if position in step_of:
                value.scope = blocks[note.steps[step_of[position]].blocks[0]].start
        found += filter(_is_kept, values)
    return found


def _figures(text: str, style: NumberStyle) -> Iterator[Value]:
    figures = read_quantities(text, style)
    if in_words := _times_in_words(text):
        figures = sorted([*figures, *in_words], key=lambda figure: figure.start)
    upcoming = iter(zip(figures, [*figures[1:], None], strict=False))
    for first, second in upcoming:
        last = first
        if second and second.is_tolerance:
            next(upcoming)
        elif second and is_range(text, first, second):
            last = next(upcoming)[0]
        if ends := ends_of(first, last):
            scale = scale_of(last.unit) if last.unit else BARE_NUMBER
            is_unclear = first.is_unclear or last.is_unclear
            yield Value(first.start, last.end, scale.dimension, *ends, bool(scale.offset), is_unclear, last.unit)


def _times_in_words(text: str) -> list[Quantity]:
    """`two hours`. `A day` is more often a figure of speech."""
    return [
        figure
        for near in _TIME_IN_WORDS.finditer(text)
        for figure in quantities_in_words(text, max(0, near.start() - 30), near.end() + 1)
        if figure.unit and figure.start <= near.start() < figure.end and not text.startswith(("a ", "A "), figure.start)
    ]


def _place_in_lines(text: str, block: Block, values: list[Value]) -> None:
    header = [marks.plain for _, marks in block.rows[0]] if block.rows else []
    for value in values:
        start = max(block.start, text.rfind("\n", block.start, value.start) + 1)
        end = text.find("\n", value.start, block.end)
        value.sentence, value.scope = (start, block.end if end < 0 else end), start if header else 0
        if header:
            cells = _CELL_EDGE.split(text[start : value.start].lstrip(" >").removeprefix("|"))
            value.name = header[len(cells) - 1] if len(cells) <= len(header) else ""
            # In a table of names and values, the row says what is measured and the whole table is one run.
            if len(cells) == 2 and (len(header) == 2 or value.name.lower() in ("value", "値")):
                _name_by_row(value, cells[0].strip(" *"), block)
        elif key := _KEY.match(text, start, value.start):
            value.name = key[1]
            if (
                key[1].lower() in _NO_MEASUREMENTS
                or text[key.end() : value.start].strip(" \"'[~")
                or (value.dimension == BARE_NUMBER.dimension and text[value.end : value.sentence[1]].strip(" \"']\r"))
            ):
                value.name = ""


def _name_by_row(value: Value, first_cell: str, block: Block) -> None:
    named = name_with_unit(first_cell)
    if value.dimension == BARE_NUMBER.dimension and named and (unit := whole_unit(named[1])):
        scale = scale_of(unit)
        value.low, value.high = ends_of(*(Quantity(end, 1, unit, 0, 0) for end in (value.low, value.high))) or (0, 0)
        value.unit, value.dimension, value.is_in_degrees = unit, scale.dimension, bool(scale.offset)
    if not first_cell[:1].isdigit():
        value.name, value.scope = f"{first_cell} {value.name}".strip(), block.start


def _place_in_sentences(text: str, block: Block, values: list[Value]) -> None:
    marker = _MARKER.match(text, block.start)
    spans = [(marker.end() if marker else block.start, block.end)]
    if _MAY_HOLD_SEVERAL.search(text, *spans[0]):
        within = sentence_spans(text[block.start : block.end])
        spans = [(block.start + start, block.start + end) for start, end in within] or spans
    starts = [start for start, _ in spans]
    for value in values:
        value.sentence, value.scope = spans[max(0, bisect_right(starts, value.start) - 1)], block.start
        if value.dimension == BARE_NUMBER.dimension:
            before = _NAME_BEFORE.search(text, max(value.sentence[0], value.start - 32), value.start)
            name = before or _NAME_AFTER.match(text, value.end)
            value.name = name[name.lastindex or 0] if name else ""
    settings = [value.dimension for value in values if value.dimension in MEASURE_OF_SETTING]
    if len(set(settings)) < len(settings) or (len(spans) > 1 and block.kind != "item" and len(values) > 1):
        _part_by_action(text, block, [value for value in values if _is_kept(value)])


def _part_by_action(text: str, block: Block, values: list[Value]) -> None:
    """`dried at 80 °C and calcined for 2 h at 600 °C` is two actions. `heated to 80 °C and stirred for 2 h` is one."""
    scope, taken = block.start, set[str]()
    for sentence, in_sentence in groupby(values, lambda value: value.sentence):
        actions = actions_in(text, *sentence)
        is_first = True
        for action, group in groupby(in_sentence, lambda value: action_at(text, actions, value.start)):  # noqa: B023
            together = list(group)
            settings = {value.dimension for value in together} & MEASURE_OF_SETTING.keys()
            goes_on = block.kind == "item" or not is_first or (action and action.is_holding)
            if not goes_on or settings & taken:
                scope, taken = together[0].start, set()
            is_first, previous = False, ""
            for value in together:
                if value.dimension in settings:
                    # `94 °C 3 min, 58 °C 45 s` is two stages, and `600, 700 or 800 °C for 2 h` one.
                    if value.dimension in taken and value.dimension != previous:
                        scope, taken = value.start, set()
                    taken.add(previous := value.dimension)
                value.scope = scope


def _mark_if_labelled(text: str, block: Block, value: Value, *, in_step: bool) -> None:
    if field := _FIELD_BEFORE.search(text, max(block.start, value.start - 130), value.start):
        named = name_with_unit(field[1])
        value.name, value.is_labelled = named[0] if named else field[1].strip("*_ "), True
    elif block.rows and in_step:
        named = name_with_unit(value.name)
        value.name, value.is_labelled = named[0] if named else value.name, True


def _is_kept(value: Value) -> bool:
    value.name = value.name and clip(value.name, 100)
    if value.is_labelled:
        # A label speaks for itself. It is repeated here only to be joined with what the text beside it says.
        return measure_of(value.name, None) == MEASURE_OF_SETTING.get(value.dimension)
    return value.dimension != BARE_NUMBER.dimension or bool(value.name)
