"""Runs side by side."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from pydantic import Field

from knowledge.models import Label
from knowledge.queries import comparison
from knowledge.queries.assistant_labels import describe_assistant_labels
from knowledge.queries.comparison import AlignedStep, Difference
from knowledge.queries.listing import slice_of
from knowledge.queries.text_comparison import MOST_SENTENCES, Sentence
from knowledge.text.amounts import Amount, rounded
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, named, paged, some

_MOST_LINES = 500
_WORDING_CHARACTERS = 200
_SENTENCE_CHARACTERS = 300
_LEAD_IN_CHARACTERS = 40


class CompareNotes(Paged):
    note_ids: list[str] = Field(
        min_length=2, max_length=comparison.MOST_NOTES, description="The first is the baseline."
    )


@tool(Effect.READS)
def compare_notes(call: Call, args: CompareNotes) -> str:
    """How do these runs differ? Aligns their steps, labelled or not, and shows only the materials, tools, conditions
    and wording that differ, with units converted; then the differing text outside the steps, such as results."""
    compared = comparison.compare_notes(call.actor, args.note_ids)
    head = [f"{letter}: {named(page)}" for letter, page in zip(ascii_uppercase, compared.pages, strict=False)]
    head += [
        f"{letter}: {line}"
        for letter, page in zip(ascii_uppercase, compared.pages, strict=False)
        for line in describe_assistant_labels(page)
    ]
    if steps := [row for row in compared.rows if any(row.steps)]:
        head.append(f"{counted(len(steps), 'step')} aligned, {sum(not row.differs for row in steps)} the same in all.")
        head[-1] += " Steps that are not in the notation were read from the text." * compared.has_read_steps
    else:
        head.append("These notes have no steps.")
    if compared.text.is_cut_short:
        head.append(f"Outside the steps, only the first {MOST_SENTENCES} differing sentences of a note are compared.")
    lines = [
        (heading, line) for row in compared.rows if row.differs for heading in [_heading(row)] for line in _lines(row)
    ]
    lines += [("■ Text outside the steps", _sentences(row)) for row in compared.text.rows]
    if not lines:
        return "\n".join([*head, "Nothing differs in their steps, labels or text. Code and pictures are not compared."])
    under = headings_once()
    return paged(
        call, "\n".join(head), slice_of(lines, args.offset, _MOST_LINES), "differences", lambda one: under(*one)
    )


def _sentences(row: Sequence[Sentence | None]) -> str:
    cells = [
        f'{letter}: "{clip(one.text, _SENTENCE_CHARACTERS)}" {markers(blockId=one.block_id)}'
        for letter, one in zip(ascii_uppercase, row, strict=False)
        if one
    ]
    return f"- {'only ' * (len(cells) < len(row))}{' | '.join(cells)}"


def _heading(row: AlignedStep) -> str:
    present = [(letter, step) for letter, step in zip(ascii_uppercase, row.steps, strict=False) if step]
    if not present:
        return "■ Outside the steps"
    places = ", ".join(
        f"{letter} step {step.position + 1} {markers(blockId=step.block_id)}" for letter, step in present
    )
    return f"■ {clip(comparison.wording_of(present[0][1]), 100)} — {places}"


def _lines(row: AlignedStep) -> Iterator[str]:
    lacking = [letter for letter, step in zip(ascii_uppercase, row.steps, strict=False) if not step]
    if any(row.steps) and lacking:
        yield f"- no such step in {', '.join(lacking)}"
    for difference in row.differences:
        yield _difference(difference, with_blocks=not any(row.steps))
    if row.wording_differs:
        yield _wordings(row)


def _difference(difference: Difference, *, with_blocks: bool) -> str:
    runs = {letter: run for letter, run in zip(ascii_uppercase, difference.labels, strict=False) if run is not None}
    labels = [label for run in runs.values() for label in run]
    baseline = labels[0].amount
    is_one_each = all(len(run) <= 1 for run in runs.values())
    # What every run has would only bury what some lack.
    shared = set.intersection(*({(one.entity_id, one.made_by) for one in run} for run in runs.values()))
    cells = []
    for letter, run in runs.items():
        values = [
            _value(label, baseline, with_change=is_one_each) + (f" {markers(blockId=label.block_id)}" * with_blocks)
            for label in run
            if label.measure or (label.entity_id, label.made_by) not in shared
        ]
        cells.append(f"{letter}: {some(values if labels[0].measure else dict.fromkeys(values), 12) or '—'}")
    besides = f" (besides {len(shared)} in all)" if shared and not labels[0].measure else ""
    besides += " (read from the text)" * any(label.read for label in labels)
    return f"- {clip(difference.name, 100)}{besides} — {' | '.join(cells)}"


def _value(label: Label, baseline: Amount | None, *, with_change: bool) -> str:
    """As written, then in the baseline's unit and as a change from it."""
    written = clip(label.value, 80) + (f" from {clip(label.made_by, 60)}" if label.made_by else "")
    amount = label.amount
    if not baseline or not amount or amount.dimension != baseline.dimension:
        return written
    low, high = amount.numbers_on(baseline.scale)
    notes = []
    if amount.scale != baseline.scale:
        notes.append(f"= {low:g}{'' if low == high else f' to {high:g}'} {baseline.unit}")
    if with_change and low == high and baseline.low == baseline.high and not amount.equals(baseline):
        notes.append(f"{rounded((amount.low - baseline.low) / baseline.scale.factor):+g} {baseline.unit}".rstrip())
    return f"{written} ({', '.join(notes)})" if notes else written


def _wordings(row: AlignedStep) -> str:
    """Long steps are quoted from shortly before they part."""
    texts = {
        letter: comparison.wording_of(step) for letter, step in zip(ascii_uppercase, row.steps, strict=False) if step
    }
    start = 0
    if max(map(len, texts.values())) > _WORDING_CHARACTERS:
        parting = (at for at, column in enumerate(zip(*texts.values(), strict=False)) if len(set(column)) > 1)
        start = max(0, next(parting, min(map(len, texts.values()))) - _LEAD_IN_CHARACTERS)
    cells = (
        f'{letter}: "{"…" * bool(start)}{clip(text[start:], _WORDING_CHARACTERS)}"' for letter, text in texts.items()
    )
    return f"- wording — {' | '.join(cells)}"
