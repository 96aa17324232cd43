"""Adding label marks to a text, and taking them out, so that its own characters never change."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_MARK = re.compile(r"\[([^\[\]:\n]{1,64})::[ \t]?((?:[^\[\]\n]|\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\]){1,500}?)\]")


class Mark(NamedTuple):
    """`start` and `end` are the offsets of its value in the text that has no marks."""

    start: int
    end: int
    key: str


def without_marks(marked: str, keeps: Callable[[str, str], bool]) -> tuple[str, list[Mark]]:
    """The text, and the marks taken out of it. `keeps` is asked with each whole mark and its value."""
    text, marks, read = "", [], 0
    for found in _MARK.finditer(marked):
        if not keeps(found[0], found[2]):
            text += marked[read : found.start()]
            marks.append(Mark(len(text), len(text) + len(found[2]), found[1].strip()))
            text, read = text + found[2], found.end()
    return text + marked[read:], marks


def marks_added(original: str, marked: str) -> list[Mark]:
    """The new marks of `marked`, placed in `original`. Without them, it must be one stretch of `original`."""
    text, marks = without_marks(marked, lambda mark, _: mark in original)
    # The ends of lines are not the assistant's to see, so each matches any other.
    lines = re.split(r"\r\n?|\n", text)
    places = list(re.finditer(r"(?:\r\n?|\n)".join(f"({re.escape(line)})" for line in lines), original))
    if not places:
        raise ValueError("without the marks, it is not the block's text, character for character")
    if len(places) > 1:
        raise ValueError("those words stand more than once in the block, so give more of it")

    def placed(mark: Mark) -> Mark:
        before = re.split(r"\r\n?|\n", text[: mark.start])
        start = places[0].start(len(before)) + len(before[-1])
        return Mark(start, start + mark.end - mark.start, mark.key)

    return [placed(mark) for mark in marks]


def with_marks(text: str, marks: Iterable[Mark]) -> str:
    parts, read = [], 0
    for mark in sorted(set(marks)):
        if mark.start < read:
            raise ValueError("two marks overlap")
        parts += [text[read : mark.start], f"[{mark.key}:: {text[mark.start : mark.end]}]"]
        read = mark.end
    return "".join([*parts, text[read:]])
