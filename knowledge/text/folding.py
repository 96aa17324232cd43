"""Comparable forms of text. They are for matching only: stored text is never folded."""

import hashlib
import re
import unicodedata

KEY_LENGTH = 200

_ACCENTS = re.compile("[\u0300-\u036f]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_SCRIPT_TAGS = re.compile("</?su[bp]>", re.IGNORECASE)
# NFKC alone would turn 10⁵ into 105.
_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁺⁻]|<sup>)(?<![⁰¹²³⁴-⁹])")


def fold(text: str) -> str:
    """Ignore case, width, accents and sub- or superscript markup."""
    if "<" in text or not text.isascii():
        text = _SCRIPT_TAGS.sub("", _EXPONENT.sub("^", text))
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def fold_name(name: str) -> str:
    """A name as it is compared, with its spacing evened out."""
    return one_line(fold(name))


def key_of(name: str) -> str:
    """A folded name, short enough for a database index."""
    return fold_name(name)[:KEY_LENGTH]


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """One line of at most `length` characters, which shows when it was cut."""
    line = one_line(text)
    if len(line) > length:
        return line[: length - 1].rstrip() + "…"
    # A message that fits stays one, and so can still be translated.
    return text if line == text else line


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
