"""Making and deleting branches."""

import re
from dataclasses import replace

from knowledge.actions.graph.draft import check_size, drafting
from knowledge.actions.operation import operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.messages import say
from knowledge.models import Branch, State
from knowledge.models.graph import MAIN
from knowledge.queries.graph.branches import live_branches, on_branch
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_NAME = re.compile(r"(?=.{1,100}\Z)\w[\w.-]*(?:/\w[\w.-]*)*")


def create_branch(scope: Scope, name: str, description: str = "") -> tuple[Branch, Outcome]:
    if not _NAME.fullmatch(name):
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "{name} is no branch name. Use up to 100 letters, digits, dots, hyphens and slashes, as in"
                ' "feature/new-furnace".',
                name=repr(clip(name, 80)),
            ),
        )
    check_size(description)
    with operation(scope.actor, "create_branch", say("Create branch {name}", name=name)) as recorder:
        if name.lower() == MAIN or live_branches(scope).filter(name=name).exists():
            raise Refusal("NAME_TAKEN", say("The branch {name} exists already. switch_branch goes to it.", name=name))
        recorder.save(branch := Branch(space=scope.space, name=name, description=description))
    return branch, outcome_of(recorder)


def delete_branch(scope: Scope, name: str) -> Outcome:
    """What was not merged goes out of sight with it, and comes back if the deletion is undone."""
    with drafting(replace(scope, branch=None), "delete_branch") as draft:
        if not (branch := on_branch(scope, name).branch):
            raise Refusal("INVALID_ARGUMENT", say("{main} cannot be deleted. clear_graph empties it.", main=MAIN))
        draft.summarise(say("Delete branch {name}", name=name))
        draft.change(branch, state=State.TRASHED)
    return draft.outcome
