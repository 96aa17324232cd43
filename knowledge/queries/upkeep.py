"""The checks of the knowledge layer that take no model, and the advice of the last reviews."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from knowledge.actor import Actor
from knowledge.messages import first_of, quoted, say, term
from knowledge.models import DRAWN, Advice, Decision, Page, PageKind, State
from knowledge.models.batching import batches
from knowledge.queries.knowledge import MAINTAINED, Reference, references_of_pages, summary_of, title_and_id
from knowledge.queries.links import links_from, links_to
from knowledge.queries.pages import live_pages
from knowledge.queries.sources import Source, fingerprint
from knowledge.search.twins import twins_by_meaning
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import link_key
from knowledge.text.similarity import differ_in_figures, near_duplicates

_MOST_NAMED = 5


class Problem(StrEnum):
    CONTRADICTION = "Contradiction"
    DUPLICATE = "Duplicate"
    SOURCE_MISSING = "Missing source"
    SOURCE_CHANGED = "Source changed"
    BROKEN_LINK = "Broken link"
    EMPTY = "Empty"
    ORPHAN = "Orphan"
    ARCHIVE_CANDIDATE = "Archive candidate"
    ADVICE = "From the scheduled review (a model's opinion)"


@dataclass(frozen=True)
class Finding:
    """For a duplicate, the first page is the one to keep."""

    problem: Problem
    pages: Sequence[Page]
    reason: str
    changed_sources: Sequence[Source] = ()

    @property
    def id(self) -> uuid.UUID:
        """It changes with its pages' text, so a dismissal does not outlast what the curator saw."""
        basis = sorted((str(page.id), fingerprint(page)) for page in self.pages)
        sources = [fingerprint(source) for source in self.changed_sources]
        return uuid.uuid5(uuid.NAMESPACE_OID, repr((self.problem.name, basis, self.reason, sources)))


def check_knowledge(actor: Actor) -> tuple[int, list[Finding]]:
    """How many knowledge pages were checked, and what was found, the gravest first."""
    pages = list(live_pages(actor).filter(kind__in=[*MAINTAINED, *DRAWN]).order_by("created_at", "id"))
    by_id = {str(page.id): page for page in pages}
    findings = [*_contradictions(by_id), *_duplicates(actor, pages), *_links(actor, pages), *_advice(actor, by_id)]
    for batch in batches(pages, 200):
        for page, references in zip(batch, references_of_pages(actor, batch), strict=True):
            findings += _sources(page, references)
    dismissed = set(Decision.objects.visible_to(actor).filter(outcome=Decision.DISMISSED).values_list("id", flat=True))
    findings = [finding for finding in findings if finding.id not in dismissed] if dismissed else findings
    return len(pages), sorted(findings, key=lambda finding: list(Problem).index(finding.problem))


def _contradictions(by_id: dict[str, Page]) -> Iterator[Finding]:
    for page_id, page in by_id.items():
        for other in page.details.get("conflicts_with", ()):
            if other in by_id and page_id < other:
                yield Finding(Problem.CONTRADICTION, [page, by_id[other]], say("A review found that both cannot hold."))


def _duplicates(actor: Actor, pages: list[Page]) -> Iterator[Finding]:
    for kind in PageKind:
        of_kind = [page for page in pages if page.kind == kind]
        # Equal titles are one finding, however many pages share them.
        namesakes: dict[str, list[Page]] = {}
        for page in of_kind:
            namesakes.setdefault(fold_name(page.title), []).append(page)
        groups = list(namesakes.values())
        alike = [(group, say("The titles are the same.")) for group in groups if len(group) > 1]
        for first, second, _ in near_duplicates([group[0].title for group in groups]):
            alike.append(([groups[first][0], groups[second][0]], say("The titles are nearly the same.")))
        by_id, named = {page.id: page for page in of_kind}, {page for group, _ in alike for page in group}
        for ids in twins_by_meaning(actor.vault_id, by_id):
            pair = [by_id[page_id] for page_id in ids]
            if not named.issuperset(pair) and not differ_in_figures(pair[0].title, pair[1].title):
                alike.append((pair, say("They are very close in meaning.")))
        for group, reason in alike:
            yield Finding(Problem.DUPLICATE, sorted(group, key=lambda page: -len(page.sources)), reason)


def _links(actor: Actor, pages: list[Page]) -> Iterator[Finding]:
    tied = {
        found.target.id for found in links_to(actor, pages) if found.target and found.target.id != found.link.page_id
    }
    broken: dict[Page, dict[str, None]] = {}
    for found in links_from(actor, pages):
        page = found.link.page
        if found.target and found.target.state != State.TRASHED:
            tied |= {page.id} if found.target.id != page.id else set()
        # A missing source is a finding of its own, and a link without a block is not in the text.
        elif found.link.block_id and found.link.key not in map(link_key, page.source_ids):
            broken.setdefault(page, {})[clip(found.link.target, 80)] = None
    for page, targets in broken.items():
        yield Finding(
            Problem.BROKEN_LINK,
            [page],
            say("Nothing live answers to: {targets}.", targets=first_of(list(targets), _MOST_NAMED)),
        )
    for page in pages:
        if page.id not in tied:
            yield Finding(Problem.ORPHAN, [page], say("It is tied to no source and no other page."))


def _sources(page: Page, references: list[Reference]) -> Iterator[Finding]:
    if page.kind in MAINTAINED and not (references and summary_of(page)):
        yield Finding(Problem.EMPTY, [page], say("It has no text.") if references else say("It cites no source."))
    gone = [quoted(clip(one.title or one.id, 80)) for one in references if one.is_gone]
    if gone:
        yield Finding(
            Problem.SOURCE_MISSING,
            [page],
            say("In the trash or not in the vault: {gone}.", gone=first_of(gone, _MOST_NAMED)),
        )
    if gone and len(gone) == len(references):
        yield Finding(Problem.ARCHIVE_CANDIDATE, [page], say("All of its sources are gone."))
    if changed := [title_and_id(one.title, one.id) for one in references if one.has_changed and not one.is_gone]:
        sources = [one.source for one in references if one.source and one.has_changed]
        yield Finding(
            Problem.SOURCE_CHANGED,
            [page],
            say("Changed after this page was written: {changed}.", changed=first_of(changed, _MOST_NAMED)),
            sources,
        )


def _advice(actor: Actor, by_id: dict[str, Page]) -> Iterator[Finding]:
    for advice in Advice.objects.visible_to(actor).order_by("created_at", "id"):
        if all(page_id in by_id and fingerprint(by_id[page_id]) == basis for page_id, basis in advice.basis.items()):
            pages = [by_id[page_id] for page_id in sorted(advice.basis)]
            yield Finding(
                Problem.ADVICE,
                pages,
                say("{kind}: {reason}", kind=term(advice.kind.capitalize()), reason=advice.reason),
            )
