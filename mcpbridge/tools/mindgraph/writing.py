"""Capturing, reasoning and committing."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from knowledge.actions.reasoning import capturing, deciding
from knowledge.actions.reasoning.placing import Answer, NewNode, Tie
from knowledge.actions.work.skills import capture_skill
from knowledge.queries.reasoning.items import find_rows
from knowledge.queries.reasoning.types import node_types_named
from knowledge.refusals import Refusal
from knowledge.text.skill_files import Skill
from mcpbridge.arguments import Plain
from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import AboutCode, NodeFields, graph_tool, needed, recorded_reply
from mcpbridge.tools.mindgraph.rendering import Bounded
from mcpbridge.tools.mindgraph.retrieving import open_decisions_reply


class Capture(AboutCode):
    action: Literal["entity", "observation", "source", "snippet", "concept", "journal", "lesson", "preference", "skill"]
    entity_type: Literal["person", "organization", "place", "event", "nation", "concept"] | None = None
    source_uid: str = Field("", description="Where it is from: a Source node, a note or a material.")
    content: str = Field("", description="Its full text. For a snippet, the source's exact words.")
    mood: str = ""
    tags: list[str] = Field([], max_length=50)
    session_uid: str = ""
    work_uid: str = ""
    execution_uid: str = ""
    summarizes_uids: list[str] = Field([], max_length=100)
    name: str = Field("", description="A skill's, such as fit-isotherms.")
    description: str = Field("", description="When to use the skill.")
    license: str = ""


@graph_tool(Effect.CHANGES)
def mindgraph_capture(call: Call, args: Capture) -> str:
    """Record one thing under a label: an entity, concept or source (found again by its name), an observation, a
    snippet quoted from source_uid, a journal entry, a lesson, a preference, or a skill
    for a person to publish. A near duplicate is refused with
    candidates; answer with reuse_uid, supersedes_uid, contradicts_uid or confirm_new."""
    actor, is_quoted = args.actor(call), args.action == "snippet" and args.source_uid
    if args.action == "skill":
        skill = Skill(args.name or args.label, args.description or args.summary, args.content, args.license)
        learned_from = [*filter(None, [args.source_uid, args.work_uid, args.execution_uid, *args.summarizes_uids])]
        return recorded_reply(
            actor, capture_skill(actor, skill, learned_from, uid=args.reuse_uid, retry=args.retry(call))
        )
    located = args.located(call)
    [kind] = node_types_named([args.entity_type if args.action == "entity" and args.entity_type else args.action])
    # A session is no node, so such a uid is linked only if it names something.
    context = {name: getattr(args, name) for name in ("session_uid", "work_uid", "execution_uid")}
    ties = [
        *(Tie(uid, "SUMMARIZES") for uid in args.summarizes_uids),
        *(Tie(uid) for uid in find_rows(actor, filter(None, context.values()))),
        Tie("" if is_quoted else args.source_uid, "DERIVED_FROM"),
    ]
    new = replace(
        args.node(kind, *ties, content=args.content, mood=args.mood, **context), tags=args.tags, anchors=located.anchors
    )
    if is_quoted:
        return recorded_reply(
            actor, capturing.capture_snippet(actor, new, args.source_uid, args.answer(), args.retry(call)), located
        )
    return recorded_reply(actor, capturing.capture(actor, new, args.answer(), args.retry(call)), located)


class Statement(Plain):
    label: str
    content: str = ""
    confidence: float | None = Field(None, ge=0, le=1)


class Evidence(Plain):
    label: str
    description: str = ""
    source_uid: str = Field("", description="The node, note, material or checked claim that it comes from.")


class Warrant(Plain):
    label: str = ""
    content: str = ""


class Argument(Plain):
    label: str = ""


class Reason(NodeFields):
    action: Literal["claim", "question", "open_question", "hypothesis", "theory", "paradigm", "anomaly", "assumption"]
    claim: Statement | None = None
    evidence: list[Evidence] = Field([], max_length=50)
    warrant: Warrant | None = Field(None, description="Why the evidence bears on the claim.")
    argument: Argument | None = None


@graph_tool(Effect.CHANGES)
def mindgraph_reason(call: Call, args: Reason) -> str:
    """Record a claim with its evidence, warrant and argument, or a question, hypothesis, theory, paradigm, anomaly or
    assumption. A claim made here is marked as asserted: to have claims checked against a document, use
    mindgraph_ingest. Near duplicates are answered as in mindgraph_capture."""
    actor, claim = args.actor(call), args.claim
    new = args.node(node_types_named([args.action])[0])
    if claim:
        confidence = {} if claim.confidence is None else {"confidence": claim.confidence}
        new = replace(
            new, label=claim.label, content=claim.content or new.content, details={**new.details, **confidence}
        )
    warrant, argument = args.warrant or Warrant(), args.argument or Argument()
    grounds = capturing.Grounds(
        [
            NewNode(
                "Evidence",
                one.label,
                one.description,
                ties=[Tie(one.source_uid, "DERIVED_FROM")] if one.source_uid else [],
            )
            for one in args.evidence
        ],
        NewNode("Warrant", warrant.label or warrant.content[:200], content=warrant.content)
        if warrant.label or warrant.content
        else None,
        NewNode("Argument", argument.label) if argument.label else None,
    )
    if args.action != "claim" and grounds == capturing.Grounds([]):
        return recorded_reply(actor, capturing.capture(actor, new, args.answer(), args.retry(call)))
    return recorded_reply(actor, capturing.assert_claim(actor, new, grounds, args.answer(), args.retry(call)))


class Commit(AboutCode, Bounded):
    action: Literal[
        "goal",
        "project",
        "milestone",
        "open_decision",
        "add_option",
        "add_constraint",
        "resolve_decision",
        "get_open_decisions",
    ]
    parent_uid: str = ""
    document_uids: list[str] = Field([], max_length=500, description="Notes and materials that belong to a project.")
    decision_uid: str = ""
    chosen_option_uid: str = ""
    informs_uid: list[str] = Field([], max_length=100, description="What the decision was made on.")
    as_of_date: str = ""
    retrieval_trace_id: str = ""


@graph_tool(Effect.CHANGES)
def mindgraph_commit(call: Call, args: Commit) -> str:
    """Record goals, projects, milestones and decisions. Open a decision, add its options and constraints, then resolve
    it with the chosen option and a summary of why. To close a goal, give its reuse_uid and props {"status":
    "completed"}."""
    actor, action, retry = args.actor(call), args.action, args.retry(call)
    if action == "get_open_decisions":
        return open_decisions_reply(call, args)
    ties = [Tie(args.parent_uid, "PART_OF"), *(Tie(uid, "HAS_DOCUMENT") for uid in args.document_uids)]
    ties += [Tie(uid, "INFORMED_BY") for uid in args.informs_uid if action != "resolve_decision"]
    kind = action.rpartition("_")[2].capitalize()
    new = args.node(kind, *ties, as_of=args.as_of_date, retrieval_trace_id=args.retrieval_trace_id)
    new = replace(new, anchors=(located := args.located(call)).anchors)
    if action == "resolve_decision":
        if args.answer() != Answer():
            raise Refusal("INVALID_ARGUMENT", "resolve_decision makes no node, so it takes no answer to a duplicate.")
        recorded = deciding.resolve_decision(
            actor,
            needed(args.decision_uid, "decision_uid", action),
            needed(args.chosen_option_uid, "chosen_option_uid", action),
            rationale="\n\n".join(filter(None, [new.summary, new.content])),
            informed_by=args.informs_uid,
            details=new.details,
            ties=new.ties,
            retry=retry,
        )
    elif action in ("add_option", "add_constraint"):
        recorded = deciding.add_to_decision(
            actor, needed(args.decision_uid, "decision_uid", action), new, args.answer(), retry
        )
    else:
        recorded = capturing.capture(actor, new, args.answer(), retry)
    return recorded_reply(actor, recorded, located)
