"""What a file is, from its name and first bytes.

The tables are our own because `mimetypes` reads the Windows registry and /etc/mime.types, and so differs by machine.
"""

import re

from knowledge.text.decoding import NotText, decode_text

HEAD_BYTES = 4096

PDF = "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
SLIDES = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
NOTEBOOK = "application/x-ipynb+json"
HTML = "text/html"
PLAIN_TEXT = "text/plain"
PICTURES = frozenset({"image/png", "image/jpeg", "image/gif", "image/tiff", "image/bmp", "image/webp"})
"""The images that OCR reads."""
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""Begins an Office file from before 2007, and a newer one that is encrypted."""

_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
WORKBOOKS = (_EXCEL, "application/vnd.ms-excel", _OPEN_DOCUMENT + "spreadsheet")
DELIMITED = ("text/csv", "text/tab-separated-values")
_UNKNOWN = "application/octet-stream"


def _by_extension(extensions_by_type: dict[str, str]) -> dict[str, str]:
    return {extension: mime for mime, extensions in extensions_by_type.items() for extension in extensions.split()}


_TEXT_DOCUMENTS = {
    PLAIN_TEXT: "txt text log",
    HTML: "html htm xhtml",
    "text/markdown": "md markdown rmd qmd",
    "text/x-tex": "tex bib",
}
_TEXT_DATA = {
    "text/csv": "csv",
    "text/tab-separated-values": "tsv tab",
    "application/json": "json jsonld geojson",
    NOTEBOOK: "ipynb",
    "application/x-ndjson": "jsonl ndjson",
    "application/xml": "xml",
    "application/yaml": "yaml yml",
    "application/toml": "toml",
    "chemical/x-cif": "cif",
}
_OFFICE_DOCUMENTS = {
    WORD: "docx docm dotx dotm",
    SLIDES: "pptx pptm ppsx potx",
    "application/msword": "doc",
    "application/vnd.ms-powerpoint": "ppt",
    "application/rtf": "rtf",
    "application/epub+zip": "epub",
    _OPEN_DOCUMENT + "text": "odt",
    _OPEN_DOCUMENT + "presentation": "odp",
}
_BINARY_DATA = {
    _EXCEL: "xlsx xlsm",
    "application/vnd.ms-excel": "xls",
    _OPEN_DOCUMENT + "spreadsheet": "ods",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.sqlite3": "sqlite sqlite3",
    "application/x-hdf5": "h5 hdf5",
    "application/x-matlab-data": "mat",
    "application/x-npy": "npy",
}
_OTHER_BINARIES = {
    PDF: "pdf",
    "image/png": "png",
    "image/jpeg": "jpg jpeg",
    "image/gif": "gif",
    "image/tiff": "tif tiff",
    "image/bmp": "bmp",
    "image/webp": "webp",
    "image/heic": "heic heif",
    "image/avif": "avif",
    "audio/mpeg": "mp3",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "audio/wav": "wav",
    "audio/flac": "flac",
    "audio/ogg": "ogg oga opus",
    "video/mp4": "mp4 m4v",
    "video/mpeg": "mpg mpeg",
    "video/ogg": "ogv",
    "video/quicktime": "mov",
    "video/webm": "webm",
    "video/x-matroska": "mkv",
    "video/x-msvideo": "avi",
    "application/zip": "zip",
    "application/gzip": "gz tgz",
}
_TEXT_TYPES = _by_extension(_TEXT_DOCUMENTS | _TEXT_DATA | {"image/svg+xml": "svg"})
_BINARY_TYPES = _by_extension(_OFFICE_DOCUMENTS | _BINARY_DATA | _OTHER_BINARIES)

# Each is long enough that a text file cannot begin with it by chance: a table headed `BMI` is no bitmap.
_SIGNATURES = {
    rb"(\xef\xbb\xbf)?\s*%PDF-": PDF,
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"II[*+]\x00|MM\x00[*+]": "image/tiff",
    rb"BM.{4}\x00{4}": "image/bmp",
    rb"RIFF.{4}WEBP": "image/webp",
    rb"RIFF.{4}WAVE": "audio/wav",
    rb"RIFF.{4}AVI ": "video/x-msvideo",
    rb"\x00.{3}ftyp(hei[cx]|mif1)": "image/heic",
    rb"\x00.{3}ftypavif": "image/avif",
    rb"\x00.{3}ftypM4A": "audio/mp4",
    rb"\x00.{3}ftypqt": "video/quicktime",
    rb"ID3[\x02-\x04]": "audio/mpeg",
    rb"fLaC[\x00\x80]": "audio/flac",
    rb"OggS\x00.{23}\x80theora": "video/ogg",
    rb"OggS\x00": "audio/ogg",
    rb"\x1aE\xdf\xa3.{,40}webm": "video/webm",
    rb"\x1aE\xdf\xa3": "video/x-matroska",
    rb"\x1f\x8b\x08": "application/gzip",
    rb"\x89HDF\r\n": "application/x-hdf5",
    rb"\x93NUMPY": "application/x-npy",
    rb"SQLite format 3\x00": "application/vnd.sqlite3",
    rb"\{\\rtf": "application/rtf",
    rb"%!PS": "application/postscript",
}
_PROLOGUE = r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>(?:<!--.*?-->\s*+)*)"
_HTML_START = re.compile(_PROLOGUE + r"<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
_SVG_START = re.compile(_PROLOGUE + r"<(!doctype\s+)?svg[\s>]", re.IGNORECASE | re.DOTALL)
_ZIP_MIME_ENTRY = re.compile(rb"PK.{28}mimetype(application/(?:epub\+zip|vnd\.oasis\.opendocument\.[a-z]+))", re.DOTALL)
_ZIP_OFFICE_FOLDER = re.compile(rb"PK\x03\x04.{26}(word|xl|ppt)/", re.DOTALL)
_OFFICE_FOLDERS = {b"word": WORD, b"xl": _EXCEL, b"ppt": SLIDES}


def mime_type(name: str, head: bytes) -> str:
    """The content decides. The extension only tells apart what the first bytes cannot."""
    extension = name.rpartition(".")[2].strip().lower() if "." in name else ""
    named = _BINARY_TYPES.get(extension)
    if not head:
        return named or _TEXT_TYPES.get(extension, _UNKNOWN)
    for signature, mime in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return mime
    if contained := _container_type(head, named):
        return contained
    text = _as_text(head)
    # PDF readers allow a kilobyte of anything before the header, but a note may merely mention it.
    if b"%PDF-" in head[:1024] and (text is None or named == PDF):
        return PDF
    if text is None:
        return named or _UNKNOWN
    if _HTML_START.match(text):
        return HTML
    return "image/svg+xml" if _SVG_START.match(text) else _TEXT_TYPES.get(extension, PLAIN_TEXT)


def media_type(name: str, head: bytes) -> str:
    """One of pdf, document, image, audio, video, data and other."""
    mime = mime_type(name, head)
    if mime == PDF:
        return "pdf"
    if mime in _TEXT_DOCUMENTS or mime in _OFFICE_DOCUMENTS:
        return "document"
    if mime in _TEXT_DATA or mime in _BINARY_DATA:
        return "data"
    family = mime.partition("/")[0]
    return family if family in ("image", "audio", "video") else "other"


def can_extract(name: str, head: bytes) -> bool:
    """Whether there is a reader for the format. Pictures count even without OCR, so that their outcome names it."""
    mime = mime_type(name, head)
    return mime in (PDF, WORD, SLIDES, *WORKBOOKS) or mime in PICTURES or is_text(mime)


def may_hold_tables(mime: str) -> bool:
    """Of the formats whose tables are read with the file. Those of papers are read from their text."""
    return mime in (*WORKBOOKS, *DELIMITED, PLAIN_TEXT)


def is_text(mime: str) -> bool:
    return mime in _TEXT_DOCUMENTS or mime in _TEXT_DATA


def _container_type(head: bytes, named: str | None) -> str | None:
    """Formats that share their first bytes with others."""
    named_office = named if named in _OFFICE_DOCUMENTS or named in _BINARY_DATA else None
    if head.startswith(OLE_SIGNATURE):
        return named_office or "application/x-ole-storage"
    if head.startswith(b"\x00") and head[4:8] == b"ftyp":
        return "audio/mp4" if named == "audio/mp4" else "video/mp4"
    if not head.startswith(b"PK\x03\x04"):
        return None
    if declared := _ZIP_MIME_ENTRY.match(head):
        return declared[1].decode()
    if folder := _ZIP_OFFICE_FOLDER.search(head):
        return _OFFICE_FOLDERS[folder[1]]
    # An Office package need not keep its parts in the usual folder; the Word reader refuses it if it is another kind.
    return named_office or (WORD if head.startswith((b"[Content_Types].xml", b"_rels/"), 30) else "application/zip")


def _as_text(head: bytes) -> str | None:
    try:
        return decode_text(head).text
    except NotText:
        return None
