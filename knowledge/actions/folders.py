"""Making a folder, and moving one to the trash with all that it holds."""

from dataclasses import dataclass

from knowledge.actions.operation import operation
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Folder, Material, Page, State
from knowledge.queries.note_paths import (
    check_folder_is_open,
    has_folder,
    named_folders,
    notes_in,
    places_of,
    stored_files,
)
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip


@dataclass(frozen=True)
class TrashedFolder:
    path: str
    notes: int
    files: int
    outcome: Outcome


def create_folder(actor: Actor, path: str) -> tuple[str, Outcome]:
    """Nothing is recorded if the folder is there already."""
    path = paths.new_path(storable(path))
    with operation(actor, "create_folder", say("Create folder {path}", path=clip(path, 200))) as recorder:
        check_folder_is_open(actor, path)
        if not has_folder(actor, path):
            recorder.save(Folder(path=path))
    return path, outcome_of(recorder)


def trash_folder(actor: Actor, path: str) -> TrashedFolder:
    """All of it or none. A file that another folder holds too stays."""
    if not (path := paths.clean_folder(storable(path))):
        raise Refusal("INVALID_ARGUMENT", "That is the whole vault. Name one folder; list_folders lists them.")
    with operation(actor, "delete_folder", say("Trash folder {path}", path=clip(path, 200))) as recorder:
        if not has_folder(actor, path):
            raise Refusal(
                "NOT_FOUND", say("There is no folder {path}. list_folders lists them.", path=repr(clip(path, 200)))
            )
        notes = list(notes_in(actor, path).order_by("path"))
        files = [one for one in stored_files(actor) if all(paths.lies_in(place, path) for place in places_of(one, ()))]
        folders = named_folders(actor).filter(folder_key__startswith=paths.folder_key(path))
        rows: list[Page | Material | Folder] = [*notes, *files, *folders]
        for row in rows:
            row.state = State.TRASHED
        return TrashedFolder(path, len(notes), len(files), save_or_propose(recorder, *rows))
