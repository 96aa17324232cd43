"""Where each note, page and material goes in an export."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import ImportedFile, LinkType, Material, MaterialType, Page, PageKind, State
from knowledge.queries.links import links_to
from knowledge.queries.note_paths import named_folders
from knowledge.text import paths
from knowledge.text.file_names import PathPlan, is_portable, is_valid_here, safe_name, safe_path
from knowledge.text.link_keys import link_key
from knowledge.text.link_rewriting import wikilink_target

_KIND_FOLDERS = {
    PageKind.TOPIC: "Knowledge/Topics",
    PageKind.ANSWER: "Knowledge/Answers",
    PageKind.CLAIM: "Knowledge/Claims",
    PageKind.INSIGHT: "Knowledge/Insights",
}


@dataclass
class Layout:
    """A page has one place. A material has one for each path under which it was imported."""

    places: dict[UUID, list[str]] = field(default_factory=lambda: defaultdict(list))
    page_ids: list[UUID] = field(default_factory=list)
    materials: list[Material] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    plan: PathPlan = field(default_factory=PathPlan)

    def link_to(self, path: str) -> str:
        """The shortest target that names only this file."""
        return wikilink_target(path if self._namesakes[link_key(path)] > 1 else paths.file_name_of(path))

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(link_key(path) for places in self.places.values() for path in places)


def plan_layout(actor: Actor, *, portable: bool) -> Layout:
    """Imported files choose first, then other notes, then what has no path of its own."""
    pages = Page.objects.visible_to(actor).exclude(state=State.TRASHED).only("kind", "title", "path")
    materials = Material.objects.visible_to(actor).exclude(state=State.TRASHED).select_related("snapshot")
    in_order = list(pages.order_by("created_at", "id"))
    layout = Layout(page_ids=[page.id for page in in_order], plan=(plan := PathPlan()))
    layout.materials = _worth_a_file(actor, list(materials.order_by("created_at", "id")))
    imported = _imported_paths(actor, in_order)
    wanted = [(page.id, path) for page in in_order for path in imported.get(page.id, ())]
    wanted += [(material.id, path) for material in layout.materials for path in material.paths]
    is_kept = is_portable if portable else is_valid_here
    # What can keep its path is placed first, so that no changed name takes the path of another.
    displaced = []
    for row_id, path in wanted:
        if is_kept(path) and plan.is_free(path):
            layout.places[row_id].append(plan.take(path))
            if not is_portable(path):
                layout.remarks.append(f"{path} keeps its name, which some systems refuse. --portable changes it.")
        else:
            displaced.append((row_id, path))
    displaced += [(page.id, page.path) for page in in_order if page.path and page.id not in imported]
    for row_id, path in sorted(displaced, key=lambda entry: not is_portable(entry[1])):
        layout.places[row_id].append(place := plan.take(plan.respelled(safe_path(path))))
        layout.remarks += [f"{path} is written as {place}."] if place != path else []
    rows: list[Page | Material] = [*in_order, *layout.materials]
    for row in rows:
        if row.id not in layout.places:
            layout.places[row.id].append(plan.take(plan.respelled(_new_path(row)), with_own_name=True))
    empty = named_folders(actor).order_by("path").values_list("path", flat=True)
    layout.folders = [plan.take_folder(plan.respelled(safe_path(folder))) for folder in empty]
    layout.places = dict(layout.places)
    return layout


def _imported_paths(actor: Actor, pages: list[Page]) -> dict[UUID, list[str]]:
    """An imported note's path, without the number that it got here if another note was at that path first."""
    current = {page.id: page.path for page in pages}
    found: dict[UUID, list[str]] = {}
    records = ImportedFile.objects.visible_to(actor).filter(page__kind=PageKind.NOTE).order_by("created_at")
    rows = [(page_id, path) for page_id, path in records.values_list("page", "path") if page_id in current]
    held = {paths.path_key(current[page_id]) for page_id, _ in rows}
    for page_id, path in rows:
        stem = paths.without_note_suffix(path)
        was_numbered = re.fullmatch(rf"{re.escape(stem)} \d+{re.escape(path[len(stem) :])}", current[page_id])
        found.setdefault(page_id, [path if was_numbered and paths.path_key(path) not in held else current[page_id]])
    return found


def _worth_a_file(actor: Actor, materials: list[Material]) -> list[Material]:
    """An address that was never fetched and that a note gives as its source is in the export already."""
    materials = [material for material in materials if material.type != MaterialType.REFERENCE]
    bare = [material for material in materials if material.url and not hasattr(material, "snapshot")]
    links = links_to(actor, bare, [LinkType.DERIVED_FROM])
    given = {found.target.id for found in links if found.target and found.link.page.kind == PageKind.NOTE}
    return [material for material in materials if material.id not in given]


def _new_path(row: Page | Material) -> str:
    if isinstance(row, Page):
        return f"{_KIND_FOLDERS[PageKind(row.kind)]}/{safe_name(f'{row.title[:100]}.md')}"
    if row.url:
        return f"Materials/Web pages/{safe_name(f'{row.name[:100]}.md')}"
    return paths.join(safe_path(f"Materials/{row.folder}".rstrip("/")), safe_name(row.name))
