import random

import pytest

from knowledge.extract.formats import WORD, can_extract, media_type, mime_type
from tests.extract.samples import docx_bytes, pdf_bytes, word_package_bytes, zip_bytes

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
NOISE = random.Random(1).randbytes(4096)

CASES = [
    ("paper.pdf", pdf_bytes(["x"]), "pdf", "application/pdf", True),
    ("download", pdf_bytes(["x"]), "pdf", "application/pdf", True),
    ("paper.txt", pdf_bytes(["x"]), "pdf", "application/pdf", True),
    ("mailed.pdf", b"From: a\n\n%PDF-1.4\n", "pdf", "application/pdf", True),
    ("EMPTY.PDF", b"", "pdf", "application/pdf", True),
    ("note.md", b"A file starts with %PDF-1.4", "document", "text/markdown", True),
    ("paywall.pdf", b"<!-- x -->\n<!DOCTYPE html><p>Sign in", "document", "text/html", True),
    ("report.zip", docx_bytes(["x"]), "document", WORD, True),
    ("report", word_package_bytes("", main="body/main.xml"), "document", WORD, True),
    ("sheet.docx", zip_bytes({"xl/workbook.xml": ""}), "data", None, True),
    ("bundle.zip", zip_bytes({"a.txt": ""}), "other", "application/zip", False),
    ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "document", "application/msword", False),
    ("RUN.CSV", b"BMI,age\n21,40\n", "data", "text/csv", True),
    ("run.tsv", "T\tS\n300\t1\n".encode("utf-16"), "data", "text/tab-separated-values", True),
    ("run.json", b"{}", "data", "application/json", True),
    ("pattern.xy", b"10.0 532\n", "document", "text/plain", True),
    ("cut.txt", ("焼結" * 2000).encode(), "document", "text/plain", True),
    ("photo.jpg", PNG, "image", "image/png", True),
    ("figure.svg", b'<?xml version="1.0"?><svg xmlns="">', "image", "image/svg+xml", False),
    ("memo", b"RIFF\x10\x00\x00\x00WAVEfmt ", "audio", "audio/wav", False),
    ("memo.m4a", b"\x00\x00\x00\x18ftypmp42", "audio", "audio/mp4", False),
    ("clip", b"\x00\x00\x00\x18ftypmp42", "video", "video/mp4", False),
    ("spectrum.raw", NOISE, "other", "application/octet-stream", False),
    ("spectrum.txt", bytes(range(32)) * 9, "other", "application/octet-stream", False),
]


@pytest.mark.parametrize(("name", "content", "media", "mime", "readable"), CASES, ids=[case[0] for case in CASES])
def test_content_decides_and_the_extension_refines(name, content, media, mime, readable):
    head = content[:4096]
    assert media_type(name, head) == media
    assert mime in (None, mime_type(name, head))
    assert can_extract(name, head) is readable
