"""Listing and searching materials."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q, QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ImportedFile, Material, Page, State, TextPart
from knowledge.models.materials import WITH_FILE
from knowledge.queries.links import links_to
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.source_text import Place
from knowledge.queries.sources import find_sources
from knowledge.refusals import Refusal
from knowledge.search.fusion import Means, Question, rank_fused
from knowledge.search.index import feed_head
from knowledge.search.materials import MATERIAL_PARTS, MATERIALS
from knowledge.search.ranking import Match, Ranking, Restriction, rank
from knowledge.text import paths
from knowledge.text.folding import clip
from knowledge.text.passages import snippet, table_snippet
from knowledge.text.query import Query, read_query
from knowledge.text.references.fields import person, year_of
from knowledge.text.tokens import pieces

_PAGES_NAMED = 6
_PLACES_QUOTED = 2
_FILES_BESIDE_NOTES = 3


@dataclass(frozen=True)
class MaterialHit:
    """`places` say where the words are, best first. They are empty if only the name matched."""

    material: Material
    match: Match
    places: list[Place]
    snippet: str
    used_in: list[Page]
    more_snippets: Sequence[str] = ()
    """For the places after the first."""


def live_materials(actor: Actor) -> QuerySet[Material]:
    return Material.objects.visible_to(actor).filter(state=State.LIVE)


def get_material(actor: Actor, material_id: str) -> Material:
    if isinstance(found := find_sources(actor, [material_id]).get(material_id), Material):
        return found
    raise Refusal(
        "NOT_FOUND",
        say("No material has the id {material_id}. list_media lists them.", material_id=repr(clip(material_id, 80))),
    )


def list_files(
    actor: Actor,
    *,
    extensions: Collection[str] = (),
    folder: str = "",
    media_type: str = "",
    offset: int = 0,
    limit: int,
) -> Listing[Material]:
    """Newest first. `folder` is exact, without its children."""
    files = live_materials(actor).filter(WITH_FILE)
    endings = [Q(name__iendswith=f".{extension.strip().lstrip('*.')}") for extension in extensions]
    files = files.filter(Q(*endings, _connector=Q.OR))
    if folder:
        files = files.filter(folder_key=paths.folder_key(paths.clean_folder(folder)))
    if media_type:
        files = files.filter(type=media_type)
    return page_of(files.order_by("-created_at", "id"), offset, limit)


def unread_count(actor: Actor) -> int:
    return live_materials(actor).filter(extraction=None).count()


def used_in(actor: Actor, materials: Iterable[Material]) -> dict[UUID, list[Page]]:
    """The live pages that embed, cite or link to each material."""
    users: dict[UUID, dict[Page, None]] = defaultdict(dict)
    for found in links_to(actor, materials):
        if found.target:
            users[found.target.id][found.link.page] = None
    return defaultdict(list, {material_id: list(pages) for material_id, pages in users.items()})


def search_materials(
    actor: Actor,
    text: str,
    *,
    media_type: str = "",
    author: str = "",
    years: Sequence[int] = (),
    offset: int = 0,
    limit: int,
) -> Listing[MaterialHit]:
    """`author` is found by the family name. Without a text, the papers that fit are listed, the latest first."""
    only = _papers_by(actor, author, years, media_type) if author or years else None
    if media_type == "conversation":
        # The Graphium app gives a recorded conversation such an id. Here it is a document like any other.
        recorded = ImportedFile.objects.visible_to(actor).filter(path__startswith="media/conv-").values("material")
        only, media_type = list(live_materials(actor).filter(id__in=recorded).values_list("id", flat=True)), ""
    if only is not None and not (only and text):
        ranking = Ranking([Match(one, 0, 0, True) for one in only[offset : offset + limit]], len(only))
    else:
        ranking = rank_materials(actor, text, media_type=media_type, only=only, offset=offset, limit=limit)
    return material_hits(actor, text, ranking, offset)


def _papers_by(actor: Actor, author: str, years: Sequence[int], media_type: str) -> list[UUID]:
    papers = live_materials(actor).filter(joined_to=None, reference__has_key="id").order_by("name", "id")
    papers = papers.filter(type=media_type) if media_type else papers
    wanted, found = set(pieces(person(author)["family"])), []
    for paper_id, names, issued in papers.values_list("id", "reference__author", "reference__issued"):
        year = year_of({"issued": issued})
        if (not years or year in years) and (
            not wanted or any(wanted <= set(pieces(one["family"])) for one in names or ())
        ):
            found.append((year or 0, paper_id))
    return [paper_id for _, paper_id in sorted(found, key=lambda pair: -pair[0])]


def rank_materials(
    actor: Actor,
    text: str,
    *,
    media_type: str = "",
    by: Means = "both",
    only: Collection[UUID] | None = None,
    offset: int = 0,
    limit: int,
) -> Ranking:
    restriction = Restriction(
        [[f"type:{media_type}"]] if media_type else [], only=only or (), with_hidden=actor.is_person
    )
    kinds = [media_type] if media_type else []
    question = Question(
        text=text, query=read_query(text), restriction=restriction, kinds=kinds, among=lambda: only, by=by
    )
    return rank_fused(actor.vault_id, MATERIALS, question, offset=offset, limit=limit)


def best_files(actor: Actor, text: str, *, folder: str = "") -> Listing[MaterialHit]:
    """The few that a search of notes names beside its hits. If none has every word, only the best is named."""
    if not feed_head(actor.vault_id, Material.TABLE)[0]:
        return Listing([], 0)
    query, key = read_query(text), paths.folder_key(paths.clean_folder(folder)).rstrip("/")
    restriction = Restriction([[f"folder:{key}"]] if key else [], with_hidden=actor.is_person)
    question = Question(text=text, query=query, restriction=restriction, by="words" if key else "both")
    ranking = rank_fused(actor.vault_id, MATERIALS, question, offset=0, limit=_FILES_BESIDE_NOTES)
    best = [match for match in ranking.matches if match.has_every_word] or ranking.matches[:1]
    return material_hits(actor, text, replace(ranking, matches=best)) if best else Listing([], 0)


def material_hits(actor: Actor, text: str, ranking: Ranking, offset: int = 0) -> Listing[MaterialHit]:
    query = read_query(text)
    materials = live_materials(actor).select_related("extraction").in_bulk([match.id for match in ranking.matches])
    users = used_in(actor, materials.values())
    hits = [
        MaterialHit(material, match, places, "".join(snippets[:1]), users[material.id], snippets[1:])
        for match in ranking.matches
        if (material := materials.get(match.id))
        for places, snippets in [_best_parts(actor, material, query, match)]
    ]
    return Listing(hits, ranking.total, offset, ranking.remark)


def _best_parts(actor: Actor, material: Material, query: Query, found: Match) -> tuple[list[Place], list[str]]:
    if found.is_by_meaning and found.start is not None:
        holding = TextPart.objects.visible_to(actor).filter(
            material=material, start__lte=found.start, end__gt=found.start
        )
        for part in holding:
            return [Place(found.start, page=part.page, label=part.label)], [
                snippet(part.text[found.start - part.start :], {})
            ]
    within = Restriction([[f"material:{material.id}"]])
    ranking = rank(actor.vault_id, MATERIAL_PARTS, query, within, offset=0, limit=_PAGES_NAMED)
    if not ranking.matches and query.phrases:
        # The phrase runs over the end of a page.
        ranking = rank(actor.vault_id, MATERIAL_PARTS, Query(query.terms), within, offset=0, limit=1)
    positions = [match.part for match in ranking.matches if match.has_every_word == ranking.matches[0].has_every_word]
    rows = TextPart.objects.visible_to(actor).filter(material=material, position__in=positions)
    return _located(sorted(rows, key=lambda part: positions.index(part.position)), ranking.weights)


def _located(parts: list[TextPart], weights: Mapping[str, float]) -> tuple[list[Place], list[str]]:
    places = [Place(part.start, page=part.page, label=part.label) for part in parts]
    snippets = [table_snippet(part.text, weights) or snippet(part.text, weights) for part in parts[:_PLACES_QUOTED]]
    for at, shown in enumerate(snippets):
        opening = re.search(r"\s+".join(map(re.escape, shown.strip("…").split()[:6])), parts[at].text)
        places[at] = places[at]._replace(start=parts[at].start + (opening.start() if opening else 0))
    return places, snippets
