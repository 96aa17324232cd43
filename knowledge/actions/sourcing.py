"""A knowledge page's list of sources, and what a rewrite of it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.messages import first_of, quoted, say
from knowledge.models import DRAWN, Material, Page
from knowledge.queries.knowledge import references_of, references_of_pages, title_and_id
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.refusals import Refusal
from knowledge.text.evidence import content_terms
from knowledge.text.figures import dropped_figures
from knowledge.text.folding import clip
from knowledge.text.link_keys import CITATION_KEY
from knowledge.text.statements import statements_of

_LEAST_SHARE_KEPT = 2 / 3
_MOST_COMPARED = 200
_MOST_NAMED = 30


@dataclass(frozen=True)
class Losses:
    """Models drop citations and figures silently when they rewrite, so every rewrite is told what it dropped."""

    sources: Sequence[str] = ()
    figures: Sequence[str] = ()
    sentences: Sequence[str] = ()

    def warnings(self) -> list[str]:
        dropped = (
            (say("no longer cited"), self.sources),
            (say("figures no longer on the page"), self.figures),
            (say("sentences left out or much reworded"), self.sentences),
        )
        return [
            say("Warning: {what}: {items}.", what=what, items=first_of(items, _MOST_NAMED))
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
    # `[@name]` may be no citation at all, so an unknown key is left for the source check to point out.
    wanted = [one for one in wanted if one in found or not one.startswith(CITATION_KEY)]
    had = {entry["id"]: entry for entry in page.sources}
    unknown = [source_id for source_id in wanted if source_id not in found]
    if unknown_titles is None and (new := [clip(source_id, 80) for source_id in unknown if source_id not in had]):
        raise Refusal(
            "UNKNOWN_SOURCE",
            say(
                "Not in the vault: {names}. Cite the exact ids that search_notes and search_media give.",
                names=", ".join(new[:10]),
            ),
        )
    fresh = None if seen is None else {found[one].source_id for one in seen if one in found}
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


def rewritten_sources(actor: Actor, old: Sequence[Page], new: Page) -> set[str]:
    """The changed sources of the old pages for which every sentence that cited them has been rewritten."""
    changed = [{one.id for one in references if one.has_changed} for references in references_of_pages(actor, old)]
    if not any(changed):
        return set()
    standing = {statement.text for statement in statements_of(new.body, new.parsed)}
    waiting: set[str] = set()
    for page, source_ids in zip(old, changed, strict=True):
        resting = _sentences_by_source(actor, page)
        waiting |= {one for one in source_ids if not resting[one] or resting[one] & standing}
    return set().union(*changed) - waiting


def _sentences_by_source(actor: Actor, page: Page) -> dict[str, set[str]]:
    statements = statements_of(page.body, page.parsed)
    if page.kind in DRAWN:
        return {source_id: {statement.text for statement in statements} for source_id in page.source_ids}
    found = find_sources(actor, page.cited_ids)
    resting = defaultdict(set)
    for statement in statements:
        for cited in statement.citations:
            if source := found.get(cited.source_id):
                resting[source.source_id].add(statement.text)
    return resting


def pooled_sources(actor: Actor, pages: Sequence[Page]) -> list[dict[str, object]]:
    """The sources of all these pages. One that has changed for any of them stays changed."""
    entries: dict[str, dict[str, object]] = {}
    for page, references in zip(pages, references_of_pages(actor, pages), strict=True):
        for entry, reference in zip(page.sources, references, strict=True):
            if reference.has_changed or reference.id not in entries:
                entries[reference.id] = entry
    return list(entries.values())


def still_changed(actor: Actor, page: Page) -> list[str]:
    """A warning that names the sources which the page has not caught up with."""
    references = [one for one in references_of(actor, page) if one.has_changed and not one.is_gone]
    if not references:
        return []
    sources = first_of([title_and_id(one.title, one.id) for one in references], _MOST_NAMED)
    otherwise = (
        say("confirm the page's sources") if actor.is_person else say("name it in revise_topic's sources if they hold")
    )
    return [
        say(
            'Warning: still "Source changed": {sources}. Read each, then rewrite the sentences that cite it,'
            " or {otherwise}.",
            sources=sources,
            otherwise=otherwise,
        )
    ]


def losses(actor: Actor, old: Sequence[Page], new: Page) -> Losses:
    """A source is lost if it leaves the list, or if the text cited it and no longer does."""
    found = find_sources(
        actor, {source_id for page in (*old, new) for source_id in (*page.source_ids, *page.cited_ids)}
    )

    def exact(source_ids: Iterable[str]) -> set[str]:
        return {found[source_id].source_id if source_id in found else source_id for source_id in source_ids}

    lost = exact(one for page in old for one in page.cited_ids) - exact(new.cited_ids)
    lost |= exact(one for page in old for one in page.source_ids) - exact(new.source_ids)
    titles = {source.source_id: source.title for source in found.values()}
    sources = [
        title_and_id(titles[one], clip(one, 200)) if one in titles else f"({clip(one, 200)})"
        for one in sorted(lost - {new.source_id})
    ]
    figures = dropped_figures("\n\n".join(page.body for page in old), f"{new.title}\n\n{new.body}")
    # A revision means to change its page. A merge means to keep all, and may be written from an outdated reading.
    sentences = dict.fromkeys(quoted(clip(text, 100)) for text in _dropped_sentences(old, new)) if old[1:] else ()
    return Losses(sources, figures, list(sentences))


def _dropped_sentences(old: Sequence[Page], new: Page) -> Iterator[str]:
    """Those of which no new sentence has most of the words, the cited ones first."""
    kept = dict.fromkeys(statement.text for statement in statements_of(new.body, new.parsed))
    holders = defaultdict(list)
    for position, text in enumerate(kept):
        for term in content_terms(text):
            holders[term].append(position)
    statements = [statement for page in old for statement in statements_of(page.body, page.parsed)]
    for statement in sorted(statements, key=lambda statement: not statement.citations):
        if statement.text not in kept:
            # A word that fills the page tells no sentence from another, and counting it would take quadratic time.
            terms = [term for term in content_terms(statement.text) if len(holders[term]) <= _MOST_COMPARED]
            shared = Counter(position for term in terms for position in holders[term])
            if max(shared.values(), default=0) < _LEAST_SHARE_KEPT * len(terms):
                yield statement.text
