"""Bytes to text, for files that do not say how they were saved."""

import re
from dataclasses import dataclass

_SAMPLE_BYTES = 65536
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Every detector that was measured takes the µL or °C of an English lab file for a Chinese or Korean character.
_LAB_SIGNS_IN_WINDOWS_1252 = bytes(range(1, 128)) + "°µ±²³¹·×÷Åå½¼‰‘’“”–—…•\xa0äöüßé".encode("cp1252")


class NotText(ValueError):
    """The bytes are a binary file."""


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    replaced: int
    """How many characters could not be read and now show as U+FFFD."""
    is_guessed: bool = False


def storable(text: str) -> str:
    """Replace what no database stores. Deleting instead would join `20<NUL>30 K` into another number."""
    mended, count = _UNSTORABLE.subn("\ufffd", text)
    # A message that needs no mending stays one, and so can still be translated.
    return mended if count else text


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes, encoding: str = "") -> Decoded:
    """The text of a file, with LF line ends and no byte-order mark. `encoding` is for a file that is not in Unicode."""
    raw, used = data.decode("utf-8", errors="replace"), "utf-8"
    if not _reads_as_utf8(raw):
        used = _detected(data)
        used = used if used.startswith("utf") else encoding or used
        raw = data.decode(used, errors="replace")
    # DOS editors end a file with Ctrl-Z, and files joined by hand can begin with several marks.
    raw = raw.lstrip("\ufeff").removesuffix("\x1a")
    sample = raw[:_SAMPLE_BYTES]
    # Any bytes decode as UTF-16, but text has a space or a line break in it.
    is_unbroken = used.startswith(("utf-16", "utf-32")) and len(sample) > 80 and not re.search(r"\s", sample)
    if is_unbroken or len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise NotText("it holds binary data, not text")
    text = unify_newlines(storable(raw))
    return Decoded(text, used, text.count("\ufffd"), is_guessed=not (encoding or used.startswith("utf")))


def _reads_as_utf8(text: str) -> bool:
    """One damaged byte does not make it another encoding. UTF-16 and ISO-2022-JP can be valid UTF-8 too."""
    damaged = text.count("\ufffd")
    is_sound = not damaged or len(text) - len(text.encode("ascii", errors="ignore")) >= 3 * damaged
    return text.startswith("\ufeff") or (is_sound and 10 * text.count("\x00") <= len(text) and "\x1b$" not in text)


def _detected(data: bytes) -> str:
    import chardet

    only = None if data.translate(None, _LAB_SIGNS_IN_WINDOWS_1252) or data.isascii() else ["cp1252"]
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
        include_encodings=only,
    )
    return (found["encoding"] or "utf-8").lower().replace("ascii", "utf-8")
