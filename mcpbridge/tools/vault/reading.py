"""Reading one note by its path."""

from pydantic import Field

from knowledge.actor import Actor, describe_writer
from knowledge.models import Page
from knowledge.queries.links import links_to
from knowledge.queries.note_links import outgoing_links
from knowledge.queries.note_paths import get_note_at
from knowledge.queries.statistics import count_words
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.page_text import with_body
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import MATERIAL_NOTICE, moment, some, title_of

PATH = "Inside the vault, such as Projects/Plan.md."


class ReadNote(Paged):
    path: str = Field(description=PATH)
    block_id: str = Field("", description="Start at this block.")


@tool(Effect.READS)
def read_note(call: Call, args: ReadNote) -> str:
    """Read a note's Markdown exactly as stored, with the block ids to cite."""
    page = get_note_at(call.actor, args.path)
    return with_body(call, note_head(page), page, offset=args.offset, block_id=args.block_id)


def note_head(page: Page) -> str:
    owner = "a person's" if page.belongs_to_person else "an assistant's"
    return f"# {title_of(page)}\npath: {page.path}\nnoteId: {page.id}  ({owner} note)"


class GetNoteInfo(Arguments):
    path: str = Field(description=PATH)


@tool(Effect.READS)
def get_note_info(call: Call, args: GetNoteInfo) -> str:
    """Describe a note without its text: who wrote it, its size, tags, links and front matter."""
    page = get_note_at(call.actor, args.path)
    entries = page.parsed.front_matter.values.items()
    front_matter = some((f"  {clip(key, 80)}: {clip(some(values, 20), 200)}" for key, values in entries), 40, "\n")
    return "\n".join(
        [
            MATERIAL_NOTICE,
            note_head(page),
            f"date: {moment(page.date)}  modified: {moment(page.updated_at)}",
            f"written by: {describe_writer(page.author)}; last changed by: {describe_writer(page.editor)}",
            f"Words: {count_words(page.body)}\nLines: {len(page.body.splitlines())}\nCharacters: {len(page.body)}",
            f"Tags: {some((f'#{clip(tag, 80)}' for tag in page.parsed.tags), 40) or 'none'}",
            *_link_facts(call.actor, page),
            f"Front matter:\n{front_matter}" if front_matter else "Front matter: none",
        ]
    )


def _link_facts(actor: Actor, page: Page) -> list[str]:
    links = some((clip(link.written, 80) for link in outgoing_links(actor, [page])), 30)
    linking = {found.link.page_id for found in links_to(actor, [page])} - {page.id}
    return [f"Links: {links or 'none'}", f"Backlinks: {len(linking)}"]
