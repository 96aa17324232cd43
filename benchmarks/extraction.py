"""Compare the PDF readers, and measure OCR, on a folder of public sample files.

    python benchmarks/extraction.py DATA_FOLDER

The folder holds pdf/manifest.jsonl, pdf/scanned/linn.pdf with its transcript linn.txt, pdf/ja-anlp/ and
docx/manifest.jsonl.
"""

import argparse
import json
import logging
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pypdf
import pypdfium2
from rapidfuzz.distance import Levenshtein

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from knowledge.extract import ocr
from knowledge.extract.isolated import extract_file
from knowledge.extract.result import ExtractionError

Entry = dict[str, Any]
Reader = Callable[[Path], list[str]]

# The manifest's Arabic is in drawing order, so only Latin and Japanese words are compared.
READABLE_WORD = re.compile("[A-Za-zÄÖÜäöü]{3,}|[ぁ-ヿ一-鿿]{2,}")
JAPANESE_PHRASE = re.compile("[ぁ-ヿ一-鿿]{8,}")
TYPESETTING_LEFTOVER = re.compile("[\ufb00-\ufb06\ufffe]|[a-z]-\r?\n[a-z]")


def by_pypdf(path: Path) -> list[str]:
    return [page.extract_text() for page in pypdf.PdfReader(path).pages]


def by_pdfium(path: Path) -> list[str]:
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_range() for page in document]


def by_this_project(path: Path) -> list[str]:
    return [page.text for page in extract_file(path, path.name).pages]


def manifest(folder: Path) -> list[Entry]:
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()]


def opens_as_listed(entry: Entry, first_page: str) -> bool:
    # The manifest runs short pages together, so a word may stand there several times over.
    words = (re.sub(r"^(.{4,}?)\1+$", r"\1", word) for word in READABLE_WORD.findall(entry["starts"]))
    return all(word in first_page for word in words)


def compare_readers(folder: Path) -> None:
    entries = [entry for entry in manifest(folder) if entry["chars"] and not entry["password"]]
    japanese = [entry for entry in entries if entry["japanese_chars"]]
    source = (folder / "ja-anlp/nlproceedings-sample.tex").read_text(encoding="utf-8")
    phrases = JAPANESE_PHRASE.findall(re.sub("%.*", "", source.partition(r"\begin{document}")[2]))
    readers: dict[str, Reader] = {"pypdf": by_pypdf, "PDFium": by_pdfium, "extract_file": by_this_project}
    print("| Reader | Opening words | of Japanese files | TeX phrases | Ligatures and broken words left | Seconds |")
    print("|---|---|---|---|---|---|")
    for name, reader in readers.items():
        started = time.perf_counter()
        pages = {entry["path"]: reader(folder / entry["path"]) for entry in entries}
        seconds = time.perf_counter() - started
        opened = [entry for entry in entries if opens_as_listed(entry, pages[entry["path"]][0])]
        paper = "\n".join(pages["ja-anlp/nlproceedings-sample.pdf"])
        leftovers = sum(len(TYPESETTING_LEFTOVER.findall(page)) for file in pages.values() for page in file)
        print(
            f"| {name} | {len(opened)}/{len(entries)} | {sum(entry in opened for entry in japanese)}/{len(japanese)} "
            f"| {sum(phrase in paper for phrase in phrases)}/{len(phrases)} | {leftovers} | {seconds:.1f} |"
        )


def measure_ocr(folder: Path) -> None:
    if not ocr.is_available():
        print(f"OCR was not measured: {ocr.HOW_TO_INSTALL}.")
        return
    started = time.perf_counter()
    read = " ".join(by_this_project(folder / "linn.pdf")[0].split())
    seconds = time.perf_counter() - started
    truth = " ".join((folder / "linn.txt").read_text(encoding="utf-8").split())
    true_words, read_words = (re.findall(r"\w+", text.lower()) for text in (truth, read))
    print(
        f"OCR of linn.pdf: {Levenshtein.distance(truth, read) / len(truth):.1%} character errors, "
        f"{Levenshtein.distance(true_words, read_words) / len(true_words):.1%} word errors, "
        f"{(Counter(true_words) & Counter(read_words)).total() / len(true_words):.1%} of words found, {seconds:.1f} s"
    )


def count_outcomes(folder: Path) -> None:
    outcomes: Counter[str] = Counter()
    for entry in manifest(folder):
        try:
            by_this_project(folder / entry["path"])
            outcomes["text"] += 1
        except ExtractionError as error:
            outcomes[error.cause] += 1
    print(f"Outcomes in {folder.name}/:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the PDF readers and measure OCR.")
    parser.add_argument("data_folder", type=Path)
    data = parser.parse_args().data_folder
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    compare_readers(data / "pdf")
    print()
    measure_ocr(data / "pdf/scanned")
    count_outcomes(data / "pdf")
    count_outcomes(data / "docx")


if __name__ == "__main__":
    main()
