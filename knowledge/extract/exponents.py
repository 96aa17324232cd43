"""Raised digits as text. Flattened, ten to the fifth would read as 105."""

_PLAIN = "0123456789+-−–"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")

EXPONENT_CHARACTERS = frozenset(_PLAIN)


def raised(text: str) -> str:
    """Superscript text in Unicode's raised digits. Letters, as in `2nd`, are left as they are."""
    return text if any(character.isalpha() for character in text) else text.translate(_RAISED)
