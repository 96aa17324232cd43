"""Conditions as a researcher asks for them: `temperature > 800 K and time between 2 h and 1 day`."""

import math
import re
from dataclasses import dataclass, replace
from typing import NoReturn

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.amounts import (
    BARE_NUMBER,
    MEASURE_OF_DIMENSION,
    Amount,
    amount_of_label,
    measure_of,
    qualified_name,
    read_amount,
)
from knowledge.text.folding import clip, one_line
from knowledge.text.quantities import narrowed

MOST_CONDITIONS = 6
_LONGEST_TEXT = 500
_EXAMPLE = 'Write it as {"condition": "temperature > 800 K and time between 2 h and 1 day"}.'
_SIGN_OF_SPELLING = {
    spelling: sign
    for sign, spellings in {
        ">=": "≥|≧|=>|at least|no less than|no lower than|no shorter than",
        "<=": "≤|≦|=<|at most|up to|no more than|no greater than|no higher than|no longer than",
        ">": "above|over|exceeds|exceeding|more than|greater than|higher than|longer than",
        "<": "below|under|less than|lower than|shorter than",
        "=": "==|::|:|equals|equal to|between|from",
    }.items()
    for spelling in (sign, *spellings.split("|"))
}
_SIGN = re.compile(
    "({})".format(
        "|".join(rf"\b{one}\b" if one[0].isalpha() else one for one in sorted(_SIGN_OF_SPELLING, key=len, reverse=True))
    ),
    re.IGNORECASE,
)
_SIGN_OF_SUFFIX = {"以上": ">=", "以下": "<=", "未満": "<", "超": ">"}
_SUFFIX = re.compile(f"(.*?)({'|'.join(_SIGN_OF_SUFFIX)})")
_BETWEEN = re.compile(r"(\bbetween .+?) and ", re.IGNORECASE)
_AND = re.compile(r",? and |&&?|;|, |、|かつ", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"\b(?:or|not)\b|!=|<>|≠|\|\||または", re.IGNORECASE)
_NAME_THEN_FIGURE = re.compile(r"(.*?)[ がは]*((?<![A-Za-z0-9])-?\.?\d.*)")
_IS = re.compile(r"(?: (?:is|was|of|at))+$", re.IGNORECASE)
_OR_EQUAL = re.compile(r"\b(?:(greater|more|higher)|less|lower) than or equal to\b", re.IGNORECASE)
_ROUGHLY = re.compile(r"(?:\b(?:about|around|approx(?:imately|\.)?|ca\.|near|roughly|within)|[~≈∼約])$", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    value: float
    """In base units."""
    is_strict: bool = False
    is_in_degrees: bool = False


@dataclass(frozen=True)
class Condition:
    measure: str
    qualified_name: str
    dimension: str
    lower: Bound | None
    upper: Bound | None


def read_conditions(text: str) -> list[Condition]:
    if len(text) > _LONGEST_TEXT:
        raise Refusal(
            "TOO_LARGE",
            say(
                "A condition has at most {longest_text} characters. {example}",
                longest_text=_LONGEST_TEXT,
                example=_EXAMPLE,
            ),
        )
    text = _OR_EQUAL.sub(lambda found: ">=" if found[1] else "<=", one_line(narrowed(text)))
    if _UNSUPPORTED.search(text):
        _refuse(text, "only `and` joins conditions, and none can be negated. Make one call for each alternative")
    conditions: list[Condition] = []
    name = ""
    for clause in _AND.split(_BETWEEN.sub(r"\1 to ", text)):
        for written_name, sign, value in _comparisons(clause.strip()):
            amount = amount_of_label(written_name or name, value, None)
            if not amount or amount.remark:
                _refuse(clause, f"{clip(value, 60)!r} is no number with a known unit. For words, use the text argument")
            # As in `time > 2 h and < 5 h`.
            continues = not written_name and conditions and conditions[-1].dimension == amount.dimension
            name = name if continues else written_name
            _add(conditions, _condition(clause, name, sign, amount))
    if len(conditions) > MOST_CONDITIONS:
        _refuse(text, f"at most {MOST_CONDITIONS} conditions can be joined")
    return conditions


def _comparisons(clause: str) -> list[tuple[str, str, str]]:
    """Name, sign and value. `2 h < time < 5 h` holds two."""
    parts = [part.strip() for part in _SIGN.split(clause)]
    terms, signs = parts[::2], [_SIGN_OF_SPELLING[sign.lower()] for sign in parts[1::2]]
    if not signs:
        bounded = _SUFFIX.fullmatch(clause)
        if not (named := _NAME_THEN_FIGURE.fullmatch(bounded[1] if bounded else clause)):
            _refuse(clause, "it has no number. For words, use the text argument")
        if _ROUGHLY.search(named[1]):
            _refuse(clause, "it does not say how near is near enough. Give a range or a bound")
        return [(_IS.sub("", named[1]), _SIGN_OF_SUFFIX[bounded[2]] if bounded else "=", named[2])]
    comparisons = []
    if read_amount(terms[0]) and not read_amount(terms[1]):
        comparisons.append((terms[1], signs.pop(0).translate(str.maketrans("<>", "><")), terms.pop(0)))
    if len(signs) > 1:
        _refuse(clause, "join its comparisons with `and`")
    return comparisons + [(_IS.sub("", terms[0]), sign, terms[1]) for sign in signs]


def _condition(clause: str, name: str, sign: str, amount: Amount) -> Condition:
    measure = measure_of(name, amount)
    if not measure:
        _refuse(clause, "name what is measured")
    if amount.scale == BARE_NUMBER and measure in MEASURE_OF_DIMENSION.values():
        _refuse(clause, f"a {measure} needs a unit")
    if sign != "=" and amount.low != amount.high:
        _refuse(clause, "a range goes with `=` or `between`")
    lower, upper = (Bound(end, sign in ("<", ">"), amount.is_in_degrees) for end in (amount.low, amount.high))
    return Condition(
        measure, qualified_name(name), amount.dimension, None if "<" in sign else lower, None if ">" in sign else upper
    )


def _add(conditions: list[Condition], new: Condition) -> None:
    """A lower and an upper bound with room between them are one range, which one value must meet."""
    for position, old in enumerate(conditions):
        lower, upper = old.lower or new.lower, old.upper or new.upper
        is_complement = not (old.lower and new.lower) and not (old.upper and new.upper)
        has_room = (lower.value if lower else -math.inf) <= (upper.value if upper else math.inf)
        if is_complement and has_room and replace(old, lower=new.lower, upper=new.upper) == new:
            conditions[position] = replace(old, lower=lower, upper=upper)
            return
    conditions.append(new)


def _refuse(clause: str, reason: str) -> NoReturn:
    raise Refusal(
        "INVALID_ARGUMENT",
        say(
            "The condition {clause} cannot be read: {reason}. {example}",
            clause=repr(clip(clause, 100)),
            reason=reason,
            example=_EXAMPLE,
        ),
    )
