"""A paper's reference, as its first page and its metadata give it. What is not plain there is left out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from knowledge.extract.layout.markdown import body_size_of, unwrapped
from knowledge.extract.layout.page import Block, PageLayout
from knowledge.extract.mending import CJK_LETTER, mend_pages
from knowledge.text.folding import fold, one_line
from knowledge.text.references.fields import DOI, Fields, cleaned, doi_in, person

_LONGEST_NOTICE = 450
_MARKS = re.compile(r"<sup>.*?</sup>|[⁰¹²³⁴-⁹⁺⁻*∗†‡§¶#✉\ufffd]+")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;&·•|\0]|\band\b|  )[\s,\0]*")
_NAME_WORD = re.compile(r"(?:[^\W\d_][\w'’.-]*)")
_NO_NAME = re.compile(
    r"\b(?:univ|institut|department|laborator|school|college|cent(?:er|re)|faculty|abstract|article|received|research|academy|report|introduction)",
    re.IGNORECASE,
)
_ARXIV = re.compile(r"arXiv:(\d{4}\.\d{4,5})(?:v\d+)? +\[")
_YEAR = re.compile(r"(?<![\d./–-])(?:19|20)\d\d(?![\d/–-]|\.\d)")
_PUBLISHED = re.compile(r"(?:published|©|copyright)[^\n]{0,40}?\b((?:19|20)\d\d)\b", re.IGNORECASE)
_JOURNAL = re.compile(
    r"(?:.* et al\.,? )?((?:[A-Z][\w.&]*[a-z.A-Z] ?|(?:of|and|in|the|for) ){1,8}?) *(?:[,(|] *|\bVol(?:ume)?\.? *"
    r"|\b(?=\d{4}, ))(?:\d|www\.)"
)
_REFERENCE_LIST = re.compile(r"(?:references|bibliography|literature|参考文献)\b|\[\d+\] |\d+\. ", re.IGNORECASE)


def reference_of(pages: Sequence[PageLayout], metadata: Mapping[str, str]) -> Fields:
    """Nothing for a file that does not look like a paper: it needs a title, and authors or a DOI."""
    blocks = [block for block in pages[0].blocks if block.text]
    title = _title_block(blocks, metadata.get("Title", ""), body_size_of(pages))
    listed = next((at for at, block in enumerate(blocks) if block.text.lower() in ("references", "bibliography")), None)
    notices = [
        one
        for one in blocks[:listed]
        if (one.is_in_margin or len(one.text) < _LONGEST_NOTICE) and not _REFERENCE_LIST.match(one.text)
    ]
    margins = [
        unwrapped(one.text)
        for page in pages[:3]
        for one in page.blocks
        if one.is_in_margin and len(one.text) < _LONGEST_NOTICE
    ]
    doi, authors = _doi(notices, margins, metadata), _authors(blocks, title) if title else []
    is_paper = doi or (
        authors and any(fold(one.text).startswith(("abstract", "keywords", "summary")) for one in blocks)
    )
    if not is_paper:
        return {}
    drawn, declared = (
        _MARKS.sub("", _text(title)) if title and title.text.endswith(("*", "†", "∗")) else _text(title),
        metadata.get("Title", ""),
    )
    return cleaned(
        {
            "type": "article-journal",
            "title": declared if title and _letters(declared) == _letters(drawn) and "<" not in drawn else drawn,
            "author": authors,
            "issued": _year(notices, margins),
            "container-title": next(
                (
                    found[1].strip()
                    for text in (*margins, metadata.get("Subject", ""))
                    if (found := _JOURNAL.match(text)) and len(found[1]) > 5 and not found[1].startswith("Vol")
                ),
                "",
            ),
            "DOI": doi,
        }
    )


def _text(block: Block | None) -> str:
    return unwrapped(mend_pages([block.text])[0]) if block else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _title_block(blocks: list[Block], declared: str, body_size: float) -> Block | None:
    """The metadata's title is often a file's name, so it counts only if the page prints it."""
    wordy = [
        one
        for one in blocks
        if len(one.text) < 400
        and not one.turns
        and (len(one.text.split()) > 2 or len(CJK_LETTER.findall(one.text)) > 6)
    ]
    printed = [one for one in wordy if _letters(one.text) == _letters(declared)]
    return max(
        printed or [one for one in wordy if one.size > 1.1 * body_size], key=lambda one: round(one.size), default=None
    )


def _doi(notices: list[Block], margins: list[str], metadata: Mapping[str, str]) -> str:
    """A DOI in a sentence is one that the text cites. Of several, the paper's own is the one that it repeats."""
    votes: Counter[str] = Counter()
    for block in notices:
        text = re.sub(r"(?<=[/.-])\n(?=[\da-z])", "", block.text)
        if arxiv := _ARXIV.search(text):
            votes[f"10.48550/arXiv.{arxiv[1]}"] += 1
        for found in DOI.finditer(text):
            is_notice = (
                block.is_in_margin
                or len(text[: found.start()].split()) < 5
                or re.search(r"(?i)\bcite|citation|this article|©", text)
            )
            votes[doi_in(found[0])] += bool(is_notice)
    votes.update(doi for value in metadata.values() if (doi := doi_in(value)) for _ in range(2))
    votes.update(doi for text in margins if (doi := doi_in(text)) in votes)
    return max(+votes, key=votes.__getitem__, default="")


def _authors(blocks: list[Block], title: Block) -> list[dict[str, str]]:
    below = [
        one for one in blocks if one.box.top > title.box.top and one.box.shared_width(title.box) > 0 and not one.turns
    ]
    names: list[str] = []
    below.sort(key=lambda one: (round(one.box.top / 4), one.box.left))
    for block in below[:6]:
        if names and abs(block.size - below[0].size) > 0.05 * block.size:
            break
        # A line may end in the middle of a name, unless a mark ends it.
        for part in filter(None, map(one_line, _BETWEEN_NAMES.split(_MARKS.sub("\0", block.text)))):
            if not _is_name(part):
                return list(map(person, names))
            names.append(re.sub(r"\.(?=\w\w|\w\.)", ". ", part))
    return list(map(person, names))


def _is_name(text: str) -> bool:
    words = re.sub(r"\.(?=\w\w)", ". ", text).split()
    is_shaped = (
        1 < len(words) < 8
        and words[0][0].isupper()
        and words[-1][0].isupper()
        and all(map(_NAME_WORD.fullmatch, words))
    )
    return is_shaped and not _NO_NAME.search(text) and all(word[0].isupper() or len(word) < 4 for word in words)


def _year(notices: list[Block], margins: list[str]) -> str:
    """A journal's own line goes before a date of publication online, or of the copyright."""
    printed = [
        year
        for text in margins
        if not re.search(r"(?i)downloaded|accessed|received", text)
        for year in _YEAR.findall(text)
    ]
    cited = [
        year
        for one in notices
        if re.search(r"(?i)\bcite|citation|arXiv:|volume", one.text)
        for year in _YEAR.findall(one.text)
    ]
    stated = [year for one in notices for year in _PUBLISHED.findall(unwrapped(one.text))]
    years = Counter([*printed, *cited]) or Counter(stated)
    return max(years, key=years.__getitem__, default="")
