"""The one registry of node types, layers and edge types. A node's layer follows from its type."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from knowledge.messages import say
from knowledge.models import PageKind
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

Layer = Literal["reality", "epistemic", "intent", "action", "memory", "agent"]
LAYERS: tuple[Layer, ...] = get_args(Layer)

SUPERSEDED = "superseded"
MENTIONED = "mentioned"
"""A goal or decision that a document speaks of. It is nobody's own until they take it up."""
# fmt: off
CLOSED = (
    SUPERSEDED, MENTIONED, "completed", "achieved", "done", "abandoned", "cancelled", "answered", "resolved", "refuted",
)
# fmt: on
PENDING = ("active", "open", "proposed", "supported", "in_progress", "pending", "paused", "blocked", "deferred")
CLOCKS = ("valid_from", "valid_until", "as_of")
"""The props that hold dates."""


@dataclass(frozen=True)
class NodeType:
    name: str
    layer: Layer
    statuses: tuple[str, ...] = ()
    """The first is a new node's."""
    is_named: bool = False
    """It stands for a thing with a name, so a second of that name is the same one."""
    may_repeat: bool = False
    """Like labels are usual, and draw no warning."""


def _types(
    layer: Layer, names: str, *statuses: str, is_named: bool = False, may_repeat: bool = False
) -> list[NodeType]:
    return [NodeType(name, layer, statuses, is_named, may_repeat) for name in names.split()]


NODE_TYPES = {
    one.name: one
    for one in (
        *_types("reality", "Entity Person Organization Place Event Nation Source", is_named=True),
        *_types("reality", "Object", is_named=True),
        *_types("reality", "Observation Document"),
        *_types("reality", "Snippet", may_repeat=True),
        *_types("epistemic", "Concept Method", is_named=True),
        *_types("epistemic", "Claim Theory Paradigm Assumption Pattern Article"),
        *_types("epistemic", "Evidence Warrant Argument", may_repeat=True),
        *_types("epistemic", "Hypothesis", "proposed", "supported", "refuted"),
        *_types("epistemic", "Question OpenQuestion", "open", "answered", "abandoned"),
        *_types("epistemic", "Anomaly", "open", "resolved"),
        *_types("intent", "Goal Project Milestone", "active", "completed", "abandoned"),
        *_types("intent", "Decision", "open", "resolved", "abandoned"),
        *_types("intent", "Option Constraint", may_repeat=True),
        *_types("action", "Flow Affordance Control"),
        *_types("action", "FlowStep RiskAssessment Skill", may_repeat=True),
        *_types("reality", "Repository CodeFile CodeSymbol MemoryFile", may_repeat=True),
        *_types("memory", "Journal", may_repeat=True),
        *_types("memory", "Lesson Preference"),
        *_types("agent", "Agent", is_named=True),
        *_types("agent", "Task Plan PlanStep", "pending", "completed", "cancelled", may_repeat=True),
        *_types("agent", "Execution Approval", may_repeat=True),
    )
}
QUESTIONS = ("Question", "OpenQuestion")
DOCUMENT = "Document"
TYPE_OF_PAGE: dict[str, str] = {
    PageKind.NOTE: DOCUMENT,
    PageKind.CLAIM: "Claim",
    PageKind.INSIGHT: "Pattern",
    PageKind.TOPIC: "Article",
    PageKind.ANSWER: "Article",
}

PROVENANCE = ("EXTRACTED_FROM", "MENTIONED_IN", "HAS_DOCUMENT", "HAS_ARTICLE")
INFERENCE = ("SUPPORTS", "REFUTES", "CONTRADICTS", "HAS_PREMISE", "HAS_CONCLUSION", "HAS_WARRANT", "DERIVED_FROM")
DECIDING = ("HAS_OPTION", "DECIDED_ON", "CONSTRAINED_BY", "INFORMED_BY")
EDGE_TYPES = (
    *PROVENANCE,
    *INFERENCE,
    *DECIDING,
    *("SUPERSEDES", "PART_OF", "INFORMS", "BLOCKS", "DEPENDS_ON", "RELEVANT_TO", "SUMMARIZES", "ANSWERS"),
    *("HAS_STEP", "TARGETS", "EXECUTION_OF", "PRODUCES_NODE", "RISK_ASSESSED_BY", "ABOUT"),
)
MADE_BY_ACTIONS = (
    "EXTRACTED_FROM",
    "MENTIONED_IN",
    "HAS_ARTICLE",
    "HAS_OPTION",
    "DECIDED_ON",
    "SUPERSEDES",
    "EXECUTION_OF",
)
"""Each of these vouches for a check or a choice, so none can be made as a plain link."""
DEFAULT_WEIGHT = 0.8
"""Below 1, so that every step of a path costs something."""


def node_types_named(names: Iterable[str]) -> list[str]:
    return _spelled(names, NODE_TYPES, say("node type"))


def edge_types_named(names: Iterable[str]) -> list[str]:
    return _spelled(names, EDGE_TYPES, say("edge type"))


def types_in(layers: Iterable[str]) -> list[str]:
    wanted = set(layers)
    return [one.name for one in NODE_TYPES.values() if one.layer in wanted]


def _spelled(names: Iterable[str], known: Iterable[str], noun: str) -> list[str]:
    """`open_question`, `OpenQuestion` and `OPEN QUESTION` are one name."""

    def key(name: str) -> str:
        return "".join(filter(str.isalnum, name.lower()))

    by_key = {key(name): name for name in known}
    names = list(names)
    if unknown := [name for name in names if key(name) not in by_key]:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "There is no {noun} {unknown}. There are: {names}.",
                noun=noun,
                unknown=repr(clip(unknown[0], 60)),
                names=", ".join(by_key.values()),
            ),
        )
    return [by_key[key(name)] for name in names]
