"""Procedures and lineage as boxes and arrows. The page lays the boxes out, and graph.js draws the arrows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.actor import Actor
from knowledge.admin.addresses import entity_url, url_of
from knowledge.models import State
from knowledge.queries.lineage import Direction, trace
from knowledge.queries.pages import LabelledStep
from knowledge.queries.sources import Source
from knowledge.text.folding import clip, fold_name

_DEPTH = 2
_MOST_IN_A_ROW = 12


@dataclass
class Node:
    """`after` names the nodes whose arrows end here, and `follows` one that only comes earlier."""

    id: str
    text: str
    kind: str
    url: str = ""
    details: Sequence[str] = ()
    after: list[str] = field(default_factory=list)
    follows: str = ""
    is_gone: bool = False
    is_read: bool = False


@dataclass(frozen=True)
class StepRow:
    inputs: list[Node]
    step: Node
    outputs: list[Node]


@dataclass(frozen=True)
class Generation:
    nodes: list[Node]
    more: int = 0


def procedure(steps: Sequence[LabelledStep]) -> list[StepRow]:
    """An output that a later step names as a material is drawn once, with an arrow to that step."""
    rows: list[StepRow] = []
    made: dict[str, Node] = {}
    for labelled in steps:
        drawn = labelled.drawn_with_values()
        identity, text = f"step{drawn.number}", f"{drawn.number}. {clip(drawn.title, 160)}"
        handed_on = [made[key] for name in drawn.materials if (key := fold_name(name)) in made]
        bought = [name for name in drawn.materials if fold_name(name) not in made]
        inputs = [*_things(identity, "material", bought), *_things(identity, "tool", drawn.tools)]
        step = Node(identity, text, "step", f"#block-{labelled.step.block_id}", drawn.conditions[:12])
        step.is_read = drawn.is_read
        step.after = [node.id for node in (*inputs, *handed_on)]
        step.after += [f"step{number}" for number in drawn.after or ()]
        if rows and drawn.after is None and not any(node in rows[-1].outputs for node in handed_on):
            step.follows = rows[-1].step.id
        outputs = _things(identity, "output", drawn.outputs)
        for node in outputs:
            node.after, made[fold_name(node.text)] = [identity], node
        rows.append(StepRow(inputs, step, outputs))
    return rows


def _things(step_id: str, role: str, names: Sequence[str]) -> list[Node]:
    return [Node(f"{step_id}{role}{at}", name, role, entity_url(role, name)) for at, name in enumerate(names[:20])]


def lineage(actor: Actor, start: Source) -> list[Generation]:
    """Origins first. Nothing if `start` has neither origins nor descendants."""
    nodes = {str(start.id): Node(f"n{start.id}", start.title, "self")}
    generations: dict[int, list[Node]] = {0: [nodes[str(start.id)]]}
    arrows = []
    sides: dict[Direction, int] = {"upstream": -1, "downstream": 1}
    for direction, sign in sides.items():
        path = [str(start.id)]
        for edge in trace(actor, start, direction, _DEPTH).edges:
            far = edge.far
            key = str(far.id) if far else f"outside{len(nodes)}"
            path[edge.depth :] = [key]
            if key not in nodes:
                nodes[key] = _node(key, far) if far else Node(f"n{key}", clip(edge.link.target, 120), "outside")
                generations.setdefault(sign * edge.depth, []).append(nodes[key])
            arrows.append((path[-2], key)[::sign])
    for origin, descendant in arrows:
        nodes[descendant].after.append(nodes[origin].id)
    rows = [row for _, row in sorted(generations.items())]
    return [Generation(row[:_MOST_IN_A_ROW], len(row[_MOST_IN_A_ROW:])) for row in rows] if arrows else []


def _node(key: str, source: Source) -> Node:
    return Node(f"n{key}", clip(source.title, 80), source.kind, url_of(source), is_gone=source.state == State.TRASHED)
