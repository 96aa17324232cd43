"""Which folders are watched, and what watching them must leave alone."""

import os
import uuid
from collections.abc import Collection, Mapping
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from filelock import FileLock

from knowledge.actions.importing.scan import FoundFile
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Change, ImportedFile, ImportedFolder, Operation
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import digest


def watch_home() -> Path:
    return Path(settings.GRAPHIUM_ROOT) / "watch"


def watched_here() -> QuerySet[ImportedFolder]:
    """Machines that share a database do not share their disks, so a watch belongs to one data folder."""
    try:
        identity = (watch_home() / "identity").read_text(encoding="utf-8")
    except FileNotFoundError:
        return ImportedFolder.objects.none()
    return ImportedFolder.objects.exclude(watched_from="").filter(watched_from=identity)


def start_watching(actor: Actor, folder: ImportedFolder) -> None:
    watch_home().mkdir(exist_ok=True)
    identity = watch_home() / "identity"
    with FileLock(watch_home() / "identity.lock"):
        if not identity.exists() or not identity.stat().st_size:
            identity.write_text(uuid.uuid4().hex, encoding="utf-8")
    folder.watched_by, folder.watched_from = actor.stamp["user"], identity.read_text(encoding="utf-8")
    folder.save(update_fields=["watched_by", "watched_from"])


def stop_watching(actor: Actor, location: Path) -> None:
    """The folder need not exist any more. What was imported from it stays."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person stops watching a folder.")
    watched = ImportedFolder.objects.visible_to(actor).exclude(watched_from="")
    place = storable(os.path.realpath(location.expanduser()))
    if not end_watch(watched.filter(location=place)):
        known = ", ".join(watched.values_list("location", flat=True)) or "none"
        raise Refusal(
            "NOT_FOUND",
            say("{place} is not watched in this vault. The watched folders are: {known}.", place=place, known=known),
        )


def end_watch(folders: QuerySet[ImportedFolder]) -> int:
    return folders.exclude(watched_from="").update(watched_by="", watched_from="")


def undone_paths(actor: Actor, changed: Mapping[str, FoundFile], gone: Collection[ImportedFile]) -> set[str]:
    """Those of these files whose present state a person has undone. The undo stands until the file is saved again."""
    if not changed and not gone:
        return set()
    undone = Operation.objects.visible_to(actor).filter(action="import", undone_by__isnull=False)
    changes = Change.objects.filter(operation__in=undone, table=ImportedFile.TABLE, after__isnull=False)
    files, records = {digest(path): file for path, file in changed.items()}, {record.id: record for record in gone}
    found = set()
    undos = Operation.objects.filter(group__in=undone.values("undone_by__group"))
    undone_times = set(undos.values_list("at", flat=True)) if gone else set()
    for row_id, after, undone_at in changes.values_list("row_id", "after", "operation__undone_by__at"):
        assert after is not None
        fields = after["fields"]
        file, record = files.get(fields["path_hash"]), records.get(row_id)
        if file and file.sha256 == fields["sha256"] and file.touched < undone_at.timestamp():
            found.add(file.path)
        if (
            record
            and record.updated_at in undone_times
            and record.updated_at >= undone_at
            and fields["path_hash"] != record.path_hash
        ):
            found.add(record.path)
    return found
