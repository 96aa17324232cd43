"""The tools that each object type brings. They differ by vault, so they are made for each request."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from pydantic import Field

from knowledge.actor import Actor
from knowledge.models import ObjectType
from knowledge.queries.objects.reading import get_thing, search_objects
from knowledge.queries.objects.types import live_types
from knowledge.text.folding import clip, digest, fold, one_line
from mcpbridge.arguments import Arguments, Offset, Plain
from mcpbridge.json_replies import Json, paged
from mcpbridge.registry import Call, Effect, Tool
from mcpbridge.replies import counted
from mcpbridge.tools.mindgraph.object_replies import context_pieces, context_reply, objects_reply
from mcpbridge.tools.mindgraph.rendering import Bounded, bounded

MOST_TYPES_LISTED = 10
# Clients take 64 characters, and put the server's name in front.
_LONGEST_SLUG = 24


class Searching(Bounded):
    query: str
    limit: int = Field(20, ge=1, le=100)


class Naming(Bounded):
    uid: str = Field(description="Its uid or name.")


class Summarizing(Naming):
    depth: int = Field(1, ge=1, le=3)


class Structured(Plain):
    where: list[str] = Field([], max_length=20, description='Such as "mass > 2 g" or "phase = beta".')
    group_by: list[str] = Field([], max_length=5)
    aggregate: list[str] = Field([], max_length=20, description='Such as "mean(mass)" or "count".')
    sort: str = Field("", description='"-mass" for the highest first.')
    limit: int = Field(50, ge=1, le=500)
    offset: Offset = 0


def _search(kind: ObjectType, call: Call, args: Searching) -> str:
    found = search_objects(call.actor, args.query, [kind])
    return objects_reply(call, args, found[args.offset : args.offset + args.limit], len(found))


def _get(kind: ObjectType, call: Call, args: Naming) -> str:
    return context_reply(call, args, [get_thing(call.actor, args.uid, [kind])], depth=getattr(args, "depth", 0))


def _related(kind: ObjectType, call: Call, args: Summarizing) -> str:
    pieces = list(context_pieces(call, get_thing(call.actor, args.uid, [kind]), args.depth, ["objects"]))
    return bounded(
        call, args, f"{counted(len(pieces), 'related object')}.", pieces[args.offset :], len(pieces), keys=["context"]
    )


def _structured(kind: ObjectType, call: Call, args: Structured) -> str:
    from knowledge.queries.objects.tabulating import table_of
    from knowledge.text.tables.asking import Question, ask

    table, found = table_of(call.actor, kind)
    question = Question((), args.where, args.group_by, args.aggregate, args.sort)
    answer = ask(table, question)

    def row(at: int) -> Json:
        own = {} if question.is_aggregated else {"uid": str(found[answer.table.rows[at] - 1].node.id)}
        return own | {
            one.title: one.cell(one.values[at]) for one in answer.table.columns if not one.name.startswith("row of ")
        }

    origins = (said for at in answer.used for every in found[at].said.values() for said in every[:1])
    sources = [*dict.fromkeys(said.source.source_id if said.source else said.place or said.way for said in origins)]
    head = {"object_type": kind.name, "matching": len(answer.used), "sources": sources[:20]}
    return paged(call, head, {"rows": (range(len(answer.table.rows)), row)}, args.offset, args.limit)


_KINDS: dict[str, tuple[type[Arguments], Callable[[ObjectType, Call, Any], str], str]] = {
    "search": (Searching, _search, "Find {name} objects by name or by words in their fields."),
    "get": (Naming, _get, "One {name}, with the source of each field."),
    "summarize": (Summarizing, _get, "One {name} with its runs, files, series, claims and decisions."),
    "related": (Summarizing, _related, "The objects that are linked to one {name}."),
    "structured_query": (Structured, _structured, "Filter, sort and aggregate {name} objects. Fields: {fields}."),
}


def _slug(kind: ObjectType, taken: Collection[str]) -> str:
    plain = re.sub("[^a-z0-9]+", "_", fold(kind.name)).strip("_")[:_LONGEST_SLUG]
    choices = (plain, f"{plain[:17]}_object", f"{plain[:17] or 'type'}_{digest(kind.name)[:6]}")
    return next(
        one
        for one in choices[0 if plain else 2 :]
        if one == choices[2] or not any(f"{verb}_{one}" in taken for verb in _KINDS)
    )


def object_tools(actor: Actor, taken: Collection[str]) -> dict[str, Tool]:
    """`taken` are the names that other tools have."""
    tools: dict[str, Tool] = {}
    for kind in live_types(actor)[:MOST_TYPES_LISTED]:
        tools |= {one.name: one for one in _tools_of(kind, _slug(kind, {*taken, *tools}))}
    return tools


def _tools_of(kind: ObjectType, slug: str) -> Iterator[Tool]:
    fields = clip(", ".join(f"{one.name} ({one.unit or one.kind})" for one in kind.declared.values()), 400)
    for verb, (arguments, handler, wording) in _KINDS.items():
        description = wording.format(name=kind.name, fields=f"name, {fields}".strip(", "))
        description += f" {clip(one_line(kind.description), 200)}" * (verb == "search")
        yield Tool(
            f"{verb}_{slug}",
            "mindgraph",
            Effect.READS,
            description.strip(),
            arguments,
            partial(handler, kind),
            answers_json=True,
        )
