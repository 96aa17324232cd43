"""What the graph knows of some code, joined to what calls it."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.reasoning.placing import Placer
from knowledge.actions.reasoning.recording import Ids, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.queries.reasoning.items import describe, get_node
from knowledge.queries.work.anchors import ANCHORS, Anchor, known_about
from knowledge.refusals import Refusal
from mcpbridge.coding.codegraph import Unavailable
from mcpbridge.coding.references import Located, locate, workspace_of
from mcpbridge.json_replies import NOTICE, Json, answer, as_is, wrote
from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import Called, graph_tool
from mcpbridge.tools.mindgraph.rendering import item_json

_MOST_EXPANDED = 5


class Code(Called):
    action: Literal["anchor", "recall", "expand", "affected"]
    code_refs: list[str] = Field([], max_length=50, description="path, path:line, path#symbol, or a symbol.")
    anchor_uids: list[str] = Field([], max_length=50)
    repo: str = Field("", description="A declared repository's id or folder. By default, the current one.")
    repo_space_uid: str = Field("", description="A project that the repository is part of.")
    task_uid: str = Field("", description="For anchor: the task that the code belongs to.")
    execution_uid: str = ""
    limit: int = Field(20, ge=1, le=50)


@graph_tool(Effect.ADDS)
def mindgraph_code(call: Call, args: Code) -> str:
    """Before you change code, recall the lessons, decisions and tasks that are anchored to it. expand adds a symbol's
    callers and callees, and affected the tests that a change reaches; both need codegraph. anchor ties code to a
    task."""
    actor = args.actor(call)
    if not (args.code_refs or args.anchor_uids):
        raise Refusal("INVALID_ARGUMENT", "Give code_refs or anchor_uids.")
    located = locate(actor, args.invocation_context, args.code_refs, args.repo, args.repo_space_uid)
    located.anchors += [Anchor.of(get_node(actor, uid, *ANCHORS)) for uid in args.anchor_uids]
    unresolved = {"unresolved": (located.problems, as_is)}
    if not located.anchors or (
        args.action == "anchor" and any(one["status"] == "ambiguous" for one in located.problems)
    ):
        return answer({"status": located.problems[0]["status"]}, unresolved)
    if args.action == "anchor":
        recorded = record(actor, "anchor_code", lambda draft: _anchor(draft, args, located))
        return wrote(recorded.outcome, {"status": "ok"}, {"anchors": (recorded.ids["anchors"], as_is), **unresolved})
    head: Json = {"notice": NOTICE, "status": "ok"}
    reached: list[tuple[str, Anchor]] = []
    try:
        reached = [] if args.action == "recall" else list(_reached(actor, args, located))
    except Unavailable as error:
        head |= {"status": "unavailable", "message": error.message, **error.facts}
    entries = known_about(actor, located.anchors) + known_about(
        actor, [anchor for _, anchor in reached], widely=args.action == "affected"
    )
    items = describe(
        actor, list({entry.row: entry for entry in reversed(entries)}.values())[::-1][: args.limit], with_edges=False
    )
    keys = {"recall": (), "expand": ("callers", "callees"), "affected": ("affected_tests", "callers")}[args.action]
    lists = {
        key: ([anchor.label for name, anchor in reached if name == key], as_is)
        for key in keys
        if head["status"] == "ok"
    }
    return answer(head, {**unresolved, **lists, "knowledge": (items, item_json)})


def _anchor(draft: Draft, args: Code, located: Located) -> Ids:
    placer, actor = Placer(draft), draft.scope.actor
    for uid in filter(None, (args.task_uid, args.execution_uid)):
        placer.anchor(get_node(actor, uid), located.anchors)
    draft.summarise(say("Anchor {names}", names=name_rows(one.label for one in located.anchors)))
    return {
        "anchors": [{"uid": str(placer.node_of(one).id), "repo": one.repo, "ref": one.label} for one in located.anchors]
    }


def _reached(actor: Actor, args: Code, located: Located) -> Iterator[tuple[str, Anchor]]:
    workspace = workspace_of(actor, args.invocation_context)
    for repo in dict.fromkeys(anchor.repo for anchor in located.anchors):
        index, anchors = located.index_of(workspace.named(repo)), [one for one in located.anchors if one.repo == repo]
        symbols = [one for one in anchors if one.symbol]
        if args.action == "affected":
            yield from (
                ("affected_tests", Anchor(repo, path)) for path in index.affected_tests([one.path for one in anchors])
            )
        if (args.action == "expand" and not symbols) or symbols[_MOST_EXPANDED:]:
            raise Refusal("INVALID_ARGUMENT", f"Give up to {_MOST_EXPANDED} symbols. expand needs at least one.")
        for anchor in symbols:
            for direction in ("callers", "callees")[: 1 + (args.action == "expand")]:
                near = index.neighbours(direction, anchor.path, anchor.symbol, args.limit)
                for path in dict.fromkeys(one["filePath"] for one in near):
                    starts = {one["startLine"] for one in near if one["filePath"] == path}
                    names = [
                        one["symbol"]
                        for one in index.symbols(f'path:"{path}"')
                        if one["filePath"] == path and one["startLine"] in starts
                    ]
                    yield from ((direction, Anchor(repo, path, name)) for name in names)
