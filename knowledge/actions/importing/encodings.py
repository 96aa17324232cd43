"""The encoding that a person gives for a folder's files that are not in Unicode."""

import codecs

from knowledge.actions.jobs import queue_reading
from knowledge.messages import say
from knowledge.models import ImportedFolder, Material, MaterialType
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

# Files that go by these names hold Windows' additions, such as ① and €.
_SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "gb2312": "gb18030", "iso8859-1": "cp1252"}


def known_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise Refusal(
            "INVALID_ARGUMENT",
            say("There is no encoding {name}. Give one such as cp1250, gbk or shift_jis.", name=repr(clip(name, 40))),
        ) from None
    return _SUPERSETS.get(codec := codecs.lookup(name).name, codec)


def remember_encoding(folder: ImportedFolder, encoding: str | None) -> None:
    """None keeps what was given before. Files that were read by a guess are read again."""
    if encoding is not None and encoding != folder.encoding:
        folder.encoding = encoding
        folder.save(update_fields=["encoding"])
        files = Material.objects.filter(
            imported_files__folder=folder, type__in=(MaterialType.DOCUMENT, MaterialType.DATA)
        )
        queue_reading(list(files.distinct()), again=True)
