"""What was imported from where, so that the next import knows each file again."""

from django.db import models

from knowledge.models.base import InVault, Tracked
from knowledge.models.materials import Material
from knowledge.models.pages import Page


class ImportedFolder(InVault):
    name = models.CharField(max_length=255)
    location = models.TextField(help_text="Where it was last imported from.")
    watched_by = models.TextField(blank=True, help_text="The person in whose name its changes are taken in, if any.")
    watched_from = models.CharField(max_length=32, blank=True, help_text="The data folder whose servers watch it.")
    fetches_web_pages = models.BooleanField(default=True, help_text="Whether its notes' sources are fetched.")
    encoding = models.CharField(max_length=40, blank=True, help_text="What was last given to --encoding.")
    patterns = models.JSONField(default=dict, help_text="What was last given to --exclude and --include.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "name"], name="one_imported_folder_per_name")]

    def __str__(self) -> str:
        return self.name


class ImportedFile(Tracked):
    """A file as last imported. A note's original bytes are the Blob with this `sha256`."""

    TABLE = "imported_file"

    folder = models.ForeignKey(ImportedFolder, on_delete=models.PROTECT, related_name="files", db_index=False)
    path = models.TextField()
    path_hash = models.CharField(max_length=64, help_text="Of the path, which a removed file gives up.")
    is_removed = models.BooleanField(default=False, help_text="It left a watched folder, and may come back.")
    sha256 = models.CharField(max_length=64)
    text_hash = models.CharField(max_length=64, blank=True, help_text="Of the body that the file gave.")
    title = models.TextField(blank=True, help_text="The title that the file gave.")
    page = models.ForeignKey(Page, null=True, on_delete=models.CASCADE, related_name="imported_files")
    material = models.ForeignKey(Material, null=True, on_delete=models.CASCADE, related_name="imported_files")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "path_hash"], name="one_record_per_file")]

    def __str__(self) -> str:
        return self.path
