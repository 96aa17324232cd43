"""Keeping a text that is handed in for ingestion as a note, in a project if one is named."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.notes import new_note
from knowledge.actions.proposing import Outcome
from knowledge.actions.reasoning.placing import Placer
from knowledge.actions.reasoning.recording import Ids, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Page, PageKind
from knowledge.queries.knowledge import titled
from knowledge.queries.reasoning.items import get_node, uid_of
from knowledge.queries.sources import Source, get_source
from knowledge.text.folding import clip
from knowledge.text.front_matter import read_front_matter

FOLDER = "Ingested"
# Lines can be added only to front matter that is itself written as lines.
_OPENING = re.compile(r"\A\ufeff?---[ \t]*\r?\n(?!\s*[{\[])")


@dataclass(frozen=True)
class Kept:
    document: Source
    outcome: Outcome


def keep_text(
    actor: Actor, title: str, text: str, facts: Mapping[str, str | Sequence[str]], *, project_uid: str = ""
) -> Kept:
    """The `facts` become front matter. The same text under the same title again is the note that there is."""
    note = new_note(actor, title, _with_front_matter(text, facts), folder=FOLDER)
    return _keep(actor, note, project_uid)


def add_to_project(actor: Actor, document: Source, project_uid: str) -> Kept:
    return _keep(actor, document, project_uid) if project_uid else Kept(document, Outcome(None))


def _keep(actor: Actor, given: Source, project_uid: str) -> Kept:
    def write(draft: Draft) -> Ids:
        document = given
        project = get_node(actor, project_uid, "Project", "Goal") if project_uid else None
        if isinstance(given, Page) and not given.version:
            document = next(
                (one for one in titled(actor, given.title, [PageKind.NOTE]) if one.body == given.body), given
            )
        if isinstance(document, Page) and not document.version:
            take_free_paths(actor, [document])
            draft.recorder.operation.summary = say('Create note "{title}"', title=clip(document.title, 200))
            draft.recorder.save(document)
        else:
            draft.summarise(say("Add to a project {names}", names=name_rows([document.title])))
        if project:
            Placer(draft).relate(project, document, "HAS_DOCUMENT")
        return {"uid": uid_of(document)}

    recorded = record(actor, "ingest", write)
    return Kept(get_source(actor, recorded.ids["uid"]), recorded.outcome)


def _with_front_matter(text: str, facts: Mapping[str, str | Sequence[str]]) -> str:
    """What the text's own front matter says stands."""
    own = read_front_matter(text)
    added = {name: value for name, value in facts.items() if value and name not in own.values}
    lines = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in added.items())
    if own.end and (opening := _OPENING.match(text)):
        return text[: opening.end()] + lines + text[opening.end() :]
    return f"---\n{lines}---\n{text}" if lines else text
