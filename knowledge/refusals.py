"""The one exception that entrances turn into a message for the caller."""

from typing import Any

from knowledge.messages import term


class Refusal(Exception):
    """A request that was not carried out. `code` is stable; `message` names the cause and what would work."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.details = details or {}
        """For entrances that answer in JSON: the candidates to choose from, say."""
        self.code = code
        self.message: str = term(message)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
