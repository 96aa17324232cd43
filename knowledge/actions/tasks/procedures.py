"""The procedure task: a paper becomes a labelled note, and a person's note gets a proposal of labels."""

from typing import Any
from uuid import UUID

from knowledge.actions.tasks import note_labelling, procedure_notes
from knowledge.actions.tasks.protocol import Report, Saving, open_task, source_section, submit, text_for_task
from knowledge.actor import Actor
from knowledge.messages import say, term
from knowledge.models import Page, PageKind, Task, TaskKind
from knowledge.queries.sources import get_source
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.language import language_of


def start_procedure_task(actor: Actor, source_id: str, *, language: str = "", folder: str = "") -> Task:
    source = get_source(actor, source_id)
    if isinstance(source, Page) and source.kind != PageKind.NOTE:
        raise Refusal(
            "NOT_A_NOTE", say("A procedure is drawn from a note or a file, not from a {kind}.", kind=term(source.kind))
        )
    text = text_for_task(actor, source)
    is_note = isinstance(source, Page)
    return open_task(
        actor,
        TaskKind.PROCEDURE,
        note_labelling.note_section(source) if isinstance(source, Page) else source_section(source, text, None),
        language=language or language_of(text.whole()),
        rests_on=[source],
        data={"source": source.source_id, "folder": paths.clean_folder(storable(folder))},
        variant="in_note" if is_note else "from_file",
    )


def submit_procedure(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.PROCEDURE, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    source = get_source(actor, task.data["source"])
    if isinstance(source, Page):
        return note_labelling.check(source, answer, report)
    return procedure_notes.check(actor, task, source, answer, report)
