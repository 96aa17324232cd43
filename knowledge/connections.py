"""Which assistant last connected to a vault. It is kept in a file, because connecting must not write to the
database."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from knowledge.actor import Actor


def _file(vault_id: int) -> Path:
    return Path(settings.GRAPHIUM_ROOT, "connections", str(vault_id))


def note_connection(actor: Actor) -> None:
    with suppress(OSError):
        (file := _file(actor.vault_id)).parent.mkdir(exist_ok=True)
        file.write_text(actor.stamp["client"], encoding="utf-8")


def last_connection(vault_id: int) -> tuple[str, datetime] | None:
    with suppress(OSError):
        file = _file(vault_id)
        return file.read_text(encoding="utf-8", errors="replace"), datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return None
