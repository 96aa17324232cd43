"""A PowerPoint file, with a page for each slide. Its speaker's notes follow the slide's text."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lxml.etree import _Element as Element

from knowledge.extract.equations import office_latex
from knowledge.extract.markdown_tables import markdown_table
from knowledge.extract.office import Package, Part, attribute, local_name, open_package, whole_number
from knowledge.extract.result import Cause, Extracted, ExtractionError, PageText, check_length, page_list, picture_mark
from knowledge.extract.runs import Run, in_font, line_of
from knowledge.extract.symbol_font import PRIVATE_CODES
from knowledge.messages import say

MOST_SLIDES = 5000

_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg")


def read_slides(path: Path) -> Extracted:
    with open_package(path) as package:
        reader = _SlideText(package)
        pages = tuple(PageText(number, "", text) for number, text in enumerate(reader.texts(), 1))
        charts = page_list(reader.with_charts) if reader.with_charts else ""
        remarks = (say("The charts on {pages} were not read.", pages=charts),) if charts else ()
        return Extracted(pages, package.title(), "slides", remarks)


def slide_picture(path: Path, number: int) -> bytes | None:
    with open_package(path) as package:
        reader = _SlideText(package)
        list(reader.texts())
        return package.read(reader.pictures[number - 1]) if 0 < number <= len(reader.pictures) else None


class _SlideText:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.pictures: list[str] = []
        self.with_charts: list[int] = []

    def texts(self) -> Iterator[str]:
        if not (main := self._package.main_part("presentation")):
            raise ExtractionError(Cause.UNSUPPORTED_FORMAT, "The archive holds no slides; save it as .pptx or PDF.")
        names, entries = self._package.targets(main.name, "slide"), main.root.findall("{*}sldIdLst/{*}sldId")
        if len(entries) > MOST_SLIDES:
            raise ExtractionError(
                Cause.TOO_LARGE, say("The file has more than {most:,} slides; split it.", most=MOST_SLIDES)
            )
        characters = 0
        for number, entry in enumerate(entries, 1):
            # The entry has two attributes named id, and the one in a namespace names the slide.
            name = next((names.get(value) for key, value in entry.items() if key.endswith("}id")), None)
            text = self._slide(slide, number) if name and (slide := self._package.part(name)) else ""
            check_length(characters := characters + len(text))
            yield text

    def _slide(self, slide: Part, number: int) -> str:
        blocks = sorted(
            self._blocks(slide.root, self._package.targets(slide.name, "image")),
            key=lambda text: not text.startswith("# "),
        )
        for diagram in self._package.related(slide.name, "diagramData"):
            blocks.append(_paragraphs(diagram.root))
        for notes in self._package.related(slide.name, "notesSlide"):
            if said := "\n".join(self._blocks(notes.root, {})).strip():
                blocks.append(f"Speaker's notes: {said}")
        if self._package.targets(slide.name, "chart"):
            self.with_charts.append(number)
        hidden = ["(A hidden slide.)"] if slide.root.get("show") in ("0", "false") else []
        return "\n\n".join(filter(None, [*hidden, *blocks]))

    def _blocks(self, parent: Element, images: Mapping[str, str]) -> Iterator[str]:
        # Alternative content holds the same shape twice, the second time as a picture.
        for child in list(parent)[:1] if local_name(parent) == "AlternateContent" else parent:
            name = local_name(child)
            if name == "sp":
                role = attribute(child.find(".//{*}ph"), "type")
                if role not in _FURNITURE and (text := _paragraphs(child)):
                    yield "# " + " ".join(text.split()) if role in ("title", "ctrTitle") else text
            elif name == "tbl":
                yield markdown_table(list(_rows(child)))
            elif name == "pic" and (image := images.get(attribute(child.find(".//{*}blip"), "embed"))):
                self.pictures.append(image)
                yield picture_mark(len(self.pictures))
            else:
                yield from self._blocks(child, images)


def _rows(table: Element) -> Iterator[list[str]]:
    above: list[str] = []
    for row in table.iterfind("{*}tr"):
        cells = enumerate(row.iterfind("{*}tc"))
        above = [
            "".join(above[at : at + 1]) if cell.get("vMerge") in ("1", "true") else _paragraphs(cell)
            for at, cell in cells
        ]
        yield above


def _paragraphs(shape: Element) -> str:
    lines = (line_of(map(_run, paragraph)) for paragraph in shape.iterfind(".//{*}p"))
    return "\n".join(line for line in lines if line.strip())


def _run(element: Element) -> Run:
    name = local_name(element)
    if name not in ("r", "fld"):
        return Run("\n" if name == "br" else f"${office_latex(element)}$" if name == "m" else "")
    style, text = element.find("{*}rPr"), element.findtext("{*}t", "")
    # PowerPoint names a second font for the signs that are inserted as symbols.
    latin, symbols = (attribute(element.find(f"{{*}}rPr/{{*}}{kind}"), "typeface") for kind in ("latin", "sym"))
    text = "".join(in_font(one, symbols or latin if ord(one) in PRIVATE_CODES else latin) for one in text)
    shift = whole_number(attribute(style, "baseline").removesuffix("%"))
    return Run(text, (shift > 0) - (shift < 0), attribute(style, "strike") in ("sngStrike", "dblStrike"))
