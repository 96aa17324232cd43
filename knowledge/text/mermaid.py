"""A procedure as a Mermaid flowchart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.text.folding import clip, fold_name

MOST_STEPS = 60
_CONDITIONS_SHOWN = 3
_LABEL_LENGTH = 60
# Anything that Mermaid, its Markdown strings or its HTML labels could read as syntax becomes an entity code.
_SYNTAX = re.compile(r"""["#&<>`%$\\\[\]{}|;*_]|(?<=fa):|(?<=fa[bklrs]):""")


@dataclass(frozen=True)
class DrawnStep:
    number: int
    title: str
    materials: Sequence[str] = ()
    tools: Sequence[str] = ()
    outputs: Sequence[str] = ()
    conditions: Sequence[str] = ()
    is_read: bool = False
    """It, or one of its conditions, was read from the text."""
    after: Sequence[int] | None = None
    """The numbers of the steps that it says it follows. None if it does not say."""


def flowchart(steps: Sequence[DrawnStep], *, more: int = 0) -> str:
    """Solid arrows show what a step used and made. Thick ones give a stated order, and dotted ones the written one."""
    chart = _Chart()
    previous, nodes = None, {}
    for step in steps:
        conditions = [*step.conditions[:_CONDITIONS_SHOWN], *(["…"] if step.conditions[_CONDITIONS_SHOWN:] else [])]
        node = chart.node("[{}]", f"{step.number}. {step.title}", *conditions, *["(read from the text)"] * step.is_read)
        handed_on = False
        for role, names in (("material", step.materials), ("tool", step.tools)):
            for name in names:
                entity, maker = chart.entity(role, name)
                handed_on |= maker is not None and maker == previous
                chart.lines.append(f"  {entity} --> {node}")
        nodes[step.number] = node
        if previous and not handed_on and step.after is None:
            chart.lines.append(f"  {previous} -.-> {node}")
        for name in step.outputs:
            chart.lines.append(f"  {node} --> {chart.output(name, node)}")
        previous = node
    for step in steps:
        chart.lines += [f"  {nodes[one]} ==> {nodes[step.number]}" for one in step.after or () if one in nodes]
    if more and previous:
        chart.lines.append(f"  {previous} -.-> {chart.node('[{}]', f'… {more} more')}")
    return "\n".join(["flowchart TD", *chart.lines])


class _Chart:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.nodes = 0
        self.entities: dict[tuple[str, str], tuple[str, str | None]] = {}

    def node(self, shape: str, *label_lines: str) -> str:
        self.nodes += 1
        label = "<br/>".join(_escape(clip(line, _LABEL_LENGTH)) for line in label_lines)
        quoted = f'"{label}"'
        self.lines.append(f"  n{self.nodes}{shape.format(quoted)}")
        return f"n{self.nodes}"

    def entity(self, role: str, name: str) -> tuple[str, str | None]:
        """The node of a material or tool, and the step that made it."""
        key = (role, fold_name(name))
        if key not in self.entities:
            self.entities[key] = (self.node("({})", name), None)
        return self.entities[key]

    def output(self, name: str, maker: str) -> str:
        node = self.node("([{}])", name)
        self.entities["material", fold_name(name)] = (node, maker)
        return node


def _escape(text: str) -> str:
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)
