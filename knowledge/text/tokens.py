"""Search terms. The index and the query are cut by the same function."""

import html
import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer

from knowledge.text.folding import fold
from knowledge.text.patterns import compile_later

VERSION = 3
"""Raise this with any change to the terms produced; indexes then rebuild themselves."""

KANJI = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
CJK = f"{KANJI}{_KANA}\uac00-\ud7a3"
_LETTER = rf"[^\W_{CJK}]"
_PIECE = compile_later(
    rf"[{CJK}]+"
    # A word may hold decimal points, thousands separators and bracketed groups: Li0.5CoO2, 1,200, Mg(OH)2.
    rf"|(?:{_LETTER}+|\([a-z][a-z0-9]{{0,15}}\)(?=\d)|(?<=\d)\.(?=\d)|(?<=\d),(?=\d{{3}}(?!\d)))+"
)
_POSSESSIVE = compile_later(r"['’](?<=\w.)s\b")
_WRAPPED_CJK = compile_later(rf"(?<=[{KANJI}{_KANA}])\r?\n[ \t]*(?=[{KANJI}{_KANA}])")
_NUMBER_WITH_UNIT = compile_later(r"(\d+(?:\.\d+)?)([^\W\d]+)")
_IS_CJK = re.compile(f"[{CJK}]").match
_IS_KANJI = re.compile(f"[{KANJI}]").match
_LONGEST_WORD = 80
_LONGEST_CACHED = 40
_WIDE = compile_later("[\u2e80-\ud7ff\uf900-\uffef]")
# The escape character of a terminal's colour code is often lost or spelled out on the way into a note.
COLOUR_CODE = compile_later(
    r"\x1b\[[0-9;?]{0,40}[A-Za-z]|(?:[\ufffd\u241b]|\^\[|\\(?:x1[bB]|u001[bB]|033|e))\[[0-9;]{0,40}[mK]"
)
_ENTITY = compile_later(r"&(?:[A-Za-z]{2,8}|#\d{2,6}|#x[0-9A-Fa-f]{2,5});")
# Pandoc's H~2~O and Ca^2+^, and LaTeX's TiO$_2$ and TiO$_{2}$. `searchable` leaves the last two as TiO$2$.
_SCRIPT = compile_later(r"(?<=[A-Za-z)])(?:~([\d.]{1,8}|[xyn])~|\^(\d?[+-]|\d)\^|\$_?\{?([\d.]{1,8}|[xyn])\}?\$)")
# A reference or a footnote's mark after a word, as in melts¹² and yield<sup>a</sup>. Units and ions are shorter.
_RAISED_MARK = compile_later(r"(?=[⁰¹²³⁴-⁹]|<sup>)(?<=[a-z]{3})")
# Unicode does not take these letters apart, as it does those with accents.
_PLAIN_LETTERS = str.maketrans(
    {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h"}
)
_SPECIAL_LETTER = compile_later(f"[{''.join(map(chr, _PLAIN_LETTERS))}]")
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_UMLAUT = compile_later("[äöüåøÄÖÜÅØ\u0308\u030a]")
_LETTERS = compile_later(rf"[^\W\d_{CJK}]+")
_COMMA_IN_NUMBER = compile_later(r",(?<=\d,)\d")
_NUMBER_WITH_COMMAS = compile_later(r"(?<![\d.,])\d{1,20}(?:\.\d{3}){0,6}(?:,\d{1,20}){1,50}+")
_SHORT_I = compile_later("(?<=[аеиоуыэюя])и$")
_stemmers = threading.local()

# fmt: off
STOP_WORDS = frozenset({
    "a", "about", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can", "could", "did", "do", "does",
    "for", "from", "had", "has", "have", "how", "i", "if", "in", "into", "is", "it", "its", "me", "my", "of", "on",
    "or", "our", "should", "so", "such", "than", "that", "the", "their", "then", "there", "these", "they", "this",
    "those", "to", "was", "we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "you",
})
# fmt: on


def normalise(text: str) -> str:
    """Folded, and without the markup that can stand inside a word."""
    if "[" in text:
        text = COLOUR_CODE.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "~" in text or "^" in text or "$" in text:
        text = _SCRIPT.sub(lambda script: script[script.lastindex or 0], text)
    if "<" in text or not text.isascii():
        text = _RAISED_MARK.sub(" ", text)
    folded = fold(text)
    return folded.translate(_PLAIN_LETTERS) if not folded.isascii() and _SPECIAL_LETTER.search(folded) else folded


def pieces(text: str) -> list[str]:
    """Folded words and runs of CJK characters, in order."""
    folded = _POSSESSIVE.sub("", normalise(text))
    return _PIECE.findall(folded if folded.isascii() else _WRAPPED_CJK.sub("", folded))


def terms(text: str) -> list[str]:
    cut = _word_terms if text.isascii() else terms_of_piece
    return list(chain.from_iterable(map(cut, pieces(text))))


def joined_terms(text: str) -> str:
    """`terms`, with spaces between them. Most words have been seen before, so this is several times quicker."""
    if not text.isascii() and _WIDE.search(text):
        return " ".join(terms(text))
    return " ".join([_cached_terms(word) if len(word) <= _LONGEST_CACHED else _joined(word) for word in text.split()])


def _joined(word: str) -> str:
    return " ".join(terms(word))


_cached_terms = lru_cache(maxsize=50_000)(_joined)


def other_readings(text: str) -> list[tuple[str, str]]:
    """Words that can be typed or read in a second way, each with that way: geglüht and geglueht, 12,5 and 12.5."""
    found = []
    if _COMMA_IN_NUMBER.search(text):
        found += [(number, other) for number in _NUMBER_WITH_COMMAS.findall(text) if (other := _other_number(number))]
    if not text.isascii() and _UMLAUT.search(text):
        words = _LETTERS.findall(unicodedata.normalize("NFC", text).lower())
        found += [(word, word.translate(_TWO_LETTERS)) for word in words if len(word) > 1 and _UMLAUT.search(word)]
    return found


def _other_number(number: str) -> str:
    """The reading with a decimal comma, or as a list. `terms` takes a comma before three digits for thousands."""
    first, *rest = number.split(",")
    if len(rest) == 1 and (len(rest[0]) != 3 or first == "0" or "." in first):
        return f"{first.replace('.', '')}.{rest[0]}"
    is_list = (len(rest) > 1 or len(first) > 2) and not any(group.startswith("0") for group in rest)
    return number.replace(",", " ") if is_list else ""


def terms_of_piece(piece: str) -> tuple[str, ...]:
    return _cjk_terms(piece) if _IS_CJK(piece) else _word_terms(piece)


def is_cjk(term: str) -> bool:
    return bool(_IS_CJK(term))


def is_lone_syllable(term: str) -> bool:
    """A single kana or hangul character, which longer runs index only inside pairs."""
    return len(term) == 1 and bool(_IS_CJK(term)) and not _IS_KANJI(term)


def _cjk_terms(run: str) -> tuple[str, ...]:
    """Pairs and single kanji, interleaved so that the terms of any substring stay adjacent for phrase search."""
    if len(run) == 1:
        return (run,)
    found = []
    for position, character in enumerate(run):
        if _IS_KANJI(character):
            found.append(character)
        if position + 1 < len(run):
            found.append(run[position : position + 2])
    return tuple(found)


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    word = word[:_LONGEST_WORD]
    if word.isalpha():
        return (_stem(word),)
    word = word.replace(",", "")
    if quantity := _NUMBER_WITH_UNIT.fullmatch(word):
        return (quantity[1], _stem(quantity[2]))
    return (word,)


def _stem(word: str) -> str:
    """The alphabet tells Russian and Greek words. Those in Latin letters are all stemmed as English."""
    language = "english"
    if "а" <= word[0] <= "я":
        # Folding took the breve from й, by which the stemmer knows many endings.
        language, word = "russian", _SHORT_I.sub("й", word)
    elif len(word) > 3 and "α" <= min(word) <= max(word) <= "ω":
        language = "greek"
    # A Stemmer keeps state between calls, so threads cannot share one.
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word)) or word
