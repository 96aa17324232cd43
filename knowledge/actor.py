"""Who is reading or writing. Every query and action takes one."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from knowledge.text.decoding import storable
from knowledge.text.folding import clip


class ActorKind(StrEnum):
    PERSON = "person"
    ASSISTANT = "assistant"
    JOB = "job"


class Role(StrEnum):
    READER = "reader"
    EDITOR = "editor"
    CURATOR = "curator"


@dataclass(frozen=True, kw_only=True)
class Actor:
    """A person, an assistant or a job at work in one vault. `client` and `model` are what the caller says they are."""

    kind: ActorKind
    vault_id: int
    user: str
    client: str = ""
    model: str = ""
    session: str = ""
    role: Role = Role.CURATOR
    read_only: bool = False
    token_id: int | None = None
    """The token that it came with, which is all that ties one HTTP request to the next."""

    @property
    def is_person(self) -> bool:
        return self.kind is ActorKind.PERSON

    @property
    def is_curator(self) -> bool:
        return self.is_person and self.role is Role.CURATOR and not self.read_only

    @property
    def stamp(self) -> dict[str, str]:
        """The actor as it is stored with what it wrote."""
        given = {"user": self.user, "client": self.client, "model": self.model, "session": self.session}
        return {"kind": self.kind.value} | {name: clip(storable(value), 200) for name, value in given.items()}


def describe_writer(stamp: Mapping[str, str]) -> str:
    """A stored record of an actor, in words."""
    user, client, model = (stamp.get(name, "") for name in ("user", "client", "model"))
    if stamp.get("kind") == ActorKind.PERSON:
        return f"{user} ({client})" if client else user
    through = f"MCP ({client})" if stamp.get("kind") == ActorKind.ASSISTANT else f"a job ({client})"
    return f"{through}{f', model {model}' if model else ''}, for {user}"
