"""A label's value as one amount in base units, and what it is an amount of."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from knowledge.text.folding import key_of
from knowledge.text.number_styles import NumberStyle
from knowledge.text.quantities import Quantity, narrowed, quantities_in_words, read_quantities
from knowledge.text.si import Scale
from knowledge.text.units import Unit, read_unit, scale_of, symbol_of

BARE_NUMBER = Scale("number", 1.0, 0.0)
KELVIN_SLACK = 0.15
"""People convert with 273, so 873 K is how they write 600 °C."""
MEASURE_OF_DIMENSION = {"K": "temperature", "s": "time", "kg m^-1 s^-2": "pressure"}

_LONGEST_VALUE = 200
_NAMES_OF_MEASURE = {
    "temperature": "temperature temperatures temp 温度",
    "time": "time duration 時間",
    "pressure": "pressure 圧力",
    "speed": "speed rpm rcf 回転数 回転速度 遠心力",
}
_MEASURE_OF_NAME = {name: measure for measure, names in _NAMES_OF_MEASURE.items() for name in names.split()}
_ENDS_IN_MEASURE = re.compile(
    "(?:{})$".format("|".join(rf"(?<![a-z]){name}" if name.isascii() else name for name in _MEASURE_OF_NAME))
)
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3})+(?!\d)")
_SPACED_EXPONENT = re.compile(r"([x×] ?10) ?- (?=\d)")
_NAMES_A_FORCE = re.compile(r"(?:force|rcf|centrifug\w*|spin|遠心力?)$", re.IGNORECASE)
_ROUGHLY = re.compile(r"(?:[~≈∼$*\s]|about|around|approx(?:imately|\.)?|ca\.?|at|for|from|約|およそ)*", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:-{1,2}|—|~|to|から|→|->)\s*")
_TOLERANCE = re.compile(r"\s*(?:±|\+/?-)\s*")
_NOTHING_MORE = re.compile(r"(?:[\s.$*}]|程度|くらい|ぐらい|前後|まで)*")
_IN_BRACKETS = re.compile(r" *\([^()]*\)")
_WORDS_AFTER_UNIT = re.compile(r"(?:[,;、で]| +(?!per\b)[^\W\d]).*")
_BOUND = re.compile(r"\b(?:or|max|maximum|minimum|least|most|above|below)\b|^\W*min\b|以上|以下|未満", re.IGNORECASE)


@dataclass(frozen=True)
class Amount:
    """`low` and `high` are in base units, and differ only in a range. `unit` and `scale` are as written."""

    low: float
    high: float
    unit: str
    scale: Scale
    remark: str = ""
    """What else the value says, such as `in air` or `± 5 °C`."""

    @property
    def dimension(self) -> str:
        return self.scale.dimension

    @property
    def is_in_degrees(self) -> bool:
        return bool(self.scale.offset)

    def equals(self, other: "Amount") -> bool:
        slack = KELVIN_SLACK if self.is_in_degrees != other.is_in_degrees else 0
        ends = ((self.low, other.low), (self.high, other.high))
        return self.dimension == other.dimension and all(
            rounded(mine - slack) <= theirs <= rounded(mine + slack) for mine, theirs in ends
        )

    def numbers_on(self, scale: Scale) -> tuple[float, float]:
        low, high = (rounded((end - rounded(scale.offset)) / scale.factor, 9) for end in (self.low, self.high))
        return low, high


def rounded(number: float, digits: int = 12) -> float:
    """Without the noise of conversion, so that a database finds 0.1 h equal to 6 min."""
    return float(f"{number:.{digits}g}")


@lru_cache(maxsize=10_000)
def read_amount(value: str, style: NumberStyle | None = None, measure: str = "") -> Amount | None:
    """One figure or range. A bound (`< 5 Pa`), several figures, an unknown unit or an unclear number give None."""
    if len(value) > _LONGEST_VALUE:
        return None
    text = _SPACED_THOUSANDS.sub(lambda found: found[0].replace(" ", ","), narrowed(value))
    text = _SPACED_EXPONENT.sub(r"\1-", text)
    figures = read_quantities(text, style, measure) or [figure for figure in quantities_in_words(text) if figure.unit]
    if not figures or not _ROUGHLY.fullmatch(text, 0, figures[0].start) or any(one.is_unclear for one in figures):
        return None
    first, last = figures[0], _other_end(text, figures)
    if figures[2:] and figures[2].start < last.end:
        return None
    rest = text[last.end :]
    if len(figures) == 2 and (tolerance := _TOLERANCE.search(text, first.start, figures[1].end)):
        remark = text[tolerance.start() :]
    elif _NOTHING_MORE.fullmatch(rest):
        remark = ""
    elif _is_remark(rest, last, [figure for figure in figures if figure.start >= last.end]):
        remark = rest
    else:
        return None
    ends = ends_of(first, last)
    return (
        Amount(*ends, unit_in(text[last.start : last.end], last.unit), _scale(last), remark.strip()) if ends else None
    )


def ends_of(first: Quantity, last: Quantity) -> tuple[float, float] | None:
    """In base units, the lower first. None if the two are of different kinds."""
    if first is last:
        value = rounded(first.value * (scale := _scale(first)).factor + scale.offset)
        return (value, value) if math.isfinite(value) else None
    low, high = sorted(rounded(end.value * _scale(end).factor + _scale(end).offset) for end in (first, last))
    return (low, high) if _scale(first).dimension == _scale(last).dimension and math.isfinite(high - low) else None


def amount_of_label(name: str, value: str, style: NumberStyle | None) -> Amount | None:
    """The name settles shorthand: under `speed` or `rcf`, 500 g is a force."""
    return read_amount(value, style, "speed" if _NAMES_A_FORCE.search(name) else measure_of(name, None))


def measure_of(name: str, amount: Amount | None) -> str:
    """`temperature` for `Sintering temp.`, `焼結温度` and a nameless `600 °C`. Most names are their own measure."""
    if not name:
        return MEASURE_OF_DIMENSION.get(amount.dimension, "") if amount else ""
    ending = _ENDS_IN_MEASURE.search(_plain_name(name))
    return _MEASURE_OF_NAME[ending[0]] if ending else _plain_name(name)


def qualified_name(name: str) -> str:
    """The name as it is compared if it says more than its measure, as `sintering temperature` does. Else nothing."""
    plain = _plain_name(name)
    return plain if plain not in _MEASURE_OF_NAME and _ENDS_IN_MEASURE.search(plain) else ""


@lru_cache(maxsize=10_000)
def _plain_name(name: str) -> str:
    return key_of(re.sub(r"[_-]", " ", name)).rstrip(".")


def _other_end(text: str, figures: list[Quantity]) -> Quantity:
    first, second = figures[0], figures[min(1, len(figures) - 1)]
    is_range = second.start == first.start or _RANGE.fullmatch(text, first.end, second.start)
    return second if is_range and not second.is_tolerance else first


def _is_remark(rest: str, figure: Quantity, later: list[Quantity]) -> bool:
    """`2 h at 600 °C` is a time, but `600 °C, then 800 °C` is no one temperature and `2 h x 3` no one time."""
    if _BOUND.search(rest):
        return False
    if _IN_BRACKETS.fullmatch(rest):
        return True
    if not figure.unit or any(not one.unit or _scale(one).dimension == _scale(figure).dimension for one in later):
        return False
    return bool(_WORDS_AFTER_UNIT.fullmatch(rest))


def _scale(figure: Quantity) -> Scale:
    return scale_of(figure.unit) if figure.unit else BARE_NUMBER


def unit_in(written: str, unit: Unit) -> str:
    """The unit as this text spells it, or its usual symbol if the text leaves it to be understood."""
    narrow = narrowed(written)
    for start in range(len(narrow) if unit else 0):
        found, end = read_unit(narrow, start)
        if found == unit:
            return narrow[start:end]
    return symbol_of(unit)
