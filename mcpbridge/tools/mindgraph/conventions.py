"""What the typed reasoning tools share: who is calling, the fields of a node, and the reply to a write."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import Field

from knowledge.actions.reasoning.placing import Answer, NewNode, Tie
from knowledge.actions.reasoning.recording import Recorded, Retry
from knowledge.actor import Actor
from knowledge.queries.reasoning.items import Entry, describe, find_rows
from knowledge.queries.reasoning.types import DEFAULT_WEIGHT
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from mcpbridge.arguments import Plain
from mcpbridge.coding.references import Located, locate
from mcpbridge.json_replies import answer_json, as_is, wrote
from mcpbridge.registry import CODING, Call, Effect, Handler, tool
from mcpbridge.tools.mindgraph.rendering import item_json
from mcpbridge.tools.mindgraph.unused import Watched, telling_of_unused

Value = TypeVar("Value")

_NOT_PART_OF_THE_REQUEST = {
    *("agent_id", "invocation_context", "model", "session_id", "idempotency_key", "format"),
    # A hook fills these in afresh for each try.
    *("session_uid", "lease_epoch", "expected_version"),
}


def graph_tool(effect: Effect) -> Callable[[Handler], Handler]:
    register = tool(effect, answers_json=True, refuses_in_json=True, refusal_fields=_refusal_fields)
    return lambda handler: register(telling_of_unused(handler))


def _refusal_fields(refusal: Refusal) -> dict[str, Any]:
    sections = {name: (items, dict) for name, items in refusal.details.items()}
    return answer_json({"code": refusal.code.lower()} | getattr(refusal, "facts", {}), sections)


def needed(value: Value | None, name: str, action: str) -> Value:
    if not value:
        raise Refusal("INVALID_ARGUMENT", f"The action {action} needs {name}.")
    return value


class Called(Watched):
    agent_id: str = Field("", description="Your own name, for the record.")
    invocation_context: dict[str, Any] = Field({}, description="Filled in by hooks. Leave it out.")

    def actor(self, call: Call) -> Actor:
        model, session = (
            storable(clip(str(self.invocation_context.get(key) or ""), 200)) for key in ("model", "harnessSessionId")
        )
        return replace(call.actor, model=self.model or model, session=self.session_id or session or call.actor.session)


class Link(Plain):
    uid: str = Field(description="A node, note, material or checked claim.")
    edge_type: str = Field("RELEVANT_TO", description="Such as SUPPORTS, REFUTES, DERIVED_FROM, DEPENDS_ON or ANSWERS.")
    weight: float = Field(DEFAULT_WEIGHT, gt=0, le=1)


class NodeFields(Called):
    label: str = ""
    summary: str = ""
    confidence: float | None = Field(None, ge=0, le=1)
    salience: float | None = Field(None, ge=0, le=1)
    props: dict[str, Any] = Field(
        {}, description="Any facts. status, valid_from, valid_until and as_of are understood."
    )
    project_uid: str = Field("", description="The project that it is part of.")
    links: list[Link] = Field([], max_length=100, description="Edges from this node.")
    idempotency_key: str = Field("", description="A repeat of the call with this key writes nothing.")
    reuse_uid: str = Field("", description="Add to this node instead, and give it these props.")
    supersedes_uid: str = ""
    contradicts_uid: str = ""
    confirm_new: bool = Field(False, description="Create it despite a near duplicate.")
    on_near_duplicate: Literal["create"] | None = None

    def node(self, kind: str, *ties: Tie, content: str = "", **details: object) -> NewNode:
        """Ties without a uid and details without a value are left out."""
        props = dict(self.props)
        status, own_content = (
            props.pop(name) if isinstance(props.get(name), str) else "" for name in ("status", "content")
        )
        given = {"confidence": self.confidence, "salience": self.salience, "agent_id": self.agent_id} | details
        ties += (
            Tie(self.project_uid, "PART_OF"),
            *(Tie(one.uid, one.edge_type, one.weight, "weight" in one.model_fields_set) for one in self.links),
        )
        return NewNode(
            kind,
            # A node that is reused keeps its own label.
            self.label or self.reuse_uid,
            self.summary,
            content or own_content,
            status=status,
            details=props | {name: value for name, value in given.items() if value not in (None, "", [])},
            ties=[tie for tie in ties if tie.uid],
        )

    def answer(self) -> Answer:
        uids = {name: getattr(self, name) for name in ("reuse_uid", "supersedes_uid", "contradicts_uid")}
        return Answer(**uids, confirm_new=self.confirm_new or bool(self.on_near_duplicate))

    def retry(self, call: Call) -> Retry | None:
        request = self.model_dump(exclude=_NOT_PART_OF_THE_REQUEST, exclude_defaults=True)
        return (
            Retry(self.idempotency_key, json.dumps([call.tool, request], sort_keys=True))
            if self.idempotency_key
            else None
        )


class AboutCode(NodeFields):
    code_refs: list[str] = Field(
        [], max_length=50, description="Such as src/fit.py#slope. The coding toolset anchors them."
    )
    repo: str = ""
    repo_space_uid: str = ""

    def node(self, kind: str, *ties: Tie, content: str = "", **details: object) -> NewNode:
        code = {"code_refs": self.code_refs, "repo": self.repo, "repo_space_uid": self.repo_space_uid}
        return super().node(kind, *ties, content=content, **code, **details)

    def located(self, call: Call) -> Located:
        """A reference that cannot be anchored never stops the write."""
        if CODING not in call.toolsets or not self.code_refs:
            return Located()
        return locate(call.actor, self.invocation_context, self.code_refs, self.repo, self.repo_space_uid)


def recorded_reply(actor: Actor, recorded: Recorded, located: Located | None = None) -> str:
    """A repeat shows the node as it is now, and only its uid if it has gone since."""
    rows = find_rows(actor, [recorded.ids["uid"]]).values()
    shown = next(map(item_json, describe(actor, [Entry(row) for row in rows], with_edges=False)), {})
    shown |= recorded.ids | ({"replayed": True} if recorded.is_repeat else {})
    return wrote(
        recorded.outcome, shown, {"unanchored": (located.problems, as_is)} if located and located.problems else {}
    )
