from collections.abc import Sequence

from knowledge.actions.tables.base import TableRules, Write
from knowledge.actor import Actor
from knowledge.models import Folder
from knowledge.text import paths


class FolderRules(TableRules[Folder]):
    model = Folder
    groups = (("path",), ("state",))
    is_exported = False

    def guard(self, actor: Actor, writes: Sequence[Write[Folder]], *, undoing: bool) -> None:
        """A folder holds no writing. What lies in it is guarded by its own rules."""

    def prepare(self, actor: Actor, row: Folder) -> None:
        row.folder_key = paths.folder_key(row.path)
