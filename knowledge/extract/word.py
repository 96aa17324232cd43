"""A Word file's text: its body, then its notes, comments, headers and footers."""

from pathlib import Path

from knowledge.extract.office import UNPACKED_BYTES as UNPACKED_BYTES
from knowledge.extract.office import Package, Part, open_package
from knowledge.extract.result import Cause, Extracted, ExtractionError, unpaged
from knowledge.extract.word_styles import ListNumbers, Styles
from knowledge.extract.word_text import WordText
from knowledge.messages import say


def read_word(path: Path) -> Extracted:
    with open_package(path) as package:
        main, reader, body = _read_body(package)
        sections = [body]
        for kind in ("footnotes", "endnotes", "comments"):
            sections += [reader.cited_notes(part.root) for part in package.related(main.name, kind)]
        margins = [part for kind in ("header", "footer") for part in package.related(main.name, kind)]
        sections += dict.fromkeys(reader.text_of(part.root) for part in margins)
        title = package.title()
    if not reader.has_text and main.root.find(".//{*}blip") is not None:
        raise ExtractionError(
            Cause.IMAGE_ONLY,
            "The Word file holds only pictures; save it as PDF, which the extra graphium-server[ocr] can read.",
        )
    remarks = []
    if main.root.find(".//{*}altChunk") is not None:
        remarks.append(say("Documents embedded in this one were not read; saving it in Word merges them."))
    return unpaged("\n\n".join(filter(None, sections)), "python-docx", title=title, remarks=tuple(remarks))


def word_picture(path: Path, number: int) -> bytes | None:
    """The one that the text marks as `[Picture N]`."""
    with open_package(path) as package:
        _, reader, _ = _read_body(package)
        return package.read(reader.pictures[number - 1]) if 0 < number <= len(reader.pictures) else None


def _read_body(package: Package) -> tuple[Part, WordText, str]:
    if not (main := package.main_part("document")):
        raise ExtractionError(
            Cause.UNSUPPORTED_FORMAT, "The archive holds no Word document; save its content as .docx, PDF or CSV."
        )
    styles = Styles([part.root for part in package.related(main.name, "styles")])
    numbers = ListNumbers([part.root for part in package.related(main.name, "numbering")])
    reader = WordText(styles, numbers, package.targets(main.name, "image"))
    body = reader.text_of(main.root)
    # The other parts have relationships of their own, under the same ids.
    reader.images = {}
    return main, reader, body
