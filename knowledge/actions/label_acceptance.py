"""A curator's word that an assistant's labels are right."""

from dataclasses import asdict, replace
from uuid import UUID

from knowledge.actions.notes import name_pages
from knowledge.actions.operation import check_is_curator, check_version, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.queries.assistant_labels import ACCEPTED, waiting_set
from knowledge.queries.pages import get_page
from knowledge.refusals import Refusal


def accept_labels(actor: Actor, note_id: str | UUID, expected_version: int) -> Outcome:
    check_is_curator(actor, "accepts an assistant's labels")
    with operation(actor, "accept_labels") as recorder:
        note = get_page(actor, note_id)
        check_version(note, expected_version)
        if not (waiting := waiting_set(note)):
            raise Refusal("ALREADY_DECIDED", "No labels of this note wait to be accepted.")
        accepted = asdict(replace(waiting, accepted_by=actor.user))
        note.curated = note.curated | {ACCEPTED: [*note.curated.get(ACCEPTED, ()), accepted]}
        recorder.operation.summary = say("Accept the labels of {pages}", pages=name_pages([note]))
        recorder.save(note)
    return outcome_of(recorder)
