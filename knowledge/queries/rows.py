"""Searching a table that names its `SEARCHED` columns."""

from knowledge.actor import Actor
from knowledge.models.snapshots import Row
from knowledge.queries.listing import Listing
from knowledge.search.ranking import Restriction, rank
from knowledge.search.rows import shelf_of
from knowledge.text.query import read_query


def search_rows(actor: Actor, model: type[Row], text: str, *, offset: int = 0, limit: int = 20) -> Listing[Row]:
    """By words, the best first. Hidden rows are not counted either."""
    visible = model.objects.visible_to(actor)
    hidden = model.objects.filter(vault_id=actor.vault_id).exclude(id__in=visible.values("id"))
    restriction = Restriction(excluded=[] if actor.is_person else list(hidden.values_list("id", flat=True)))
    ranking = rank(actor.vault_id, shelf_of(model), read_query(text), restriction, offset=offset, limit=limit)
    rows = visible.in_bulk([match.id for match in ranking.matches])
    return Listing([rows[match.id] for match in ranking.matches if match.id in rows], ranking.total, offset)
