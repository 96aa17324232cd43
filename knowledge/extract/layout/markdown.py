"""The blocks of all pages as Markdown. The whole document shows what is a heading, a running head or a real hyphen."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from knowledge.extract.layout.captions import caption_start
from knowledge.extract.layout.page import Block, PageLayout
from knowledge.extract.layout.paragraphs import SENTENCE_END
from knowledge.extract.markdown_tables import markdown_table
from knowledge.extract.mending import mend_pages

_NUMBER = re.compile(r"\d{1,6}")
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? +(?=[^\W\d_a-z])")
_BREAK_IN_JAPANESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n|\n(?=[\u3000-\u9fff\uff00-\uffef])")
_BULLET = re.compile("^[•▪■●◦‣∙➢] ")
_LONGEST_HEADING = 200


def pages_as_markdown(pages: Sequence[PageLayout]) -> list[str]:
    body_size = body_size_of(pages)
    fonts = Counter(block.font for page in pages for block in page.blocks if block.font and "\n" in block.text)
    body_font = max(fonts, key=fonts.__getitem__, default="")
    kept = [_with_columns_joined(blocks, body_size) for blocks in _without_running_heads(pages, body_size)]
    texts = [text for page, blocks in zip(pages, kept, strict=True) for text in _texts(blocks, page.annotations)]
    mended = map(unwrapped, mend_pages(texts))
    written = []
    for page, blocks in zip(pages, kept, strict=True):
        parts = [
            markdown_table([[next(mended) for _ in row] for row in block.rows])
            if block.rows
            else (_heading_mark(block, body_size) or _subheading_mark(block, after, body_size, body_font))
            + _BULLET.sub("- ", next(mended))
            for block, after in zip(blocks, [*blocks[1:], None], strict=False)
        ]
        written.append("\n\n".join([*parts, *(f"> {next(mended)}" for _ in page.annotations)]))
    return written


def unwrapped(text: str) -> str:
    return _BREAK_IN_JAPANESE.sub("", text).replace("\n", " ")


def body_size_of(pages: Sequence[PageLayout]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for block in page.blocks:
            sizes[round(block.size, 1)] += len(block.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _texts(blocks: list[Block], annotations: list[str]) -> Iterator[str]:
    for block in blocks:
        yield from (cell for row in block.rows for cell in row) if block.rows else [block.text]
    yield from annotations


def _without_running_heads(pages: Sequence[PageLayout], body_size: float) -> list[list[Block]]:
    """Text that is repeated at the same height of the margin, apart from a page number. The first page keeps it."""
    seen: dict[object, set[int]] = defaultdict(set)
    for number, page in enumerate(pages):
        for block in page.blocks:
            for key in _running_keys(block, number, body_size):
                seen[key].add(number)
    least = 2 if len(pages) < 6 else 3

    def is_running(block: Block, number: int) -> bool:
        is_repeated = any(len(seen[key]) >= least for key in _running_keys(block, number, body_size))
        return is_repeated and (number > 0 or block.text.isdigit())

    return [
        [one for one in page.blocks if not is_running(one, number)] or page.blocks for number, page in enumerate(pages)
    ]


def _running_keys(block: Block, page: int, body_size: float) -> Iterator[object]:
    """A number that is not the page's has to be the same, so that `Sample 12` and `Sample 31` both stay."""
    if (
        block.is_in_margin
        and len(block.text) < _LONGEST_HEADING
        and block.size < 1.3 * body_size
        and not caption_start(block.text)
    ):
        text = block.text
        for height in (round(block.box.top / 8), round(block.box.top / 8 + 0.5) + 0.5):
            yield height, text
            for found in _NUMBER.finditer(text):
                yield height, "".join((text[: found.start()] + text[found.end() :]).split()), int(found[0]) - page


def _with_columns_joined(blocks: list[Block], body_size: float) -> list[Block]:
    """A sentence goes on in the next column, or past the table, figure or footnote that interrupts it.

    One that runs over the end of a page is brought next to its other half.
    """
    kept: list[Block] = []
    unfinished: Block | None = None
    for block in blocks:
        if not _is_body(block, body_size):
            kept.append(block)
        elif unfinished and _goes_on(unfinished, block, is_next=unfinished is kept[-1]):
            unfinished.text, unfinished.box = f"{unfinished.text}\n{block.text}", block.box
            unfinished = None if SENTENCE_END.search(block.text[-60:]) else unfinished
        else:
            kept.append(block)
            unfinished = block if _is_wide(block) and not SENTENCE_END.search(block.text[-60:]) else None
    first = next((block for block in kept if _is_body(block, body_size)), None)
    if (
        first
        and first.text[0].islower()
        and SENTENCE_END.search(first.text[-60:])
        and not any(_heading_mark(one, body_size) == "# " for one in kept)
    ):
        kept.sort(key=lambda block: block is not first)
    if unfinished and "\n" in unfinished.text:
        kept.sort(key=lambda block: block is unfinished)
    return kept


def _is_body(block: Block, body_size: float) -> bool:
    is_aside = block.rows or caption_start(block.text) or (block.is_in_margin and not _is_wide(block))
    return block.size > 0.95 * body_size and not is_aside and any(map(str.isalpha, block.text))


def _is_wide(block: Block) -> bool:
    return block.box.width > 12 * block.size and not block.is_bold


def _goes_on(unfinished: Block, block: Block, *, is_next: bool) -> bool:
    if unfinished.turns != block.turns or abs(unfinished.size - block.size) > 0.03 * block.size:
        return False
    is_in_next_column = block.box.left > unfinished.box.right and block.box.top < unfinished.box.top
    if block.text[0].islower():
        return is_next or _is_wide(block) or bool(SENTENCE_END.search(block.text))
    return is_in_next_column and _is_wide(block) and "\n" in unfinished.text


def _heading_mark(block: Block, body_size: float) -> str:
    text = block.text
    if (
        block.rows
        or len(text) > _LONGEST_HEADING
        or caption_start(text)
        or sum(map(str.isalpha, text)) < max(2, len(text) / 2)
    ):
        return ""
    numbered, scale = _SECTION_NUMBER.match(text), block.size / body_size
    if scale > 1.45:
        return "# "
    if text.count("\n") > 1 or SENTENCE_END.search(text) or text[0].islower():
        return ""
    if numbered and numbered[1] and scale > 0.9:
        return "### "
    return "## " if scale > 1.15 or (block.is_bold and scale > 0.9) else ""


def _subheading_mark(block: Block, after: Block | None, body_size: float, body_font: str) -> str:
    """One line in a font of its own, just above running text. Many fonts' names do not say that they are bold."""
    is_alone = (
        body_font and block.font not in ("", body_font) and "\n" not in block.text and block.size > 0.85 * body_size
    )
    is_above_text = (
        after and after.text[:1].isupper() and _is_wide(after) and 0 < after.box.top - block.box.top < 3 * block.size
    )
    is_title = block.text[:1].isupper() and not SENTENCE_END.search(block.text) and not caption_start(block.text)
    return "### " if is_alone and is_above_text and is_title and after and after.size > 0.95 * body_size else ""
