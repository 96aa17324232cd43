"""The three-way merge by blocks behind undo, proposals, stale forms and re-imports.

Blocks are known by their ids, so edits to different blocks never meet. Two edits to one block are merged by lines.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeVar

from rapidfuzz import fuzz, process

from knowledge.text.block_ids import BlockSpan, assign_ids
from knowledge.text.merging import merge, shared_runs
from knowledge.text.notes import parse_note

Value = TypeVar("Value")

# No block's id has a space.
_START, _END, _BETWEEN_BLOCKS = " start", " end", " "
_NUMBER = re.compile(r"[ \t]*\d{1,9}[.)] |")
_ITEM = re.compile(r"[ \t>]*(?:\d{1,9}[.)]|[-*+]) ")
_HEADING = re.compile(r"#{1,6}[ \t]")
_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n.*\n(?:---|\.\.\.)\s*", re.DOTALL)
_TABLE_HEAD = re.compile(r".*\|.*(?=\n[ \t>|:]*-[ \t|:-]*\r?(?:\n|$))")
_WRITTEN_LINE = re.compile(r"[^\s>][^\r\n]*")
_LEAST_LIKENESS = 60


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
    removed: str = ""
    """What ours had removed, and is now back."""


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
    """A link's definition is in no block, and is known by its text. A line without words is known by its place too."""
    read, previous = 0, _START
    for span in (*version.spans, BlockSpan(_END, len(version.text), len(version.text), False)):
        for line in _WRITTEN_LINE.finditer(version.text, read, max(read, span.start)):
            place = "" if any(map(str.isalnum, line[0])) else previous
            start = max(read, version.text.rfind("\n", 0, line.start()) + 1)
            yield BlockSpan(_BETWEEN_BLOCKS + line[0] + place, start, line.end(), False)
        yield span._replace(start=max(read, span.start))
        read, previous = max(read, span.end), span.id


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
        after = dict(pairwise(key for key in places if key not in arriving))
        for previous, replaced, keys in runs:
            previous = replaced[-1] if replaced else previous
            added = self._added_after(previous, after)
            shared = min(len(added), len(keys))
            # Notes repeat their lines, so two additions are one only at one place, and if one is how the other begins.
            if shared and _texts(self.ours, added[:shared]) == _texts(self.theirs, keys[:shared]):
                shared *= self.base.keys().isdisjoint(keys[:shared])
                previous, keys = (added[shared - 1] if shared else previous), keys[shared:]
                replaced = [] if shared else replaced
            elif added and self._goes_first(added[0], keys):
                previous = added[-1]
            if any(key not in self.base for key in keys):
                self._clash_over([key for key in replaced if key not in self.ours])
            for key in keys:
                insert(key, previous)
                previous = key
        return self._with_front_matter_first([key for key in _walked(after) if self.kept.get(key)])

    def _added_after(self, key: str, after: dict[str, str]) -> list[str]:
        """Our additions at this place, past the blocks that either side removed."""
        added: list[str] = []
        while (key := after[key]) not in self.theirs or (key in self.base and key not in self.ours):
            if key not in self.base:
                added.append(key)
            elif added:
                break
        return added

    def _goes_first(self, ours: str, theirs: list[str]) -> bool:
        """Whether our addition belongs to what stands before it, and would be cut off by theirs."""
        text, others = self.ours[ours].text, _texts(self.theirs, theirs)
        opens_a_section = any(map(_HEADING.match, others)) and not _HEADING.match(text)
        is_quoted = ">" in self.sides[1].gap_before[ours] and not others[0].lstrip().startswith(">")
        return opens_a_section or is_quoted or _indent(text) > _indent(others[0])

    def _with_front_matter_first(self, order: list[str]) -> list[str]:
        """Anywhere else it would be text, and a note has only one."""
        firsts = dict.fromkeys(list(side)[1] for side in (self.theirs, self.ours))
        fronts = [key for key in firsts if (block := self.kept.get(key)) and _FRONT_MATTER.fullmatch(block.text)]
        if not (fronts := [key for key in fronts if key in order]):
            return order
        self.clashes += [Clash(key, self.ours[key].text) for key in fronts[1:]]
        return [_START, fronts[0], *(key for key in order[1:] if key not in fronts)]

    def _their_runs(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """The block before each stretch that they added or moved, the blocks that it replaces, and its own."""
        for previous, old, new in _differing(list(self.base), list(self.theirs)):
            if new:
                yield previous, [key for key in old if key not in self.theirs], new

    def _our_replacements(self) -> dict[str, str]:
        """A block that was rewritten outright, or moved and edited, has a new id. It is told by its place or words."""
        found = {
            gone: added
            for _, old, new in _differing(list(self.base), list(self.ours))
            for gone, added in zip(
                [key for key in old if key not in self.ours], [key for key in new if key not in self.base], strict=False
            )
        }
        taken = {*self.base, *found.values()}
        unpaired = {key: block.text for key, block in self.ours.items() if key not in taken}
        for key, block in self.base.items() if unpaired else ():
            if key in self.ours or key in found or self.theirs.get(key, _Block("")).text == block.text:
                continue
            if best := process.extractOne(block.text, unpaired, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS):
                found[key] = best[2]
                del unpaired[best[2]]
        return found

    def _clash_over(self, rewritten: list[str]) -> None:
        """They rewrote these blocks, which we had rewritten too, or removed."""
        for key in rewritten:
            if (ours := self.replacements.get(key)) and ours not in self.theirs:
                self.clashes.append(Clash(ours, self.ours[ours].text))
                self.kept[ours] = None
            elif not ours:
                self.clashes.append(Clash(key, "", self.base[key].text))

    def joined(self) -> Version:
        parts, spans, length = [], [], 0
        for (previous, key), block in zip(pairwise(self.order), self._without_orphans(), strict=True):
            parts += [gap := self._gap(previous, key), block.text]
            length += len(gap)
            if not key.startswith(_BETWEEN_BLOCKS):
                spans.append(BlockSpan(key, length, length + len(block.text), block.by_person))
            length += len(block.text)
        return Version("".join(parts), spans)

    def _without_orphans(self) -> Iterator[_Block]:
        """What lay in a list item that has gone is moved out, or its indentation would make it code."""
        nested = {key for side in (self.ours, self.theirs) for key in _within_items(side)}
        blocks = {key: block for key in self.order[1:] if (block := self.kept[key])}
        orphans, shift = nested - set(_within_items(blocks)), 0
        for key, block in blocks.items():
            if _indent(block.text) < shift or not shift:
                shift = _indent(block.text) if key in orphans else 0
            indentation = re.match(r"[ \t]*", block.text)
            assert indentation is not None
            cut = next(at for at in range(len(indentation[0]) + 1) if len(indentation[0][:at].expandtabs(4)) >= shift)
            yield block._replace(text=re.sub(rf"(?m)^{indentation[0][:cut]}", "", block.text)) if cut else block

    def _gap(self, previous: str, key: str) -> str:
        base, ours, theirs = (side.gaps.get((previous, key)) for side in self.sides)
        for gap in (_either(base, ours, theirs), ours, theirs):
            if gap is not None:
                return gap
        if previous == _START or key == _END:
            return "" if previous == _START else self.sides[1].gap_before[_END]
        own = next(side.gap_before[key] for side in self.sides[1:] if key in side.blocks)
        if ">" in own and (before := self.kept[previous]) and before.text.lstrip().startswith(">"):
            return own
        newline = "\r\n" if "\r\n" in own else "\n"
        are_items = all(_ITEM.match(block.text) for block in (self.kept[previous], self.kept[key]) if block)
        return newline if are_items and own.count("\n") < 2 else 2 * newline


def _texts(blocks: dict[str, _Block], keys: list[str]) -> list[str]:
    return [blocks[key].text for key in keys]


def _indent(text: str) -> int:
    head = text[:200].expandtabs(4)
    return len(head) - len(head.lstrip(" "))


def _within_items(blocks: dict[str, _Block]) -> Iterator[str]:
    """The blocks that are indented under a list item."""
    outermost = None
    for key, block in blocks.items():
        if outermost is not None and _indent(block.text) > outermost:
            yield key
        else:
            outermost = _indent(block.text) if _ITEM.match(block.text) else None


def _either(base: Value, ours: Value, theirs: Value) -> Value:
    return ours if theirs == base else theirs


def _merged_within(base: str, ours: str, theirs: str) -> str | None:
    """An item that one side only renumbered is still the other side's to edit."""
    # Rows that were written under one header would say something else under another.
    if len({head and "".join(head[0].split()) for head in map(_TABLE_HEAD.match, (base, ours, theirs))}) > 1:
        return None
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
