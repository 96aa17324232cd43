"""Telling the caption of a figure or table."""

import re

_CAPTION = re.compile(
    r"(?:(?:Supplementary|Supplemental|Extended Data) )?"
    r"(?:(?P<table>Table|Tab\.|Exhibit|Tabelle|Tableau|Tabla|表)|Figure|Fig\.?|Scheme|Chart|Abbildung|Abb\.|Figura|図)"
    r" ?(?P<number>(?:[A-Z][-.]?)?\d+(?:[-.]\d+)*[a-z]?|[IVX]+)(?:$|\s*[.:|：．–—-]|\s+(?-i:[^a-z\s,(])"
    r"|(?<=\d)(?=[^\x00-\u3040ぁ-ゟ]))",
    re.IGNORECASE,
)


def caption_start(text: str) -> re.Match[str] | None:
    """`Table 2. Yields` begins a caption, and `Table 2 shows` a sentence."""
    return _CAPTION.match(text)
