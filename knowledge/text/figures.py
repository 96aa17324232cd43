"""Whether the figures of one text occur in another, in any unit."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from knowledge.text.folding import one_line
from knowledge.text.quantities import Quantity, quantities_in_words, read_quantities
from knowledge.text.source_cache import SourceCache
from knowledge.text.units import PERCENT, Unit, scale_of

# Rounding to the digits written is not enough alone: it would let 90 min pass as 2 h.
_WIDEST_ROUNDING = 0.03
_FLOAT_ERROR = 1e-9


class _Figures:
    """The values of one text, sorted, by unit."""

    def __init__(self, quantities: Iterable[Quantity]) -> None:
        values: dict[Unit, set[float]] = defaultdict(set)
        for quantity in quantities:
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
    # A source's unit may stand where it cannot be read, as in a table from a PDF, so a bare number there will do.
    doubtful = (quantity for quantity in quantities if not any(text.has_without_unit(quantity) for text in prepared))
    return _as_written(sentence, (quantity for quantity in doubtful if not _occurs(quantity, prepared)))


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
