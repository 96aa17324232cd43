"""Running one tool call, whatever the transport."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from knowledge.actor import Actor
from knowledge.disk import disk_full, is_disk_full
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from mcpbridge.arguments import Stamped, parse_arguments
from mcpbridge.marks import with_marks
from mcpbridge.registry import Call, Effect, Tool, every_tool
from mcpbridge.registry import Reply as Reply
from mcpbridge.replies import as_json, within_limit

logger = logging.getLogger(__name__)


def dispatch(tools: Mapping[str, Tool], actor: Actor, name: str, given: dict[str, Any]) -> Reply:
    try:
        reply = _answer(tools, actor, name, given)
    except Refusal as refusal:
        return refusal_reply(tools, name, refusal)
    return _with_structure(tools, name, reply)


def refusal_reply(tools: Mapping[str, Tool], name: str, refusal: Refusal) -> Reply:
    return _with_structure(tools, name, _refused(tools.get(name), refusal))


def _with_structure(tools: Mapping[str, Tool], name: str, reply: Reply) -> Reply:
    return replace(reply, structured=json.loads(reply.text)) if name in tools and tools[name].is_structured else reply


def _refused(tool: Tool | None, refusal: Refusal) -> Reply:
    text = within_limit(storable(str(refusal)))
    if tool and tool.refuses_in_json:
        text = as_json({"error": text} | (tool.refusal_fields(refusal) if tool.refusal_fields else {}))
    return Reply(text, is_error=True)


def _answer(tools: Mapping[str, Tool], actor: Actor, name: str, given: dict[str, Any]) -> Reply:
    """Whatever goes wrong is raised as a refusal."""
    try:
        tool = tools.get(name) or _of_an_object_type(tools, actor, name) or _refuse_unknown(tools, actor, name)
        toolsets = frozenset(one.toolset for one in tools.values())
        if tool.effect in (Effect.READS, Effect.PREPARES) and not tool.shows_doubts_itself:
            return with_marks(actor, given, lambda: _reply(tool, actor, given, toolsets))
        return _reply(tool, actor, given, toolsets)
    except Refusal:
        raise
    except DatabaseError as error:
        logger.exception("%s failed in the database", name)
        # The next call opens a fresh connection, so a restarted server is no reason to restart us.
        connection.close()
        refuse_if_disk_full(error)
        advice = "A write was made wholly or not at all; check, then try again."
        raise Refusal("DATABASE_ERROR", f"{clip(str(error), 300)}. {advice}") from error
    except Exception as error:
        logger.exception("%s failed", name)
        refuse_if_disk_full(error)
        cause = clip(storable(f"{type(error).__name__}: {error}"), 300)
        raise Refusal("INTERNAL_ERROR", f"{cause}. The server's log has the details.") from error


def with_object_tools(tools: Mapping[str, Tool], actor: Actor) -> Mapping[str, Tool]:
    """The mindgraph toolset gains a few for each of the vault's object types."""
    if not any(tool.toolset == "mindgraph" for tool in tools.values()):
        return tools
    from mcpbridge.tools.mindgraph.object_tools import object_tools

    return {**tools, **object_tools(actor, tools.keys())}


def _of_an_object_type(tools: Mapping[str, Tool], actor: Actor, name: str) -> Tool | None:
    """MindGraph calls its search by the plural."""
    made = {key: tool for key, tool in with_object_tools(tools, actor).items() if key not in tools}
    return made.get(name) or made.get(name.removesuffix("s")) or made.get(name.removesuffix("es"))


def _reply(tool: Tool, actor: Actor, given: dict[str, Any], toolsets: frozenset[str]) -> Reply:
    answer = _run(tool, actor, given, toolsets)
    return answer if isinstance(answer, Reply) else Reply(answer if tool.answers_json else within_limit(answer))


def refuse_if_disk_full(error: Exception) -> None:
    if is_disk_full(error, folder=settings.GRAPHIUM_ROOT):
        raise disk_full() from error


def _run(tool: Tool, actor: Actor, given: dict[str, Any], toolsets: frozenset[str]) -> str | Reply:
    arguments = parse_arguments(tool.arguments, tool.schema, given)
    if isinstance(arguments, Stamped):
        actor = replace(actor, model=arguments.model, session=arguments.session_id or actor.session)
    return tool.handler(Call(actor, tool.name, arguments, toolsets), arguments)


def _refuse_unknown(tools: Mapping[str, Tool], actor: Actor, name: str) -> Tool:
    if actor.read_only and any(one.name == name and one.effect is not Effect.READS for one in every_tool()):
        raise Refusal("READ_ONLY", f"{name} writes, and this connection may only read.")
    raise Refusal("UNKNOWN_TOOL", f"There is no tool {clip(name, 80)!r}. The tools are: {', '.join(tools)}.")
