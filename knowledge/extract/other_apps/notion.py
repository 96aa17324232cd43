"""Notion's zip, in Markdown or in HTML. Every name in it ends in an id, and a large one holds further zips."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from lxml.html import HtmlElement

from knowledge import limits
from knowledge.extract.archives import names_in, opened, too_large, unpack
from knowledge.extract.other_apps.conversion import Conversion, destination
from knowledge.extract.other_apps.markup import markdown_of, parsed
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import NotText, decode_text
from knowledge.text.folding import one_line
from knowledge.text.front_matter import FrontMatter
from knowledge.text.inline import Reference
from knowledge.text.link_rewriting import relative_target, rewrite_links
from knowledge.text.notes import parse_note
from knowledge.text.page_properties import with_page_properties

_PAGE = re.compile(r"(?:^|[ /])([0-9a-f]{32})\.(?:md|html)$")
_ID_IN_NAME = re.compile(r" ?\b[0-9a-f]{32}(?:_all)?(?=\.\w+$|/)| [0-9a-f]{4}-[0-9a-f]{4}(?=/)")
_ID_IN_ADDRESS = re.compile(r"https://[\w.-]*notion\.(?:so|site|com)/[^?#]*?([0-9a-f]{32})\b")
_PART = re.compile(r"(?:^|/)[^/]*Export[^/]*Part-\d+\.zip$")
_WRAPPER = re.compile(r"^(?:Export(?:Block)?-[0-9a-f-]{36}[^/]*/)?(?:Private & Shared/)?")
_CALLOUT = re.compile(r"^<aside>\n((?:(?!</?aside>).)*)</aside>", re.DOTALL | re.MULTILINE)
_RELATION = re.compile(r"(?<=[:,] )([^:,()\[\]\n]{1,300}) \((\S{1,1000}?[0-9a-f]{32}[^\s)]{0,40})\)")
_OWN_FIELDS = ("title", "export_id")


def is_notion_export(file: Path) -> bool:
    return any(_PAGE.search(name) or _PART.search(name) for name in names_in(file))


def convert_notion(archive: Path, scratch: Path, out: Conversion) -> None:
    files = _unpacked(archive, scratch)
    ids = {path: found[1] for path in files if (found := _PAGE.search(path))}
    places = {}
    for path, page_id in ids.items():
        tidy = _tidy(path)
        places[path] = places[page_id] = out.place_note(page_id, Path(tidy).stem, paths.folder_of(tidy))
    # A database comes twice: as its current view, and whole.
    tables = {
        path: files.get(f"{path[:-4]}_all.csv", file)
        for path, file in files.items()
        if path.endswith(".csv") and _ID_IN_NAME.search(paths.file_name_of(path))
    }
    places |= {path: out.copy(file, _table_path(path)) for path, file in tables.items()}
    for path in ids:
        _Page(path, files, places, out).write()
    rest = {path: file for path, file in files.items() if path not in places and path != "index.html"}
    out.copy_the_rest(rest, "Other files")


def _unpacked(archive: Path, scratch: Path) -> dict[str, Path]:
    """The parts of a large export share the limits of one archive."""
    unpack(archive, scratch / "0")
    parts = sorted(file for file in (scratch / "0").rglob("*.zip") if _PART.search(file.name))
    entries = []
    for part in parts:
        with opened(part) as inner:
            entries += inner.infolist()
    if len(entries) > limits.ARCHIVE_FILES or sum(one.file_size for one in entries) > limits.ARCHIVE_BYTES:
        raise too_large()
    for number, part in enumerate(parts, start=1):
        unpack(part, scratch / str(number))
        part.unlink()
    found = (file for file in sorted(scratch.rglob("*")) if file.is_file() and not file.name.startswith("."))
    return {_WRAPPER.sub("", file.relative_to(scratch).as_posix().partition("/")[2]): file for file in found}


def _table_path(path: str) -> str:
    """The end of its id stays, since a table has no front matter by which a later export could tell it from a
    namesake."""
    return f"{_tidy(path)[:-4]} {path.removesuffix('.csv').removesuffix('_all')[-6:]}.csv"


def _tidy(path: str) -> str:
    return _ID_IN_NAME.sub("", path)


class _Page:
    def __init__(self, path: str, files: dict[str, Path], places: dict[str, str], out: Conversion) -> None:
        self.path, self.files, self.places, self.out, self.note = path, files, places, out, places[path]

    def write(self) -> None:
        file = self.files[self.path]
        try:
            if file.stat().st_size > 4 * limits.NOTE_BYTES:
                raise NotText("it is too long")
            text = decode_text(file.read_bytes()).text
            text = self._from_html(text) if self.path.endswith(".html") else self._from_markdown(text)
        except (NotText, Refusal) as error:
            kept = self.out.attach(self.note, file, _tidy(file.name))
            text = f"[{paths.file_name_of(kept)}]({destination(self.note, kept)})"
            self.out.remark(self.note, f"Its text could not be read, and is kept as a file: {error}")
        properties = with_page_properties(FrontMatter(), text).values
        fields: dict[str, object] = {name: values[0] for name, values in properties.items() if name not in _OWN_FIELDS}
        fields["tags"] = [
            tag.strip()
            for name in ("tags", "tag", "タグ")
            for one in properties.get(name, ())
            for tag in one.split(",")
        ]
        self.out.write_note(self.note, fields, text, modified=file.stat().st_mtime)

    def _find(self, address: str, wording: str = "") -> str | None:
        if found := _ID_IN_ADDRESS.match(address):
            return self.places.get(found[1])
        path = posixpath.normpath(posixpath.join(paths.folder_of(self.path), address))
        if path in self.files and path not in self.places:
            return self.out.attach(self.note, self.files[path])
        page = _PAGE.search(path)
        return self.places.get(path) or self.places.get(page[1] if page else "")

    def _from_markdown(self, text: str) -> str:
        def rewrite(link: Reference) -> Reference | None:
            path = self._find(link.target) if link.form == "path" else None
            return replace(link, target=relative_target(path, paths.folder_of(self.note))) if path else None

        title, gap, rest = text.replace("\r\n", "\n").partition("\n\n")
        properties, second_gap, rest = rest.partition("\n\n")
        text = title + gap + _RELATION.sub(r"[\1](\2)", properties) + second_gap + rest
        text = _CALLOUT.sub(
            lambda found: "\n".join(f"> {line}".rstrip() for line in found[1].strip().split("\n")), text
        )
        return rewrite_links(text, parse_note(text), rewrite)

    def _markdown(self, element: HtmlElement) -> str:
        return markdown_of(element, self.out, self.note, lambda address, _: self._find(unquote(address)))

    def _from_html(self, html: str) -> str:
        page, lines = parsed(html), []
        for table in page.xpath("//table[@class='properties']"):
            for name, value in ((row.find("th"), row.find("td")) for row in table.iter("tr")):
                if name is not None and value is not None:
                    chosen = [one.text_content() for one in value.xpath(".//*[contains(@class, 'selected-value')]")]
                    ticks = [
                        "Yes" if "checkbox-on" in one else "No"
                        for one in value.xpath(".//@class")
                        if "checkbox-o" in one
                    ]
                    written = ", ".join([*chosen, *ticks]) or value.text_content().strip().removeprefix("@")
                    if value.find(".//a") is not None:
                        value.tag = "div"
                        written = self._markdown(value)
                    lines.append(f"{one_line(name.text_content())}: {one_line(written)}")
            table.drop_tree()
        for box in page.xpath("//div[contains(@class, 'checkbox-o')]"):
            box.tag, box.attrib["type"] = "input", "checkbox"
            box.attrib.update({"checked": ""} if "checkbox-on" in box.get("class") else {})
        text = self._markdown(page)
        before, mark, after = text.partition("# ")
        title, _, rest = after.partition("\n\n")
        return "\n\n".join(filter(None, [mark + title, "\n".join(lines), before.strip(), rest]))
