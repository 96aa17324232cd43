"""What a value is, and what it belongs to: the action or the material beside it."""

import re
from dataclasses import dataclass
from functools import cache

from knowledge.text.current import BLANK
from knowledge.text.folding import clip, one_line
from knowledge.text.inline import read_inline
from knowledge.text.patterns import compile_later
from knowledge.text.prose.actions import action_at, actions_in
from knowledge.text.prose.values import MEASURE_OF_SETTING
from knowledge.text.units import read_unit, scale_of

_KIND_OF_UNIT = {
    "g": "mass", "L": "volume", "mol": "amount", "M": "concentration", "g/L": "concentration", "m": "length",
    "V": "voltage", "A": "current", "W": "power", "Hz": "frequency", "J": "energy", "K/min": "rate", "L/min": "flow",
    "%": "share", "wt%": "share", "at%": "share", "mol%": "share", "vol%": "share", "°": "angle", "T": "field",
}  # fmt: skip
_NOT_NAMES = (
    "a|an|and|are|as|at|by|each|for|from|in|into|is|of|on|or|per|that|the|then|to|until|using|was|were|which|with"
    "|add|added|containing"
)
_NAME_WORD = rf"(?!(?:{_NOT_NAMES})\b)[\w%(\[][\w%·()\[\]/+′'-]*(?:[.,]\w[\w%·()/-]*)*"
_MATERIAL_AFTER = compile_later(
    rf"[*_]* ?(?:of (?:the |an? |each )?)?({_NAME_WORD}(?: {_NAME_WORD}){{0,3}})", re.I | re.A
)
_MATERIAL_BEFORE = compile_later(
    rf"(?<![^\s(])({_NAME_WORD}(?: {_NAME_WORD}){{0,2}})(?: \((?:[^()]{{0,40}}, ?)?|: )$", re.I
)
_JAPANESE_AFTER = compile_later(r" ?の([^\s、。をとにでがはへ]{1,20})")
_JAPANESE_BEFORE = compile_later(r"([^\s、。をとにでがはへ(（]{1,20})[を(（ ]{0,2}$")
_IS_JAPANESE = compile_later("[ぁ-ヿ]")
_REACH = 600
_QUOTED = 200


@dataclass(frozen=True)
class ReadValue:
    """A value as it is shown. `kind` is such as `temperature`. A long `sentence` is cut from its `context`."""

    written: str
    kind: str
    owner: str
    sentence: str
    context: str
    action: str = ""
    """The verbs that it stands under, if it is the setting of an action."""

    def __str__(self) -> str:
        value = f"{self.kind}: {self.written}" if self.kind else self.written
        return f"{value} ({self.owner})" if self.owner else value


def kind_of(dimension: str) -> str:
    return MEASURE_OF_SETTING.get(dimension) or _kinds_by_dimension().get(dimension, "")


def describe(text: str, span: tuple[int, int], sentence: tuple[int, int], dimension: str, name: str) -> ReadValue:
    """`text` is the note's current text, and the spans are offsets into it."""
    start, end = max(sentence[0], span[0] - _REACH), min(sentence[1], span[1] + _REACH)
    line = text[start:end]
    owner = verbs = ""
    if line.lstrip(" >").startswith("|"):
        first_cell = line.lstrip(" >|").partition("|")[0]
        owner = first_cell if line.find(first_cell) + len(first_cell) < span[0] - start else ""
    elif dimension in MEASURE_OF_SETTING:
        actions = actions_in(text, start, end)
        if action := action_at(text, actions, span[0]):
            own = text[action.start : action.end]
            # `sintered at 900 °C and held for 2 h` is all about sintering.
            while action.is_holding and (earlier := [verb for verb in actions if verb.start < action.start]):
                action = earlier[-1]
            owner = text[action.start : action.end]
            verbs = f"{owner} {own}"
    elif not name:
        owner = _material(text, span, start, end)
    written = one_line(text[span[0] : span[1]].replace("*", ""))
    owner = "" if owner.strip() and name.startswith(owner.strip()) else clip(_plain(owner), 60)
    return ReadValue(written, name or kind_of(dimension), owner, _quoted(text, span, start, end), line, verbs)


def _material(text: str, span: tuple[int, int], start: int, end: int) -> str:
    before = text[max(start, span[0] - 100) : span[0]]
    if _IS_JAPANESE.search(text, start, end):
        found = _JAPANESE_AFTER.match(text, span[1], end) or _JAPANESE_BEFORE.search(before)
    else:
        found = _MATERIAL_BEFORE.search(before) or _MATERIAL_AFTER.match(text, span[1], end)
    name = found[1] if found else ""
    if name.count("(") != name.count(")"):
        name = re.split(r" ?[()]", name)[0]
    return name


def _quoted(text: str, span: tuple[int, int], start: int, end: int) -> str:
    """A long sentence from shortly before the value."""
    if end - start <= _QUOTED or span[1] - start < _QUOTED * 3 // 4:
        return clip(_plain(text[start:end]), _QUOTED)
    cut = text.find(" ", span[0] - _QUOTED // 2, span[0]) + 1 or span[0] - _QUOTED // 2
    return clip(f"…{_plain(text[max(start, cut) : end])}", _QUOTED)


def _plain(markdown: str) -> str:
    return read_inline(markdown.replace(BLANK, "")).plain


@cache
def _kinds_by_dimension() -> dict[str, str]:
    return {scale_of(read_unit(unit, 0)[0]).dimension: kind for unit, kind in _KIND_OF_UNIT.items()}
