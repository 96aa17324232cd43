"""The References section that a list of citations becomes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.actions.content import read_body
from knowledge.actor import Actor
from knowledge.models import Material
from knowledge.queries.sources import Source, find_sources
from knowledge.text.folding import clip
from knowledge.text.plain import escape_markdown

_OPENING_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


@dataclass(frozen=True)
class Citation:
    id: str
    title: str = ""


def with_references(actor: Actor, body: str, citations: Sequence[Citation]) -> tuple[str, list[str]]:
    """`body` followed by its references, and the ids that name nothing. Those are kept as plain text."""
    if not citations:
        return body, []
    sources = find_sources(actor, (citation.id for citation in citations))
    lines: dict[str, str] = {}
    for citation in citations:
        if source := sources.get(citation.id):
            line = f"- {escape_markdown(clip(_name_of(source, citation.title), 400))} [[source:{source.source_id}]]"
            lines.setdefault(source.source_id, line)
        else:
            named = f"{citation.title} ({citation.id})" if citation.title else citation.id
            lines.setdefault(citation.id, f"- {escape_markdown(clip(named, 2000))}")
    unknown = list(dict.fromkeys(citation.id for citation in citations if citation.id not in sources))
    return f"{closed(body)}\n## References\n\n" + "\n".join(lines.values()) + "\n", unknown


def closed(body: str) -> str:
    """End the last line, and a code fence that was left open, which would swallow what follows."""
    body = body if body.endswith("\n") else f"{body}\n"
    if "```" in body or "~~~" in body:
        probe = read_body(f"{body}\n# x")
        last = probe.parsed.blocks[-1]
        if last.kind == "code" and (fence := _OPENING_FENCE.match(probe.text, last.start)):
            return f"{body}{fence[1]}\n"
    return body


def _name_of(source: Source, given: str) -> str:
    """A paper is named by its own reference, whatever title the writer remembers."""
    return source.full_title if isinstance(source, Material) and source.reference else given or str(source)
