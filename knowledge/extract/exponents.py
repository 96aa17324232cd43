"""Raised digits, for the plain reading of a PDF's page."""

from knowledge.text.scripts import RAISED, SCRIPT_CHARACTERS

EXPONENT_CHARACTERS = frozenset(SCRIPT_CHARACTERS)


def raised(text: str) -> str:
    """Superscript text in Unicode's raised digits. Letters, as in `2nd`, are left as they are."""
    return text if any(character.isalpha() for character in text) else text.translate(RAISED)
