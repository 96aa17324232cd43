"""Finding what a source id names."""

from collections.abc import Iterable

from knowledge.actor import Actor
from knowledge.models import Page
from knowledge.text.link_keys import id_in


def find_sources(actor: Actor, source_ids: Iterable[str]) -> dict[str, Page]:
    """The rows that these ids name, in any state. Unknown ids are left out."""
    identities = {source_id: identity for source_id in source_ids if (identity := id_in(source_id))}
    pages = Page.objects.visible_to(actor).defer("body", "blocks").in_bulk(set(identities.values()))
    return {source_id: pages[identity] for source_id, identity in identities.items() if identity in pages}
