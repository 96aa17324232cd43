"""The synthesis task: a project's documents in, articles out. An article is a topic, and meets a topic's checks."""

from typing import Any
from uuid import UUID

from knowledge.actions.graph.draft import Draft
from knowledge.actions.operation import Recorder
from knowledge.actions.reasoning.placing import Placer
from knowledge.actions.tasks.protocol import Report, Saving, enclosed, open_task, submit
from knowledge.actions.tasks.topics import check_topics, existing_pages
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Task, TaskKind
from knowledge.queries.knowledge import CitedText, cited_texts
from knowledge.queries.reasoning.items import find_rows, view_of
from knowledge.queries.reasoning.projects import Project
from knowledge.refusals import Refusal
from knowledge.text.evidence import best_passages
from knowledge.text.folding import clip
from knowledge.text.language import language_of

_SOURCE_CHARACTERS = 40_000
_LEAST_OF_A_DOCUMENT = 1000
_MOST_SUBJECTS = 20
_MOST_CLAIMS = 40


def readable_documents(project: Project) -> list[CitedText]:
    if not (texts := [*cited_texts(project.actor, project.documents).values()]):
        raise Refusal(
            "NO_DOCUMENTS",
            say(
                '"{name}" has no documents with text. Give mindgraph_ingest its project_uid, or give'
                " mindgraph_commit its reuse_uid and document_uids.",
                name=clip(project.node.name, 80),
            ),
        )
    return texts


def start_synthesis_task(actor: Actor, project_uid: str, *, characters: int = _SOURCE_CHARACTERS) -> Task:
    """The documents share `characters`. Asserted claims are left out: an article rests only on sources."""
    project = Project(actor, project_uid)
    every = readable_documents(project)
    shared = [one for one in project.mentions if len(one.documents) > 1][:_MOST_SUBJECTS]
    by_sharing = sorted(every, key=lambda text: -sum(text.source in one.documents for one in shared))
    texts = by_sharing[: max(1, characters // _LEAST_OF_A_DOCUMENT)]
    subjects = " ".join([project.node.name, *(one.name for one in shared)])
    documents = [text.source for text in texts]
    existing, versions = existing_pages(actor, documents, subjects)
    sections = [
        f'## Project: "{clip(project.node.name, 200)}" ({len(texts)} of its {len(every)} documents)',
        "## Subjects that several documents share",
        "\n".join(f"- {clip(one.name, 200)} ({len(one.documents)} documents)" for one in shared) or "None was found.",
        "## Checked claims",
        "\n".join(
            f"- {clip(one.title, 200)} (from {', '.join(one.source_ids)})" for one in project.claims[-_MOST_CLAIMS:]
        )
        or "None.",
        *(_document_section(text, subjects, characters // len(texts)) for text in texts),
        existing,
    ]
    data = {
        "project": str(project.node.id),
        "subject": project.node.name,
        "sources": [one.source_id for one in documents],
        "versions": versions,
    }
    language = language_of(" ".join(text.whole[:2000] for text in texts))
    return open_task(actor, TaskKind.SYNTHESIS, "\n\n".join(sections), language=language, rests_on=documents, data=data)


def _document_section(text: CitedText, subjects: str, room: int) -> str:
    shown, extent = text.whole, "whole"
    if len(shown) > room:
        passages = sorted(best_passages(subjects, [shown], most=12, characters=room), key=lambda one: one.start)
        shown, extent = "\n[…]\n".join(shown[one.start : one.end] for one in passages) or shown[:room], "passages"
    heading = f'## Document: "{clip(text.source.title, 200)}" (id: {text.source.source_id}, {extent})'
    return f"{heading}\n{enclosed('source text', shown)}"


def submit_synthesis(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.SYNTHESIS, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    save_topics = check_topics(actor, task, answer, report)

    def save(recorder: Recorder, report: Report) -> None:
        save_topics(recorder, report)
        project = find_rows(actor, [task.data["project"]]).get(task.data["project"])
        if isinstance(project, Entity) and not report.outcome.proposal:
            placer = Placer(Draft(recorder, view_of(actor).scope))
            for page in report.pages:
                placer.relate(project, page, "HAS_ARTICLE")
            placer.draft.save()

    return save
