"""Opening a Word file and finding the parts that hold text.

`docx.Document` refuses strict OOXML, templates and macro files, fails on one missing picture and loads every
picture into memory. So only python-docx's part names and XML parser are used, on the parts that are needed.
"""

import mmap
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from docx.opc.packuri import PACKAGE_URI, PackURI
from docx.oxml.parser import parse_xml
from lxml.etree import ErrorTypes, XMLSyntaxError
from lxml.etree import _Element as Element

from knowledge.extract.formats import OLE_SIGNATURE
from knowledge.extract.result import Cause, Extracted, ExtractionError, unpaged
from knowledge.extract.word_text import WordText, local_name
from knowledge.messages import say

UNPACKED_BYTES = 1024**3

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


@dataclass(frozen=True)
class _Part:
    name: PackURI
    root: Element


def read_word(path: Path) -> Extracted:
    _refuse_ole_file(path)
    with ZipFile(path) as archive:
        package = _Package(archive)
        main = _main_part(package)
        reader = WordText()
        sections = [reader.text_of(main.root)]
        for kind in ("footnotes", "endnotes"):
            sections += [reader.cited_notes(part.root) for part in package.related(main.name, kind)]
        margins = [part for kind in ("header", "footer") for part in package.related(main.name, kind)]
        sections += dict.fromkeys(reader.text_of(part.root) for part in margins)
        properties = package.related(PACKAGE_URI, "core-properties")
    text = "\n\n".join(filter(None, sections))
    if not text and main.root.find(".//{*}blip") is not None:
        raise ExtractionError(
            Cause.IMAGE_ONLY,
            "The Word file holds only pictures; save it as PDF, which the extra graphium-server[ocr] can read.",
        )
    title = properties[0].root.findtext("{*}title", "") if properties else ""
    has_inserts = main.root.find(".//{*}altChunk") is not None
    remarks = (
        (say("Documents embedded in this one were not read; saving it in Word merges them."),) if has_inserts else ()
    )
    return unpaged(text, "python-docx", title=title, remarks=remarks)


class _Package:
    def __init__(self, archive: ZipFile) -> None:
        entries = archive.infolist()
        if sum(entry.file_size for entry in entries) > UNPACKED_BYTES:
            raise ExtractionError(
                Cause.TOO_LARGE, "The Word file unpacks to more than 1 GB; split it or shrink its pictures."
            )
        if any(entry.flag_bits & 1 for entry in entries):
            raise _locked()
        self._archive = archive
        # Part names are case-blind, and some writers put backslashes in them.
        self._entries = {unquote(entry.filename).replace("\\", "/").lower(): entry for entry in entries}

    def related(self, source: PackURI, kind: str) -> list[_Part]:
        """Strict and transitional files name a kind of relationship alike only in the last segment of its URI."""
        relationships = self._parse(source.rels_uri)
        names = dict.fromkeys(
            PackURI.from_rel_ref(source.baseURI, relationship.get("Target", ""))
            for relationship in ([] if relationships is None else relationships)
            if relationship.get("Type", "").endswith(f"/{kind}") and relationship.get("TargetMode") != "External"
        )
        return [_Part(name, root) for name in names if (root := self._parse(name)) is not None]

    def _parse(self, name: str) -> Element | None:
        entry = self._entries.get(unquote(name).lstrip("/").lower())
        if entry is None:
            return None
        with self._archive.open(entry) as stream:
            # Asking for the declared size keeps an entry that understates it from being inflated in full.
            xml = stream.read(entry.file_size)
        try:
            return parse_xml(xml)
        except XMLSyntaxError as error:
            if error.code == ErrorTypes.ERR_NO_MEMORY:
                raise MemoryError from error
            raise


def _main_part(package: _Package) -> _Part:
    for part in package.related(PACKAGE_URI, "officeDocument"):
        if local_name(part.root) == "document":
            return part
    raise ExtractionError(
        Cause.UNSUPPORTED_FORMAT, "The archive holds no Word document; save its content as .docx, PDF or CSV."
    )


def _refuse_ole_file(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[: len(OLE_SIGNATURE)] != OLE_SIGNATURE:
            return
        if content.find(_ENCRYPTED_STREAM) >= 0:
            raise _locked()
    raise ExtractionError(
        Cause.UNSUPPORTED_FORMAT, "The file is in the Office format from before 2007; save it as .docx or PDF."
    )


def _locked() -> ExtractionError:
    return ExtractionError(Cause.LOCKED, "The Word file is locked with a password; add a copy saved without one.")
