"""Throwaway installations and notes to fill them with."""

import json
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg


@contextmanager
def scratch_database(server_url: str, *, template: str = "template0") -> Iterator[str]:
    """The URL of a new database on this Postgres server, which is dropped afterwards."""
    name = f"graphium_scratch_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        # A new connection, since the server may have been restarted meanwhile.
        with psycopg.connect(server_url, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def scratch_installation(postgres_url: str = "") -> Iterator[dict[str, str]]:
    """The variables of an empty installation. It fetches nothing, since real notes name real web pages."""
    with tempfile.TemporaryDirectory(prefix="graphium-") as root:
        variables = {"GRAPHIUM_ROOT": root, "GRAPHIUM_FETCH": "off"}
        if not postgres_url:
            yield variables
            return
        with scratch_database(postgres_url) as url:
            yield variables | {"GRAPHIUM_DATABASE_URL": url}


def read_lines(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_notes(folder: Path, documents: Iterable[dict[str, Any]]) -> None:
    """One note for each BEIR document, named by its id."""
    for document in documents:
        note = f"# {document['title']}\n\n{document['text']}\n"
        (folder / f"{document['_id']}.md").write_text(note, encoding="utf-8")
