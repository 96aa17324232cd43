"""What the memory tools' arguments share."""

from datetime import datetime
from typing import Annotated

from django.utils import timezone
from pydantic import ConfigDict, Field

from knowledge import limits
from knowledge.actions.memory.seats import current_scope
from knowledge.queries.graph.view import Scope, View
from knowledge.text.moments import read_moment
from mcpbridge.arguments import Offset, Stamped
from mcpbridge.arguments import Plain as Plain
from mcpbridge.registry import Call

TIME_FORMS = 'An ISO date or time, "yesterday", "last week", "2 days ago" or "now".'
Name = Annotated[str, Field(max_length=limits.TITLE_CHARACTERS)]


class Reading(Plain):
    branch: str = Field("", description="Use this branch, not the current one.")

    def scope(self, call: Call) -> Scope:
        return current_scope(call.actor, self.branch)

    def view(self, call: Call, *, brief: bool = False) -> View:
        return View(self.scope(call), brief=brief)


class Listing(Reading):
    offset: Offset = 0


class Writing(Stamped, Reading):
    model_config = ConfigDict(alias_generator=str)

    def scope(self, call: Call) -> Scope:
        return current_scope(call.actor, self.branch, self.session_id)


def moment_of(text: str) -> datetime:
    return read_moment(text, timezone.localtime())
