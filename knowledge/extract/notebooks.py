"""A Jupyter notebook as it was saved: its text, code and outputs. Nothing is run."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from knowledge.extract.result import Cause, Extracted, ExtractionError, picture_mark, unpaged
from knowledge.messages import say
from knowledge.text.decoding import decode_text
from knowledge.text.tokens import COLOUR_CODE

LARGEST_NOTEBOOK = 200 * 2**20
LONGEST_OUTPUT = 20_000

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif")
_DATA_URL = re.compile(r"data:[\w/+.-]{1,60};base64,[A-Za-z0-9+/=\n]*")
_INLINE_PICTURE = re.compile(
    r"!\[[^\]\n]{0,300}\]\((?:attachment:([^)\n]{1,300})|data:image/\w+;base64,([A-Za-z0-9+/=\n]*))\)"
)


def read_notebook(path: Path) -> Extracted:
    notebook = _Notebook(path)
    text = "\n\n".join(filter(None, notebook.blocks()))
    cut = say("Long outputs are cut in the middle, to {most:,} characters.", most=LONGEST_OUTPUT)
    return unpaged(text, "notebook", remarks=(cut,) if notebook.has_cut_output else ())


def notebook_picture(path: Path, number: int) -> bytes | None:
    notebook = _Notebook(path)
    list(notebook.blocks())
    return base64.b64decode(notebook.pictures[number - 1]) if 0 < number <= len(notebook.pictures) else None


class _Notebook:
    def __init__(self, path: Path) -> None:
        if path.stat().st_size > LARGEST_NOTEBOOK:
            raise ExtractionError(
                Cause.TOO_LARGE,
                say("A notebook has at most {megabytes} MB; clear its outputs.", megabytes=LARGEST_NOTEBOOK // 2**20),
            )
        try:
            self._saved = json.loads(decode_text(path.read_bytes()).text)
        except json.JSONDecodeError as error:
            raise ExtractionError(
                Cause.DAMAGED,
                say(
                    "The notebook is not valid JSON at line {line}; it may be cut short or hold a merge conflict.",
                    line=error.lineno,
                ),
            ) from error
        self.pictures: list[str] = []
        self.has_cut_output = False

    def blocks(self) -> Iterator[str]:
        metadata = self._saved.get("metadata", {})
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language", "")
        # Version 3 of the format keeps its cells in worksheets, and has other names for a few things.
        for sheet in self._saved.get("worksheets", [self._saved]):
            for cell in sheet.get("cells", []):
                source = _joined(cell.get("source", cell.get("input", "")))
                if cell.get("cell_type") == "code":
                    yield _fenced(source, language)
                    yield from map(self._output, cell.get("outputs", []))
                else:
                    yield (
                        "#" * cell.get("level", 0)
                        + " " * ("level" in cell)
                        + self._prose(source, cell.get("attachments") or {})
                    )

    def _prose(self, source: str, attachments: dict[str, Any]) -> str:
        def picture(found: re.Match[str]) -> str:
            mark = self._picture({"image/png": found[2]} if found[2] else attachments.get(unquote(found[1]), {}))
            return f"{mark} {found[0][2:].partition(']')[0]}".strip()

        return _DATA_URL.sub("…", _INLINE_PICTURE.sub(picture, source))

    def _picture(self, data: dict[str, Any]) -> str:
        for kind in _PICTURE_TYPES:
            if encoded := data.get(kind) or data.get(kind.removeprefix("image/")):
                self.pictures.append(_joined(encoded))
                return picture_mark(len(self.pictures))
        return ""

    def _output(self, output: dict[str, Any]) -> str:
        data = output.get("data", output)
        if picture := self._picture(data):
            return picture
        error = f"{output['ename']}: {output.get('evalue', '')}" if "ename" in output else ""
        text = error or _joined(data.get("text/markdown") or data.get("text/plain") or data.get("text", ""))
        if re.fullmatch(r"<[\w.]+(?: object)?(?: at 0x\w+)?>", text.strip()):
            text = _joined(data.get("text/latex", "")) or _page_text(_joined(data.get("text/html", ""))) or text
        # A progress bar draws over its own line.
        text = _DATA_URL.sub("…", re.sub(r"(?m)^.*\r(?=[^\r\n])", "", COLOUR_CODE.sub("", text)))
        if len(text) > LONGEST_OUTPUT:
            head, tail = text[: LONGEST_OUTPUT // 2], text[-LONGEST_OUTPUT // 2 :]
            # Neither ends in the middle of a line or, failing that, of a number.
            edge = "\n" if "\n" in head and "\n" in tail.rstrip() else " "
            head, tail = head.rpartition(edge)[0], tail.partition(edge)[2]
            text, self.has_cut_output = f"{head}\n[…]\n{tail}", True
        return _fenced(text, "output")


def _page_text(html: str) -> str:
    from knowledge.extract.web_page import read_web_page

    return read_web_page(html).pages[0].text if "<td" in html else ""


def _joined(lines: str | list[str]) -> str:
    return "".join(lines)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{_DATA_URL.sub('…', text).rstrip()}\n{fence}" if text.strip() else ""
