"""A note's links down to the heading or block, and the links that lead nowhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import Link, LinkType, Page, State
from knowledge.models.batching import batches
from knowledge.queries.links import ResolvedLink, links_from
from knowledge.queries.note_paths import notes_in
from knowledge.queries.sources import Source
from knowledge.text import paths
from knowledge.text.anchors import block_at
from knowledge.text.notes import marks_of


@dataclass(frozen=True)
class FollowedLink:
    """`block_id` is the block of the target that the link's anchor names. `fault` says why it leads nowhere."""

    link: Link
    target: Source | None
    block_id: str = ""
    fault: str = ""

    @property
    def written(self) -> str:
        return self.link.target + (self.link.anchor and f"#{self.link.anchor}")


def outgoing_links(actor: Actor, pages: Sequence[Page]) -> list[FollowedLink]:
    """Each page's distinct targets, in the order of writing."""
    found = [link for link in links_from(actor, pages) if link.target or _is_meant_as_link(link.link)]
    found += [link for page in pages for link in _links_within(page)]
    anchored = {link.target.id for link in found if link.link.anchor and isinstance(link.target, Page)}
    known = {page.id: page for page in pages}
    targets = known | Page.objects.visible_to(actor).in_bulk(anchored - known.keys())
    distinct: dict[tuple[UUID, str], FollowedLink] = {}
    for link in found:
        followed = _follow(link, targets)
        distinct.setdefault((link.link.page_id, followed.written.casefold()), followed)
    return list(distinct.values())


def broken_links(actor: Actor, folder: str = "") -> list[FollowedLink]:
    broken = []
    for ids in batches(notes_in(actor, folder).values_list("id", flat=True), 200):
        pages = list(Page.objects.visible_to(actor).filter(id__in=ids))
        broken += [link for link in outgoing_links(actor, pages) if link.fault]
    return sorted(broken, key=lambda found: paths.listing_order(found.link.page.path))


def _is_meant_as_link(link: Link) -> bool:
    """`source:` in front matter may also hold a web address or the plain name of a book."""
    if link.key.startswith("url:"):
        return False
    return (
        link.type != LinkType.DERIVED_FROM or f"[[{link.target}" in link.page.body or paths.has_extension(link.target)
    )


def _links_within(page: Page) -> Iterator[ResolvedLink]:
    """`[[#Heading]]` has no row, since it ties no two pages together."""
    if "[[#" not in page.body:
        return
    for block_id, block in zip(page.block_ids, page.parsed.blocks, strict=True):
        for reference in (reference for marks in marks_of(block) for reference in marks.references):
            if reference.anchor and not reference.target:
                link = Link(page=page, block_id=block_id, type=LinkType.MENTIONS, anchor=reference.anchor)
                yield ResolvedLink(link, page)


def _follow(found: ResolvedLink, pages: dict[UUID, Page]) -> FollowedLink:
    link, target = found.link, found.target
    if not target:
        return FollowedLink(link, None, fault="no such note or file")
    if target.state == State.TRASHED:
        return FollowedLink(link, target, fault="it is in the trash")
    if not link.anchor or not (page := pages.get(target.id)):
        return FollowedLink(link, target)
    if block_id := block_at(link.anchor, page.parsed.blocks, page.block_ids):
        return FollowedLink(link, target, block_id)
    return FollowedLink(link, target, fault=f"no such {'block' if link.anchor.startswith('^') else 'heading'}")
