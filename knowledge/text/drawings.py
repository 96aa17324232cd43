"""Leaving the data of drawings and embedded pictures out of search. What is written in a drawing stays.

Data is replaced by spaces, so every offset into the text still holds.
"""

import re

from knowledge.text.patterns import compile_later

_FENCE = compile_later(r"^[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+([\w-]*+)[^\n`]*+$", re.MULTILINE)
_DRAWING_LANGUAGES = ("compressed-json", "excalidraw", "tldraw", "handdrawn-ink", "handwritten-ink", "drawio")
_DRAWING_START = compile_later(r'"type": ?"excalidraw|"tldrawFileFormatVersion"|_START_OF_TLDRAW_DATA_|<mxfile\b')
_SIGNS = (*_DRAWING_LANGUAGES, "TLDRAW", "<mxfile")
_PLUGIN_NOTICE = compile_later(r"==⚠ +Switch to EXCALIDRAW VIEW[^\n]*")
_MARKUP_EDGE = compile_later(r"<(/?)(?:svg|mxfile)\b[^<>]*+>")
_WRITING = compile_later(
    r'"text": ?"((?:[^"\\\n]|\\.)*+)"|\bvalue="([^"]*+)"|<(?:text|tspan|title|desc)\b[^<>]*+>([^<>]*+)'
)
_ESCAPE = compile_later(r"\\[nrt]|&lt;.{1,300}?&gt;")
_DATA_URI = compile_later(r"data:[\w.+/-]{1,80}(?:;[\w=-]{1,40}){0,3};base64,[A-Za-z0-9+/=%]*+")
_LONG_RUN = compile_later(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}+=*")
_LONGEST_WORD = 200
_OPENING = 2000


def without_drawing_data(text: str) -> str:
    if any(sign in text for sign in _SIGNS):
        text = _PLUGIN_NOTICE.sub(_blank, _keep_writing_in(text, _fenced_drawings(text)))
    if "</svg>" in text or "</mxfile>" in text:
        text = _keep_writing_in(text, _markup_drawings(text))
    if ";base64," in text:
        text = _DATA_URI.sub(_blank, text)
    return _LONG_RUN.sub(_blank_if_encoded, text) if _may_have_long_word(text) else text


def _is_drawing(text: str) -> bool:
    """Whether a text that begins like this is the data of a drawing and nothing else."""
    return text.lstrip().startswith(("{", "<", "!!!")) and bool(_DRAWING_START.search(text, 0, _OPENING))


def writing_in(data: str) -> str:
    """A drawing's data with only its text elements left."""
    kept, position = [], 0
    for found in _WRITING.finditer(data):
        start, end = found.span(found.lastindex or 0)
        kept += [" " * (start - position), _ESCAPE.sub(_blank, data[start:end])]
        position = end
    return "".join(kept).ljust(len(data))


def _fenced_drawings(text: str) -> list[tuple[int, int]]:
    fences, found = _FENCE.finditer(text), []
    for opening in fences:
        closing = next((fence for fence in fences if fence[1].startswith(opening[1]) and not fence[2]), None)
        end = closing.end() if closing else len(text)
        if opening[2] in _DRAWING_LANGUAGES or _is_drawing(text[opening.end() : min(end, opening.end() + _OPENING)]):
            found.append((opening.start(), end))
    return found


def _markup_drawings(text: str) -> list[tuple[int, int]]:
    found, start = [], None
    for edge in _MARKUP_EDGE.finditer(text):
        # A sentence may mention `<svg>`, but a real drawing's opening tag has attributes.
        if not edge[1] and "=" in edge[0]:
            start = edge.start()
        elif edge[1] and start is not None:
            found.append((start, edge.end()))
            start = None
    return found


def _keep_writing_in(text: str, drawings: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in drawings:
        kept += [text[position:start], writing_in(text[start:end])]
        position = end
    return "".join([*kept, text[position:]])


def _may_have_long_word(text: str) -> bool:
    """A long word covers one of these stretches whole. Testing them is far quicker than searching for it."""
    step = _LONGEST_WORD // 2
    return any(" " not in text[start : start + step] for start in range(0, len(text) - step + 1, step))


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _blank_if_encoded(run: re.Match[str]) -> str:
    # A sequence of bases or amino acids has no digits, and a hash has letters of one case.
    is_encoded = not run[0].isalpha() and not run[0].islower() and not run[0].isupper()
    return _blank(run) if is_encoded else run[0]
