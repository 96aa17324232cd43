"""Decoding text whose charset is declared in an HTTP header or in the page."""

import codecs
import re

import webencodings

from knowledge.text.decoding import Decoded, decode_text

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CHARSET = r"""charset\s*=\s*["']?\s*([\w.:-]+)"""
# Comments are matched only so that a declaration inside one is passed over.
_PAGE_DECLARATION = re.compile(
    rf"""<!--.*?(?:-->|\Z)|<meta\s[^<>]*?{_CHARSET}|<\?xml\s[^<>]*?encoding\s*=\s*["']([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
# The standard asks for the declaration within 1,024 bytes; real pages put scripts and licences before it.
_DECLARATION_BYTES = 65536
# webencodings reads most labels as browsers do (Shift_JIS as cp932), but these two without their extensions, such as ①.
_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}


def decode_declared(data: bytes, content_type: str, *, is_html: bool) -> str:
    """A byte-order mark wins, then the header, then the page's own declaration. Without any, the charset is guessed."""
    return read_declared(data, content_type, is_html=is_html).text


def read_declared(data: bytes, content_type: str, *, is_html: bool, undeclared: str = "") -> Decoded:
    """`undeclared` is the encoding that the user gave for files that name none."""
    if not data.startswith(_BYTE_ORDER_MARKS):
        encoding = _header_encoding(content_type) or (_page_encoding(data) if is_html else None)
        if encoding:
            codec = codecs.lookup(_SUPERSETS[encoding.name]) if encoding.name in _SUPERSETS else encoding.codec_info
            text = codec.decode(data, "replace")[0]
            return Decoded(text, codec.name, text.count("\ufffd"))
    return decode_text(data, undeclared)


def _header_encoding(content_type: str) -> webencodings.Encoding | None:
    declared = re.search(_CHARSET, content_type, re.IGNORECASE)
    return _encoding_named(declared[1]) if declared else None


def _page_encoding(data: bytes) -> webencodings.Encoding | None:
    for declared in _PAGE_DECLARATION.finditer(data[:_DECLARATION_BYTES].decode("latin-1")):
        if encoding := _encoding_named(declared[1] or declared[2] or ""):
            # A declaration that could be read as ASCII is not written in UTF-16, whatever it says.
            return webencodings.UTF8 if encoding.name.startswith("utf-16") else encoding
    return None


def _encoding_named(label: str) -> webencodings.Encoding | None:
    encoding = webencodings.lookup(label)
    return None if encoding is None or encoding.name == "replacement" else encoding
