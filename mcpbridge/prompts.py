"""The registry of MCP prompts. A prompt holds nothing from the vault: the tools that it names do the reading."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from mcpbridge.replies import quoted


@dataclass(frozen=True, kw_only=True)
class Prompt:
    toolset: str
    name: str
    description: str
    text: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    """Each one's description. All are required, and follow the text as quoted material."""


_registered: list[Prompt] = []


def register(prompt: Prompt) -> None:
    """Call this from a module of the toolset's package."""
    _registered.append(prompt)


def prompts_of(toolsets: Iterable[str]) -> list[Prompt]:
    chosen = set(toolsets)
    return [prompt for prompt in _registered if prompt.toolset in chosen]


def fill(prompts: Sequence[Prompt], name: str, given: Mapping[str, str]) -> tuple[Prompt, str]:
    if not (prompt := next((one for one in prompts if one.name == name), None)):
        known = ", ".join(one.name for one in prompts)
        raise Refusal("NOT_FOUND", f"There is no prompt {clip(storable(name), 80)!r}. The prompts are: {known}.")
    if missing := [argument for argument in prompt.arguments if not given.get(argument, "").strip()]:
        raise Refusal("INVALID_ARGUMENT", f"{name} needs {', '.join(missing)}.")
    parts = (f"The {argument}:\n{quoted(storable(given[argument]))}" for argument in prompt.arguments)
    return prompt, "\n\n".join([prompt.text, *parts])
