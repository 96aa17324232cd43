"""A labelled procedure note made from a file. Its labels and figures stand only if the file has them."""

import re
from dataclasses import asdict
from typing import Any

from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.notes import name_pages, new_note
from knowledge.actions.operation import Recorder
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.protocol import Report, Saving, invalid, text_for_task
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Material, Task
from knowledge.queries.assistant_labels import WRITTEN, LabelSet, label_key
from knowledge.refusals import Refusal
from knowledge.text.figures import missing_figures
from knowledge.text.folding import clip, one_line
from knowledge.text.label_marks import without_marks
from knowledge.text.notes import parse_note
from knowledge.text.number_words import numbers_in_words
from knowledge.text.quantities import read_quantities
from knowledge.text.quotes import locate_quote

_MOST_STEPS = 200
_LIST_MARKER = re.compile(r"^(?:\d+[.)]|[-*+]) ")


def check(actor: Actor, task: Task, source: Material, answer: Any, report: Report) -> Saving:
    items = items_of(answer, "steps", "step", report.remarks)
    if not items:
        return lambda recorder, report: report.lines.append("The answer has no steps, so no note was made.")
    if len(items) > _MOST_STEPS:
        raise invalid(f"A procedure has at most {_MOST_STEPS} steps.")
    text = text_for_task(actor, source).whole()
    steps = [_LIST_MARKER.sub("", one_line(item.text("text"))) for item in items]
    if not all(steps):
        raise invalid("Each step needs its text.")
    title = Item(answer if isinstance(answer, dict) else {}, "the answer", report.remarks).text("title")
    _require_figures_and_ask_once(task, {"the title": title} | {f"step {n}": s for n, s in enumerate(steps, 1)}, text)
    lines = [
        f"{number}. {_with_found_labels(item, step, text)}{_citation(item, step, source, text)}"
        for number, (item, step) in enumerate(zip(items, steps, strict=True), start=1)
    ]
    heading = "手順" if task.data["language"] == "ja" else "Procedure"
    body = "\n".join(["---", f'derived_from: "[[source:{source.source_id}]]"', "---", f"## {heading}", *lines, ""])
    note = new_note(actor, title or clip(f"{heading}: {source.title}", 200), body, folder=task.data["folder"])
    labels = [placed.label for placed in note.parsed.labels]
    if strays := [label.value for label in labels if label.links or not _is_in(text, label.value)]:
        raise invalid(f"Write each label as [key:: value], in the source's words. Not so: {clip(strays[0], 80)!r}.")

    def save(recorder: Recorder, report: Report) -> None:
        note.details = {WRITTEN: asdict(LabelSet.written_by(recorder.stamp, map(label_key, labels)))}
        take_free_paths(actor, [note])
        recorder.operation.summary = say('Write the procedure of "{title}"', title=clip(source.title, 120))
        recorder.save(note)
        report.lines += [
            f"Created {name_pages([note])}. Steps: {len(steps)}. Labels: {len(labels)}.",
            f"noteId: {note.id}",
            "The labels are shown as yours. They enter PROV once a person accepts them on the note's page.",
        ]

    return save


def _is_in(text: str, value: str) -> bool:
    return "[[" not in value and locate_quote(text, value, least=1) is not None


def _require_figures_and_ask_once(task: Task, parts: dict[str, str], text: str) -> None:
    """A word that the source lacks can stay as the assistant's wording, without its mark. A figure cannot."""
    figures, values = [], []
    for name, part in parts.items():
        plain, marks = without_marks(part, lambda mark, value: False)
        figures += [
            f"The source does not have {figure} ({name})." for figure in missing_figures(_in_digits(plain), [text])
        ]
        marked = (plain[mark.start : mark.end] for mark in marks)
        values += [
            f"{clip(one, 80)!r} ({name}) is not in the source's words." for one in marked if not _is_in(text, one)
        ]
    if (figures or values) and not task.data.get("was_sent_back"):
        Task.objects.filter(id=task.id).update(data=task.data | {"was_sent_back": True})
        raise Refusal(
            "NEEDS_REVISION",
            say(
                "{problems} Nothing was saved. Copy the source's words and submit again; a value that is still"
                " not found then loses its label.",
                problems=" ".join([*figures, *values][:20]),
            ),
        )
    if figures:
        raise invalid(*figures)


def _in_digits(step: str) -> str:
    """`two days` is as much a figure as `2 days`. Without a unit, such a word is just a word."""
    for value, start, end in reversed(list(numbers_in_words(step))):
        if any(one.unit and not one.start for one in read_quantities(f"{value:g}{step[end : end + 20]}")):
            step = f"{step[:start]}{value:g}{step[end:]}"
    return step


def _with_found_labels(item: Item, step: str, text: str) -> str:
    kept, removed = without_marks(step, lambda mark, value: _is_in(text, value))
    for mark in removed:
        item.drop(f"the label on {clip(kept[mark.start : mark.end], 60)!r}", "it is not in the source's words")
    return kept


def _citation(item: Item, step: str, source: Material, text: str) -> str:
    if not (quote := one_line(item.text("quote"))):
        return ""
    citation = f" [[source:{source.source_id}|{quote}]]"
    if not locate_quote(text, quote) or not parse_note(citation).links:
        item.drop("the quote", "it is not in the source word for word")
        return ""
    if elsewhere := missing_figures(without_marks(step, lambda mark, value: False)[0], [quote]):
        item.remarks.append(f"{', '.join(elsewhere)} of {item.name} is in the source, but not in that step's quote.")
    return citation
