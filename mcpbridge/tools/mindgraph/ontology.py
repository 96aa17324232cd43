"""Schemas, their objects, and the proposals that extraction files."""

from dataclasses import replace
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from knowledge.actions.jobs import model_is_set, queue_digest
from knowledge.actions.objects.editing import link_object
from knowledge.actions.proposals import accept_proposal, reject_proposals
from knowledge.actions.tables.bookkeeping import may_decide
from knowledge.actions.tasks.claims import source_to_draw_from
from knowledge.actions.tasks.digest import start_digest_task
from knowledge.actor import Actor
from knowledge.jobs.in_process import read_source_now
from knowledge.models import ObjectType, Proposal, ProposalState
from knowledge.queries.addresses import base_address
from knowledge.queries.objects.reading import get_thing, nodes_of, search_objects, things
from knowledge.queries.objects.types import get_type, live_types, types_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from mcpbridge.json_replies import Json, answer, as_is, paged, wrote
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import moment
from mcpbridge.tools.mindgraph.conventions import Called, graph_tool, needed, recorded_reply
from mcpbridge.tools.mindgraph.model_work import task_reply
from mcpbridge.tools.mindgraph.object_replies import context_reply, objects_reply
from mcpbridge.tools.mindgraph.rendering import Bounded

_STATES = {
    **dict.fromkeys(("pending", "approval_required"), ProposalState.PENDING),
    **dict.fromkeys(("approved", "applied"), ProposalState.ACCEPTED),
    "rejected": ProposalState.REJECTED,
}
_WITH_CONTEXT = 5


class Ontology(Called, Bounded):
    action: Literal[
        "schemas", "schema", "query", "search", "objects", "object", "object_context",
        "proposals", "proposal", "approve", "reject", "link", "extract",
    ]  # fmt: skip
    schema_id: str = Field("", description="By default, all schemas.")
    query: str = ""
    object_type: str = ""
    object_types: list[str] = Field([], max_length=100)
    uid: str = Field("", description="An object's uid or name.")
    depth: int = Field(1, ge=1, le=3)
    include_cognitive_context: bool = True
    include_sources: bool = True
    limit: int = Field(20, ge=1, le=100)
    status: Literal["pending", "approval_required", "approved", "applied", "rejected", "apply_failed"] = "pending"
    proposal_id: str = ""
    feedback: str = ""
    reason: str = ""
    from_uid: str = ""
    to_uid: str = ""
    relation_type: str = Field("", description="A field of the first object's type, or an edge type.")
    fields: dict[str, Any] = Field({}, description="Facts about the link.")
    source_uids: list[str] = Field([], max_length=20)


@graph_tool(Effect.CHANGES)
def mindgraph_ontology(call: Call, args: Ontology) -> str:
    """The lab's typed objects, such as samples. query answers "what do we know about X?" with each field's source and
    X's runs, files, series, claims and decisions. extract only files proposals. Only a curator defines a schema."""
    actor, action = args.actor(call), args.action
    if action in ("schemas", "schema"):
        types = (
            types_of(actor, needed(args.schema_id, "schema_id", action)) if action == "schema" else live_types(actor)
        )
        return _schemas(call, args, types)
    if action in ("proposals", "proposal", "approve", "reject"):
        return _proposals(call, args, actor)
    if action == "link":
        ends = [needed(getattr(args, name), name, action) for name in ("from_uid", "to_uid", "relation_type")]
        return recorded_reply(actor, link_object(actor, ends[0], ends[1], ends[2], args.fields))
    types = types_of(actor, args.schema_id)
    if action == "extract":
        return _extract(call, actor, args.schema_id or types[0].schema, needed(args.source_uids, "source_uids", action))
    types = [get_type(types, name) for name in filter(None, [args.object_type, *args.object_types])] or types
    if action in ("object", "object_context"):
        thing = get_thing(actor, needed(args.uid, "uid", action), types)
        return context_reply(call, args, [thing], depth=args.depth * (action != "object"))
    if action == "objects" or (action == "query" and not args.query):
        nodes = nodes_of(actor, types)
        return objects_reply(call, args, list(nodes[args.offset : args.offset + args.limit]), nodes.count())
    found = search_objects(actor, needed(args.query, "query", action), types)
    if action == "search":
        return objects_reply(call, args, found[args.offset : args.offset + args.limit], len(found))
    depth = args.depth * args.include_cognitive_context
    shown = things(actor, found[: min(args.limit, _WITH_CONTEXT) if depth else args.limit])
    return context_reply(call, args, shown, depth=depth, with_sources=args.include_sources, total=len(found))


