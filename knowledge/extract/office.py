"""The parts of a Word or PowerPoint file.

`docx.Document` refuses strict OOXML, templates and macro files, fails on one missing picture and loads every
picture into memory. So only python-docx's part names and XML parser are used, on the parts that are needed. Elements
are matched by local name, because strict OOXML puts the same names in other namespaces.
"""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from docx.opc.packuri import PACKAGE_URI, PackURI
from docx.oxml.parser import parse_xml
from lxml.etree import ErrorTypes, XMLSyntaxError
from lxml.etree import _Element as Element

from knowledge.extract.formats import OLE_SIGNATURE
from knowledge.extract.result import Cause, ExtractionError

UNPACKED_BYTES = 1024**3

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


@dataclass(frozen=True)
class Part:
    name: PackURI
    root: Element


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def value_at(element: Element, path: str) -> str:
    """The `val` of the child at a path of local names, such as `tcPr/gridSpan`."""
    return attribute(element.find("/".join(f"{{*}}{name}" for name in path.split("/"))), "val")


def whole_number(text: str, default: int = 0) -> int:
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else default


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


@contextmanager
def open_package(path: Path) -> Iterator["Package"]:
    _refuse_ole_file(path)
    with ZipFile(path) as archive:
        yield Package(archive)


class Package:
    def __init__(self, archive: ZipFile) -> None:
        entries = archive.infolist()
        if sum(entry.file_size for entry in entries) > UNPACKED_BYTES:
            raise ExtractionError(
                Cause.TOO_LARGE, "The file unpacks to more than 1 GB; split it or shrink its pictures."
            )
        if any(entry.flag_bits & 1 for entry in entries):
            raise _locked()
        self._archive = archive
        # Part names are case-blind, and some writers put backslashes in them.
        self._entries = {unquote(entry.filename).replace("\\", "/").lower(): entry for entry in entries}

    def main_part(self, root_name: str) -> Part | None:
        return next(
            (one for one in self.related(PACKAGE_URI, "officeDocument") if local_name(one.root) == root_name), None
        )

    def title(self) -> str:
        return "".join(part.root.findtext("{*}title", "") for part in self.related(PACKAGE_URI, "core-properties")[:1])

    def targets(self, source: PackURI, kind: str) -> dict[str, PackURI]:
        """By id. Strict and transitional files share only the last segment of a relationship's URI."""
        relationships = self._parse(source.rels_uri)
        return {
            one.get("Id", ""): PackURI.from_rel_ref(source.baseURI, one.get("Target", ""))
            for one in ([] if relationships is None else relationships)
            if one.get("Type", "").endswith(f"/{kind}") and one.get("TargetMode") != "External"
        }

    def related(self, source: PackURI, kind: str) -> list[Part]:
        return [part for name in dict.fromkeys(self.targets(source, kind).values()) if (part := self.part(name))]

    def part(self, name: PackURI) -> Part | None:
        root = self._parse(name)
        return None if root is None else Part(name, root)

    def read(self, name: str) -> bytes | None:
        entry = self._entries.get(unquote(name).lstrip("/").lower())
        if entry is None:
            return None
        with self._archive.open(entry) as stream:
            # Asking for the declared size keeps an entry that understates it from being inflated in full.
            return stream.read(entry.file_size)

    def _parse(self, name: str) -> Element | None:
        if (xml := self.read(name)) is None:
            return None
        try:
            return parse_xml(xml)
        except XMLSyntaxError as error:
            if error.code == ErrorTypes.ERR_NO_MEMORY:
                raise MemoryError from error
            raise


def _refuse_ole_file(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[: len(OLE_SIGNATURE)] != OLE_SIGNATURE:
            return
        if content.find(_ENCRYPTED_STREAM) >= 0:
            raise _locked()
    raise ExtractionError(
        Cause.UNSUPPORTED_FORMAT, "The file is in the Office format from before 2007; save it as .docx, .pptx or PDF."
    )


def _locked() -> ExtractionError:
    return ExtractionError(Cause.LOCKED, "The file is locked with a password; add a copy saved without one.")
