import os
import subprocess
import sys
import time
import zlib
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
import pytest

import knowledge
from knowledge.extract.isolated import extract_file
from knowledge.extract.protocol import OUT_OF_MEMORY_STATUS
from knowledge.extract.result import TEXT_CHARACTERS, Cause, Extracted, ExtractionError, PageText
from tests.extract.samples import docx_bytes, drawn_pdf_bytes, pdf_bytes, word_package_bytes

PROJECT = Path(knowledge.__file__).parents[1]
MEGABYTE = 1024 * 1024


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], cwd=PROJECT, stdout=subprocess.PIPE)


def eventually(condition):
    for _ in range(1500):
        if outcome := condition():
            return outcome
        time.sleep(0.02)
    pytest.fail("The condition never came true")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def endless_pdf():
    """Thousands of glyphs printed on each other, each of which PDFium compares with the ones before."""
    return drawn_pdf_bytes([b"BT /Latin 9 Tf 72 720 Td (ab) Tj ET\n" * 20_000] * 200)


def test_the_result_crosses_the_process_boundary_whole(stored):
    path = stored(pdf_bytes(["焼結した", ""], first_label=7, title="Log"))
    pages = (PageText(1, "7", "焼結した"), PageText(2, "8", ""))
    assert extract_file(path, "a\x00\udc80" * 99_999) == Extracted(pages, "Log", "layout", ())


def test_the_interface_loads_no_reader():
    code = "import sys; from knowledge.extract import fetch, formats, isolated, result; print(*sys.modules)"
    loaded = set(python(code).communicate()[0].decode().split())
    assert "knowledge.extract.isolated" in loaded
    assert not loaded & {"django", "pypdf", "pypdfium2", "lxml", "docx", "trafilatura", "rapidocr", "numpy", "PIL"}


def test_modules_in_the_working_directory_are_not_imported(stored, tmp_path, monkeypatch):
    stored(b"Plain")
    for module in ("json", "knowledge", "psutil", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f".{os.pathsep}")
    assert extract_file(Path("stored"), "a.txt").pages[0].text == "Plain"


def test_a_missing_file_or_interpreter_is_not_the_files_fault(stored, tmp_path, monkeypatch, refusal):
    with pytest.raises(ExtractionError) as raised:
        extract_file(tmp_path / "absent", "a.pdf")
    assert raised.value.cause is Cause.UNAVAILABLE
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert refusal(b"Plain", "a.txt").cause is Cause.UNAVAILABLE


def test_other_formats_and_pictures_without_ocr(refusal):
    assert refusal(b"RIFF\x10\x00\x00\x00WAVEfmt ", "memo.wav").cause is Cause.UNSUPPORTED_FORMAT
    assert refusal(b"x" * 4096 + bytes(range(9)) * 999, "a.txt").cause is Cause.UNSUPPORTED_FORMAT
    picture = refusal(b"\x89PNG\r\n\x1a\n", "a.png")
    assert picture.cause is Cause.IMAGE_ONLY
    assert 'pip install ".[ocr]"' in picture.message


def test_a_zip_bomb_is_refused_before_it_is_unpacked(refusal):
    bomb = BytesIO(docx_bytes(["x"]))
    with ZipFile(bomb, "a", ZIP_DEFLATED, compresslevel=1) as archive, archive.open("word/big.xml", "w") as entry:
        for _ in range(1025):
            entry.write(bytes(MEGABYTE))
    assert refusal(bomb.getvalue(), "a.docx", memory_mb=200).cause is Cause.TOO_LARGE


def test_xml_that_swells_in_memory_meets_the_cap(refusal):
    assert refusal(word_package_bytes("<w:p/>" * 5_000_000), "a.docx", memory_mb=200).cause is Cause.OUT_OF_MEMORY


def test_a_pdf_stream_bomb_meets_the_cap(refusal):
    packer = zlib.compressobj(1)
    stream = b"".join(packer.compress(b" " * MEGABYTE) for _ in range(300)) + packer.flush()
    assert refusal(drawn_pdf_bytes([stream], deflated=True), "a.pdf", memory_mb=200).cause is Cause.OUT_OF_MEMORY


def test_endless_pages_meet_the_deadline_and_leave_no_process(refusal):
    before = set(psutil.Process().children())
    assert refusal(endless_pdf(), "a.pdf", seconds=1).cause is Cause.TIMED_OUT
    assert set(psutil.Process().children()) <= before


def test_too_much_text_is_refused(refusal):
    assert refusal(b"x" * (TEXT_CHARACTERS + 1), "a.txt").cause is Cause.TOO_LARGE


def test_the_child_dies_with_its_parent(stored):
    path = stored(endless_pdf())
    code = "import sys, pathlib, knowledge.extract.isolated as i; i.extract_file(pathlib.Path(sys.argv[1]), 'a.pdf')"
    with python(code, path) as parent:
        try:
            child = eventually(lambda: psutil.Process(parent.pid).children(recursive=True))[-1]
            eventually(lambda: any(Path(file.path) == path for file in child.open_files()))
        finally:
            parent.kill()
    try:
        eventually(lambda: has_ended(child))
    finally:
        if not has_ended(child):
            child.kill()


def test_the_watch_alone_ends_a_swollen_or_orphaned_child():
    """What macOS and Windows rely on, where the kernel does neither."""
    code = (
        "import sys; from knowledge.extract.confinement import watch; print(flush=True); watch(*map(int, sys.argv[1:]))"
    )
    with python(code, os.getpid(), MEGABYTE) as swollen:
        assert swollen.wait(30) == OUT_OF_MEMORY_STATUS
    with python("import time; time.sleep(60)") as parent, python(code, parent.pid, 999 * MEGABYTE) as orphan:
        orphan.stdout.readline()
        parent.kill()
        assert orphan.wait(30) == 1
