"""Topics and Q&A pages: reading, writing and upkeep."""

from typing import ClassVar, Literal

from pydantic import Field

from knowledge.actions import knowledge as actions
from knowledge.actions.citations import Citation
from knowledge.actions.notes import name_pages
from knowledge.actions.tasks import topics
from knowledge.actions.tasks.protocol import task_to_read
from knowledge.jobs.in_process import read_source_now
from knowledge.models import Page, PageKind
from knowledge.queries import knowledge, upkeep
from knowledge.queries.doubts import doubts_in
from knowledge.queries.listing import slice_of
from knowledge.refusals import Refusal
from mcpbridge.arguments import Arguments, Paged, Stamped
from mcpbridge.page_head import page_head
from mcpbridge.page_text import fits_one_reply, with_body
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, paged, some, title_of, written
from mcpbridge.task_text import Submission, report_reply, task_reply
from mcpbridge.tools.graphium.notes import CitationArgument

Language = Literal["en", "ja", "ko"]
LANGUAGE = "Default: that of the source."
CITING = "Markdown. End each grounded sentence with [[source:<id>]] or [[source:<id>|words copied from it]]."
_REVISE = "Read the source, then revise_topic, naming it in sources."
_AFTER_A_CHANGE: dict[str, str] = {
    PageKind.CLAIM: "Run start_claim_task on the source and merge what it now says into this claim, retract it with"
    " archive_page, or have a curator confirm it.",
    PageKind.INSIGHT: "Retract the insight with archive_page, or have a curator confirm it.",
}


class ListTopics(Paged):
    limit: int = Field(100, ge=1, le=200)
    folder: str = Field("", description="Only those that cite a source in this folder.")
    kind: Literal["topic", "answer"] = "topic"


@tool(Effect.READS)
def list_topics(call: Call, args: ListTopics) -> str:
    """List the topics, or the Q&A pages, each with a one-line summary: the index of what has been worked out."""
    pages = knowledge.list_topics(call.actor, kind=args.kind, folder=args.folder, offset=args.offset, limit=args.limit)
    if not pages.total:
        return "There are none yet. start_topic_task makes topics from a note or a file."

    def render(page: Page) -> str:
        sources = counted(len(page.sources), "source")
        return f"- {title_of(page)} {markers(topicId=page.id)} ({sources}) {knowledge.summary_of(page)}"

    return paged(call, f"{counted(pages.total, args.kind)}.", pages, "pages", render)


class GetTopic(Paged):
    topic_id: str = Field(description="Its id or its title.")


@tool(Effect.READS)
def get_topic(call: Call, args: GetTopic) -> str:
    """Read a topic or Q&A page with the sources it cites, where its quoted passages are, and its version."""
    page = knowledge.find_topic(call.actor, args.topic_id)
    return with_body(call, page_head(call.actor, page, brief=bool(args.offset)), page, offset=args.offset)


class SaveAnswer(Stamped):
    question: str = Field(description="Becomes the title.")
    answer: str = Field(description=CITING)
    citations: list[CitationArgument] = []


@tool(Effect.ADDS)
def save_answer(call: Call, args: SaveAnswer) -> str:
    """Keep an answer, when the user asks, as a Q&A page that is checked against its sources and revised as they grow.
    Write it to stand alone."""
    citations = [Citation(citation.id, citation.title) for citation in args.citations]
    return _reply("Saved", actions.save_answer(call.actor, args.question, args.answer, citations))


class Rewrite(Stamped):
    EMPTY_CODES: ClassVar = {"body": "EMPTY_BODY"}

    body: str = Field(description=CITING)
    expected_version: int | None = Field(None, description="From get_topic; refuses a stale rewrite.")


class ReviseTopic(Rewrite):
    topic_id: str
    sources: list[str] = Field([], description="Replaces the list of sources, and marks each as read anew.")


@tool(Effect.CHANGES)
def revise_topic(call: Call, args: ReviseTopic) -> str:
    """Replace the whole body of a topic or Q&A page. Keep its citations and figures: the reply names any you dropped.
    Changing a block that a person wrote only files a proposal."""
    _require_whole_reading(call, args.topic_id, args)
    revised = actions.revise_topic(
        call.actor, args.topic_id, args.body, sources=args.sources or None, expected_version=args.expected_version
    )
    return _reply("Revised", revised)


class MergeTopics(Rewrite):
    keep_id: str
    absorb_ids: list[str]


