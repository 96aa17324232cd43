"""Who is reading or writing. Every query and action takes one."""

from dataclasses import dataclass
from enum import StrEnum


class ActorKind(StrEnum):
    PERSON = "person"
    ASSISTANT = "assistant"
    JOB = "job"


@dataclass(frozen=True, kw_only=True)
class Actor:
    """A person, an assistant or a job at work in one vault. `client` and `model` are what the caller says they are."""

    kind: ActorKind
    vault_id: int
    user: str
    client: str = ""
    model: str = ""
    session: str = ""
    read_only: bool = False

    @property
    def is_person(self) -> bool:
        return self.kind is ActorKind.PERSON
