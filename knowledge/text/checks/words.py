"""The words by which a sentence is matched with a place in its source."""

from knowledge.text.patterns import compile_later
from knowledge.text.prose.verbs import JAPANESE_ACTIONS
from knowledge.text.quantities import narrowed
from knowledge.text.tokens import pieces, terms_of_piece

_SMALL_WORDS_WRITTEN = """
    a about above after against all also an and any approximately are around as at be been before being below between
    both but by can could did do does during each for from further had has have in into is it its may more most much
    of on only onto or other our over per respectively same should so some such than that the their them then there
    these they this those through to under until up upon us via was we were when where whereas which while whose will
    with within would
"""
SMALL_WORDS = frozenset(_SMALL_WORDS_WRITTEN.split())
# A counter such as 時間 and an action are words of their own, though they run on into the next.
_JAPANESE_WORD = compile_later(
    rf"(?:(?<=\d)|(?<=\d ))(?:時間|分間?|日間?|秒間?|回)"
    rf"|{JAPANESE_ACTIONS}|[ァ-ヶー]{{2,}}|(?:(?!{JAPANESE_ACTIONS})[一-鿿々])+"
)
_JAPANESE = compile_later(r"[ぁ-ヿ一-鿿々]+")
# `Sample A` has a name, and `A sample` has none.
_LETTER_A = compile_later(
    r"(?<=[^\s.!?][ (-])A\b|(?<=[ぁ-鿿])A(?![A-Za-z\d])|^\W*A(?![A-Za-z\d]| (?!is|was|has|had)[a-z\d])"
)


def words_of(text: str) -> frozenset[str]:
    """Stems, numbers and Japanese nouns, without the small words."""
    text = narrowed(text)
    latin = text if text.isascii() else _JAPANESE.sub(" ", text)
    found = {terms_of_piece(piece)[0] for piece in pieces(latin) if piece not in SMALL_WORDS}
    found.update(() if text.isascii() else _JAPANESE_WORD.findall(text), ["A"] if _LETTER_A.search(text) else ())
    return frozenset(found)


def is_japanese(text: str) -> bool:
    return not text.isascii() and bool(_JAPANESE.search(text))


VAGUE = words_of("""
    solution aqueous mixture amount quantity total mass volume weight sample above resulting obtained prepared used
    added add pure purity anhydrous fresh deionized deionised distilled DI ultrapure concentrated synthesis procedure
    recipe authors take took need require call step reaction 量 溶液 水溶液 試料
""")
"""They tell no material, and no note, from another."""