@tool(Effect.CHANGES)
def merge_topics(call: Call, args: MergeTopics) -> str:
    """Merge duplicate topics. Read them all and write the combined body for the one that stays; the others go to the
    trash. Dropping a block that a person wrote only files a proposal."""
    _require_whole_reading(call, args.keep_id, args)
    merged = actions.merge_topics(
        call.actor, args.keep_id, args.absorb_ids, args.body, expected_version=args.expected_version
    )
    return _reply("Merged into", merged)


def _require_whole_reading(call: Call, page_id: str, args: Rewrite) -> None:
    if args.expected_version is None:
        page = knowledge.get_maintained(call.actor, page_id)
        if not fits_one_reply(page_head(call.actor, page, brief=False), page):
            raise Refusal(
                "VERSION_REQUIRED",
                "This page is longer than one reply. Read it to the end with get_topic, and pass the version that comes"
                " with its last part as expectedVersion.",
            )


def _reply(verb: str, result: actions.Written) -> str:
    page = result.page
    facts = f"{counted(len(page.body), 'character')}, {counted(len(page.sources), 'source')}"
    lines = [
        f"{verb} {name_pages([page])}: {facts}.",
        f"noteId: {page.id}",
        f"topicId: {page.id}",
        f"version: {page.version}",
    ]
    return written(result.outcome, lines, warnings=result.warnings)


class ArchivePage(Stamped):
    page_ids: list[str]


@tool(Effect.CHANGES)
def archive_page(call: Call, args: ArchivePage) -> str:
    """Archive topics or Q&A pages, or retract claims or insights. That takes them out of search and lists."""
    pages, outcome = actions.archive_pages(call.actor, args.page_ids)
    return written(outcome, [f"Archived {name_pages(pages)}."])


class RestorePage(Stamped):
    page_id: str


@tool(Effect.CHANGES)
def restore_page(call: Call, args: RestorePage) -> str:
    """Bring a knowledge page back from the archive or the trash."""
    page, outcome = actions.restore_page(call.actor, args.page_id)
    return written(outcome, [f"Restored {name_pages([page])}.", f"topicId: {page.id}"])


@tool(Effect.READS)
def check_knowledge(call: Call, args: Paged) -> str:
    """Check the knowledge pages for duplicates, contradictions, missing or changed sources, broken links, and empty or
    orphaned pages."""
    checked, findings = upkeep.check_knowledge(call.actor)
    head = f"Checked {counted(checked, 'knowledge page')}: {counted(len(findings), 'finding')}."
    if doubts := len(doubts_in(call.actor)):
        head += f" Source check has {counted(doubts, 'open doubt')}; list_source_check lists them."
    under = headings_once()

    def render(finding: upkeep.Finding) -> str:
        pages = some((f"{page.kind} {title_of(page)} {markers(id=page.id)}" for page in finding.pages), 10, " and ")
        keep = f" keepId: {finding.pages[0].id}" if finding.problem is upkeep.Problem.DUPLICATE else ""
        line = f"- {pages}{': ' if pages else ''}{finding.reason}{keep}"
        if finding.problem is upkeep.Problem.SOURCE_CHANGED:
            line += "".join(dict.fromkeys(f" {_AFTER_A_CHANGE.get(page.kind, _REVISE)}" for page in finding.pages))
        return under(f"■ {finding.problem}", line)

    return paged(call, head, slice_of(findings, args.offset, 500), "findings", render) if findings else head


class StartTopicTask(Arguments):
    source_id: str = Field(description="A noteId, or pdf:…, document:…, url:….")
    language: Language | None = Field(None, description=LANGUAGE)


@tool(Effect.PREPARES)
def start_topic_task(call: Call, args: StartTopicTask) -> str:
    """Begin making or updating topics from one source. You get instructions, the source and the related pages; answer
    with submit_topics."""
    read_source_now(call.actor, args.source_id)
    return task_reply(topics.start_topic_task(call.actor, args.source_id, language=args.language or ""))


@tool(Effect.CHANGES)
def submit_topics(call: Call, args: Submission) -> str:
    """Answer start_topic_task. The pages are checked and saved as one operation."""
    return report_reply(topics.submit_topics(call.actor, args.task_id, args.output))


class GetTask(Paged):
    task_id: str


@tool(Effect.READS)
def get_task(call: Call, args: GetTask) -> str:
    """Read a task's text, or go on reading a long one."""
    return task_reply(task_to_read(call.actor, args.task_id), offset=args.offset)
