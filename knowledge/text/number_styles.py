"""Whether a note writes 1.200 or 1,200 for twelve hundred."""

import re
from enum import StrEnum

from knowledge.text.patterns import compile_later

_SAMPLE = 50_000
_CAN_BE_EITHER = compile_later(r"[.,](?<=\d.)\d{3}(?!\d)")
# A unit must follow: `1,2-diol`, `wells 1,5` and `section 2.3` show nothing.
_SHOWING = compile_later(
    r"(?<![\w.,])(?:\d{1,6}([.,])(?:\d\d?|\d{4,6})|0([.,])\d{3}|\d{1,3}(?:[.,]\d{3})+([.,])\d\d?)"
    r" ?(?:[%°℃]|[mµμunkc]?(?:[gLlmM]|mol|bar)\b|(?:h|min|s|K|V|[kMG]?Pa)\b)"
)
_WORD = compile_later(r"[^\W\d_]{2,}")
_ENGLISH = frozenset("the and with for was were at of to then from into it is".split())  # noqa: SIM905
# Short words of the languages that write a decimal comma, where English has no such word.
_ELSEWHERE = frozenset(
    "und bei mit der das wurde für auf von nach "  # noqa: SIM905
    "avec pendant dans les une été sur puis "
    "con durante los las del por para una com uma della "
    "het een werd bij voor och med vid ved przez przy при на для".split()
)


class NumberStyle(StrEnum):
    ASSUMED = ""
    """Nothing shows it, and the note is in a language that writes a decimal point."""
    POINT = "point"
    COMMA = "comma"
    UNSHOWN = "unshown"
    """Nothing shows it, and the note is in a language where both are common."""


def style_of(text: str) -> NumberStyle:
    """It matters only for a separator before three digits, so a text without one is not looked into."""
    if not _CAN_BE_EITHER.search(text):
        return NumberStyle.ASSUMED
    sample = text[:_SAMPLE]
    shown = {found[found.lastindex or 0] for found in _SHOWING.finditer(sample)}
    if shown == {"."}:
        return NumberStyle.POINT
    words = _WORD.findall(sample.lower())
    is_foreign = sum(word in _ELSEWHERE for word in words) > sum(word in _ENGLISH for word in words)
    if shown == {","}:
        return NumberStyle.COMMA
    return NumberStyle.UNSHOWN if is_foreign else NumberStyle.ASSUMED


has_both_readings = re.compile(r"[1-9]\d{0,2}[.,]\d{3}").fullmatch
