"""Reading steps, labels, values, to-dos, tags, links and names out of pages into their tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from itertools import islice

from knowledge.actions.entity_counts import adjust_counts, listed_labels
from knowledge.models import (
    DRAWN,
    Label,
    Link,
    LinkType,
    Material,
    Name,
    Page,
    PageKind,
    Property,
    Reading,
    State,
    Step,
    Tag,
    Todo,
)
from knowledge.models.batching import batches, insert_rows
from knowledge.models.derived import OnPage
from knowledge.models.readings import Form
from knowledge.text import paths
from knowledge.text.amounts import amount_of_label, measure_of, qualified_name
from knowledge.text.dates import date_within, logseq_day
from knowledge.text.folding import KEY_LENGTH, key_of
from knowledge.text.labels import ParsedLabel, entity_id, entity_key, label_text
from knowledge.text.link_keys import link_key, link_name
from knowledge.text.number_styles import NumberStyle

Values = dict[str, object]

_MOST_PROPERTIES = 500


def refresh_pages(pages: Sequence[Page], *, replacing: Sequence[Page]) -> None:
    """Write the derived rows of `pages`, after removing those of `replacing`."""
    readers: dict[type[OnPage], Callable[[Page, list[str]], Iterator[Values]]] = {
        Step: _steps,
        Label: _labels,
        Reading: _readings,
        Todo: _todos,
        Tag: _tags,
        Property: _properties,
        Link: _links,
    }
    block_ids = [page.block_ids for page in pages]
    removed = listed_labels(replacing)
    for batch in batches(replacing):
        Name.objects.filter(page__in=batch).delete()
        for table in readers:
            table.objects.filter(page__in=batch).delete()
    for table, read in readers.items():
        rows = [
            values | {"vault_id": page.vault_id, "page_id": page.id, "position": position}
            for page, ids in zip(pages, block_ids, strict=True)
            for position, values in enumerate(read(page, ids))
        ]
        insert_rows(table, rows)
        if table is Label:
            hidden = {page.id for page in pages if page.is_hidden}
            added = [row | {"is_hidden": row["page_id"] in hidden} for row in rows if row["is_listed"]]
            adjust_counts(added=added, removed=removed)
    insert_rows(Name, [name for page in pages for name in _page_names(page)])


def refresh_materials(materials: Sequence[Material]) -> None:
    for batch in batches(materials):
        Name.objects.filter(material__in=batch).delete()
        insert_rows(Name, [name for material in batch for name in _material_names(material)])


def _steps(page: Page, ids: list[str]) -> Iterator[Values]:
    for step in page.parsed.steps:
        yield {"block_id": ids[step.blocks[0]], "title": step.title, "text": page.parsed.text_of(step)}


def _labels(page: Page, ids: list[str]) -> Iterator[Values]:
    labels = page.parsed.labels
    entities = [entity_id(one.label.role, label_text(one.label.name, one.label.value)) for one in labels]
    uses = Counter(entities if _is_live_note(page) else ())
    subjects = {
        (placed.block, placed.label.value): entity
        for placed, entity in zip(labels, entities, strict=True)
        if placed.label.role != "attribute"
    }
    for placed, entity in zip(labels, entities, strict=True):
        label = placed.label
        reading = _reading(label, page.parsed.number_style)
        yield {
            **_place(page),
            **reading,
            "block_id": ids[placed.block],
            "step": placed.step,
            "role": label.role,
            "name": label.name,
            "value": label.value,
            "subject": label.subject,
            "subject_id": subjects.get((placed.block, label.subject), ""),
            "made_by": label.links[0].target if label.links else "",
            "key": entity_key(label_text(label.name, label.value)),
            "entity_id": entity,
            "is_condition": bool(reading["measure"]) and _is_live_note(page),
            "is_listed": entity in uses,
            "uses": uses.pop(entity, 0),
        }


def _readings(page: Page, ids: list[str]) -> Iterator[Values]:
    place = _place(page)
    for value in page.parsed.values if _is_live_note(page) else ():
        yield place | {
            "start": value.start,
            "end": value.end,
            "sentence_start": value.sentence[0],
            "sentence_end": value.sentence[1],
            "scope": value.scope,
            "name": value.name,
            "dimension": value.dimension,
            "form": int(Form.UNCLEAR if value.is_unclear else Form.EXACT if value.low == value.high else Form.RANGE),
            "low": value.low,
            "high": value.high,
            "is_in_degrees": value.is_in_degrees,
            "is_labelled": value.is_labelled,
            "is_clear": not value.is_unclear,
        }


def _reading(label: ParsedLabel, style: NumberStyle) -> Values:
    amount = amount_of_label(label.name, label.value, style) if label.role == "attribute" else None
    return {
        "number_style": str(style),
        "measure": measure_of(label.name, amount),
        "qualified_name": qualified_name(label.name),
        "dimension": amount.dimension if amount else "",
        "low": amount.low if amount else None,
        "high": amount.high if amount else None,
        "is_in_degrees": bool(amount and amount.is_in_degrees),
    }


def _place(page: Page) -> Values:
    return {"date": page.date, "folder_key": page.folder_key, "folder_start": page.folder_key[:KEY_LENGTH]}


def _is_live_note(page: Page) -> bool:
    return page.kind == PageKind.NOTE and page.state == State.LIVE


def _todos(page: Page, ids: list[str]) -> Iterator[Values]:
    listing = _place(page) | {"is_listed": _is_live_note(page)}
    for block_id, written, current in zip(ids, page.parsed.blocks, page.parsed.current_blocks, strict=True):
        # People strike out what they have ticked off, and it is still on record as done.
        block = written if written.checked else current
        if block.checked is not None and block.marks.plain:
            urls = [reference.target for reference in block.marks.references if reference.form == "url"]
            state = {"done": block.checked, "in_progress": block.in_progress}
            yield listing | state | {"block_id": block_id, "text": block.marks.plain, "urls": urls}


def _tags(page: Page, ids: list[str]) -> Iterator[Values]:
    return ({"name": tag, "key": key_of(tag)} for tag in page.parsed.tags)


def _properties(page: Page, ids: list[str]) -> Iterator[Values]:
    fields = page.parsed.front_matter.values.items()
    keys = (Property.key_for(name, value) for name, values in fields if values for value in ("", *values))
    return ({"key": key} for key in dict.fromkeys(islice(keys, _MOST_PROPERTIES)))


def _links(page: Page, ids: list[str]) -> Iterator[Values]:
    lineage = set()
    for link in page.parsed.links:
        # A claim or insight comes from where its task says, whatever its text claims.
        link_type = LinkType.MENTIONS if page.kind in DRAWN else link.type
        reference = link.reference
        lineage |= {link_key(reference.target)} if link_type == LinkType.CITES else set()
        yield _link(link_type, reference.target, ids[link.block], reference.anchor, reference.alias)
    for source_id in page.source_ids:
        if link_key(source_id) not in lineage:
            yield _link(LinkType.DERIVED_FROM if page.kind in DRAWN else LinkType.CITES, source_id)
    yield from (_link(LinkType.CONTRADICTS, other) for other in page.details.get("conflicts_with", ()))
    yield from (_link(LinkType.MENTIONS, other["id"]) for other in page.details.get("related_claims", ()))


def _link(link_type: str, target: str, block_id: str = "", anchor: str = "", text: str = "") -> Values:
    key = link_key(target)
    return {"block_id": block_id, "type": str(link_type), "target": target, "anchor": anchor, "text": text, "key": key}


def _page_names(page: Page) -> Iterator[Values]:
    aliases = [*page.parsed.aliases, *page.details.get("aliases", ())]
    if paths.file_name_of(page.folder) == "journals" and (day := date_within(paths.file_name_of(page.path), UTC)):
        aliases.append(logseq_day(day))
    written = [(Name.PATH, page.path), (Name.TITLE, page.title), *((Name.ALIAS, one) for one in aliases)]
    return _names([str(page.id)], written, vault_id=page.vault_id, page_id=page.id)


def _material_names(material: Material) -> Iterator[Values]:
    written = [
        *((Name.PATH, path) for path in material.paths),
        (Name.TITLE, paths.join(material.folder, material.name)),
        *((Name.ALIAS, alias) for alias in material.aliases),
    ]
    return _names([str(material.id), material.url], written, vault_id=material.vault_id, material_id=material.id)


def _names(identities: list[str], written: list[tuple[int, str]], **owner: object) -> Iterator[Values]:
    for identity in filter(None, identities):
        yield dict(rank=Name.ID, name=identity, key=link_key(identity), **owner)
    seen = {""}
    for rank, text in written:
        name, key = link_name(text), link_key(text)
        # A title or alias that looks like an id or a URL must not capture the links of the thing itself.
        if name not in seen and not key.startswith(("id:", "url:")):
            seen.add(name)
            yield dict(rank=rank, name=name, key=key, **owner)
