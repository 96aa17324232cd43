"""Checking knowledge pages against their sources, sentence by sentence."""

from pydantic import Field

from knowledge.actions.tasks import source_check as judging
from knowledge.models import Decision, Ruling
from knowledge.queries import text_check
from knowledge.queries.doubts import Doubt, doubts_of
from knowledge.queries.listing import slice_of
from knowledge.queries.pages import get_page
from knowledge.queries.source_check import check_pages
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, named, paged
from mcpbridge.task_text import Submission, report_reply, task_reply
from mcpbridge.tools.graphium.topics import Language

_SENTENCES_AT_ONCE = 40


class ListSourceCheck(Paged):
    page_id: str = Field("", description="Only this page, with its supported sentences too.")


@tool(Effect.READS, shows_doubts_itself=True)
def list_source_check(call: Call, args: ListSourceCheck) -> str:
    """List the sentences of knowledge pages that need review: judged contradicted, not in the source or unclear, or
    flagged by the check on saving. No flag does not mean supported."""
    checks = list(check_pages(call.actor, [get_page(call.actor, args.page_id)] if args.page_id else None))
    rulings = [verdict.ruling for check in checks for _, verdict in check.verdicts]
    head = (
        f"{counted(len(checks), 'page')}: {counted(len(rulings), 'sentence')} judged ({rulings.count(Ruling.SUPPORTED)}"
        f" supported), {sum(len(check.unjudged) for check in checks)} not judged"
        f" ({sum(check.stale for check in checks)} with a verdict gone stale), and"
        f" {counted(sum(len(check.flags) for check in checks), 'mechanical flag')}. start_source_check judges more."
    )
    doubts = doubts_of(call.actor, checks)
    if dismissed := sum(doubt.outcome == Decision.DISMISSED for doubt in doubts):
        head += f" A curator dismissed {dismissed}."
    listed = [
        doubt
        for doubt in doubts
        if doubt.outcome != Decision.DISMISSED and (args.page_id or doubt.standing != Ruling.SUPPORTED)
    ]
    if not listed:
        return head
    under = headings_once()

    def render(doubt: Doubt) -> str:
        return under(f"■ {doubt.standing}: {doubt.page.kind} {named(doubt.page)}", _entry(doubt))

    return paged(call, head, slice_of(listed, args.offset, 500), "sentences", render)


def _entry(doubt: Doubt) -> str:
    verdict = doubt.verdict
    lines = [
        _sentence(doubt.sentence, doubt.block_id),
        clip(doubt.reason, 240) if verdict else f"{doubt.kind}: {doubt.reason}",
    ]
    if verdict and verdict.quote:
        lines.append(f'source {verdict.source_id}, {verdict.place}: "{clip(verdict.quote, 240)}"')
    if doubt.outcome == Decision.ACCEPTED:
        lines.append("A curator agrees that this sentence needs mending.")
    return "\n  ".join(filter(None, lines))


def _sentence(text: str, block_id: str) -> str:
    return f'- "{clip(text, 240)}" {markers(blockId=block_id) if block_id else "(title)"}'


class CheckText(Paged):
    text: str = Field(description="Markdown. A sentence may cite with [[source:ID]].")


@tool(Effect.READS)
def check_text(call: Call, args: CheckText) -> str:
    """Check a draft before you say or save it. Each sentence is read against what it cites, or else against the
    likeliest note or file; you get that passage, any flag, and the sentences with no source."""
    checked = text_check.check_text(call.actor, args.text, offset=args.offset, limit=_SENTENCES_AT_ONCE)
    head = (
        f"{counted(checked.total, 'sentence')}. A passage without a flag is only the nearest one: read it before you"
        " rely on it."
    )
    return paged(call, head, checked, "sentences", _checked)


def _checked(one: text_check.CheckedSentence) -> str:
    standing = (
        "FLAGGED" if one.flags else "passage found" if one.passage else "no passage" if one.cites else "NO SOURCE"
    )
    lines = [f'- {standing}: "{clip(one.text, 160)}"', *(f"{flag.kind}: {flag.reason}" for flag in one.flags[:5])]
    if passage := one.passage:
        quote = "" if any(passage.quote in flag.evidence for flag in one.flags) else f': "{passage.quote}"'
        by = "" if passage.source.author.get("kind") == "person" else " (from an assistant)"
        lines.append(f"{named(passage.source)}{by}, {passage.place}{quote}")
    return "\n  ".join(lines)


class StartSourceCheck(Arguments):
    page_id: str = Field("", description="Default: any page with sentences that have no verdict.")
    limit: int = Field(20, ge=1, le=100, description="How many sentences.")
    again: bool = Field(False, description="Include sentences that have a verdict.")
    language: Language | None = None


@tool(Effect.PREPARES, shows_doubts_itself=True)
def start_source_check(call: Call, args: StartSourceCheck) -> str:
    """Begin judging whether sources say what the sentences citing them say. You get each sentence with its best
    passages; answer with submit_source_check."""
    page_ids = [args.page_id] if args.page_id else []
    return task_reply(
        judging.start_source_check(
            call.actor, page_ids, limit=args.limit, language=args.language or "", again=args.again
        )
    )


@tool(Effect.CHANGES)
def submit_source_check(call: Call, args: Submission) -> str:
    """Answer start_source_check. A verdict whose quote is not in the source falls to unclear."""
    return report_reply(judging.submit_source_check(call.actor, args.task_id, args.output))
