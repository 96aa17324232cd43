"""Handing claims to Asterism. These tools answer JSON."""

import json

from django.utils import timezone
from pydantic import Field

from knowledge.actions.asterism import mark_sent
from knowledge.queries import asterism
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Stamped
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import as_json

_MOST_NAMED = 30


class TypeSlugs(Arguments):
    observation: str = ""
    interpretation: str = ""
    rule: str = ""
    judgment: str = ""


class AsterismSettings(Arguments):
    claim_base_iri: str = ""
    vocab_base_iri: str = ""
    note_url_base: str = ""
    type_slugs: TypeSlugs | None = None


class ExportAsterismClaims(Arguments):
    include_untyped: bool = False
    include_inferred: bool = Field(False, description="Also imported claims with an inferred frame.")
    include_topics: bool = False
    only_unsent: bool = Field(False, description="Leave out what was sent and has not been edited since.")
    dataset_id: str = Field("", description="The dataset that onlyUnsent means. Default: any.")
    ids: list[str] = []
    asterism: AsterismSettings | None = Field(None, description="Overrides the vault's settings.")


@tool(Effect.READS, answers_json=True)
def export_asterism_claims(call: Call, args: ExportAsterismClaims) -> str:
    """Export claims, and on request topics, as JSON files of rows for Asterism. Call mark_asterism_sent once it has
    accepted them."""
    given = args.asterism or AsterismSettings()
    vocabulary = asterism.Vocabulary(
        claim_base=given.claim_base_iri,
        vocab_base=given.vocab_base_iri,
        note_url_base=given.note_url_base,
        terms=given.type_slugs.model_dump() if given.type_slugs else {},
    )
    selection = asterism.Selection(
        ids=args.ids,
        untyped=args.include_untyped,
        topics=args.include_topics,
        inferred=args.include_inferred,
        only_unsent=args.only_unsent,
        dataset=args.dataset_id.strip(),
    )
    files, skipped = asterism.export_claims(call.actor, selection, vocabulary)
    written = {name: json.dumps(rows, indent=2, ensure_ascii=False) for name, rows in files.items()}
    return as_json({"files": written, "counts": {name: len(rows) for name, rows in files.items()}, "skipped": skipped})


class MarkAsterismSent(Stamped):
    ids: list[str]
    dataset_id: str = Field(max_length=200)
    exported_at: str = Field("", description="The rows' exported_at. Pages edited after it stay unsent.")


@tool(Effect.ADDS, answers_json=True)
def mark_asterism_sent(call: Call, args: MarkAsterismSent) -> str:
    """Record which claims and topics an Asterism dataset has accepted. Answers JSON."""
    exported_at = read_date(args.exported_at, timezone.get_default_timezone()) if args.exported_at else None
    if args.exported_at and not exported_at:
        raise Refusal("INVALID_ARGUMENT", "exportedAt is not a time. Pass the exported_at of the rows.")
    result = mark_sent(call.actor, args.ids, args.dataset_id, exported_at)
    passed_over = {"unknown": result.unknown, "editedSince": result.edited_since}
    return as_json(
        {
            "marked": result.marked,
            "alreadySent": result.already_sent,
            "ledger": f"dataset {args.dataset_id}",
            **{name: [clip(one, 40) for one in ids[:_MOST_NAMED]] for name, ids in passed_over.items() if ids},
            "operationId": result.operation and str(result.operation.id),
        }
    )
