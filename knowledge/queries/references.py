"""The references of a page or of some sources, and all of a vault's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from knowledge.actor import Actor
from knowledge.models import LinkType, Material, Page, State
from knowledge.queries.links import links_from
from knowledge.queries.sources import Source, find_sources
from knowledge.text.link_keys import CITATION_KEY
from knowledge.text.references.fields import Fields


@dataclass
class ReferenceList:
    works: list[Material] = field(default_factory=list)
    """In the order in which they are first cited."""
    others: list[Source] = field(default_factory=list)
    """Notes, and files without a reference."""
    unknown: list[str] = field(default_factory=list)


def reference_list(actor: Actor, source_ids: Sequence[str]) -> ReferenceList:
    """A page stands for what it cites. An id may be a bare citation key."""
    found = find_sources(actor, [*source_ids, *(f"@{one}" for one in source_ids)])
    cited: list[Source | str] = []
    for source_id in source_ids:
        source = found.get(source_id) or found.get(f"@{source_id}")
        if isinstance(source, Page):
            links = links_from(actor, [source], [LinkType.CITES, LinkType.DERIVED_FROM])
            cited += [one.target or one.link.target.replace(CITATION_KEY, "@") for one in links]
        else:
            cited.append(source or source_id)
    leaders = Material.objects.visible_to(actor).in_bulk(
        [one.joined_to for one in cited if isinstance(one, Material) and one.joined_to]
    )
    listed = ReferenceList()
    for one in dict.fromkeys(leaders.get(one.joined_to, one) if isinstance(one, Material) else one for one in cited):
        if isinstance(one, str):
            listed.unknown.append(one)
        elif isinstance(one, Material) and (one.reference or one.url):
            listed.works.append(one)
        else:
            listed.others.append(one)
    return listed


def all_works(actor: Actor) -> Iterator[Material]:
    rows = Material.objects.visible_to(actor).filter(joined_to=None).exclude(state=State.TRASHED).exclude(reference={})
    return rows.order_by("created_at", "id").iterator(200)


def csl_items(works: Iterable[Material]) -> list[Fields]:
    """Each with a key of its own."""
    items: dict[str, Fields] = {}
    for work in works:
        fields = work.reference or {
            "id": f"web-{work.sha256[:8]}",
            "type": "webpage",
            "title": work.name,
            "URL": work.url,
        }
        key = fields["id"] if fields["id"] not in items else f"{fields['id']}-{work.id.hex[:6]}"
        items[key] = (
            {"type": "document"} | {name: value for name, value in fields.items() if name != "custom"} | {"id": key}
        )
    return list(items.values())
