"""Reading steps, labels, to-dos, tags, links and names out of pages into their tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from knowledge.models import Label, Link, Name, Page, Step, Tag, Todo
from knowledge.models.batching import batches
from knowledge.models.derived import OnPage
from knowledge.text.block_ids import ids_at
from knowledge.text.folding import KEY_LENGTH, digest, fold_name, key_of
from knowledge.text.labels import label_text
from knowledge.text.link_keys import link_key, link_name

PAGE_TABLES: tuple[type[OnPage], ...] = (Step, Label, Todo, Tag, Link, Name)


def refresh_pages(pages: Sequence[Page], *, replacing: Sequence[Page]) -> None:
    """Write the derived rows of `pages`, after removing those of `replacing`."""
    for batch in batches(replacing):
        for table in PAGE_TABLES:
            table.objects.filter(page__in=batch).delete()
    rows: dict[type[OnPage], list[OnPage]] = defaultdict(list)
    for page in pages:
        ids = ids_at(page.spans, page.parsed.blocks)
        for read in (_steps, _labels, _todos, _tags, _links, _names):
            for position, row in enumerate(read(page, ids)):
                row.vault_id, row.page_id, row.position = page.vault_id, page.id, position
                rows[type(row)].append(row)
    for table, batch_rows in rows.items():
        table.objects.bulk_create(batch_rows, batch_size=2000)


def _steps(page: Page, ids: list[str]) -> Iterator[Step]:
    blocks = page.parsed.blocks
    for step in page.parsed.steps:
        rest = step.blocks[1:] if step.title else step.blocks
        text = "\n".join(page.body[blocks[position].start : blocks[position].end] for position in rest)
        yield Step(block_id=ids[step.blocks[0]], title=step.title, text=text)


def _labels(page: Page, ids: list[str]) -> Iterator[Label]:
    for placed in page.parsed.labels:
        label = placed.label
        folded = fold_name(label_text(label.name, label.value))
        yield Label(
            block_id=ids[placed.block],
            step=placed.step,
            role=label.role,
            name=label.name,
            value=label.value,
            subject=label.subject,
            key=folded[:KEY_LENGTH],
            entity_id=f"ent_{label.role}_{digest(folded)[:12]}",
        )


def _todos(page: Page, ids: list[str]) -> Iterator[Todo]:
    for block_id, block in zip(ids, page.parsed.blocks, strict=True):
        if block.checked is not None and block.marks.plain:
            urls = [reference.target for reference in block.marks.references if reference.form == "url"]
            yield Todo(block_id=block_id, text=block.marks.plain, done=block.checked, urls=urls)


def _tags(page: Page, ids: list[str]) -> Iterator[Tag]:
    return (Tag(name=tag, key=key_of(tag)) for tag in page.parsed.tags)


def _links(page: Page, ids: list[str]) -> Iterator[Link]:
    for link in page.parsed.links:
        reference = link.reference
        yield Link(
            block_id=ids[link.block],
            type=link.type,
            target=reference.target,
            anchor=reference.anchor,
            text=reference.alias,
            key=link_key(reference.target),
        )


def _names(page: Page, ids: list[str]) -> Iterator[Name]:
    written = [str(page.id), page.path or page.title, page.title, *page.parsed.aliases]
    names = {link_name(name): link_key(name) for name in written}
    # A title or alias that looks like an id or a URL must not capture the links of the thing itself.
    return (
        Name(name=name, key=key)
        for position, (name, key) in enumerate(names.items())
        if position == 0 or not key.startswith(("id:", "url:"))
    )
