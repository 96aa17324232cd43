"""Small numbers written as words, which a summary is likely to turn into digits."""

import re
from collections.abc import Iterator

from knowledge.text.patterns import compile_later

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES: dict[str, float] = {
    **{word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    "twice": 2,
    "thrice": 3,
    "half": 0.5,
    "an": 1,
    "a": 1,
}
_KANJI_DIGITS = "〇一二三四五六七八九"
_KANJI_PLACES = {"十": 10, "百": 100, "千": 1000}
_ONES = "|".join(_SMALL.split()[1:10])
_NUMBER = compile_later(
    rf"\b(?=[aefhnostz])(?:(?P<tens>{_TENS.replace(' ', '|')})[- ](?P<ones>{_ONES})|(?P<half>half)(?: an?)?"
    rf"|(?P<word>(?:{'|'.join(word for word in _VALUES if len(word) > 2)})|an?(?= (?:hour|day|week|month|year)\b))"
    r"(?P<hundred> hundred)?(?P<and_half> and a half)?)\b"
    rf"|(?P<kanji>[{_KANJI_DIGITS}十百千]{{1,8}})(?=時間|分間|(?<=[二三四五六]十|十五)分(?!の)|秒|日|週|年|[かヶカ]月|度|[回倍個本枚人種つ段層点例件])",
    re.IGNORECASE | re.ASCII,
)


def numbers_in_words(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[float, int, int]]:
    """The value, start and end of each."""
    for found in _NUMBER.finditer(text, start, len(text) if end is None else end):
        if found["kanji"]:
            value = _kanji_value(found["kanji"])
        else:
            words = filter(None, found.group("tens", "ones", "half", "word"))
            value = sum(_VALUES[word.lower()] for word in words) * (100 if found["hundred"] else 1)
            value += 0.5 if found["and_half"] else 0
        yield value, found.start(), found.end()


def _kanji_value(numeral: str) -> float:
    total = digits = 0
    for character in numeral:
        if character in _KANJI_PLACES:
            total, digits = total + (digits or 1) * _KANJI_PLACES[character], 0
        else:
            digits = 10 * digits + _KANJI_DIGITS.index(character)
    return total + digits
