"""How a reply shows a page or a file that a search has found."""

from django.utils import timezone

from knowledge.queries.materials import MaterialHit
from knowledge.queries.search import Hit
from knowledge.queries.source_text import Place
from knowledge.search.ranking import Match
from knowledge.text.folding import clip
from knowledge.text.windows import Windows
from mcpbridge.replies import markers, moment, named, some, title_of

_FURTHER_SNIPPET = 160


def how_found(hit: Hit | Match) -> list[str]:
    if hit.is_by_meaning or hit.has_every_word:
        return ["by meaning only"] * hit.is_by_meaning
    return ["the words are in different places" if hit.has_words_apart else "partial match"]


def page_hit(hit: Hit, *, with_change: bool = False) -> str:
    page = hit.page
    facts = [page.kind, *([] if hit.score is None else [f"score {hit.score:.2f}"]), *how_found(hit)]
    modified = moment(page.updated_at) if with_change else ""
    place = markers(
        blockId=hit.block_id, path=clip(page.path, 200), date=timezone.localdate(page.date), modified=modified
    )
    under = [f'under "{clip(one.heading, 80)}": ' if one.heading else "" for one in hit.places] or [""]
    lines = [title_of(page), f"noteId: {page.id}  ({', '.join(facts)})  {place}", under[0] + hit.snippet]
    lines += [
        f"also {markers(blockId=one.block_id)} {heading}{clip(one.snippet, _FURTHER_SNIPPET)}"
        for one, heading in zip(hit.places[1:], under[1:], strict=True)
    ]
    return "\n   ".join(lines).rstrip()


def file_hit(hit: MaterialHit) -> str:
    material = hit.material
    facts = [material.type, f"added {timezone.localdate(material.created_at)}", *how_found(hit.match)]
    if material.reference:
        facts[1:2] = [
            clip(material.name, 80) if material.has_file else "no file, only its abstract",
            f"cite as [@{material.reference['id']}]",
        ]
    lines = [f"{named(material)} ({', '.join(facts)})"]

    def where(place: Place) -> str:
        return (
            str(place) if place.page else f"window {Windows(material.extraction.characters).last_holding(place.start)}"
        )

    if hit.places:
        best, *others = hit.places
        also = f" (also on {some((f'page {place.page}' for place in others), 5)})" if others and best.page else ""
        lines.append(f"{where(best)}{also}: {hit.snippet}")
        lines += [
            f"{where(one)}: {clip(text, _FURTHER_SNIPPET)}"
            for one, text in zip(others, hit.more_snippets, strict=False)
        ]
    elif hasattr(material, "extraction") and material.extraction.cause:
        lines.append(f"No text: {material.extraction.cause}")
    if hit.used_in:
        lines.append(f"used in: {some(map(named, hit.used_in), 5, '; ')}")
    return "\n   ".join(lines)