def _schemas(call: Call, args: Ontology, types: list[ObjectType]) -> str:
    def type_json(kind: ObjectType) -> Json:
        fields = [
            {"name": one.name, "type": one.kind} | ({"unit": one.unit} if one.unit else {})
            for one in kind.declared.values()
        ]
        return {
            "name": kind.name,
            "description": kind.description,
            "objects": nodes_of(call.actor, [kind]).count(),
            "fields": fields,
        }

    if args.action == "schema":
        return paged(call, {"schema_id": types[0].schema}, {"object_types": (types, type_json)}, args.offset)
    names = dict.fromkeys(kind.schema for kind in types)
    schemas = [{"schema_id": name, "object_types": [one.name for one in types if one.schema == name]} for name in names]
    return paged(call, {}, {"schemas": (schemas, as_is)}, args.offset)


def _proposal_json(proposal: Proposal) -> Json:
    source = proposal.page or proposal.material
    return {
        "proposal_id": str(proposal.id),
        "status": "applied" if proposal.state == ProposalState.ACCEPTED else proposal.state,
        "summary": proposal.summary,
        "evidence": proposal.reason,
        "source_uid": source and source.source_id,
        "created_at": moment(proposal.created_at),
        "review_url": f"{base_address()}/admin/knowledge/proposal/{proposal.id}/change/",
    }


def _proposals(call: Call, args: Ontology, actor: Actor) -> str:
    proposals = Proposal.objects.visible_to(actor).select_related("page", "material")
    if args.action == "proposals":
        of_types = proposals.filter(object_type__in=types_of(actor, args.schema_id), state=_STATES.get(args.status, ""))
        return paged(
            call,
            {},
            {"proposals": (list(of_types.order_by("created_at", "id")[:2000]), _proposal_json)},
            args.offset,
            args.limit,
        )
    wanted = needed(args.proposal_id, "proposal_id", args.action)
    if not (proposal := proposals.filter(id=id_in(wanted) or UUID(int=0)).first()):
        raise Refusal("NOT_FOUND", f"No proposal has the id {clip(wanted, 80)!r}. The action proposals lists them.")
    if args.action == "proposal":
        return answer(_proposal_json(proposal))
    if proposal.state == ProposalState.PENDING and not (proposal.object_type_id and may_decide(actor, proposal)):
        news = "NOT DECIDED: only a curator decides on this. Give the user review_url."
        return answer(_proposal_json(proposal) | {"status": "approval_required", "message": news})
    if args.action == "approve":
        outcome = accept_proposal(actor, proposal.id, remark=args.feedback)
    else:
        outcome = reject_proposals(actor, [proposal.id], args.reason)
    proposal.refresh_from_db()
    return wrote(outcome, _proposal_json(proposal))


def _extract(call: Call, actor: Actor, schema: str, uids: list[str]) -> str:
    for uid in uids:
        read_source_now(actor, uid)
    sources = [source_to_draw_from(actor, uid) for uid in dict.fromkeys(uids)]
    if model_is_set():
        jobs = [queue_digest(actor, source, schema=schema, only_objects=True) for source in sources]
        return answer(
            {"job_ids": [str(job.id) for job in jobs], "next": "mindgraph_ingest, with the action job_status"}
        )
    tasks = [start_digest_task(actor, source.source_id, schema=schema, only_objects=True) for source in sources]
    later = {"later_task_ids": [str(task.id) for task in tasks[1:]]} if tasks[1:] else {}
    return task_reply(replace(call, tool=call.tool.replace("ontology", "ingest")), tasks[0], later)
