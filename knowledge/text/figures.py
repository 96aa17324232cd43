"""Whether the figures of one text occur in another, in any unit."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from knowledge.text.amounts import MEASURE_OF_DIMENSION, measure_of
from knowledge.text.folding import one_line
from knowledge.text.patterns import compile_later
from knowledge.text.quantities import Quantity, narrowed, quantities_in_words, read_quantities
from knowledge.text.source_cache import SourceCache
from knowledge.text.units import PERCENT, Unit, read_unit, scale_of

# Rounding to the digits written is not enough alone: it would let 90 min pass as 2 h.
_WIDEST_ROUNDING = 0.03
_FLOAT_ERROR = 1e-9
_NUMBERS_A_NAME = compile_later(r"(?:\b(?:[Tt]ype|[Cc]lass) |[A-Za-z]\d{1,2}/)$")
_TABLE_REACH = 3000
_NAME_BEFORE = compile_later(r"([^\W\d][\w ]{0,30}?)[*_]* ?(?:[:=|]|::| of| was| is| at|は)[ *_~]*$")
_DEGREES = compile_later(r" ?(?:deg|度|[°º˚◦] ?C?|o?C\b)")
_REST_OF_SERIES = compile_later(r"(?:(?:,? ?(?:and|or|to|vs\.?|[x×±/–~-])? ?|, )(?:\[\w+:: ?)?[\d.]+){1,12} ?")
_UNIT_PLACE = compile_later(r"[(\[/] ?|, |\bin |[ \t](?=[^.\n]{1,80}\n)")
_LONG_WORD = compile_later(r"[^\W\d_]{4,}")
_NUMBER = compile_later(r"\d[\d.]*")


class _Figures:
    """The values of one text, sorted, by unit."""

    def __init__(self, quantities: Iterable[Quantity]) -> None:
        values: dict[Unit, set[float]] = defaultdict(set)
        self.bare: dict[float, list[Quantity]] = defaultdict(list)
        for quantity in quantities:
            if not quantity.unit or quantity.unit_is_implied:
                self.bare[quantity.value].append(quantity)
            values[quantity.unit].add(quantity.value)
            if quantity.other:
                values[quantity.other.unit].add(quantity.other.value)
            if quantity.unit_is_implied:
                values[()].add(quantity.value)
        self.values = {unit: sorted(found) for unit, found in values.items()}

    def has_as_written(self, quantity: Quantity) -> bool:
        is_bare = not quantity.unit or quantity.unit_is_implied
        return any(
            _has_within(values, quantity.value, 0)
            for unit, values in self.values.items()
            if is_bare or _is_same_unit(unit, quantity.unit)
        )

    def has_without_unit(self, quantity: Quantity) -> bool:
        return _has_within(self.values.get((), []), quantity.value, 0)

    def has_converted(self, quantity: Quantity) -> bool:
        if not quantity.unit:
            return False
        return any(
            _has_converted(values, unit, quantity)
            for unit, values in self.values.items()
            if unit not in ((), quantity.unit)
        )


def _is_same_unit(a: Unit, b: Unit) -> bool:
    """A plain % may stand for wt% or at%, though those differ from each other."""
    return a == b or (PERCENT in (a, b) and all(len(unit) == 1 and unit[0][0].endswith("percent") for unit in (a, b)))


def _has_converted(values: list[float], unit: Unit, quantity: Quantity) -> bool:
    written, other = scale_of(quantity.unit), scale_of(unit)
    if written.dimension != other.dimension:
        return False
    if quantity.is_tolerance:
        written, other = replace(written, offset=0), replace(other, offset=0)
    base = quantity.value * written.factor + written.offset
    rounding = min(quantity.precision / 2 * written.factor, abs(base) * _WIDEST_ROUNDING)
    return _has_within(values, (base - other.offset) / other.factor, rounding / other.factor)


def _has_within(values: list[float], value: float, margin: float) -> bool:
    margin += abs(value) * _FLOAT_ERROR if margin else 0
    at = bisect_left(values, value - margin)
    return at < len(values) and values[at] <= value + margin


_figures_of = SourceCache(lambda source: _Figures([*read_quantities(source), *quantities_in_words(source)]))


def missing_figures(sentence: str, sources: Sequence[str]) -> list[str]:
    """The figures of the sentence, as written, that occur in none of the sources."""
    quantities = read_quantities(sentence)
    prepared = [_figures_of(source) for source in sources] if quantities else []
    asked = (one for one in quantities if one.unit or not _NUMBERS_A_NAME.search(sentence, 0, one.start))
    doubtful = (one for one in asked if not _occurs(one, prepared) and not _occurs(_without_per_day(one), prepared))
    unvouched = (
        quantity
        for quantity in doubtful
        if not any(
            figures.has_without_unit(quantity) and _may_have_its_unit(source, figures, quantity)
            for source, figures in zip(sources, prepared, strict=True)
        )
    )
    return _as_written(sentence, unvouched)


def _may_have_its_unit(source: str, figures: _Figures, said: Quantity) -> bool:
    """A bare number of the source will do only if its unit stands where it cannot be read, as in a PDF's table."""
    dimension = scale_of(said.unit).dimension
    for bare in figures.bare[said.value]:
        line_start = source.rfind("\n", 0, bare.start) + 1
        before, after = source[max(line_start, bare.start - 200) : bare.start], source[bare.end : bare.end + 200]
        after = after.partition("\n")[0]
        if _is_reference(before, after):
            continue
        if (named := _NAME_BEFORE.search(before)) and measure_of(named[1], None) == MEASURE_OF_DIMENSION.get(dimension):
            return True
        if _DEGREES.match(after) and MEASURE_OF_DIMENSION.get(dimension) == "temperature":
            return True
        # A unit may close a row or series, or head a table's column.
        series = _REST_OF_SERIES.match(after)
        places = [bare.end + series.end()] if series else []
        if "|" in before + after or len(_LONG_WORD.findall(before + after)) <= len(_NUMBER.findall(before + after)) + 1:
            places += [
                found.end() for found in _UNIT_PLACE.finditer(source, max(0, bare.start - _TABLE_REACH), bare.start)
            ]
        if any(_is_same_unit(read_unit(narrowed(source[at : at + 40]), 0)[0], said.unit) for at in places):
            return True
    return False


