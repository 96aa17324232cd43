"""Search terms. The index and the query are cut by the same function."""

import re
import threading
from functools import lru_cache
from itertools import chain

import Stemmer

from knowledge.text.folding import fold
from knowledge.text.patterns import compile_later

VERSION = 1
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
_stemmers = threading.local()

# fmt: off
STOP_WORDS = frozenset({
    "a", "about", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can", "could", "did", "do", "does",
    "for", "from", "had", "has", "have", "how", "i", "if", "in", "into", "is", "it", "its", "me", "my", "of", "on",
    "or", "our", "should", "so", "such", "than", "that", "the", "their", "then", "there", "these", "they", "this",
    "those", "to", "was", "we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "you",
})
# fmt: on


def pieces(text: str) -> list[str]:
    """Folded words and runs of CJK characters, in order."""
    folded = _POSSESSIVE.sub("", fold(text))
    return _PIECE.findall(folded if folded.isascii() else _WRAPPED_CJK.sub("", folded))


def terms(text: str) -> list[str]:
    cut = _word_terms if text.isascii() else terms_of_piece
    return list(chain.from_iterable(map(cut, pieces(text))))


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
    # A Stemmer keeps state between calls, so threads cannot share one.
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    return str(_stemmers.english.stemWord(word))
