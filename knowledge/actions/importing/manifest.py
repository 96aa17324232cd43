"""The list that an export leaves in its folder, by which importing that folder knows its own notes again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from knowledge.extract.archives import names_in
from knowledge.messages import say
from knowledge.refusals import Refusal

_PLACE = Path(".graphium", "export.json")
_FORMAT = 1
NO_ROW = UUID(int=0)
"""The id of a file that is no note or material, such as a map."""


@dataclass(frozen=True)
class Exported:
    """`text` is what was written for a note, unless that was the bytes of an imported file, which are stored."""

    id: UUID
    sha256: str
    text: str | None = None


def write_manifest(root: Path, files: Mapping[str, Exported], left_out: Sequence[str] = ()) -> None:
    entries = {path: {"id": str(file.id), "sha256": file.sha256, "text": file.text} for path, file in files.items()}
    (root / _PLACE).parent.mkdir(exist_ok=True)
    content = json.dumps(
        {"format": _FORMAT, "files": entries, "left_out": [*map(str, left_out)]},
        ensure_ascii=False,
        indent=1,
        sort_keys=True,
    )
    (root / _PLACE).write_text(content, encoding="utf-8", newline="\n")


def is_zipped_export(file: Path) -> bool:
    return any(name.partition("/")[2] == _PLACE.as_posix() for name in names_in(file))


def read_manifest(root: Path) -> dict[str, Exported]:
    """Empty for a folder that is no export."""
    try:
        content = json.loads((root / _PLACE).read_bytes())
        if content["format"] != _FORMAT:
            raise ValueError("it is of another version")
        return {
            path: Exported(UUID(entry["id"]), str(entry["sha256"]), entry["text"] and str(entry["text"]))
            for path, entry in content["files"].items()
        }
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Refusal(
            "UNREADABLE",
            say(
                "The export's list {root} cannot be read ({error}). Remove it to import the files as new notes.",
                root=root / _PLACE,
                error=error,
            ),
        ) from error
