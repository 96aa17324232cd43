"""Which blocks make up the steps of a procedure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.text.blocks import Block
from knowledge.text.folding import fold_name

# Papers number their sections, and people end a heading with a colon.
_PROCEDURE = re.compile(r"(?:\d+(?:\.\d+)*[.)]? ?)?(?:procedure|steps|methods?|protocol|手順|実験手順) ?:?")
_STEP_PREFIX = re.compile(r"(?:step|手順)\s*(?:\d+(?:\.\d+)*[a-z]?)?\s*[:：]\s*", re.IGNORECASE)


@dataclass
class ParsedStep:
    """`blocks` are positions in the note's block list. The first gives the title and the step's block id."""

    title: str
    blocks: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class _Section:
    level: int
    is_procedure: bool
    step: ParsedStep | None


def find_steps(blocks: Sequence[Block]) -> list[ParsedStep]:
    steps: list[ParsedStep] = []
    sections = [_Section(0, is_procedure=False, step=None)]
    current_item = None
    for position, block in enumerate(blocks):
        if block.heading_level:
            while sections[-1].level >= block.heading_level:
                sections.pop()
            sections.append(_open_section(block, sections[-1], steps))
        step = sections[-1].step
        if sections[-1].is_procedure and block.numbered_item is not None:
            if block.numbered_item != current_item:
                if block.is_struck:
                    continue
                current_item = block.numbered_item
                steps.append(ParsedStep(block.marks.plain))
            step = steps[-1]
        if step:
            step.blocks.append(position)
    return steps


def _open_section(heading: Block, parent: _Section, steps: list[ParsedStep]) -> _Section:
    title = heading.marks.plain
    if heading.is_struck:
        return _Section(heading.heading_level, is_procedure=False, step=None)
    if _PROCEDURE.fullmatch(fold_name(title)):
        return _Section(heading.heading_level, is_procedure=True, step=parent.step)
    prefix = _STEP_PREFIX.match(title)
    if not prefix and not parent.is_procedure:
        return _Section(heading.heading_level, is_procedure=False, step=parent.step)
    steps.append(ParsedStep((prefix and title[prefix.end() :]) or title))
    return _Section(heading.heading_level, is_procedure=False, step=steps[-1])
