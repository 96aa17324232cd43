"""The three-way merge by blocks behind undo, proposals, stale forms and re-imports.

Blocks are known by their ids, so edits to different blocks never meet. Two edits to one block are merged by lines.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeVar

from knowledge.text.block_ids import BlockSpan, assign_ids
from knowledge.text.merging import merge, shared_runs
from knowledge.text.notes import parse_note

Value = TypeVar("Value")

# No block's id has a space.
_START, _END, _BETWEEN_BLOCKS = " start", " end", " "
_NUMBER = re.compile(r"[ \t]*\d{1,9}[.)] |")
_ITEM = re.compile(r"[ \t>]*(?:\d{1,9}[.)]|[-*+]) ")


class Version(NamedTuple):
    text: str
    spans: Sequence[BlockSpan] = ()

    def edited(self, text: str, *, by_person: bool = False, seed: str = "") -> "Version":
        """`text` as a later version of this one, whose blocks keep their ids. `seed` sets new ids apart."""
        if text == self.text:
            return self
        blocks = parse_note(text).blocks
        return Version(
            text, assign_ids(text, blocks, seed=seed, by_person=by_person, old_body=self.text, old_spans=self.spans)
        )


class Clash(NamedTuple):
    """`ours` is the text that gave way. It is empty where ours had removed the block."""

    block_id: str
    ours: str


@dataclass(frozen=True)
class MergedBlocks:
    """Where the sides clash, `version` follows theirs."""

    version: Version
    clashes: list[Clash] = field(default_factory=list)


class _Block(NamedTuple):
    text: str
    by_person: bool = False


class _Side:
    def __init__(self, version: Version) -> None:
        self.blocks = {_START: _Block("")}
        self.gaps: dict[tuple[str, str], str] = {}
        self.gap_before: dict[str, str] = {}
        previous, read = _START, 0
        for span in _with_what_lies_between(version):
            key = span.id
            while key in self.blocks:
                key += "+"
            self.blocks[key] = _Block(version.text[span.start : span.end], span.by_person)
            self.gaps[previous, key] = self.gap_before[key] = version.text[read : span.start]
            previous, read = key, span.end


def _with_what_lies_between(version: Version) -> Iterator[BlockSpan]:
    """A link's definition is in no block, and is known by its text."""
    read = 0
    for span in (*version.spans, BlockSpan(_END, len(version.text), len(version.text), False)):
        if between := version.text[read : span.start].strip():
            start = version.text.index(between, read)
            yield BlockSpan(_BETWEEN_BLOCKS + between, start, start + len(between), False)
        yield span._replace(start=max(read, span.start))
        read = max(read, span.end)


def merge_texts(base: str, ours: str, theirs: str) -> MergedBlocks:
    """For texts that have no block ids of their own."""
    first = Version("").edited(base)
    return merge_blocks(first, first.edited(ours, seed="ours"), first.edited(theirs, seed="theirs"))


def merge_blocks(base: Version, ours: Version, theirs: Version) -> MergedBlocks:
    """`ours`, with the changes that lead from `base` to `theirs`."""
    if ours == base or theirs == base:
        return MergedBlocks(theirs if ours == base else ours)
    merging = _Merging(_Side(base), _Side(ours), _Side(theirs))
    return MergedBlocks(merging.joined(), merging.clashes)


