"""Labels for a person's note: always a proposal, and one that adds marks and nothing else."""

import re
from collections import Counter
from dataclasses import asdict
from typing import Any

from knowledge.actions.content import Body, read_body
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal, file_proposal
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.protocol import Report, Saving, enclosed, invalid
from knowledge.messages import say
from knowledge.models import Page
from knowledge.queries.assistant_labels import ACCEPTED, LabelSet, label_key
from knowledge.queries.pages import get_page
from knowledge.text.block_ids import BlockSpan
from knowledge.text.folding import clip
from knowledge.text.label_marks import Mark, marks_added, with_marks
from knowledge.text.notes import ParsedNote, marks_of, parse_note
from knowledge.text.quantities import read_quantities

_LABELLED_KINDS = ("paragraph", "item", "table", "heading")
_KEY = re.compile(r"[^\W\d][\w-]{0,19}(?: [^\W\d][\w-]{0,19}){0,2}")
_WITHIN_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]")


def note_section(note: Page) -> str:
    blocks = (f"[{block_id}] {note.body[start:end]}" for block_id, (start, end) in _places(note).items())
    return f'## Note: "{clip(note.title, 200)}" (id: {note.id})\n' + enclosed("blocks", "\n".join(blocks))


def check(note: Page, answer: Any, report: Report) -> Saving:
    places = _places(note)
    marks: list[Mark] = []
    problems = []
    for item in items_of(answer, "blocks", "block", report.remarks):
        try:
            marks += _marks_of(item, note.body, places)
        except ValueError as error:
            problems.append(f"Block {clip(item.text('blockId'), 40)}: {error}.")
    if problems:
        raise invalid(*problems)
    if not marks:
        return lambda recorder, report: report.lines.append("The answer adds no label, so nothing was proposed.")
    marks = sorted(set(marks))
    body = _marked_body(note, marks)
    old = {(placed.block, placed.label) for placed in note.parsed.labels}
    added = [placed for placed in body.parsed.labels if (placed.block, placed.label) not in old]
    keys = [f"{note.block_ids[placed.block]}:{label_key(placed.label)}" for placed in added]
    if len(added) < len(marks):
        report.remarks.append("Outside a numbered procedure, a named condition counts only if its value has a unit.")

    def save(recorder: Recorder, report: Report) -> None:
        page = get_page(recorder.actor, note.id)
        page.body, page.blocks = body.text, [list(_moved(span, marks)) for span in page.spans]
        page.remember_parse(body.parsed)
        labels = asdict(LabelSet.written_by(recorder.stamp, keys))
        page.curated = page.curated | {ACCEPTED: [*page.curated.get(ACCEPTED, ()), labels]}
        title = clip(page.title, 120)
        summary = (
            say('Add {count} labels to note "{title}"', count=len(marks), title=title)
            if marks[1:]
            else say('Add 1 label to note "{title}"', title=title)
        )
        named = ", ".join(dict.fromkeys(mark.key for mark in marks))
        reason = say("It only adds label marks: {keys}. Without them, the text is the same.", keys=clip(named, 300))
        proposal = draft_proposal(recorder, summary, reason, recorder.writes_for([page]), page.id)
        report.outcome = file_proposal(recorder, proposal)

    return save


def _places(note: Page) -> dict[str, tuple[int, int]]:
    blocks = zip(note.block_ids, note.parsed.blocks, strict=True)
    return {block_id: (block.start, block.end) for block_id, block in blocks if block.kind in _LABELLED_KINDS}


def _marks_of(item: Item, body: str, places: dict[str, tuple[int, int]]) -> list[Mark]:
    if (block_id := item.text("blockId").strip("[]")) not in places:
        raise ValueError("the task lists no such block")
    start, end = places[block_id]
    marks = [
        Mark(start + one.start, start + one.end, one.key) for one in marks_added(body[start:end], item.text("text"))
    ]
    figures = [(start + one.start, start + one.end) for one in read_quantities(body[start:end])]
    for mark in marks:
        if not _KEY.fullmatch(mark.key):
            raise ValueError(f"{clip(mark.key, 40)!r} is no key. A key is a name of up to three words")
        if _cuts(body, mark.start, figures) or _cuts(body, mark.end, figures):
            raise ValueError(f"the mark on {clip(body[mark.start : mark.end], 60)!r} cuts through a word or figure")
    return marks


def _cuts(body: str, at: int, figures: list[tuple[int, int]]) -> bool:
    """`-[temperature:: 80 °C]` and `[temperature:: 5 °C]/min` keep every character, and say something else."""
    return any(start < at < end for start, end in figures) or bool(_WITHIN_WORD.match(body, at))


def _marked_body(note: Page, marks: list[Mark]) -> Body:
    try:
        body = read_body(with_marks(note.body, marks))
    except ValueError as error:
        raise invalid("Two marks overlap.") from error
    if not _only_gains_fields(note.parsed, body.parsed, len(marks)):
        # Finding the culprit costs a reading of the note for each mark, so only the first ones are tried.
        alone = (
            one
            for one in marks[:50]
            if not _only_gains_fields(note.parsed, parse_note(with_marks(note.body, [one])), 1)
        )
        named = next((f"The mark on {clip(note.body[one.start : one.end], 60)!r}" for one in alone), "A mark")
        raise invalid(f"{named} would not be read as a label, or would break a link, tag, table or code. Leave it out.")
    return body


def _only_gains_fields(old: ParsedNote, new: ParsedNote, count: int) -> bool:
    def fields(note: ParsedNote) -> int:
        return sum(len(marks.fields) for block in note.current_blocks for marks in marks_of(block))

    def outline(note: ParsedNote) -> object:
        cited = Counter(
            one for block in note.blocks for marks in marks_of(block) for one in marks.references if one.form == "url"
        )
        blocks = [(block.kind, len(block.rows), [marks.plain for marks in marks_of(block)]) for block in note.blocks]
        return blocks, note.tags, cited, {link.reference for link in note.links}

    return fields(new) == fields(old) + count and outline(new) == outline(old)


def _moved(span: BlockSpan, marks: list[Mark]) -> BlockSpan:
    """Blocks keep their ids and stay the person's: the words are still theirs."""

    def shift(offset: int) -> int:
        return offset + sum(len(f"[{mark.key}:: ]") for mark in marks if mark.start < offset)

    return span._replace(start=shift(span.start), end=shift(span.end))
