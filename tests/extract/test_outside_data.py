"""Public PDF and Word files, against the manifests that come with them."""

import json
import re
import time

from knowledge.extract.readers import read_file
from knowledge.extract.result import Cause, ExtractionError

# Words in the scripts that the manifests give legibly; their Arabic is in drawing order.
READABLE_WORD = re.compile("[A-Za-zÄÖÜäöü]{3,}|[ぁ-ヿ一-鿿]{2,}")


def outcomes(folder):
    for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        try:
            yield entry, read_file(folder / entry["path"], entry["path"], "", time.monotonic() + 600)
        except ExtractionError as error:
            yield entry, error.cause


def test_every_pdf_gives_its_opening_words_on_its_first_page_or_a_cause(shared_data):
    for entry, outcome in outcomes(shared_data / "pdf"):
        if entry["password"] or not entry["chars"]:
            assert outcome is (Cause.LOCKED if entry["password"] else Cause.IMAGE_ONLY), entry["path"]
            continue
        assert len(outcome.pages) == entry["pages"], entry["path"]
        # The manifest runs short pages together, so a word may stand there several times over.
        words = [re.sub(r"^(.{4,}?)\1+$", r"\1", word) for word in READABLE_WORD.findall(entry["starts"])]
        assert words, entry["path"]
        assert [word for word in words if word not in outcome.pages[0].text] == [], entry["path"]


def test_every_word_file_with_text_gives_it(shared_data):
    for entry, outcome in outcomes(shared_data / "docx"):
        if entry["chars"]:
            # The manifest runs paragraphs together, and counts a text box twice.
            text = "".join(outcome.pages[0].text.split())
            assert "".join(entry["starts"].split())[:4] in text, entry["path"]
            assert len(outcome.pages[0].text) >= entry["chars"] / 2, entry["path"]