class _Merging:
    def __init__(self, base: _Side, ours: _Side, theirs: _Side) -> None:
        self.sides = base, ours, theirs
        self.base, self.ours, self.theirs = (side.blocks for side in self.sides)
        self.clashes: list[Clash] = []
        self.replacements = self._our_replacements()
        self.kept = {key: self._merged(key) for key in self.ours | self.theirs}
        self._clash_over([key for key in self.base if key in self.theirs and key not in self.ours and self.kept[key]])
        self.order = self._ordered()

    def _merged(self, key: str) -> _Block | None:
        base, ours, theirs = (blocks.get(key) for blocks in (self.base, self.ours, self.theirs))
        was, mine, other = (block and block.text for block in (base, ours, theirs))
        if other == was and mine == was:
            return _either(base, ours, theirs)
        if other in (was, mine):
            return ours
        if mine == was:
            return theirs
        if base and ours and theirs and (text := _merged_within(base.text, ours.text, theirs.text)) is not None:
            return _Block(text, ours.by_person or theirs.by_person)
        if mine is not None:
            self.clashes.append(Clash(key, mine))
        return theirs

    def _ordered(self) -> list[str]:
        """Our order, in which a removed block still holds its place. What they added or moved follows its neighbour."""
        after = dict(pairwise(self.ours))

        def insert(key: str, previous: str) -> None:
            after[previous], after[key] = key, after[previous]

        for previous, key in pairwise(self.base):
            if key not in self.ours:
                insert(key, previous)
        places = _walked(after)
        runs = list(self._their_runs())
        arriving = {key for _, _, keys in runs for key in keys}
        ours_added = {block.text for key, block in self.ours.items() if key not in self.base and key not in arriving}
        after = dict(pairwise(key for key in places if key not in arriving))
        for previous, replaced, keys in runs:
            fresh = [key for key in keys if key in self.base or self.theirs[key].text not in ours_added]
            if any(key not in self.base for key in fresh):
                self._clash_over([key for key in replaced if key not in self.ours])
            previous = replaced[-1] if replaced else previous
            for key in fresh:
                insert(key, previous)
                previous = key
        return [key for key in _walked(after) if self.kept.get(key)]

    def _their_runs(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """The block before each stretch that they added or moved, the blocks that it replaces, and its own."""
        for previous, old, new in _differing(list(self.base), list(self.theirs)):
            if new:
                yield previous, [key for key in old if key not in self.theirs], new

    def _our_replacements(self) -> dict[str, str]:
        """A block that was rewritten outright has a new id. It is told by standing where the old one stood."""
        return {
            gone: added
            for _, old, new in _differing(list(self.base), list(self.ours))
            for gone, added in zip(
                [key for key in old if key not in self.ours], [key for key in new if key not in self.base], strict=False
            )
        }

    def _clash_over(self, rewritten: list[str]) -> None:
        """They rewrote these blocks, which we had rewritten too, or removed."""
        for key in rewritten:
            if (ours := self.replacements.get(key)) and ours not in self.theirs:
                self.clashes.append(Clash(ours, self.ours[ours].text))
                self.kept[ours] = None
            elif not ours:
                self.clashes.append(Clash(key, ""))

    def joined(self) -> Version:
        parts, spans, length = [], [], 0
        for previous, key in pairwise(self.order):
            block = self.kept[key]
            assert block is not None
            parts += [gap := self._gap(previous, key), block.text]
            length += len(gap)
            if not key.startswith(_BETWEEN_BLOCKS):
                spans.append(BlockSpan(key, length, length + len(block.text), block.by_person))
            length += len(block.text)
        return Version("".join(parts), spans)

    def _gap(self, previous: str, key: str) -> str:
        base, ours, theirs = (side.gaps.get((previous, key)) for side in self.sides)
        for gap in (_either(base, ours, theirs), ours, theirs):
            if gap is not None:
                return gap
        if previous == _START or key == _END:
            return "" if previous == _START else self.sides[1].gap_before[_END]
        own = next(side.gap_before[key] for side in self.sides[1:] if key in side.blocks)
        newline = "\r\n" if "\r\n" in own else "\n"
        are_items = all(_ITEM.match(block.text) for block in (self.kept[previous], self.kept[key]) if block)
        return newline if are_items and own.count("\n") < 2 else 2 * newline


def _either(base: Value, ours: Value, theirs: Value) -> Value:
    return ours if theirs == base else theirs


def _merged_within(base: str, ours: str, theirs: str) -> str | None:
    """An item that one side only renumbered is still the other side's to edit."""
    numbers = [found[0] for text in (base, ours, theirs) if (found := _NUMBER.match(text))]
    rests = [text[len(number) :] for text, number in zip((base, ours, theirs), numbers, strict=True)]
    merged = merge(*rests, keeps_both_additions=True)
    return _either(*numbers) + merged.text if merged.is_clean else None


def _walked(after: dict[str, str]) -> list[str]:
    keys = [_START]
    while keys[-1] != _END:
        keys.append(after[keys[-1]])
    return keys


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each stretch in which two orders differ: the shared block before it, and its blocks in each."""
    old_at = new_at = 0
    for old_start, new_start, size in shared_runs(old, new):
        if (old_start, new_start) != (old_at, new_at):
            yield old[old_at - 1], old[old_at:old_start], new[new_at:new_start]
        old_at, new_at = old_start + size, new_start + size
