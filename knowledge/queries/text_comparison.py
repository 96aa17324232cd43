"""What several notes say outside their steps, such as their results, where they do not all say the same."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.queries.procedures import NoteReading
from knowledge.text.alignment import align
from knowledge.text.current import BLANK
from knowledge.text.folding import fold_name
from knowledge.text.inline import read_inline
from knowledge.text.sentences import sentence_spans
from knowledge.text.tokens import STOP_WORDS, terms

MOST_SENTENCES = 200
_NOT_COMPARED = ("title", "date", "created", "updated", "modified", "id", "aliases", "layout", "date created")


@dataclass(frozen=True)
class Sentence:
    text: str
    block_id: str


@dataclass(frozen=True)
class TextDifferences:
    """Each row has an entry for each note: like sentences side by side, and None where a note has no such one."""

    rows: Sequence[Sequence[Sentence | None]] = ()
    is_cut_short: bool = False


def differing_text(readings: Sequence[NoteReading]) -> TextDifferences:
    notes = [{fold_name(one.text): one for one in _outside_steps(reading)} for reading in readings]
    shared = set.intersection(*map(set, notes))
    own = [[one for key, one in note.items() if key not in shared] for note in notes]
    words = [[set(terms(one.text)) - STOP_WORDS for one in note[:MOST_SENTENCES]] for note in own]
    rows = [[None if at is None else note[at] for note, at in zip(own, row, strict=True)] for row in align(words)]
    return TextDifferences(rows, any(len(note) > MOST_SENTENCES for note in own))


def _outside_steps(reading: NoteReading) -> Iterator[Sentence]:
    note, steps = reading.note, reading.steps
    starts = [placed.start for placed in steps]
    marked = {block for step in note.steps for block in step.blocks}
    for position, (block, block_id) in enumerate(zip(note.current_blocks, reading.block_ids, strict=True)):
        if position == 0 and note.front_matter.end:
            fields = ((key, values) for key, values in note.front_matter.values.items() if key not in _NOT_COMPARED)
            yield from (Sentence(f"{key}: {', '.join(values)}", block_id) for key, values in fields if values)
        elif block.kind in ("paragraph", "item", "table") and position not in marked:
            text = note.current_text[block.start : block.end]
            for start, end in sentence_spans(text):
                before = steps[at - 1] if (at := bisect_right(starts, block.start + end - 1)) else None
                is_in_step = before and before.stored is None and block.start + start < before.end
                if not is_in_step and (plain := read_inline(text[start:end].replace(BLANK, "")).plain):
                    yield Sentence(plain, block_id)
