"""The objects in a digest's answer. Each is checked against its quotation, and becomes a proposal."""

from collections.abc import Iterator, Sequence

from knowledge.actions.graph.draft import Draft
from knowledge.actions.objects.editing import with_links
from knowledge.actions.objects.rows import rows_for
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal
from knowledge.actions.tables.base import Write
from knowledge.actions.tasks.answers import Item
from knowledge.messages import aside, join, say
from knowledge.models import Entity, Material, ObjectType, Observation, Page, Proposal, ProposalState, Relation, State
from knowledge.queries.objects.reading import EXTRACTED
from knowledge.queries.objects.records import Record
from knowledge.queries.objects.types import type_among
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.source_text import SourceText
from knowledge.queries.sources import Source
from knowledge.text.figures import missing_figures
from knowledge.text.folding import clip, digest, fold, one_line
from knowledge.text.object_definitions import Field, key_of_field
from knowledge.text.quotes import locate_quote

_LONGEST_QUOTE = 1500

Drawn = tuple[ObjectType, Record]


def types_section(types: Sequence[ObjectType]) -> str:
    lines = ["## Object types to draw"]
    for kind in types:
        lines.append(f"### {kind.name}\n{kind.description}".strip())
        lines += [f"- {one.name}: {one.kind}{one.unit and f' in {one.unit}'}" for one in kind.declared.values()]
    return "\n".join(lines)


def drawn_objects(items: Sequence[Item], types: list[ObjectType], source: Source, text: SourceText) -> Iterator[Drawn]:
    whole = text.whole()
    for item in items:
        item.ignore_others(("type", "name", "fields", "quote"))
        name, kind, quote = item.text("name"), type_among(types, item.text("type")), item.text("quote")
        item = Item(item.fields, f'{item.name} "{clip(name, 60)}"', item.remarks)
        if not kind:
            item.drop("", f"its type is not one of {', '.join(one.name for one in types)}")
        elif len(quote) > _LONGEST_QUOTE or not (span := locate_quote(whole, quote)):
            item.drop("", "its quote is too long, or not in the source word for word")
        elif not name or not locate_quote(whole, name, least=1):
            item.drop("", "its name is not in the source")
        else:
            quote = one_line(whole[span[0] : span[1]])
            yield kind, Record(name, dict(_values(item, kind, quote)), EXTRACTED, source, text.describe(span[0]), quote)


def _values(item: Item, kind: ObjectType, quote: str) -> Iterator[tuple[str, str]]:
    given = item.fields.get("fields")
    fields = {key_of_field(name): field for name, field in kind.declared.items()}
    for name, value in given.items() if isinstance(given, dict) else ():
        if value in (None, ""):
            continue
        if not (field := fields.get(key_of_field(name))):
            item.drop(clip(name, 40), f"{kind.name} has no such field")
        elif not _is_quoted(field, str(value), quote):
            item.drop(field.name, "its value is not in the quote")
        else:
            yield field.name, str(value)


def _is_quoted(field: Field, written: str, quote: str) -> bool:
    if field.kind != "number":
        return field.kind == "boolean" or fold(one_line(written)) in fold(quote)
    try:
        # A bare 12 would be stored in the field's unit, so that is what the quote must say.
        return not missing_figures(field.shown(field.fitted(written)), [quote])
    except ValueError:
        return True


def propose_objects(recorder: Recorder, drawn: Sequence[Drawn], remarks: list[str]) -> list[str]:
    """Returns a line for each proposal. What is known, waiting or rejected already is not proposed again."""
    actor, lines = recorder.actor, list[str]()
    for kind, record in drawn:
        source, rows = record.source, with_links(actor, kind, list(rows_for(kind, record, remarks)))
        assert source
        stored = {
            row.id: row
            for model in (Entity, Observation, Relation)
            for row in model.objects.filter(id__in=[one.id for one in rows])
        }
        node = stored.get(rows[0].id)
        is_closed = node and not Entity.objects.visible_to(actor).filter(id=node.id, state=State.LIVE).exists()
        new = [row for row in rows if row.id not in stored or stored[row.id].state != State.LIVE]
        said = [row.text for row in new if isinstance(row, Observation)]
        mark = digest(f"{rows[0].id} {source.id} {said}")
        filed = Proposal.objects.visible_to(actor).filter(fingerprint=mark).exclude(state=ProposalState.WITHDRAWN)
        if (
            not said
            or (is_closed and node and node.state == State.LIVE)
            or filed.exclude(state=ProposalState.ACCEPTED).exists()
        ):
            remarks.append(
                say(
                    '"{name}" was not proposed: this is known, waiting or rejected already.', name=clip(record.name, 80)
                )
            )
            continue
        draft = Draft(recorder, view_of(actor).scope)
        for row in new:
            draft.add(row).vault_id = actor.vault_id
        summary = say(
            "Add to the {type} {name}: {values}",
            type=kind.name,
            name=clip(record.name, 80),
            values=clip("; ".join(said), 300),
        )
        reason = say('"{title}" says: "{quote}"', title=clip(source.title, 80), quote=record.quote)
        proposal = draft_proposal(
            recorder,
            summary,
            reason,
            [Write(None, row) for row in new],
            source.id if isinstance(source, Page) else None,
        )
        proposal.material, proposal.object_type, proposal.fingerprint = (
            source if isinstance(source, Material) else None,
            kind,
            mark,
        )
        recorder.save(proposal)
        lines.append(join("", [say("Proposed: {summary}", summary=summary), aside(f" [proposal_id: {proposal.id}]")]))
    return lines
