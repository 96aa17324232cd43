"""Folders and paths. They are names inside a vault and never touch the disk."""

import re
import unicodedata

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.folding import digest, fold_name, one_line

NOTE_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".txt", ".text", ".rmd", ".qmd")
_UNFIT_FOR_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|#^\[\]]')
_DRIVE_OR_HOME = re.compile(r"(?:[A-Za-z]:|~)[/\\]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_LONGEST_STEM = 80


def clean_folder(folder: str) -> str:
    """`Parent/Child` with no empty parts. The top level is the empty string."""
    parts = [one_line(part) for part in re.split(r"[/\\]", unicodedata.normalize("NFC", folder))]
    if ".." in parts:
        raise Refusal("INVALID_ARGUMENT", "A folder is a name inside the vault, such as Parent/Child, without '..'.")
    cleaned = "/".join(part for part in parts if part not in ("", "."))
    if len(cleaned) > limits.PATH_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say(
                "A folder's path has at most {path_characters} characters. Shorten it.",
                path_characters=limits.PATH_CHARACTERS,
            ),
        )
    return cleaned


def new_path(path: str) -> str:
    """A path for something new, which a folder on disk could show as well."""
    cleaned = clean_folder(path)
    if not cleaned:
        raise Refusal("INVALID_ARGUMENT", "The path is empty. Give one inside the vault, such as Projects/Plan.md.")
    if _DRIVE_OR_HOME.match(path) or _CONTROL.search(cleaned) or "/." in f"/{cleaned}":
        raise Refusal(
            "INVALID_ARGUMENT",
            "A path is a name inside the vault, such as Projects/Plan.md: no drive or home folder, no control"
            " characters, and no part that starts with a dot.",
        )
    return cleaned


def new_note_path(path: str) -> str:
    if path.rstrip().endswith(("/", "\\")):
        raise Refusal("INVALID_ARGUMENT", "That is a folder. Add the note's name, as in Projects/Plan.md.")
    return with_note_suffix(new_path(path))


def with_note_suffix(path: str, suffix: str = ".md") -> str:
    return path if is_note(path) else path + suffix


def is_note(path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES)


def has_extension(path: str) -> bool:
    return bool(_EXTENSION.search(path))


def lies_in(path: str, folder: str) -> bool:
    return folder_key(folder_of(path)).startswith(folder_key(folder))


def listing_order(path: str) -> tuple[list[str], str]:
    """The same on every database, with a folder's contents together."""
    return path.casefold().split("/"), path


def folder_key(folder: str) -> str:
    """Ends in a slash, so that one prefix test takes a folder with its children and not `Runs 2` with `Runs`."""
    return f"{fold_name(folder)}/" if folder else ""


def folder_and_parents(folder: str) -> list[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def path_key(path: str) -> str:
    """Paths that differ only in case would be one file on macOS and Windows."""
    return digest(unicodedata.normalize("NFC", path).casefold())


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def file_name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def without_note_suffix(path: str) -> str:
    return path.rpartition(".")[0] if is_note(path) else path


def file_name_for(title: str) -> str:
    stem = one_line(_UNFIT_FOR_FILE_NAME.sub(" ", unicodedata.normalize("NFC", title)))[:_LONGEST_STEM].strip(". ")
    return f"{stem or 'Untitled'}.md"


def numbered(path: str, number: int) -> str:
    """`Log.md` as `Log 2.md`."""
    stem = without_note_suffix(path)
    return f"{stem} {number}{path[len(stem) :]}" if number > 1 else path
