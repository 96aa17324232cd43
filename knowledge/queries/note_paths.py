"""Notes and files by their paths, as a person sees them in a folder."""

import re
import unicodedata
from dataclasses import dataclass, field

from django.db.models import Count, Q, QuerySet

from knowledge.actor import Actor
from knowledge.messages import join, say
from knowledge.models import Folder, Material, Name, Page, PageKind, State
from knowledge.models.materials import WITH_FILE
from knowledge.queries.materials import live_materials
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import id_in, link_key

DAILY_FOLDER = "Daily"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class FileEntry:
    """`source_id` is empty for a note."""

    path: str
    source_id: str = ""


def notes_in(actor: Actor, folder: str = "", state: State = State.LIVE) -> QuerySet[Page]:
    notes = Page.objects.visible_to(actor).filter(kind=PageKind.NOTE, state=state)
    key = paths.folder_key(paths.clean_folder(folder))
    return notes.filter(folder_key__startswith=key) if key else notes


def find_note(actor: Actor, path: str) -> Page | None:
    """The note outside the trash at this path, in any letter case. `.md` may be left off."""
    # The filter repeats the unique index's condition, so that the index is used.
    notes = Page.objects.visible_to(actor).exclude(path_key="").exclude(state=State.TRASHED)
    return _first_at(notes, path)


def get_note_at(actor: Actor, path: str) -> Page:
    """Never the nearest match: a write must not land on another note."""
    if note := find_note(actor, path):
        return note
    names = Name.objects.visible_to(actor).filter(key=link_key(path)).select_related("page", "material")
    owners = {name.owner: None for name in names.defer("page__body", "page__blocks").order_by("rank", "name")[:5]}
    hints = [_hint(owner) for owner in owners if isinstance(owner, Material) or owner.path]
    advice = join(" ", hints) or say("list_notes and search_notes give exact paths.")
    raise Refusal("NOT_FOUND", say("There is no note at {path}. {advice}", path=repr(clip(path, 200)), advice=advice))


def get_shelved_note(actor: Actor, path_or_id: str) -> Page:
    """The note that was last trashed or archived at this path, or the one with this id."""
    shelved = Page.objects.visible_to(actor).filter(kind=PageKind.NOTE).exclude(state=State.LIVE)
    by_id = shelved.filter(id=identity).first() if (identity := id_in(path_or_id)) else None
    if note := by_id or _first_at(shelved.order_by("-updated_at"), path_or_id):
        return note
    raise Refusal(
        "NOT_FOUND",
        say(
            'The trash has no note {path_or_id}. list_notes {{"trashed": true}} lists it.',
            path_or_id=repr(clip(path_or_id, 200)),
        ),
    )


def _first_at(notes: QuerySet[Page], path: str) -> Page | None:
    # An imported name may hold what cleaning would change, such as two spaces in a row.
    spellings = [unicodedata.normalize("NFC", path), f"{path}.md", paths.with_note_suffix(paths.clean_folder(path))]
    keys = [paths.path_key(spelling) for spelling in spellings]
    return min(notes.filter(path_key__in=keys), key=lambda note: keys.index(note.path_key), default=None)


def _hint(owner: Page | Material) -> str:
    if isinstance(owner, Material):
        return say(
            "{name} is a file, which get_source_text reads (id: {id}).",
            name=clip(owner.name, 200),
            id=clip(owner.source_id, 200),
        )
    if owner.state == State.TRASHED:
        return say("{path} is in the trash; restore_note brings it back.", path=clip(owner.path, 200))
    return say("Is it {path}?", path=clip(owner.path, 200))


def places_of(material: Material, closed: tuple[str, ...]) -> list[str]:
    """Its paths outside the `closed` folders. One material may have come from several files."""
    places = [path for path in material.paths if not paths.folder_key(paths.folder_of(path)).startswith(closed)]
    return places or [paths.join(material.folder, material.name)]


def stored_files(actor: Actor) -> QuerySet[Material]:
    return live_materials(actor).filter(WITH_FILE)


def list_files(actor: Actor, folder: str = "") -> list[FileEntry]:
    """Notes and other files at or below `folder`, in the order of their paths."""
    entries = [FileEntry(path) for path in notes_in(actor, folder).values_list("path", flat=True)]
    folder, closed = paths.clean_folder(folder), closed_folder_keys(actor)
    for material in stored_files(actor).order_by("created_at"):
        entries += [
            FileEntry(path, material.source_id) for path in places_of(material, closed) if paths.lies_in(path, folder)
        ]
    return sorted(entries, key=lambda entry: paths.listing_order(entry.path))


def list_note_paths(actor: Actor, folder: str = "") -> list[str]:
    return sorted(notes_in(actor, folder).values_list("path", flat=True), key=paths.listing_order)


def named_folders(actor: Actor) -> QuerySet[Folder]:
    closed = Q(*(Q(folder_key__startswith=key) for key in closed_folder_keys(actor)), _connector=Q.OR)
    return Folder.objects.visible_to(actor).filter(state=State.LIVE).exclude(closed)


def closed_folder_keys(actor: Actor) -> tuple[str, ...]:
    """The gate hides pages and materials. This is for paths, which name a hidden folder without being either."""
    return () if actor.is_person else switches_of(actor).hidden_keys


def check_folder_is_open(actor: Actor, folder: str) -> None:
    if paths.folder_key(folder).startswith(closed_folder_keys(actor)):
        raise Refusal("FORBIDDEN", "That folder is closed to assistants. Choose another.")


def every_folder(actor: Actor) -> list[str]:
    """Those that hold a note or a file and those made empty, parents first."""
    folders = {*notes_in(actor).values_list("folder", flat=True), *named_folders(actor).values_list("path", flat=True)}
    closed = closed_folder_keys(actor)
    folders |= {paths.folder_of(path) for material in stored_files(actor) for path in places_of(material, closed)}
    spelling: dict[str, str] = {}
    for folder in sorted(folders):
        for path in paths.folder_and_parents(folder):
            spelling.setdefault(fold_name(path), path)
    return sorted(spelling.values(), key=paths.listing_order)


@dataclass
class FolderNode:
    """`notes` counts those of its children too."""

    path: str
    notes: int = 0
    children: list["FolderNode"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return paths.file_name_of(self.path)


def folder_tree(actor: Actor) -> list[FolderNode]:
    """The top folders of those that hold notes."""
    nodes = {"": FolderNode("")}
    counts = notes_in(actor).order_by().values_list("folder").annotate(Count("id"))
    for folder, count in sorted(counts, key=lambda pair: paths.listing_order(pair[0])):
        for path in paths.folder_and_parents(folder):
            if (key := paths.folder_key(path)) not in nodes:
                nodes[key] = FolderNode(path)
                nodes[paths.folder_key(paths.folder_of(path))].children.append(nodes[key])
            nodes[key].notes += count
    return nodes[""].children


def has_folder(actor: Actor, folder: str) -> bool:
    return fold_name(paths.clean_folder(folder)) in ("", *map(fold_name, every_folder(actor)))


def daily_notes(actor: Actor) -> list[str]:
    """Their paths, the latest day first."""
    found = notes_in(actor, DAILY_FOLDER).values_list("path", flat=True)
    dated = [(name, path) for path in found if _DAY.match(name := paths.file_name_of(path))]
    return [path for _, path in sorted(dated, reverse=True)]


def notes_after(actor: Actor, path: str, limit: int) -> list[Page]:
    """A page of a listing that stays in step while notes come and go."""
    return list(notes_in(actor).filter(path__gt=path).order_by("path").only("path", "title")[:limit])
