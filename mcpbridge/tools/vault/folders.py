"""Listing, making and trashing folders."""

from pydantic import Field

from knowledge.actions import folders
from knowledge.queries.listing import slice_of
from knowledge.queries.note_paths import every_folder
from mcpbridge.arguments import Paged, Stamped
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, paged, written
from mcpbridge.tools.vault.browsing import MOST_LISTED, nothing_in


@tool(Effect.READS)
def list_folders(call: Call, args: Paged) -> str:
    """List the paths of all folders, one per line, empty ones included."""
    found = every_folder(call.actor)
    if not found:
        return nothing_in(call, "", "folders")
    return paged(call, f"{counted(len(found), 'folder')}.", slice_of(found, args.offset, MOST_LISTED), "folders", str)


class FolderPath(Stamped):
    path: str = Field(description="Inside the vault, such as Projects/2026.")


@tool(Effect.ADDS)
def create_folder(call: Call, args: FolderPath) -> str:
    """Make an empty folder, with its parents. Writing or moving a note makes its folder anyway."""
    path, outcome = folders.create_folder(call.actor, args.path)
    return written(outcome, ["Created the folder." if outcome.operation else "It is there already.", f"path: {path}"])


@tool(Effect.CHANGES)
def delete_folder(call: Call, args: FolderPath) -> str:
    """Move a folder with its notes and files to the trash, as one operation that can be undone. If any of them is a
    person's, nothing moves and this only files a proposal."""
    trashed = folders.trash_folder(call.actor, args.path)
    contents = f"{counted(trashed.notes, 'note')} and {counted(trashed.files, 'other file')}"
    return written(trashed.outcome, [f"Moved {contents} to the trash.", f"path: {trashed.path}"])
