"""Branches. None of these tools depends on the current branch being there, so they lead out of a deleted one."""

from pydantic import Field

from knowledge.actions.graph import branch_merging, branches
from knowledge.actions.memory.seats import current_scope, place_of, switch_to
from knowledge.models import Entity, Observation, Override, Relation
from knowledge.models.graph import MAIN
from knowledge.queries.graph.branches import BranchSummary, branch_summaries, on_branch
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import moment
from mcpbridge.tools.memory.arguments import Listing, Reading, Writing
from mcpbridge.tools.memory.replies import Json, Section, answer, as_is, paged, wrote

_NOT_NEEDED = "Accepted, not needed: a branch sees all of main."


def _main(call: Call, args: Reading) -> Scope:
    return current_scope(call.actor, MAIN, args.session_id if isinstance(args, Writing) else "")


class Named(Reading):
    name: str = ""
    branch: str = Field("", description="The same as name.")

    @property
    def wanted(self) -> str:
        if len(given := {self.name, self.branch} - {""}) != 1:
            raise Refusal("INVALID_ARGUMENT", 'Give one branch, as name, such as "feature/new-furnace".')
        return given.pop()


class CreateBranch(Named, Writing):
    description: str = ""
    checkout: bool = Field(True, description="Switch to it.")
    seed_entities: list[str] = Field([], description=_NOT_NEEDED)
    depth: int = Field(0, description=_NOT_NEEDED)


@tool(Effect.ADDS, answers_json=True)
def create_branch(call: Call, args: CreateBranch) -> str:
    """Make a branch, such as "feature/new-furnace", and switch to it. It sees main and its own work. Main sees that
    work only after merge_branch."""
    branch, outcome = branches.create_branch(_main(call, args), args.wanted, args.description)
    if args.checkout:
        switch_to(call.actor, branch.id)
    return wrote(outcome, {"status": "created", "branch": branch.name, "switched": args.checkout})


@tool(Effect.READS, answers_json=True, moves_seat=True)
def switch_branch(call: Call, args: Named) -> str:
    """Make a branch, or "main", the one that this connection reads and writes. Others stay where they are."""
    scope = on_branch(_main(call, args), args.wanted)
    switch_to(call.actor, scope.branch_id)
    return answer({"status": "switched", "branch": scope.branch_name})


@tool(Effect.READS, answers_json=True)
def get_current_branch(call: Call, args: Reading) -> str:
    """Name the branch that this connection is on."""
    return answer({"branch": args.scope(call).branch_name})


@tool(Effect.READS, answers_json=True)
def list_branches(call: Call, args: Listing) -> str:
    """List main and the branches, with how much unmerged work is on each."""
    main = _main(call, args)
    current = on_branch(main, args.branch).branch_id if args.branch else place_of(call.actor).branch_id

    def render(summary: BranchSummary | None) -> Json:
        if not summary:
            return {"name": MAIN, "current": not current}
        branch = summary.branch
        return {
            "name": branch.name,
            "current": branch.id == current,
            "description": branch.description,
            "created_at": moment(branch.created_at),
            "created_by": clip(branch.author["client"], 60),
            **_counts(summary.rows),
            "changes_to_main": summary.rows[Override.TABLE],
        }

    return paged(call, {}, {"branches": ([None, *branch_summaries(main)], render)}, args.offset)


def _counts(rows: dict[str, int]) -> Json:
    names = {"entities": Entity.TABLE, "observations": Observation.TABLE, "relations": Relation.TABLE}
    return {name: rows[table] for name, table in names.items()}


class MergeBranch(Writing):
    source: str = Field("", description="By default the current branch.")
    target: str = MAIN


@tool(Effect.CHANGES, answers_json=True)
def merge_branch(call: Call, args: MergeBranch) -> str:
    """Bring a branch's additions and deletions into main, or into another branch. Entities of one name become one.
    What hangs on an entity that the target has deleted stays on the branch, and is listed."""
    source = args.source or args.scope(call).branch_name
    merged = branch_merging.merge_branch(_main(call, args), source, args.target)
    head = {"status": "merged", "source": source, "target": args.target, "added": _counts(merged.added)}
    sections: dict[str, Section] = {"left_on_branch": (merged.left, as_is), "combined": (merged.combined, as_is)}
    return wrote(merged.outcome, head | {"removed": merged.removed}, sections)


class DeleteBranch(Named, Writing):
    pass


@tool(Effect.CHANGES, answers_json=True)
def delete_branch(call: Call, args: DeleteBranch) -> str:
    """Delete a branch, with whatever on it was not merged. If it is the current one, you are back on main."""
    main = _main(call, args)
    doomed = on_branch(main, args.wanted)
    unmerged = sum(sum(one.rows.values()) for one in branch_summaries(main) if one.branch == doomed.branch)
    outcome = branches.delete_branch(main, args.wanted)
    if not outcome.proposal and place_of(call.actor).branch_id == doomed.branch_id:
        switch_to(call.actor, None)
    return wrote(outcome, {"status": "deleted", "branch": args.wanted, "unmerged_changes": unmerged})
