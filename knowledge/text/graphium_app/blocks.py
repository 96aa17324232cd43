"""A page's blocks as Markdown."""

import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.graphium_app import inline
from knowledge.text.graphium_app.catalogue import Catalogue, Target
from knowledge.text.graphium_app.inline import Run, Surroundings, escaped, plain_text, read_runs, wording_of
from knowledge.text.graphium_app.links import Links
from knowledge.text.graphium_app.older_shapes import AppPage, block_id_for, every_block, id_of, level_of
from knowledge.text.graphium_app.values import Json, as_json, compact, items, mapping, mappings, text
from knowledge.text.inline import AFTER_STEP
from knowledge.text.labels import ROLES
from knowledge.text.notes import parse_note
from knowledge.text.step_order import NO_STEP

_ITEMS = ("bulletListItem", "numberedListItem", "checkListItem", "toggleListItem")
_MEDIA = ("image", "video", "audio", "file", "pdf", "bookmark", "dataTable")
_MEETING = "meetingTranscript"
_LOOKS = ("textColor", "backgroundColor", "textAlignment")
_PLAIN_HEADS = ("", "name", "名前", "名称")
_FIT_FOR_KEY = re.compile(r"[^\W_][\w ]{0,40}(?:\([^\[\]():]{1,20}\))?")
_DEEPEST_HEADING = 6


@dataclass
class Markdown:
    """The text so far, and which of the app's blocks gave each stretch of it."""

    parts: list[str] = field(default_factory=list)
    stretches: list[tuple[int, int, str]] = field(default_factory=list)
    length: int = 0
    ends_in_item: bool = False

    def add(self, lines: list[str], block_id: str = "", indent: str = "", *, is_item: bool = False) -> None:
        if lines:
            gap = "" if not self.parts else "\n" if is_item and self.ends_in_item else "\n\n"
            written = "\n".join(indent + line if line else "" for line in lines)
            self.parts += [gap, written]
            self.length += len(gap) + len(written)
            self.stretches.append((self.length - len(written), self.length, block_id))
            self.ends_in_item = is_item

    @property
    def text(self) -> str:
        return "".join(self.parts) + "\n" * bool(self.parts)


@dataclass(frozen=True)
class _Place:
    indent: str = ""
    step_id: str = ""
    step_level: int = 0


