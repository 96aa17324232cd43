import time

import pytest

from knowledge.extract.isolated import extract_file
from knowledge.extract.readers import read_file
from knowledge.extract.result import ExtractionError


@pytest.fixture(autouse=True)
def ocr_off(monkeypatch):
    """Outcomes must not depend on whether the extra is installed. The tests of OCR switch it back on."""
    monkeypatch.setenv("GRAPHIUM_OCR", "off")


@pytest.fixture
def stored(tmp_path):
    def store(content):
        path = tmp_path / "stored"
        path.write_bytes(content)
        return path

    return store


@pytest.fixture
def read(stored):
    """Extraction without the child process, which would cost each test a third of a second."""
    return lambda content, name, content_type="": read_file(stored(content), name, content_type, time.monotonic() + 600)


@pytest.fixture
def refusal(stored):
    """The error that a file gives through the child process."""

    def refuse(content, name, **limits):
        with pytest.raises(ExtractionError) as raised:
            extract_file(stored(content), name, **limits)
        return raised.value

    return refuse
