"""Block ids, carried from one version of a body to the next so that citations keep their aim."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from knowledge.text.blocks import Block
from knowledge.text.folding import digest, one_line
from knowledge.text.notes import parse_note

_ITEM_MARKER = re.compile(r"^\s*(?:\d+[.)]|[-*+])\s+")
_LINE_END = re.compile(r"\r\n?|\n")
_WRAP = re.compile(r"[\r\n][ \t>]*")
_LEAST_LIKENESS = 50
_COMPARED_CHARACTERS = 2000
# Past these sizes the quadratic comparisons give way to matching by text alone, or within a band.
_MOST_ALIGNED = 20_000
_BAND = 10


class BlockSpan(NamedTuple):
    """One entry of a page's stored block map."""

    id: str
    start: int
    end: int
    by_person: bool


def wording_of(text: str, kind: str) -> str:
    """What a block says. Prose may be rewrapped or renumbered and a table padded, but in code every space counts."""
    if kind in ("paragraph", "item"):
        return _words(_WRAP.sub(" ", text))
    lines = _LINE_END.split(text)
    return "\n".join(map(one_line, lines) if kind in ("table", "heading") else lines)


def wordings_at(body: str, spans: Sequence[BlockSpan], blocks: Sequence[Block]) -> list[str]:
    """The wording of stored spans, each read as the kind of the parsed block in which it begins."""
    starts = [block.start for block in blocks]
    kinds = (blocks[max(0, bisect_right(starts, span.start) - 1)].kind if blocks else "" for span in spans)
    return [wording_of(body[span.start : span.end], kind) for span, kind in zip(spans, kinds, strict=True)]


def _words(text: str) -> str:
    marker = _ITEM_MARKER.match(text)
    return one_line(text[marker.end() :] if marker else text)


def assign_ids(
    body: str,
    blocks: Sequence[Block],
    *,
    seed: str,
    by_person: bool,
    old_body: str = "",
    old_spans: Sequence[BlockSpan] = (),
    persons_wording: Collection[str] = (),
    old_blocks: Sequence[Block] = (),
    ids_before: Sequence[str] = (),
) -> list[BlockSpan]:
    """The block map of `body`. Blocks whose wording is in `persons_wording` stay a person's wherever they came from.

    To map only the last blocks, give the ids of the unchanged ones before them. `old_blocks` saves parsing `old_body`.
    """
    new = [_words(body[block.start : block.end]) for block in blocks]
    old = [_words(old_body[span.start : span.end]) for span in old_spans]

    @cache
    def old_wordings() -> list[str]:
        return wordings_at(old_body, old_spans, old_blocks or parse_note(old_body).blocks)

    def is_persons(block: Block, origin: int | None) -> bool:
        text = body[block.start : block.end]
        if persons_wording and wording_of(text, block.kind) in persons_wording:
            return True
        if origin is None or old_spans[origin].by_person == by_person:
            return by_person
        span = old_spans[origin]
        is_kept = text == old_body[span.start : span.end] or wording_of(text, block.kind) == old_wordings()[origin]
        return span.by_person if is_kept else by_person

    origins = _match(old, new)
    written = {block.written_id for block in blocks if block.written_id}
    # A removed block's id is not handed to another, or its citations would point at the wrong text.
    reserved = {*written, *ids_before, *(span.id for span in old_spans)}
    used: set[str] = set()
    spans = []
    for position, block in enumerate(blocks):
        origin = origins.get(position)
        if block.written_id and block.written_id not in used:
            block_id = block.written_id
        elif origin is not None and old_spans[origin].id not in written:
            block_id = old_spans[origin].id
        else:
            block_id = _fresh_id(f"{seed}:{len(ids_before) + position}:{new[position]}", reserved)
        used.add(block_id)
        spans.append(BlockSpan(block_id, block.start, block.end, is_persons(block, origin)))
    return spans


def ids_at(spans: Sequence[BlockSpan], blocks: Sequence[Block]) -> list[str]:
    """The stored id of each parsed block. It goes by offset, since a newer parser may cut an old body differently."""
    if not spans:
        return [""] * len(blocks)
    starts = [span.start for span in spans]
    return [spans[max(0, bisect_right(starts, block.start) - 1)].id for block in blocks]


def id_at(blocks: Sequence[Sequence[Any]], offset: int) -> str:
    """The id of the block that holds `offset`, from a page's stored block map."""
    return str(blocks[max(0, bisect_right(blocks, offset, key=lambda entry: entry[1]) - 1)][0]) if blocks else ""


def _fresh_id(material: str, reserved: set[str]) -> str:
    while (block_id := digest(material)[:8]) in reserved:
        material += "+"
    reserved.add(block_id)
    return block_id


def _match(old: list[str], new: list[str]) -> dict[int, int]:
    """For each new block that continues an old one, the old one's position: unchanged, then moved, then edited."""
    if not old:
        return {}
    origins = dict(_aligned(old, new))
    in_place = sorted(origins.items())
    taken = set(origins.values())
    elsewhere: dict[str, deque[int]] = defaultdict(deque)
    for position, wording in enumerate(old):
        if position not in taken:
            elsewhere[wording].append(position)
    for position, wording in enumerate(new):
        if position not in origins and elsewhere[wording]:
            origins[position] = elsewhere[wording].popleft()
    taken = set(origins.values())
    for (new_from, old_from), (new_to, old_to) in zip(
        [(-1, -1), *in_place], [*in_place, (len(new), len(old))], strict=True
    ):
        new_gap = [position for position in range(new_from + 1, new_to) if position not in origins]
        old_gap = [position for position in range(old_from + 1, old_to) if position not in taken]
        origins.update(_edited(old, old_gap, new, new_gap))
    return origins


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    shortest = min(len(old), len(new))
    head = next((count for count in range(shortest) if old[count] != new[count]), shortest)
    tail = next((count for count in range(shortest - head) if old[-1 - count] != new[-1 - count]), shortest - head)
    yield from ((position, position) for position in range(head))
    yield from ((len(new) - back, len(old) - back) for back in range(1, tail + 1))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_ALIGNED:
        return
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(wording, len(numbers)) for wording in side] for side in (old, new)]
    for run in LCSseq.editops(sides[0], sides[1]).as_matching_blocks():
        yield from ((head + run.b + step, head + run.a + step) for step in range(run.size))


def _edited(old: list[str], old_gap: list[int], new: list[str], new_gap: list[int]) -> dict[int, int]:
    """Pair the likeliest blocks between two unchanged ones."""
    pairs = []
    for rank, new_position in enumerate(new_gap):
        centre = rank * len(old_gap) // len(new_gap)
        for old_position in old_gap[max(0, centre - _BAND) : centre + _BAND]:
            likeness = fuzz.ratio(old[old_position][:_COMPARED_CHARACTERS], new[new_position][:_COMPARED_CHARACTERS])
            if likeness >= _LEAST_LIKENESS:
                pairs.append((-likeness, new_position, old_position))
    origins: dict[int, int] = {}
    taken = set()
    for _, new_position, old_position in sorted(pairs):
        if new_position not in origins and old_position not in taken:
            origins[new_position] = old_position
            taken.add(old_position)
    return origins
