"""Reading a table of an outside database that the operator has named. Nothing is ever written to it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings

from knowledge.messages import say
from knowledge.models import Vault
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_SECONDS = 20


def database_rows(vault_id: int, name: str, table: str, most: int) -> tuple[list[str], Sequence[Sequence[Any]]]:
    """Its column names, and up to `most` rows."""
    known = dict(entry.partition("=")[::2] for entry in settings.GRAPHIUM_OBJECT_DATABASES)
    slug = Vault.objects.values_list("slug", flat=True).get(id=vault_id)
    if "/" in name or not (address := known.get(f"{slug}/{name}") or known.get(name)):
        raise Refusal(
            "NOT_FOUND",
            say("GRAPHIUM_OBJECT_DATABASES names no database {name} for this vault.", name=repr(clip(name, 60))),
        )
    quoted = ".".join('"' + part.replace('"', '""') + '"' for part in table.split(".", 1))
    select = f"SELECT * FROM {quoted} LIMIT {most:d}"
    if address.startswith("sqlite:///"):
        try:
            with closing(
                sqlite3.connect(Path(address.removeprefix("sqlite:///")).resolve().as_uri() + "?mode=ro", uri=True)
            ) as file:
                return _fetched(file.execute(select))
        except sqlite3.Error as error:
            raise _unread(name, str(error)) from error
    import psycopg

    try:
        with psycopg.connect(address, connect_timeout=_SECONDS) as connection:
            connection.read_only = True
            connection.execute(f"SET LOCAL statement_timeout = {_SECONDS * 1000}")
            return _fetched(connection.execute(select))
    except psycopg.Error as error:
        # The text of a failed connection can hold the address, which is the operator's to know.
        raise _unread(name, error.diag.message_primary or say("the connection failed")) from error


def _fetched(cursor: Any) -> tuple[list[str], Sequence[Sequence[Any]]]:
    return [column[0] for column in cursor.description], cursor.fetchall()


def _unread(name: str, cause: str) -> Refusal:
    return Refusal(
        "UNAVAILABLE", say("The database {name} could not be read: {cause}.", name=name, cause=clip(cause, 200))
    )
