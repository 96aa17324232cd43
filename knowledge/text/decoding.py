"""Bytes to text, for files that do not say how they were saved."""

import codecs
import re
from dataclasses import dataclass

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_BYTES = 65536
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NON_ASCII = re.compile("[^\x00-\x7f]")
_KANA_PAIR = re.compile("[ぁ-ヿ]{2}|[一-鿿][ぁ-ヿ]|[ｦ-ﾟ]{3}")
_JAPANESE_RUN = re.compile("[\u3000-ヿ一-鿿！-～]{2,}|(?<![A-Za-z])[一-鿿](?![A-Za-z])")
_ACCENT_RUN = re.compile("[\xc0-\xff]{4,}")


class NotText(ValueError):
    """The bytes are a binary file."""


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    replaced: int
    """How many characters could not be read and now show as U+FFFD."""


def storable(text: str) -> str:
    """Replace what no database stores. Deleting instead would join `20<NUL>30 K` into another number."""
    mended, count = _UNSTORABLE.subn("\ufffd", text)
    # A message that needs no mending stays one, and so can still be translated.
    return mended if count else text


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes) -> Decoded:
    """The text of a file, with LF line ends and no byte-order mark."""
    encoding = _detect_encoding(data)
    # DOS editors end a file with Ctrl-Z, and files joined by hand can begin with several marks.
    raw = data.decode(encoding, errors="replace").lstrip("\ufeff").removesuffix("\x1a")
    sample = raw[:_SAMPLE_BYTES]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise NotText("it holds binary data, not text")
    text = unify_newlines(storable(raw))
    return Decoded(text, encoding, text.count("\ufffd"))


def _detect_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if unmarked := _unmarked_utf16(data[:_SAMPLE_BYTES]):
        return unmarked
    if data.isascii():
        return "iso2022_jp" if b"\x1b$B" in data and _decoded_as(data, "iso2022_jp") else "utf-8"
    if _is_mostly_utf8(data):
        return "utf-8"
    return _legacy_encoding(data)


def _unmarked_utf16(sample: bytes) -> str | None:
    """Only UTF-16 text has many NULs, nearly all on one side of each byte pair."""
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if len(sample) % 2 or max(even, odd) < 2 or min(even, odd) * 3 > max(even, odd):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    line_ends = sample.count(b"\n")
    if max(even, odd) * 4 > len(sample) or (line_ends and sample.count("\n".encode(encoding)) * 2 > line_ends):
        return encoding
    return None


def _is_mostly_utf8(data: bytes) -> bool:
    """One damaged byte must not turn a whole UTF-8 file into mojibake."""
    if _decoded_as(data, "utf-8") is not None:
        return True
    text = data.decode("utf-8", errors="replace")
    damaged = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - damaged
    return sound >= 2 * damaged


def _legacy_encoding(data: bytes) -> str:
    """Statistical detectors guess wildly on a short note with one `°`, so the two common cases are settled first."""
    western = _decoded_as(data, "cp1252")
    # EUC-JP is tried first: its bytes also decode as Shift_JIS, as a string of half-width kana.
    euc = _decoded_as(data, "euc_jp")
    japanese = _decoded_as(data, "cp932")
    if euc and (re.search("[ぁ-ヿ]", euc) or (_looks_japanese(euc) and re.search("(?<![A-Za-z])[一-鿿]{2}", euc))):
        return "euc_jp"
    if japanese and (western is None or (_looks_japanese(japanese) and not _has_only_halfwidth_kana(japanese))):
        return "cp932"
    if western and sum(map(len, _ACCENT_RUN.findall(western[:_SAMPLE_BYTES]))) < 8:
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return guess.encoding if guess else "cp1252"


def _looks_japanese(text: str) -> bool:
    """Windows-1252 read as Shift_JIS gives lone kanji inside Latin words: `it’s` becomes `it痴`."""
    sample = text[:_SAMPLE_BYTES]
    in_runs = sum(map(len, _JAPANESE_RUN.findall(sample)))
    return bool(_KANA_PAIR.search(sample)) or (in_runs >= 2 and in_runs * 2 > len(_NON_ASCII.findall(sample)))


def _has_only_halfwidth_kana(text: str) -> bool:
    """`°`, `±` and `µ` in Windows-1252 are half-width kana in Shift_JIS."""
    return all("ｦ" <= character <= "ﾟ" for character in _NON_ASCII.findall(text[:_SAMPLE_BYTES]))


def _decoded_as(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
