"""The digest task: a source in; checked claims and typed nodes out, each tied to the words that it comes from."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from knowledge.actions.graph.draft import Draft
from knowledge.actions.operation import Recorder
from knowledge.actions.reasoning.fields import LABEL_CHARACTERS
from knowledge.actions.reasoning.placing import NewNode, Placer
from knowledge.actions.tasks.answers import Item, items_of
from knowledge.actions.tasks.claims import LISTED, check_claims, existing_claims, source_to_draw_from
from knowledge.actions.tasks.object_drawing import drawn_objects, propose_objects, types_section
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, source_section, submit, text_for_task
from knowledge.actor import Actor
from knowledge.messages import aside, join, quoted, say
from knowledge.models import Entity, Task, TaskKind
from knowledge.queries.objects.types import types_of
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.reasoning.types import LAYERS, MENTIONED, NODE_TYPES
from knowledge.queries.sources import Source, get_source
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.search.entity_caches import Names
from knowledge.text.folding import clip, fold_name
from knowledge.text.language import language_of
from knowledge.text.quotes import locate_quote
from knowledge.text.similarity import is_same_name

# fmt: off
DRAWN_TYPES = (
    "Person", "Organization", "Place", "Event", "Nation", "Entity", "Concept", "Method",
    "Hypothesis", "Theory", "Assumption", "Anomaly", "OpenQuestion", "Goal", "Decision", "Lesson", "Preference",
)
# fmt: on
LINK_TYPES = ("PART_OF", "DEPENDS_ON", "SUPPORTS", "REFUTES", "CONTRADICTS", "RELEVANT_TO")
_MOST_NODES = 200


def types_drawn_in(layers: Collection[str]) -> list[str]:
    if not (types := [name for name in DRAWN_TYPES if NODE_TYPES[name].layer in (layers or LAYERS)]):
        raise Refusal(
            "INVALID_ARGUMENT", "Nothing is drawn in those layers. Give reality, epistemic, intent or memory."
        )
    return types


def start_digest_task(
    actor: Actor,
    source_id: str,
    *,
    layers: Collection[str] = (),
    span: tuple[int, int] | None = None,
    schema: str = "",
    only_objects: bool = False,
    related: int = LISTED,
) -> Task:
    """Claims are asked for if the vault uses them and the epistemic layer is wanted, and objects with a `schema`."""
    source = source_to_draw_from(actor, source_id)
    text = text_for_task(actor, source)
    wording = text.read(*(span or (0, text.length)))
    data: dict[str, Any] = {"source": source.source_id, "types": types_drawn_in(layers)}
    sections = [source_section(source, text, span), f"## Node types to draw\n{', '.join(data['types'])}"]
    if only_objects:
        data["types"], sections = [], sections[:1]
    if schema:
        data["schema"] = schema
        data["objects"] = {kind.name: list(kind.declared) for kind in types_of(actor, schema)}
        sections.append(types_section(types_of(actor, schema)))
    if with_claims := not only_objects and switches_of(actor).use_claims and "epistemic" in (layers or LAYERS):
        existing, data["listed"] = existing_claims(actor, source, wording, related)
        sections.append(existing)
    return open_task(
        actor,
        TaskKind.DIGEST,
        "\n\n".join(sections),
        language=language_of(wording),
        rests_on=[source],
        data=data,
        builds_on=[TaskKind.CLAIMS] if with_claims else [],
        variant="objects" if schema else "",
    )


def submit_digest(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.DIGEST, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    if not isinstance(answer, dict) or not answer.keys() & {"wikis", "nodes", "objects"}:
        raise invalid('The answer must be {"wikis": […], "nodes": […], "links": […]}.')
    answer = {key: answer.get(key) or [] for key in ("wikis", "nodes", "links", "objects")}
    source = get_source(actor, task.data["source"])
    text = (source_text := text_for_task(actor, source)).whole()
    save_claims = None
    if answer["wikis"] and "listed" in task.data and switches_of(actor).use_claims:
        save_claims = check_claims(actor, task, answer, report)
    elif answer["wikis"]:
        report.remarks.append(say("Dropped the claims: this task takes none."))
    items, links, offered = (items_of(answer, key, key[:-1], report.remarks) for key in ("nodes", "links", "objects"))
    if max(len(items), len(offered)) > _MOST_NODES:
        raise invalid(say("Give at most {most} nodes.", most=_MOST_NODES))
    drawn = [found for item in items for found in _drawn(item, task.data["types"], source, text)]
    object_types = types_of(actor, task.data["schema"]) if "schema" in task.data else []
    objects = list(drawn_objects(offered, object_types, source, source_text))
    if (items or offered) and not (drawn or objects or save_claims):
        raise invalid(*report.remarks)
    Names.of(actor.vault_id).catch_up()

    def save(recorder: Recorder, report: Report) -> None:
        if save_claims:
            save_claims(recorder, report)
        if report.outcome.proposal:
            report.remarks.append(
                say("The nodes were not saved. Ingest the document again once the proposal is settled.")
            )
            return
        draft = Draft(recorder, view_of(actor).scope)
        placer = Placer(draft)
        _link(placer, _place(placer, drawn, source, report), links)
        recorder.operation.summary = say('Draw claims and nodes from "{title}"', title=clip(source.title, 200))
        draft.save()
        report.lines += propose_objects(recorder, objects, report.remarks)
        report.lines = report.lines or [say("Nothing was drawn.")]

    return save


def _drawn(item: Item, types: list[str], source: Source, text: str) -> Iterator[tuple[NewNode, str]]:
    """The node and its words, if it passes."""
    item.ignore_others(("type", "label", "summary", "quote"))
    label = item.text("label")
    item = Item(item.fields, f'{item.name} "{clip(label, 60)}"', item.remarks)
    kind = {name.lower(): name for name in types}.get("".join(filter(str.isalpha, item.text("type").lower())))
    if not kind:
        item.drop("", f"its type is not one of {', '.join(types)}")
    elif not 0 < len(label) <= LABEL_CHARACTERS:
        item.drop("", "its label is empty or too long")
    elif words := _words_for(item.text("quote"), label if NODE_TYPES[kind].is_named else "", text):
        # A goal in somebody's paper is not the user's goal.
        status = MENTIONED if NODE_TYPES[kind].layer == "intent" else ""
        summary = item.text("summary")
        if summary and words != item.text("quote"):
            item.drop("summary", "its quote is not in the source, only its name")
            summary = ""
        yield NewNode(kind, label, summary, status=status, origin=source), words
    else:
        item.drop("", "its quote is not in the source word for word")


def _words_for(quote: str, name: str, text: str) -> str:
    return quote if locate_quote(text, quote) else name if name and locate_quote(text, name, least=1) else ""


def _place(placer: Placer, drawn: list[tuple[NewNode, str]], source: Source, report: Report) -> dict[str, Entity]:
    """By folded label. A node that is there gains only the edge, so that its words stay those of its own source."""
    placed: dict[tuple[str, str], Entity] = {}
    for new, words in drawn:
        if (key := (new.type, fold_name(new.label))) not in placed:
            # Nobody is there to ask, and a like label may say the opposite, so only the same one is the same node.
            twins = [one for one in placer.duplicates(new.type, new.label) if is_same_name(one.entity.name, new.label)]
            node = placed[key] = twins[0].entity if twins else placer.add(new)
            placer.relate(
                node, source, "MENTIONED_IN" if NODE_TYPES[new.type].is_named else "EXTRACTED_FROM", quote=words
            )
            what = join("", [f"{node.type} ", quoted(clip(node.name, 200)), aside(f" [uid: {node.id}]")])
            report.lines.append(say("Linked {what}", what=what) if twins else say("Created {what}", what=what))
    return {label: node for (_, label), node in placed.items()}


def _link(placer: Placer, nodes: dict[str, Entity], links: list[Item]) -> None:
    for link in links:
        one, other = (nodes.get(fold_name(link.text(end))) for end in ("from", "to"))
        if not one or not other or one == other:
            link.drop("", "its ends are not two of the nodes that were saved")
        elif (kind := link.text("type").upper()) not in LINK_TYPES:
            link.drop("", f"its type is not one of {', '.join(LINK_TYPES)}")
        else:
            placer.relate(one, other, kind)
