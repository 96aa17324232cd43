from django.db import models

from knowledge.models.base import Authored, State


class Folder(Authored):
    """A folder that was asked for by name, so that it is there while empty. No note depends on such a row."""

    TABLE = "folder"

    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)
    path = models.TextField()
    folder_key = models.TextField(editable=False)

    class Meta:
        indexes = [models.Index(fields=["vault", "state"], name="folder_by_state")]

    def __str__(self) -> str:
        return self.path
