"""A page of any of the app's six formats, in the shape of the latest."""

import re
from dataclasses import dataclass

from knowledge.text.folding import digest
from knowledge.text.graphium_app.values import Json, items, mapping, mappings, text

_SPELLINGS = {
    "procedure": ("手順", "操作", "step"),
    "material": ("材料", "使用したもの", "使用するもの", "試薬", "原料", "reagents", "mat", "materials"),
    "tool": ("ツール", "装置", "器具", "道具", "機器", "tools", "equipment"),
    "attribute": ("属性", "条件", "パラメータ", "仕様", "attr"),
    "output": ("結果", "産物", "result"),
}
_LABEL_OF_SPELLING = {f"[{word}]": label for label, words in _SPELLINGS.items() for word in (label, *words)}
_FIT_FOR_BLOCK_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_LAST_VERSION_WITH_RESULT_FOR_OUTPUT = 3


@dataclass(frozen=True)
class AppPage:
    blocks: list[Json]
    labels: dict[str, str]
    links: list[Json]
    highlights: dict[str, list[Json]]
    fields: Json

    def annotation(self, layer: str, block_id: str) -> Json:
        return mapping(mapping(self.fields.get(layer)).get(block_id))


def read_page(page: Json, version: object) -> AppPage:
    blocks = _blocks(page.get("blocks"))
    # New documents may claim an old version, so a labelled heading is not taken for an output on its word alone.
    is_old = text(version).isdecimal() and int(text(version)[:9]) <= _LAST_VERSION_WITH_RESULT_FOR_OUTPUT
    headings = {id_of(block) for block in every_block(blocks) if block.get("type") == "heading"}
    labels = {}
    for block_id, label in mapping(page.get("labels")).items():
        is_output = label == "result" and is_old and block_id not in headings
        labels[block_id] = "output" if is_output else _LABEL_OF_SPELLING.get(text(label).lower(), text(label))
    for block_id, entry in mapping(page.get("mediaInlineLabels")).items():
        labels[block_id] = text(mapping(entry).get("label"))
    links = [link for name in ("provLinks", "knowledgeLinks", "links") for link in mappings(page.get(name))]
    highlights: dict[str, list[Json]] = {}
    for highlight in mappings(page.get("highlights")):
        highlights.setdefault(text(highlight.get("blockId")), []).append(highlight)
    return AppPage(_with_steps(blocks, labels), labels, links, highlights, page)


def id_of(block: Json) -> str:
    return text(block.get("id"))


def block_id_for(app_id: str) -> str:
    return app_id if not app_id or _FIT_FOR_BLOCK_ID.fullmatch(app_id) else digest(app_id)[:12]


def level_of(heading: Json) -> int:
    level = text(mapping(heading.get("props")).get("level")).removesuffix(".0")
    return int(level) if level in ("1", "2", "3", "4", "5", "6") else 1


def every_block(blocks: list[Json]) -> list[Json]:
    return [one for block in blocks for one in (block, *every_block(block["children"]))]


def _blocks(value: object) -> list[Json]:
    """Copies that all have `children`. Columns are only layout, and give way to what is in them."""
    blocks: list[Json] = []
    for item in items(value):
        block = item if isinstance(item, dict) else {"type": "paragraph", "content": text(item)}
        children = _blocks(block.get("children"))
        blocks += children if block.get("type") in ("columnList", "column") else [block | {"children": children}]
    return blocks


def _with_steps(blocks: list[Json], labels: dict[str, str]) -> list[Json]:
    """A heading labelled as a procedure owns the blocks up to the next heading of its level or above."""
    top: list[Json] = []
    open_steps: list[tuple[int, Json]] = []
    for block in blocks:
        block["children"] = _with_steps(block["children"], labels)
        is_heading = block.get("type") == "heading"
        while is_heading and open_steps and open_steps[-1][0] >= level_of(block):
            open_steps.pop()
        (open_steps[-1][1]["children"] if open_steps else top).append(block)
        if is_heading and labels.get(id_of(block)) == "procedure":
            del labels[id_of(block)]
            block["type"] = "step"
            open_steps.append((level_of(block), block))
    return top
