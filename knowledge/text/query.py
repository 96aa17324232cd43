"""A search query, read as words and quoted phrases. There is no other syntax, so none can be wrong."""

from collections import Counter
from dataclasses import dataclass

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text import tokens
from knowledge.text.folding import fold
from knowledge.text.patterns import compile_later
from knowledge.text.plain import searchable
from knowledge.text.spellings import Spelled, spelled_quantities

# A quotation mark after a digit is inches.
_QUOTED = compile_later(r'(?<![A-Za-z0-9])["“”＂]([^"“”＂]+)["“”＂]')
_ELEMENT_LIKE_STOP_WORD = compile_later(r"(?<!^)(?<![.?!] )\b(?:In|As|At|Be)\b|^(?:In|As|At|Be)(?=\W*\w*\W*$)")
_NAME_PART = compile_later(r"[\w.+-]{3,60}")
_MOST_QUANTITIES = 6
_SAMPLE = 5000
_LIKENESS_TERMS = 200
_KANJI_PAIR = compile_later(f"[{tokens.KANJI}]{{2}}")


@dataclass(frozen=True)
class Query:
    """A row must hold every phrase and at least one of `words`. `hints` only add to its score."""

    words: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    phrases: tuple[tuple[str, ...], ...] = ()
    quantities: tuple[Spelled, ...] = ()
    """Each counts as one more word: its number, followed by its unit in any spelling."""
    name_part: str = ""
    """A query of one word may also be a part of a file's name."""

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.words, *self.hints, *(term for terms in self.phrases for term in terms))))


def read_query(text: str) -> Query:
    check_length(text)
    phrases = tuple(terms for quoted in _QUOTED.findall(text) if (terms := phrase_terms(quoted)))
    loose = _QUOTED.sub(" ", text).strip()
    pieces = tokens.pieces(loose)
    elements = {symbol.lower() for symbol in _ELEMENT_LIKE_STOP_WORD.findall(loose)}
    meant = [piece for piece in pieces if piece not in tokens.STOP_WORDS or piece in elements] or pieces
    found = list(dict.fromkeys(term for piece in meant for term in tokens.terms_of_piece(piece)))
    # A particle between two Latin words says nothing, though a query of that one character must still work.
    found = [term for term in found if not tokens.is_lone_syllable(term)] or found
    # 結 alone must not bring up 結論 for 焼結.
    in_compounds = {character for term in found if _KANJI_PAIR.fullmatch(term) for character in term} - set(meant)
    quantities = tuple(spelled_quantities(loose)[:_MOST_QUANTITIES])
    in_compounds |= {term for quantity in quantities for term in quantity.written}
    words = tuple(term for term in found if term not in in_compounds)
    name_part = fold(loose) if not phrases and _NAME_PART.fullmatch(loose) else ""
    return Query(words, tuple(term for term in found if term in in_compounds), phrases, quantities, name_part)


def likeness_query(text: str) -> Query:
    """The commonest telling words of a text of any length, taken from all along it."""
    stride = max(_SAMPLE, len(text) // 20)
    sample = " ".join(text[start : start + _SAMPLE] for start in range(0, len(text), stride))
    pieces = (piece for piece in tokens.pieces(searchable(sample)) if piece not in tokens.STOP_WORDS)
    counts = Counter(term for piece in pieces for term in tokens.terms_of_piece(piece) if len(term) > 1)
    return Query(tuple(term for term, _ in counts.most_common(_LIKENESS_TERMS)))


def phrase_query(text: str) -> Query:
    """The whole of `text` as one phrase."""
    check_length(text)
    terms = phrase_terms(text)
    return Query(phrases=(terms,) if terms else ())


def phrase_terms(text: str) -> tuple[str, ...]:
    terms = tokens.terms(text)
    # At the edge of a phrase a lone kana may run on in the text, where it is indexed only in pairs.
    while len(terms) > 1 and tokens.is_lone_syllable(terms[-1]):
        terms.pop()
    while len(terms) > 1 and tokens.is_lone_syllable(terms[0]):
        terms.pop(0)
    return tuple(terms)


def check_length(text: str) -> None:
    if len(text) > limits.QUERY_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say(
                "A query has at most {query_characters:,} characters. Send the key words.",
                query_characters=limits.QUERY_CHARACTERS,
            ),
        )