class PageWriter:
    """`cited` holds the sources whose mention is a citation. `kept` counts what has no counterpart."""

    def __init__(
        self,
        out: Markdown,
        page: AppPage,
        links: Links,
        catalogue: Catalogue,
        cited: Collection[str],
        kept: Counter[str],
    ) -> None:
        self.out, self.page, self.links, self.catalogue, self.cited, self.kept = (
            out,
            page,
            links,
            catalogue,
            cited,
            kept,
        )
        self.by_id = {id_of(block): block for block in every_block(page.blocks)}
        self.steps = {block_id: block for block_id, block in self.by_id.items() if block.get("type") == "step"}
        self.last_step_id = ""
        self.states_order = any(map(self._orders_steps, page.links))

    def write(self) -> None:
        self._blocks(self.page.blocks, _Place())

    def _blocks(self, blocks: list[Json], place: _Place) -> None:
        section_level, section = max(1, place.step_level), ""
        open_step_level = number = 0
        for block in blocks:
            kind = text(block.get("type")) or "paragraph"
            if kind == "paragraph" and not block["children"] and not plain_text(block).strip():
                continue
            level = max(level_of(block), place.step_level + 1) if kind == "heading" else 0
            if open_step_level and kind != "step" and not 0 < level <= open_step_level:
                self._leave_step(open_step_level, section_level, section)
            open_step_level, number = 0, (number or _first_number(block) - 1) + 1 if kind == "numberedListItem" else 0
            if kind == "step":
                open_step_level = min(section_level + 1, _DEEPEST_HEADING)
                self._step(block, open_step_level)
                continue
            inner = place
            if kind in _ITEMS:
                inner = self._item(block, number, place)
            elif kind == "heading":
                title = " ".join(self._lines(block, place))
                if title and level <= _DEEPEST_HEADING:
                    section_level, section = level, title
                    title = f"{'#' * level} {title}"
                self.out.add([title] if title else [], id_of(block), place.indent)
            else:
                self.out.add(self._leaf(kind, block, place), id_of(block), place.indent)
            self._annotations(block, inner)
            self._blocks(block["children"], inner)

    def _step(self, block: Json, level: int) -> None:
        place = _Place("", id_of(block) or "step", level)
        self.out.add([f"{'#' * level} Step: {' '.join(self._lines(block, place)) or 'Untitled'}"], id_of(block))
        earlier = [
            text(link["targetBlockId"])
            for link in self.page.links
            if self._orders_steps(link) and link["sourceBlockId"] == id_of(block)
        ]
        names = [*map(self._step_name, dict.fromkeys(earlier))]
        if self.states_order and (names or id_of(block) != next(iter(self.steps))):
            self.out.add([" ".join(inline.field_of(AFTER_STEP, name) for name in names or [NO_STEP])])
        self._annotations(block, place)
        self.last_step_id = id_of(block)
        self._blocks(block["children"], place)

    def _orders_steps(self, link: Json) -> bool:
        ends = {text(link.get("sourceBlockId")), text(link.get("targetBlockId"))}
        return link.get("type") == "informed_by" and not link.get("targetNoteId") and ends <= self.steps.keys()

    def _step_name(self, step_id: str) -> str:
        """Its title, if that reads the same here and is its alone."""
        runs = read_runs(self.steps[step_id].get("content"), Counter())
        title, titles = one_line(wording_of(runs)), [fold_name(plain_text(one)) for one in self.steps.values()]
        is_plain = runs == [Run(title)] and escaped(title) == title and not title.isdecimal()
        return title if is_plain and titles.count(fold_name(title)) == 1 else f"^{block_id_for(step_id)}"

    def _leave_step(self, step_level: int, section_level: int, section: str) -> None:
        """Only a heading ends a step. Directly under a procedure it would begin another, so there it goes one up."""
        is_in_procedure = section and parse_note(f"# {section}\n## x").steps[-1:] and not section.startswith("Step")
        level = section_level if is_in_procedure else step_level
        self.out.add([f"{'#' * level} {f'{section} (continued)' if section else 'Continued'}"])

    def _item(self, block: Json, number: int, place: _Place) -> _Place:
        marker = f"{number}. " if number else "- "
        box = ""
        if block.get("type") == "checkListItem":
            box = "[x] " if mapping(block.get("props")).get("checked") in (True, "true") else "[ ] "
        # An item without text would underline the line above it, or not hold its children.
        first, *rest = _with_breaks(self._lines(block, place)) or ["&nbsp;"]
        lines = [marker + box + first, *(" " * len(marker) + line for line in rest)]
        self.out.ends_in_item &= number <= 1 or not _first_number(block) > 1
        self.out.add(lines, id_of(block), place.indent, is_item=True)
        return replace(place, indent=place.indent + " " * len(marker))

    def _leaf(self, kind: str, block: Json, place: _Place) -> list[str]:
        props = mapping(block.get("props"))
        if kind == "paragraph":
            return _with_breaks(self._lines(block, place))
        if kind in ("quote", "callout"):
            return [f"> {line}" for line in _with_breaks(self._lines(block, place))]
        if kind == "codeBlock":
            return _fenced(plain_text(block), text(props.get("language")))
        if kind == "math":
            formula = [line for line in text(props.get("latex")).split("\n") if line.strip()]
            return (
                _fenced("\n".join(formula), "latex") if "$$" in "".join(formula) else formula and ["$$", *formula, "$$"]
            )
        if kind in ("divider", "pageBreak"):
            return ["***"]
        if kind == "table":
            return self._table(block, place)
        if kind == _MEETING:
            return self._meeting(props)
        if kind == "markdown":
            return [
                f"> {line}".rstrip() for line in inline.without_notation(text(block.get("content"))).strip().split("\n")
            ]
        if kind in _MEDIA:
            return self._medium(block, props)
        self.kept[f"{clip(kind, 40)} block"] += 1
        content = block.get("content")
        settings = compact({name: value for name, value in props.items() if name not in _LOOKS})
        lines = [] if isinstance(content, dict) else _with_breaks(self._lines(block, place))
        settings |= {"content": content} if isinstance(content, dict) else {}
        return lines + _fenced(as_json({kind: settings}, indent=2), "json") if settings or not lines else lines

    def _meeting(self, props: Json) -> list[str]:
        file_id, started = text(props.get("fileId")), escaped(one_line(text(props.get("startedAt"))))
        found = map(self.catalogue.find, (file_id, f"{file_id}/media.transcript.json", f"{file_id}/media.summary.json"))
        files = ", ".join(target.wikilink() for target in found if target) or "its recording is not in the vault"
        return [f"Meeting{started and f' of {started}'}: {files}"]

    def _medium(self, block: Json, props: Json) -> list[str]:
        address, name = text(props.get("url")), text(props.get("name")) or text(props.get("title"))
        if block.get("type") == "dataTable":
            self.kept["data table"] += 1
            source = _decoded(props.get("source"))
            address, name = text(source.get("fileId")), text(source.get("fileName"))
        if target := self.catalogue.find(address):
            shown = "!" * (props.get("showPreview") is not False) + target.wikilink(name)
        elif address.lower().startswith(("http://", "https://")):
            shown = inline.link_to(address, escaped(one_line(name or address)))
        else:
            self.kept["file that is not in the vault"] += 1
            shown = escaped(one_line(f"File: {name} ({address})" if name else f"File: {address}"))
        role = self.page.labels.get(id_of(block))
        label = inline.field_of(role, name or (target.title if target else "file")) if role in ROLES else ""
        captions = (escaped(one_line(text(props.get(key)))) for key in ("caption", "description"))
        return [" ".join(filter(None, [shown, label, *captions]))]

    def _table(self, block: Json, place: _Place) -> list[str]:
        block_id, rows = id_of(block), self._rows(block)
        meta, role = self.page.annotation("tableMeta", block_id), self.page.labels.get(block_id)
        around = self._surroundings(block_id, [run for row in rows for cell in row for run in cell], place)
        row_notes = self.page.annotation("indexTables", block_id) | mapping(meta.get("noteLinks"))
        captions = [text(meta.get("caption") or self.page.annotation("logTables", block_id).get("name"))]
        width = max(map(len, rows), default=0)
        heads = [wording_of(cell).strip() for cell in rows[0]] if width else []
        grid = [
            ["<br>".join(inline.lines_of(cell, around)) for cell in row] + [""] * (width - len(row)) for row in rows
        ]
        is_of_things = role in ROLES and role != "attribute"
        for row, cells in zip(rows[1:], grid[1:], strict=True):
            name = wording_of(row[0]).strip() if row else ""
            if name and (target := self.catalogue.find(text(row_notes.get(name)))):
                cells[0] = target.wikilink(name.removeprefix("@"))
            elif name and is_of_things and not place.step_id:
                cells[0] = " ".join(inline.lines_of(inline.labelled(row[0], text(role)), around))
            # Two bare columns would be read as names and values.
            for column, (head, cell) in enumerate(zip(heads, row, strict=False) if width == 2 else ()):
                if role == "attribute" and _FIT_FOR_KEY.fullmatch(head) and wording_of(cell).strip():
                    cells[column] = inline.field_of(head, wording_of(cell))
        if is_of_things and place.step_id and heads:
            captions += [] if fold_name(heads[0]) in (*_PLAIN_HEADS, role) else [heads[0]]
            grid[0][0] = text(role).capitalize()
        if caption := one_line(": ".join(filter(None, captions))):
            self.out.add(inline.lines_of([Run(caption, frozenset({"italic"}))], around), "", place.indent)
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in grid]
        return [lines[0], "|" + "---|" * width, *lines[1:]] if width else []

    def _rows(self, table: Json) -> list[list[list[Run]]]:
        """A merged cell's text stands in its first row and column, so that its neighbours keep their own."""
        rows: list[list[list[Run]]] = []
        covered: set[tuple[int, int]] = set()
        given = mappings(mapping(table.get("content")).get("rows"))
        for top, row in enumerate(given):
            cells: list[list[Run]] = []
            rows.append(cells)
            for cell in items(row.get("cells")):
                while (top, len(cells)) in covered:
                    cells.append([])
                props = mapping(mapping(cell).get("props"))
                height, width = (_count(props.get(span), 100) for span in ("rowspan", "colspan"))
                covered |= {(top + down, len(cells) + across) for down in range(height) for across in range(width)}
                is_wrapped = mapping(cell).get("type") == "tableCell"
                cells.append(read_runs(cell.get("content") if is_wrapped else cell, self.kept))
        return rows

    def _annotations(self, block: Json, place: _Place) -> None:
        block_id, remarks = id_of(block), []
        if (label := self.page.labels.get(block_id)) and label not in ROLES:
            remarks.append(("free label", f"Label: {escaped(one_line(label.removeprefix('free.')))}"))
        if read := one_line(text(self.page.annotation("mediaOcr", block_id).get("text"))):
            remarks.append(("text read from an image", f"Text in the image: {escaped(read)}"))
        if source := mapping(self.page.annotation("tableMeta", block_id).get("source")):
            target = self.catalogue.find(text(source.get("fileId")))
            facts = [target.wikilink() if target else escaped(one_line(text(source.get("fileName"))))]
            facts += [
                escaped(one_line(f"{one.get('key')}: {one.get('value')}")) for one in mappings(source.get("meta"))
            ]
            remarks.append(("origin of a table", f"Read from {'; '.join(facts)}"))
        quoted = self.page.annotation("memoQuotes", block_id)
        if memo := self.catalogue.find(f"memo:{text(quoted.get('captureId') or quoted.get('memoId'))}"):
            self.out.add([f"From the memo {memo.wikilink()}"], "", place.indent)
        for link in self.links.take_inner(block_id):
            other, kind = text(link.get("targetBlockId")), text(link.get("type")) or "derived_from"
            if other in self.by_id and not self._orders_steps(link) and self.by_id[other].get("type") != _MEETING:
                name = escaped(clip(plain_text(self.by_id[other]), 80))
                remarks.append(
                    ("link inside a note", f"{escaped(one_line(kind.replace('_', ' ').capitalize()))}: {name}")
                )
        for what, remark in remarks:
            self.kept[what] += 1
            self.out.add([remark], "", place.indent)

    def _lines(self, block: Json, place: _Place) -> list[str]:
        runs = read_runs(block.get("content"), self.kept)
        runs = inline.highlighted(runs, self.page.highlights.get(id_of(block), []))
        if (role := self.page.labels.get(id_of(block))) in ROLES:
            runs = inline.labelled(runs, text(role))
        return inline.lines_of(runs, self._surroundings(id_of(block), runs, place))

    def _surroundings(self, block_id: str, runs: list[Run], place: _Place) -> Surroundings:
        mentions = self.links.mentions(block_id, [run.wording for run in runs if run.is_mention])

        def made_in(value: str) -> Target | None:
            return self.links.made_in(block_id, value) or self.links.made_in(place.step_id, value)

        return Surroundings(mentions.get, made_in, self.cited, in_step=bool(place.step_id))


def _with_breaks(lines: list[str]) -> list[str]:
    return [f"{line}\\" for line in lines[:-1]] + lines[-1:]


def _fenced(code: str, language: str) -> list[str]:
    fence = inline.backticks_around(code, 3)
    return [fence + re.sub(r"[^\w+#.-]", "", language), *code.split("\n"), fence]


def _first_number(item: Json) -> int:
    return _count(mapping(item.get("props")).get("start"), 10**8)


def _count(value: object, most: int) -> int:
    return min(value, most) if isinstance(value, int) and value > 1 else 1


def _decoded(value: object) -> Json:
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(value) if isinstance(value, str) else value)
    return {}
