"""What of the HTML in a person's or an assistant's text may reach a browser."""

import re
from html import escape

import nh3

_HTML = (
    "a abbr b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre s"
    " small span strong sub summary sup table tbody td tfoot th thead tr u ul"
)
_MATHML = (
    "math menclose merror mfrac mi mn mo mover mpadded mphantom mroot mrow ms mspace msqrt mstyle msub msubsup msup"
    " mtable mtd mtext mtr munder munderover"
)
_MATH_ATTRIBUTES = "accent columnalign display displaystyle fence form linethickness mathvariant stretchy width"
_ATTRIBUTES = {
    "*": {"class", "id", "title"},
    "a": {"href"},
    "details": {"open"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "span": {"data-key"},
    **{cell: {"colspan", "rowspan", "align"} for cell in ("td", "th")},
    **{tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATHML.split()},
}
# An attribute needs its value, or `T<p and the rate>5` would be a tag.
_ATTRIBUTE = r"""\s+(?:[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+)|open\b)"""
_KNOWN_TAG = re.compile(rf"(</?(?:{_HTML.replace(' ', '|')})(?:{_ATTRIBUTE})*+\s*/?>)", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_OWN_CLASS = re.compile(r"g-text-[a-z-]+")
_OWN_ID = re.compile(r"(?:block|note)-[\w-]+")
_OWN_IMAGE = re.compile(r"/materials/[0-9a-f-]{36}/view/|data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")


def known_tags_only(html: str) -> str:
    """Any other tag is shown as the text that it is: `<100>` is a family of crystal directions."""
    parts = _KNOWN_TAG.split(_COMMENT.sub("", html))
    return "".join(part if at % 2 else part.replace("<", escape("<")) for at, part in enumerate(parts))


def is_own_image(address: str) -> bool:
    """Loading any other would tell its host who reads the note, and could carry text out in its address."""
    return bool(_OWN_IMAGE.fullmatch(address))


def sanitised(html: str) -> str:
    return nh3.clean(
        html,
        tags={*_HTML.split(), *_MATHML.split()},
        attributes=_ATTRIBUTES,
        attribute_filter=_kept_value,
        url_schemes={"http", "https", "mailto", "data"},
    )


def _kept_value(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "class":
        return " ".join(filter(_OWN_CLASS.fullmatch, value.split())) or None
    if attribute == "id":
        return value if _OWN_ID.fullmatch(value) else None
    if attribute == "src":
        return value if is_own_image(value) else None
    return None if attribute == "href" and "data:" in re.sub(r"\s", "", value).lower()[:8] else value
