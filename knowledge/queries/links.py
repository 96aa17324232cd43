"""Links resolved to their targets. This happens on reading, so it is always as right as the names are."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from knowledge.actor import Actor, ActorKind
from knowledge.models import ImportedFile, Label, Link, LinkType, Name, Page, State
from knowledge.models.batching import batches
from knowledge.queries.sources import Source, key_preference
from knowledge.text import paths
from knowledge.text.link_keys import CITATION_KEY, link_key, link_name

_BULKY = ("page__body", "page__blocks")


@dataclass(frozen=True)
class ResolvedLink:
    """`target` is None while nothing answers to the link."""

    link: Link
    target: Source | None


def links_from(actor: Actor, pages: Iterable[Page], types: Collection[str] = ()) -> list[ResolvedLink]:
    links: list[Link] = []
    for batch in batches(pages):
        by_id = {page.id: page for page in batch}
        rows = Link.objects.visible_to(actor).filter(page__in=by_id).order_by("position")
        for link in rows.filter(type__in=types) if types else rows:
            link.page = by_id[link.page_id]
            links.append(link)
    return resolve(actor, links)


def links_to(actor: Actor, targets: Iterable[Source], types: Collection[str] = ()) -> list[ResolvedLink]:
    """Links from live pages to any of `targets`."""
    found = []
    for batch in batches(targets):
        ids = {target.id for target in batch}
        # The targets came through the gate already. Without a vault here, the planner goes by their own indexes.
        keys = set(Name.objects.filter(Q(page__in=ids) | Q(material__in=ids)).values_list("key", flat=True))
        links = Link.objects.visible_to(actor).filter(page__state=State.LIVE, key__in=keys)
        links = links.filter(type__in=types) if types else links
        candidates = resolve(actor, sorted(links.select_related("page").defer(*_BULKY), key=_reading_order))
        found += [link for link in candidates if link.target and link.target.id in ids]
    return found


def resolve(actor: Actor, links: list[Link]) -> list[ResolvedLink]:
    names: dict[str, list[Name]] = defaultdict(list)
    for keys in batches({link.key for link in links}):
        for name in (
            Name.objects.visible_to(actor).filter(key__in=keys).select_related("page", "material").defer(*_BULKY)
        ):
            names[name.key].append(name)
    contested = [link for link in links if len({name.owner for name in names[link.key]}) > 1]
    homes = _imported_from(
        {link.page_id for link in contested} | {name.owner.id for link in contested for name in names[link.key]}
    )
    return [ResolvedLink(link, _choose(link, names[link.key], homes)) for link in links]


def _imported_from(ids: set[UUID]) -> dict[UUID, set[int]]:
    folders: dict[UUID, set[int]] = defaultdict(set)
    for batch in batches(ids):
        records = ImportedFile.objects.filter(Q(page__in=batch) | Q(material__in=batch))
        for page_id, material_id, folder_id in records.values_list("page", "material", "folder"):
            folders[page_id or material_id].add(folder_id)
    return folders


def resolve_made_by(actor: Actor, page: Page, labels: Iterable[Label]) -> dict[int, ResolvedLink]:
    """By label id, the note that each label's wikilink names."""
    links = {one.id: Link(page=page, target=one.made_by, key=link_key(one.made_by)) for one in labels if one.made_by}
    return dict(zip(links, resolve(actor, list(links.values())), strict=True))


def _reading_order(link: Link) -> tuple[object, ...]:
    return link.page.created_at, link.page_id, link.position


def spells_path(target: str, folder: str, path: str) -> bool:
    """Whether a link written in `folder` fits this path itself, and so needs no title or alias to be followed."""
    return _Wanted.of(target, folder).fits(link_name(path))


@dataclass(frozen=True)
class _Wanted:
    """A link's target as a folded path: `name` from the top of the vault, and `beside` from the linking note."""

    name: str
    beside: str
    folder: str
    is_from_top: bool
    has_extension: bool

    @classmethod
    def of(cls, target: str, folder: str) -> "_Wanted":
        name, folder = link_name(target), paths.folder_key(folder)
        beside = posixpath.normpath(posixpath.join(folder, name)).lstrip("/")
        return cls(name.lstrip("/"), beside, folder, name.startswith("/"), paths.has_extension(target))

    def fits(self, name: str) -> bool:
        return name in (self.beside, self.name) or name.endswith(f"/{self.name}")

    def fits_as_published(self, name: str) -> bool:
        """A site's pictures are linked from the published page: under the site's name, or from another depth."""
        is_elsewhere = self.is_from_top or self.name.startswith("../")
        return is_elsewhere and "/" in name and self.name.endswith(f"/{name}")

    def distance(self, name: str) -> tuple[object, ...]:
        # A Markdown link, which gives the extension, starts from its own folder in every other program.
        first, second = (self.beside, self.name) if self.has_extension else (self.name, self.beside)
        return name != first, name != second, not name.startswith(self.folder), name.count("/"), len(name)


def _choose(link: Link, names: list[Name], homes: dict[UUID, set[int]]) -> Source | None:
    """As in Obsidian: the path from the top, then from the linking note, then the shortest below it or anywhere.

    Before all that comes what was imported with the linking note, and then what a person made: an assistant must not
    be able to take over a person's link by adding a namesake.
    """
    if link.key.startswith(("id:", "url:")) and names:
        return names[0].owner
    if link.key.startswith(CITATION_KEY):
        return min((name.owner for name in names), key=key_preference, default=None)
    wanted = _Wanted.of(link.target, link.page.folder)
    file_name = paths.with_note_suffix(paths.file_name_of(link.target)).casefold()

    def preference(name: Name) -> tuple[object, ...]:
        owner = name.owner
        # A folder imported inside another shifts what is the top, so a path from there may also fit by its end.
        is_loose_fit = wanted.is_from_top and name.name != wanted.name
        is_stranger = (not homes[link.page_id] & homes[owner.id], owner.author.get("kind") != ActorKind.PERSON)
        is_spelled_otherwise = isinstance(owner, Page) and paths.file_name_of(owner.path).casefold() != file_name
        nearness = (name.rank, wanted.distance(name.name), name.name, is_spelled_otherwise)
        return owner.state != State.LIVE, is_loose_fit, is_stranger, nearness, owner.created_at, owner.id

    fitting = [name for name in names if wanted.fits(name.name)]
    if not fitting and link.type == LinkType.EMBEDS:
        fitting = [name for name in names if name.rank == Name.PATH and wanted.fits_as_published(name.name)]
    return min(fitting, key=preference).owner if fitting else None
