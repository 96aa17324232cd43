"""A knowledge page's list of sources, and what a rewrite of it leaves out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Material, Page
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.refusals import Refusal
from knowledge.text.figures import dropped_figures
from knowledge.text.folding import clip


@dataclass(frozen=True)
class Losses:
    """Models drop citations and figures silently when they rewrite, so every rewrite is told what it dropped."""

    sources: Sequence[str] = ()
    figures: Sequence[str] = ()

    def warnings(self) -> list[str]:
        dropped = (("no longer cited", self.sources), ("figures no longer on the page", self.figures))
        return [
            f"Warning: {what}: {', '.join(items[:30])}{f' and {len(items) - 30} more' if items[30:] else ''}."
            for what, items in dropped
            if items
        ]


def entry_for(source: Source) -> dict[str, object]:
    """A source as a page records it: with its fingerprint now, by which a later change is noticed."""
    imported = {"imported": True} if isinstance(source, Material) and source.paths else {}
    return {"id": source.source_id, "basis": fingerprint(source), **imported}


def set_sources(
    actor: Actor,
    page: Page,
    source_ids: Iterable[str],
    *,
    unknown_titles: Mapping[str, str] | None = None,
    seen: Iterable[str] | None = None,
) -> list[str]:
    """List these sources, and those that the body cites. Returns the ids that name nothing.

    A new unknown id is refused unless `unknown_titles` is given. `seen` names the sources that the writer has just
    read; the others keep their old fingerprints. By default it has read all.
    """
    wanted = list(dict.fromkeys([*source_ids, *page.cited_ids]))
    found = find_sources(actor, wanted)
    had = {entry["id"]: entry for entry in page.sources}
    unknown = [source_id for source_id in wanted if source_id not in found]
    if unknown_titles is None and (new := [clip(source_id, 80) for source_id in unknown if source_id not in had]):
        raise Refusal(
            "UNKNOWN_SOURCE",
            f"Not in the vault: {', '.join(new[:10])}. Cite the exact ids that search_notes and search_media give.",
        )
    fresh = None if seen is None else set(seen)
    entries: dict[str, object] = {}
    for source_id in wanted:
        if (source := found.get(source_id)) is None:
            entries[source_id] = had.get(source_id) or {
                "id": source_id,
                "title": (unknown_titles or {}).get(source_id, ""),
            }
        elif source.id != page.id:
            is_unread = fresh is not None and source.source_id not in fresh and source.source_id in had
            entries[source.source_id] = had[source.source_id] if is_unread else entry_for(source)
    page.sources = list(entries.values())
    return unknown


def losses(actor: Actor, old: Sequence[Page], new: Page) -> Losses:
    """A source is lost if it leaves the list, or if the text cited it and no longer does."""
    found = find_sources(
        actor, {source_id for page in (*old, new) for source_id in (*page.source_ids, *page.cited_ids)}
    )

    def exact(source_ids: Iterable[str]) -> set[str]:
        return {found[source_id].source_id if source_id in found else source_id for source_id in source_ids}

    lost = exact(one for page in old for one in page.cited_ids) - exact(new.cited_ids)
    lost |= exact(one for page in old for one in page.source_ids) - exact(new.source_ids)
    titles = {source.source_id: f'"{clip(source.title, 80)}" ' for source in found.values()}
    named = [f"{titles.get(source_id, '')}({clip(source_id, 200)})" for source_id in sorted(lost - {new.source_id})]
    return Losses(named, dropped_figures("\n\n".join(page.body for page in old), f"{new.title}\n\n{new.body}"))
