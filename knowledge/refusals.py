"""The one exception that entrances turn into a message for the caller."""


class Refusal(Exception):
    """A request that was not carried out. `code` is stable; `message` names the cause and what would work."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