def _without_per_day(quantity: Quantity) -> Quantity:
    """A source may give `40 mg/day` as `40 mg daily`."""
    return replace(quantity, unit=tuple(factor for factor in quantity.unit if factor != ("day", -1)) or quantity.unit)


def _is_reference(before: str, after: str) -> bool:
    return before.endswith("[") and after.startswith("]")


def dropped_figures(old: str, new: str) -> list[str]:
    """The distinct figures with a unit that `old` has and `new` has not, in any unit."""
    kept = [_figures_of(new)]
    distinct: dict[tuple[float, Unit], Quantity] = {}
    for quantity in read_quantities(old):
        if quantity.unit:
            distinct.setdefault((quantity.value, quantity.unit), quantity)
    return _as_written(old, (quantity for quantity in distinct.values() if not _occurs(quantity, kept)))


def says_the_same(said: Quantity, written: Quantity) -> bool:
    """Whether a source's figure is the one that a sentence gives."""
    if said.value == written.value and not (said.unit and written.unit):
        return True
    if said.other or written.other or said.unit_is_implied or written.unit_is_implied:
        return _occurs(said, [_Figures([written])])
    if not (said.unit and written.unit) or _is_same_unit(said.unit, written.unit):
        return said.value == written.value
    return _has_converted([written.value], written.unit, said)


def _occurs(quantity: Quantity, texts: list[_Figures]) -> bool:
    if any(text.has_as_written(quantity) for text in texts) or any(text.has_converted(quantity) for text in texts):
        return True
    # Without its unit a figure would match anything, so that reading does not count.
    return bool(quantity.other and quantity.other.unit and _occurs(quantity.other, texts))


def _as_written(text: str, quantities: Iterable[Quantity]) -> list[str]:
    return list(dict.fromkeys(one_line(text[quantity.start : quantity.end]) for quantity in quantities))
