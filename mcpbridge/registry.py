"""The one registry of tools. It feeds the server, the schema snapshots and docs/tools/."""

import importlib
import inspect
import json
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel

from knowledge.actor import Actor
from knowledge.extract.result import Picture
from knowledge.refusals import Refusal
from knowledge.text.folding import one_line
from mcpbridge import tools as toolset_packages
from mcpbridge.arguments import Arguments, Schema, schema_of

DEFAULT_TOOLSET = "graphium"
_PACKAGES = (module.name.replace("_", "-") for module in pkgutil.iter_modules(toolset_packages.__path__))
TOOLSETS = tuple(sorted(_PACKAGES, key=lambda name: (name != DEFAULT_TOOLSET, name)))
"""Those that have tools of their own."""
ESSENTIALS = "essentials"
"""A toolset with no tools of its own: those of the default one that ask, read, check and save."""
_ESSENTIAL_TOOLS = (
    *("search_notes", "find_notes_using", "compare_notes"),
    *("get_note", "get_note_steps", "get_source_text"),
    *("check_text", "create_note", "save_answer", "undo_operation"),
)
CODING = "mindgraph-coding"
_BUILDS_ON = {CODING: ("mindgraph",)}
CHOICES = (*TOOLSETS, ESSENTIALS)

Handler = TypeVar("Handler", bound=Callable[..., "str | Reply"])


class Effect(Enum):
    READS = "reads"
    PREPARES = "prepares a task"
    ADDS = "adds"
    CHANGES = "changes"


@dataclass(frozen=True)
class Reply:
    """A handler that returns one, not just text, answers for its size and form itself."""

    text: str
    is_error: bool = False
    structured: dict[str, Any] | None = None
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Call:
    """Who calls, and the tool under the name that this connection knows it by."""

    actor: Actor
    tool: str
    arguments: Arguments
    toolsets: frozenset[str] = frozenset()
    """Of the connection."""

    def again(self, **changes: object) -> str:
        """This call with some arguments changed, as a reply quotes it. None leaves one out."""
        arguments = self.arguments.model_dump(by_alias=True, exclude_unset=True) | changes
        given = {name: value for name, value in arguments.items() if value is not None}
        written = json.dumps(given, ensure_ascii=False)
        if len(written.encode()) > 600:
            return f"{self.tool} with the same arguments and {json.dumps(changes, ensure_ascii=False)}"
        return f"{self.tool} {written}"


@dataclass(frozen=True)
class Tool:
    name: str
    toolset: str
    effect: Effect
    description: str
    arguments: type[Arguments]
    handler: Callable[[Call, Any], str | Reply]
    reaches_network: bool = False
    answers_json: bool = False
    refuses_in_json: bool = False
    refusal_fields: Callable[[Refusal], dict[str, Any]] | None = None
    """What a refusal in JSON has besides `error`."""
    is_structured: bool = False
    """Its JSON is also sent as structured content."""
    output: type[BaseModel] | None = None
    """The shape of its structured content."""
    shows_doubts_itself: bool = False
    """Its subject is the check, so no marks are added to its replies."""
    moves_seat: bool = False
    """Though it only reads the vault, it stores the connection's branch or session."""

    @property
    def may_wait_for_writers(self) -> bool:
        return self.effect is not Effect.READS or self.moves_seat

    @cached_property
    def schema(self) -> Schema:
        return schema_of(self.arguments)

    def listing(self) -> dict[str, Any]:
        """The tool as `tools/list` gives it."""
        hints = {"readOnlyHint": self.effect is Effect.READS, "openWorldHint": self.reaches_network}
        if self.effect is not Effect.READS:
            hints["destructiveHint"] = self.effect is Effect.CHANGES
        listed = {"name": self.name, "description": self.description, "inputSchema": self.schema, "annotations": hints}
        return listed | ({"outputSchema": schema_of(self.output)} if self.output else {})


_registered: dict[str, list[Tool]] = {toolset: [] for toolset in TOOLSETS}


def tool(effect: Effect, **traits: Any) -> Callable[[Handler], Handler]:
    """Register a function of (call, arguments). Its package is its toolset, and its docstring is its description."""

    def register(handler: Handler) -> Handler:
        toolset = handler.__module__.split(".")[2].replace("_", "-")
        description = one_line(inspect.getdoc(handler) or "")
        arguments = get_type_hints(handler)["args"]
        _registered[toolset].append(Tool(handler.__name__, toolset, effect, description, arguments, handler, **traits))
        return handler

    return register


def tools_of(toolset: str) -> list[Tool]:
    if toolset not in CHOICES:
        raise Refusal("INVALID_ARGUMENT", f"There is no toolset {toolset!r}. The toolsets are: {', '.join(CHOICES)}.")
    if toolset == ESSENTIALS:
        return [one for one in tools_of(DEFAULT_TOOLSET) if one.name in _ESSENTIAL_TOOLS]
    package = importlib.import_module(f"mcpbridge.tools.{toolset.replace('-', '_')}")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return sorted(_registered[toolset], key=lambda one: one.name)


def choose_tools(toolsets: Sequence[str] = (DEFAULT_TOOLSET,), *, read_only: bool = False) -> dict[str, Tool]:
    """By name. Where two toolsets use one name, the later one's tool gets its toolset as a prefix."""
    chosen: dict[str, Tool] = {}
    for toolset in dict.fromkeys(name for given in toolsets for name in (*_BUILDS_ON.get(given, ()), given)):
        for one in tools_of(toolset):
            if one in chosen.values():
                continue
            if one.name in chosen and one.name == "search_notes" and chosen[one.name].arguments is one.arguments:
                continue  # It is the one search, in whichever toolset.
            named = replace(one, name=f"{toolset.replace('-', '_')}_{one.name}") if one.name in chosen else one
            chosen[named.name] = named
    return {name: one for name, one in chosen.items() if one.effect is Effect.READS or not read_only}


def every_tool() -> list[Tool]:
    return [one for toolset in TOOLSETS for one in tools_of(toolset)]
