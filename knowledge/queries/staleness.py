"""Which sentences of a page are touched by a change to one of its sources."""

from collections.abc import Iterator, Sequence

from knowledge.actor import Actor
from knowledge.models import Change, Page
from knowledge.models.snapshots import hashes_in, load_blobs, row_from
from knowledge.queries.knowledge import Reference
from knowledge.queries.source_check import Sentence, cited_sentences
from knowledge.queries.sources import find_sources, fingerprint
from knowledge.text.checks.nearest import nearest_sentence
from knowledge.text.checks.reading import Reading
from knowledge.text.quotes import locate_quote

_MOST_VERSIONS_READ = 30


def stale_sentences(actor: Actor, page: Page, references: Sequence[Reference]) -> Iterator[tuple[Reference, Sentence]]:
    """Those whose passage now reads otherwise. If the version that was read is not at hand, all that cite it."""
    if not (changed := [one for one in references if one.has_changed and not one.is_gone]):
        return
    sentences = cited_sentences(page)
    cited = find_sources(actor, {one for sentence in sentences for one in sentence.source_ids})
    bases = {entry["id"]: entry.get("basis") for entry in page.sources}
    for reference in changed:
        source = reference.source
        old = _version_read(source, bases.get(reference.id)) if isinstance(source, Page) else None
        evidence = [one["span"] for one in page.details.get("evidence", ()) if one["source"] == reference.id]
        for sentence in sentences:
            if not (citations := [one for one in sentence.citations if cited.get(one.source_id) == source]):
                continue
            quoted = [*evidence, *(one.passage for one in citations if one.passage)]
            if not old or not isinstance(source, Page) or _reads_otherwise(sentence.text, quoted, old, source):
                yield reference, sentence


def _version_read(source: Page, basis: object) -> Page | None:
    snapshots = Change.objects.filter(row_id=source.id).order_by("-id").values_list("before", flat=True)
    for snapshot in filter(None, snapshots[:_MOST_VERSIONS_READ]):
        if fingerprint(old := row_from(Page, snapshot, load_blobs(source.vault_id, hashes_in(snapshot)))) == basis:
            return old
    return None


def _reads_otherwise(sentence: str, quoted: Sequence[str], old: Page, new: Page) -> bool:
    if any(not locate_quote(new.body, passage, least=1) for passage in quoted):
        return True
    was, now = (nearest_sentence(Reading(sentence), one.title, one.body, {}) for one in (old, new))
    # With no passage to go by, nothing shows that the change leaves it alone.
    return was.quote != now.quote if was and now else not quoted and old.body != new.body
