"""Evernote's `.enex`: one notebook as XML, with each note's text as HTML and its files in base64."""

import binascii
import hashlib
import mimetypes
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

import lxml.html
from lxml import etree

from knowledge import limits
from knowledge.extract.archives import too_large
from knowledge.extract.other_apps.conversion import Conversion, joined, link, plain, section
from knowledge.extract.other_apps.markup import markdown_of, parsed
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.folding import clip, one_line

# An HTML parser would put all that follows inside a tag that closes itself.
_CLOSES_ITSELF = re.compile(r"<(en-\w+|div|span|td|a|p|li)\b([^<>]*)/>")


@dataclass
class _Note:
    path: str
    fields: dict[str, object]
    content: str
    tasks: list[str]
    files: dict[str, str] = field(default_factory=dict)
    """By the MD5 of their bytes, which is how the text names them."""


def convert_enex(file: Path, out: Conversion) -> None:
    identities = Counter(_identity(element, file.stem) for element in _note_elements(file))
    notes = [_read(element, file.stem, identities, out) for element in _note_elements(file)]
    titles = Counter(str(note.fields["title"]) for note in notes)
    by_title = {title: note.path for note in notes if titles[title := str(note.fields["title"])] == 1}
    for note in notes:
        _write(note, by_title, out)


def _note_elements(file: Path) -> Iterator[etree._Element]:
    if file.stat().st_size > limits.ARCHIVE_BYTES:
        raise too_large()
    try:
        events = etree.iterparse(file, events=("start", "end"), resolve_entities=False, huge_tree=True)
        if next(events)[1].tag != "en-export":
            raise Refusal("UNREADABLE", "It is not an Evernote export. Export the notebook again, as ENEX.")
        notes = (element for event, element in events if (event, element.tag) == ("end", "note"))
        for count, element in enumerate(notes):
            if count >= limits.ARCHIVE_FILES:
                raise too_large()
            yield element
            element.clear()
    except etree.XMLSyntaxError as error:
        problem = say("The export is damaged or cut short ({error}). Export it again.", error=clip(str(error), 200))
        raise Refusal("UNREADABLE", problem) from error


def _identity(element: etree._Element, notebook: str) -> str:
    return one_line(f"{element.findtext('created') or notebook} {element.findtext('title')}")


def _read(element: etree._Element, notebook: str, identities: Counter[str], out: Conversion) -> _Note:
    def said(path: str, within: etree._Element = element) -> str:
        return one_line(within.findtext(path) or "")

    def moment(path: str, within: etree._Element = element) -> str:
        return found.isoformat() if (found := read_date(said(path, within), UTC)) else ""

    title = said("title") or "Untitled"
    fields: dict[str, object] = {
        "title": title,
        "date": moment("created"),
        "modified": moment("updated"),
        "tags": [tag for one in element.findall("tag") if (tag := one_line(one.text or ""))],
        "author": said("note-attributes/author"),
        "url": said("note-attributes/source-url"),
    }
    tasks = [
        f"- [{'x' if said('taskStatus', task) == 'completed' else ' '}] {plain(said('title', task))}"
        + (f" (due {due[:10]})" if (due := moment("dueDate", task)) else "")
        for task in sorted(element.findall("task"), key=lambda task: said("sortWeight", task))
    ]
    identity = _identity(element, notebook)
    # Where even title and time are the same, only the text tells two notes apart.
    path = out.place_note(identity + said("content") * (identities[identity] > 1), title, notebook)
    note = _Note(path, fields, element.findtext("content") or "", tasks)
    for resource in element.findall("resource"):
        name = said("resource-attributes/file-name", resource)
        name = name or f"attachment{mimetypes.guess_extension(said('mime', resource)) or ''}"
        try:
            data = binascii.a2b_base64(resource.findtext("data") or "")
        except ValueError:
            out.remark(path, f"Its file {name} is damaged in the export.")
            continue
        note.files[hashlib.md5(data, usedforsecurity=False).hexdigest()] = out.attach_bytes(path, data, name)
    return note


def _write(note: _Note, by_title: dict[str, str], out: Conversion) -> None:
    page, shown = parsed(_CLOSES_ITSELF.sub(r"<\1\2></\1>", note.content)), set()
    for element in list(page.iter("en-media", "en-todo", "en-crypt", "li", "div")):
        if element.tag == "en-media":
            shown.add(key := element.get("hash", "").lower())
            element.set("hash", key)
            _show_file(element, note.files.get(key))
            if key not in note.files:
                out.remark(note.path, "It shows a file that the export does not hold.")
        elif element.tag == "en-crypt":
            element.tag = "pre"
            out.remark(note.path, "Its encrypted part is kept as it is. Decrypt it in Evernote to read it here.")
        else:
            _as_plain_html(element)

    def find(address: str, wording: str) -> str | None:
        """An export has no ids of notes, so a link is known by its wording, which is the title unless it was edited."""
        is_to_note = address.startswith("evernote:") or "evernote.com/" in address
        return by_title.get(one_line(wording)) if is_to_note else note.files.get(address)

    rest = [f"- {link(note.path, path)}" for key, path in note.files.items() if key not in shown]
    text = markdown_of(page, out, note.path, find)
    out.write_note(note.path, note.fields, joined(text, section("Tasks", note.tasks), section("Attachments", rest)))


def _show_file(element: lxml.html.HtmlElement, path: str | None) -> None:
    if path and element.get("type", "").startswith("image/"):
        element.tag, element.attrib["src"] = "img", element.get("hash", "")
    elif path:
        element.tag, element.attrib["href"], element.text = "a", element.get("hash", ""), path.rpartition("/")[2]


def _as_plain_html(element: lxml.html.HtmlElement) -> None:
    """Evernote's check boxes and code blocks, which newer versions mark by a style."""
    style = element.get("style", "").replace(" ", "")
    if element.tag == "en-todo" or "--en-checked:" in style:
        box = lxml.html.Element("input", {"type": "checkbox"})
        if element.get("checked") == "true" or "--en-checked:true" in style:
            box.set("checked", "")
        holder = element[0] if len(element) and element[0].tag == "div" and not element.text else element
        box.tail, holder.text = holder.text, None
        holder.insert(0, box)
    elif "-en-codeblock:true" in style:
        for inner in element.iterdescendants("div", "br"):
            inner.text = "\n" if inner.tag == "br" else f"\u2029{inner.text or ''}"
            inner.tail = "\u2029" * (inner.tag == "div") + (inner.tail or "")
        # U+2029 marks where a line of its own starts or ends, and several in a row are one break.
        code = re.sub("\n?\u2029+", "\n", element.text_content().strip("\u2029"))
        element[:], element.tag, element.text = [], "pre", code
