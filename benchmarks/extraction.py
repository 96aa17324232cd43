"""Measure the readers on a folder of public sample files.

    python benchmarks/extraction.py DATA_FOLDER [--against CHECKOUT] [--no-ocr]

The folder holds pdf/, docx/, papers/, pdf-tables/ and bibliographies/, each with the SOURCE.md that describes it.
"""

import argparse
import json
import logging
import os
import re
import subprocess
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

from benchmarks.paper_scores import letters, score
from knowledge.extract import ocr
from knowledge.extract.isolated import extract_file
from knowledge.extract.result import ExtractionError
from knowledge.text.decoding import decode_text
from knowledge.text.references.fields import year_of
from knowledge.text.references.reading import is_bibliography, read_library

Entry = dict[str, Any]
Reader = Callable[[Path], list[str]]

# The manifest's Arabic is in drawing order, so only Latin and Japanese words are compared.
READABLE_WORD = re.compile("[A-Za-zÄÖÜäöü]{3,}|[ぁ-ヿ一-鿿]{2,}")
JAPANESE_PHRASE = re.compile("[ぁ-ヿ一-鿿]{8,}")
ENTRY_START = re.compile(r"(?im)^\s*@(?!comment|string|preamble)\w+\s*[{(]|^TY  -")
CPU_SECONDS_A_PAGE = """
import sys, time, pathlib
from knowledge.extract.pdf import read_pdf
began = time.process_time()
pages = sum(len(read_pdf(pathlib.Path(file), time.monotonic() + 600).pages) for file in sys.argv[1:])
print((time.process_time() - began) / pages)
"""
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


def score_papers(data: Path) -> None:
    sets = {
        "Pages of papers": [file for file in (data / "pdf-tables").glob("*.pdf") if "icdar" not in file.name],
        "ICDAR pages": list((data / "pdf-tables").glob("icdar*.pdf")),
        "Whole papers": list((data / "papers").glob("*.pdf")),
    }
    shares = (
        ("rows found", "rows"),
        ("rows found", "rows written"),
        ("scripts marked", "scripts"),
        ("sentences whole", "sentences"),
    )
    print("| Set | True rows found | Written rows true | Scripts marked | Sentences whole | Minus signs |")
    print("|---|---|---|---|---|---|")
    for name, files in sets.items():
        counts = sum((score(file, by_this_project(file)) for file in files), Counter[str]())
        cells = [
            f"{counts[part] / counts[whole]:.1%} of {counts[whole]}" if counts[whole] else "" for part, whole in shares
        ]
        signs = ", ".join(f"{count} {key.removeprefix('minus ')}" for key, count in counts.items() if "minus" in key)
        print(f"| {name} | {' | '.join(cells)} | {signs} |")


def score_references(folder: Path) -> None:
    right: Counter[str] = Counter()
    for paper in (papers := manifest(folder)):
        read = extract_file(folder / paper["path"], paper["path"]).reference
        families = [[letters(one["family"]) for one in side] for side in (read.get("author", []), paper["authors"])]
        right["DOI"] += read.get("DOI") == paper["doi"]
        right["title"] += letters(read.get("title", "")) == letters(paper["title"])
        right["year"] += year_of(read) == paper["year"]
        right["first author"] += families[0][:1] == families[1][:1]
        right["all authors"] += families[0] == families[1]
        right["journal"] += letters(read.get("container-title", "")) == letters(paper["journal"])
    print(f"Right of {len(papers)} papers:", ", ".join(f"{name} {count}" for name, count in right.items()))


def count_entries(folder: Path) -> None:
    counts: Counter[str] = Counter()
    for file in sorted(folder.iterdir()):
        if is_bibliography(file.name, text := decode_text(file.read_bytes()).text):
            library = read_library(file.name, text)
            written = len(json.loads(text)) if file.suffix == ".json" else len(ENTRY_START.findall(text))
            counts.update(written=written, read=len(library.entries), repeated=library.repeats)
            print(*(f"{file.name}: {problem}\n" for problem in library.problems), sep="", end="")
    print("Bibliography entries:", ", ".join(f"{count} {name}" for name, count in counts.items()))


def compare_cost(folder: Path, other: Path) -> None:
    """The two take turns, each in a process of its own, and the least of three runs counts."""
    checkouts, files = (other, Path(__file__).resolve().parents[1]), sorted(folder.resolve().glob("*.pdf"))
    command = [sys.executable, "-c", CPU_SECONDS_A_PAGE, *map(str, files)]
    runs = [
        [float(subprocess.check_output(command, cwd=one, stderr=subprocess.DEVNULL)) for one in checkouts]
        for _ in range(3)
    ]
    theirs, ours = map(min, zip(*runs, strict=True))
    print(f"CPU seconds a page of {folder.name}/: {ours:.3f} against {theirs:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the PDF readers and measure OCR.")
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--against", type=Path, help="another checkout, whose cost of a page is compared")
    parser.add_argument("--no-ocr", action="store_true")
    options = parser.parse_args()
    data = options.data_folder
    if options.no_ocr:
        os.environ["GRAPHIUM_OCR"] = "off"
    score_papers(data)
    score_references(data / "papers")
    count_entries(data / "bibliographies")
    for name in ("papers", "pdf-tables") if options.against else ():
        compare_cost(data / name, options.against)
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    compare_readers(data / "pdf")
    print()
    measure_ocr(data / "pdf/scanned")
    count_outcomes(data / "pdf")
    count_outcomes(data / "docx")


if __name__ == "__main__":
    main()
