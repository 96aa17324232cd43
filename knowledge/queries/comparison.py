"""Several runs side by side: their steps aligned, and what differs within each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Label, Page, Step
from knowledge.queries.pages import LabelledStep, get_page
from knowledge.queries.procedures import NoteReading, labels_of
from knowledge.queries.text_comparison import TextDifferences, differing_text
from knowledge.refusals import Refusal
from knowledge.text.alignment import align
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.labels import entity_id, entity_key
from knowledge.text.plain import readable, searchable
from knowledge.text.tokens import terms

MOST_NOTES = 8
MOST_STEPS = 200

# Search terms leave these out, but `-20 °C` is not `20 °C`. A dash after a word or number is a hyphen or a range.
_SIGN = re.compile(r"[<>≤≥±%]|(?<![\w)%°])[-−](?=\d)")
_SCRIPT_TAG = re.compile("</?su[bp]>", re.IGNORECASE)


@dataclass(frozen=True)
class Difference:
    """`labels` has each run's labels for one role or condition, and is None for a run without the step."""

    name: str
    labels: list[list[Label] | None]


@dataclass(frozen=True)
class AlignedStep:
    """`steps` has an entry for each run. All are None in the row of the labels outside any step."""

    steps: list[Step | None]
    differences: list[Difference]
    wording_differs: bool

    @property
    def differs(self) -> bool:
        return bool(self.differences) or self.wording_differs or any(self.steps) != all(self.steps)


@dataclass(frozen=True)
class Comparison:
    pages: list[Page]
    rows: list[AlignedStep]
    text: TextDifferences = field(default_factory=TextDifferences)
    has_read_steps: bool = False


def compare_notes(actor: Actor, note_ids: Sequence[str]) -> Comparison:
    pages = list(dict.fromkeys(get_page(actor, note_id) for note_id in note_ids))
    if not 2 <= len(pages) <= MOST_NOTES:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "Give noteIds of 2 to {most_notes} different notes, not {count}.",
                most_notes=MOST_NOTES,
                count=len(pages),
            ),
        )
    readings = [NoteReading(page) for page in pages]
    labels = [labels_of(actor, page) for page in pages]
    runs = [_steps(reading, stored) for reading, stored in zip(readings, labels, strict=True)]
    rows = []
    for positions in align([[_words(one.step, [*one.labels, *one.values]) for one in run] for run in runs]):
        rows.append(_row([None if at is None else run[at] for run, at in zip(runs, positions, strict=True)]))
    in_steps = {id(label) for run in runs for step in run for label in step.labels}
    if outside := _differences([[label for label in stored if id(label) not in in_steps] for stored in labels]):
        rows.append(AlignedStep([None] * len(pages), outside, wording_differs=False))
    return Comparison(pages, rows, differing_text(readings), any(step.is_read for run in runs for step in run))


def _row(steps: list[LabelledStep | None]) -> AlignedStep:
    stored = [step.step if step else None for step in steps]
    values = [[*step.labels, *step.values] if step else None for step in steps]
    differences = _differences(values)
    # What was read from the text is always shown with its sentence.
    is_read = any(label.read for one in differences for run in one.labels for label in run or ())
    return AlignedStep(stored, differences, is_read or _wording_differs(stored, values))


def wording_of(step: Step) -> str:
    """Without tables, whose cells are labels."""
    lines = [readable(line) for line in step.text.splitlines() if not line.lstrip().startswith("|")]
    return one_line(": ".join(filter(None, [step.title, " ".join(lines)])))


def _steps(reading: NoteReading, labels: list[Label]) -> list[LabelledStep]:
    if len(reading.steps) > MOST_STEPS:
        title = clip(reading.page.title, 80)
        raise Refusal(
            "TOO_LARGE",
            say(
                '"{title}" has more than {most_steps} steps. Read them with get_note_steps.',
                title=title,
                most_steps=MOST_STEPS,
            ),
        )
    return reading.with_labels(labels)


def _words(step: Step, labels: list[Label]) -> set[str]:
    """What tells one step from another. The values of conditions are left out, since runs vary them."""
    named = {label.entity_id if label.role != "attribute" else f"measure:{label.measure}" for label in labels}
    return {*_prose(step, labels), *named}


def _prose(step: Step, labels: list[Label]) -> list[str]:
    """The step's words apart from those of `labels`."""
    labelled = {term for label in labels for term in terms(searchable(f"{label.role} {label.name} {label.value}"))}
    return [term for term in terms(searchable(wording_of(step))) if term not in labelled]


def _wording_differs(steps: list[Step | None], labels: list[list[Label] | None]) -> bool:
    of_all = [label for run in labels for label in run or ()]
    if len({tuple(_prose(step, of_all)) for step in steps if step}) > 1:
        return True
    # A word that a label has too, like the 2 in `2 times for [time:: 2 h]`, is excused only once.
    counts = [
        (_counted(wording_of(step)), _counted(" ; ".join(f"{one.name} {one.value}" for one in run or ())))
        for step, run in zip(steps, labels, strict=True)
        if step
    ]
    return any(words - labelled - others for (words, labelled), (others, _) in permutations(counts, 2))


def _counted(text: str) -> Counter[str]:
    signs = (sign.replace("−", "-") for sign in _SIGN.findall(_SCRIPT_TAG.sub("", text)))
    return Counter([*terms(searchable(text)), *signs])


def _differences(runs: list[list[Label] | None]) -> list[Difference]:
    groups: dict[tuple[str, ...], Difference] = {}
    for position, labels in enumerate(runs):
        for label in labels or ():
            identity = (label.role, label.qualified_name or label.measure, label.subject_id)
            if identity not in groups:
                name = f"{label.subject} {label.name or label.measure or label.role}".strip()
                groups[identity] = Difference(name, [None if run is None else [] for run in runs])
            group = groups[identity].labels[position]
            assert group is not None
            group.append(label)
    return [group for group in groups.values() if not _all_agree([run for run in group.labels if run is not None])]


def _all_agree(runs: list[list[Label]]) -> bool:
    return all(_agree(runs[0], other) for other in runs[1:])


def _agree(ones: list[Label], others: list[Label]) -> bool:
    """Order counts among the values of a measure, as in a firing schedule, but not among materials."""
    if not any(label.measure for label in ones):
        return {_identity(label) for label in ones} == {_identity(label) for label in others}
    return len(ones) == len(others) and all(map(_same_value, ones, others))


def _identity(label: Label) -> tuple[object, ...]:
    """An ingot from one run is not the ingot from another."""
    amount = label.amount
    what = (amount.dimension, amount.low, amount.high, fold_name(amount.remark)) if amount else (label.entity_id,)
    return *what, fold_name(label.made_by)


def _same_value(one: Label, other: Label) -> bool:
    mine, theirs = one.amount, other.amount
    if mine and theirs:
        return mine.equals(theirs) and entity_key(mine.remark) == entity_key(theirs.remark)
    return entity_id("attribute", one.value) == entity_id("attribute", other.value)
