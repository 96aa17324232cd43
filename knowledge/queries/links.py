"""Links resolved to their targets. This happens on reading, so it is always as right as the names are."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Link, Name, Page, State
from knowledge.models.batching import batches
from knowledge.text.folding import fold_name
from knowledge.text.link_keys import link_name

_BULKY = ("page__body", "page__blocks")


@dataclass(frozen=True)
class ResolvedLink:
    """`target` is None while nothing answers to the link."""

    link: Link
    target: Page | None


def links_from(actor: Actor, pages: Iterable[Page], types: Collection[str] = ()) -> list[ResolvedLink]:
    links: list[Link] = []
    for batch in batches(pages):
        by_id = {page.id: page for page in batch}
        rows = Link.objects.visible_to(actor).filter(page__in=by_id).order_by("position")
        for link in rows.filter(type__in=types) if types else rows:
            link.page = by_id[link.page_id]
            links.append(link)
    return resolve(actor, links)


def links_to(actor: Actor, targets: Iterable[Page], types: Collection[str] = ()) -> list[ResolvedLink]:
    """Links from live pages to any of `targets`."""
    found = []
    for batch in batches(targets):
        ids = {target.id for target in batch}
        keys = Name.objects.visible_to(actor).filter(page__in=ids).values("key")
        links = Link.objects.visible_to(actor).filter(page__state=State.LIVE, key__in=keys)
        links = links.filter(type__in=types) if types else links
        candidates = resolve(actor, list(links.select_related("page").defer(*_BULKY).order_by("id")))
        found += [link for link in candidates if link.target and link.target.id in ids]
    return found


def resolve(actor: Actor, links: list[Link]) -> list[ResolvedLink]:
    names: dict[str, list[Name]] = defaultdict(list)
    for keys in batches({link.key for link in links}):
        for name in Name.objects.visible_to(actor).filter(key__in=keys).select_related("page").defer(*_BULKY):
            names[name.key].append(name)
    return [ResolvedLink(link, _choose(link, names[link.key])) for link in links]


def _choose(link: Link, names: list[Name]) -> Page | None:
    """As in Obsidian: the path from the linking note, then from the top, then the shortest path that ends so."""
    if link.key.startswith(("id:", "url:")) and names:
        return names[0].page
    wanted = link_name(link.target)
    beside = posixpath.normpath(posixpath.join(fold_name(link.page.folder), wanted)).lstrip("/")
    wanted = wanted.lstrip("/")

    def preference(name: Name) -> tuple[bool, int, bool, bool, int, str]:
        hidden = name.page.state != State.LIVE
        return hidden, name.position, name.name != beside, name.name != wanted, name.name.count("/"), name.page.path

    fitting = [name for name in names if name.name in (beside, wanted) or name.name.endswith(f"/{wanted}")]
    return min(fitting, key=preference).page if fitting else None
