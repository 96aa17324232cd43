"""Raised and lowered text. Flattened, ten to the fifth would read as 105."""

import re

SCRIPT_CHARACTERS = "0123456789+-−–"
RAISED = str.maketrans(SCRIPT_CHARACTERS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans(SCRIPT_CHARACTERS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_ORDINAL_ENDING = re.compile("st|nd|rd|th")
_RINGS = ("∘", "◦", "○", "º")


def superscript(text: str) -> str:
    """In raised digits where Unicode has them all, and otherwise in the tags that notes use."""
    if text.strip() in _RINGS:
        return text.replace(text.strip(), "°")
    return text if _ORDINAL_ENDING.fullmatch(text.strip()) else _marked(text, RAISED, "sup")


def subscript(text: str) -> str:
    return _marked(text, _LOWERED, "sub")


def _marked(text: str, forms: dict[int, int], tag: str) -> str:
    core = text.strip()
    if set(core) <= set(SCRIPT_CHARACTERS):
        return text.translate(forms)
    # An asterisk, a prime or a degree sign means the same at any height.
    is_meaningful = any(character.isalnum() or character == "\ufffd" for character in core)
    return text.replace(core, f"<{tag}>{core}</{tag}>", 1) if is_meaningful else text
