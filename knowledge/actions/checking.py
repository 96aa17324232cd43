"""The mechanical source check that follows every save of a knowledge page."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import Error as DatabaseError

from knowledge.actions.operation import announce, vault_lock
from knowledge.actor import Actor
from knowledge.messages import join, quoted, say, term
from knowledge.models import MechanicalCheck, Page
from knowledge.models.checks import DOUBTS
from knowledge.queries.source_check import (
    FLAGGED,
    CitedSources,
    abstracts_read,
    as_stored,
    flags_basis,
    flags_of,
    uncited_figures,
)
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_MOST_REPORTED = 12


def check_saved(actor: Actor, pages: Sequence[Page]) -> list[str]:
    """Store the pages' flags and return them as warnings. Call it after the commit: it reads whole sources."""
    pages = [page for page in pages if page.kind in FLAGGED]
    sources = CitedSources(actor, pages)
    warnings: list[str] = []
    rows = []
    for page in pages:
        flags = flags_of(page, sources)
        rows.append(
            MechanicalCheck(vault_id=page.vault_id, page=page, basis=flags_basis(page, sources), flags=as_stored(flags))
        )
        warnings += [
            say(
                'Source check ({kind}): "{sentence}" {detail}',
                kind=term(flag.kind),
                sentence=clip(flag.statement, 120),
                detail=flag.reason,
            )
            for flag in flags
        ]
    # The write has been made, and must not look failed for the sake of a cache.
    with suppress(DatabaseError, Refusal):
        MechanicalCheck.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["page"], update_fields=["basis", "flags"]
        )
        if flagged := [row.page_id for row in rows if row.flags]:
            with vault_lock(actor.vault_id) as number:
                announce(actor.vault_id, number, DOUBTS, flagged)
    if (more := len(warnings) - _MOST_REPORTED) > 0:
        warnings[_MOST_REPORTED:] = [say("Source check: {more} more flags; see list_source_check.", more=more)]
    warnings += abstracts_read(sources, sources.by_id)[:_MOST_REPORTED]
    return [*warnings, *_unchecked([sentence for page in pages for sentence in uncited_figures(page)])]


def _unchecked(sentences: Sequence[str]) -> list[str]:
    if not sentences:
        return []
    count = (
        say("{count} sentences with figures cite", count=len(sentences))
        if sentences[1:]
        else say("1 sentence with figures cites")
    )
    shown = join(", ", [*(quoted(clip(sentence, 80)) for sentence in sentences[:3]), "…" if sentences[3:] else ""])
    return [
        say(
            "Warning: {subject} nothing and went unchecked: {sentences} A citation covers only its own sentence.",
            subject=count,
            sentences=shown,
        )
    ]
