"""Files and registered web pages, and the text read from them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Hideable, InVault, State
from knowledge.models.wording import WordingField


class MaterialType(models.TextChoices):
    PDF = "pdf", "PDF"
    DOCUMENT = "document"
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"
    DATA = "data"
    URL = "url", "Web page"
    OTHER = "other"


class Material(Hideable):
    """A file, stored once however often it is added, or a URL that a person registered."""

    TABLE = "material"

    type = models.CharField(max_length=16, choices=MaterialType, editable=False)
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)
    name = models.TextField()
    folder = models.TextField(blank=True)
    folder_key = models.TextField(blank=True, editable=False)
    paths = models.JSONField(default=list, editable=False, help_text="Where imported folders hold this file.")
    aliases = models.JSONField(
        default=list, editable=False, help_text="Its former names, and those it was added again under."
    )
    url = models.TextField(blank=True, editable=False)
    sha256 = models.CharField(max_length=64, editable=False, help_text="Of the file's bytes, or of the URL.")
    size = models.BigIntegerField(default=0, editable=False)
    mime_type = models.CharField(max_length=200, blank=True, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("material"), _("materials")
        indexes = [
            models.Index(fields=["vault", "state", "-created_at"], name="material_by_date"),
            # Not unique: an assistant that adds a copy of a hidden file must not learn that it was there.
            models.Index(fields=["vault", "sha256"], name="material_by_content"),
            models.Index(fields=["id"], condition=models.Q(is_hidden=True), name="hidden_material"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.name

    @property
    def kind(self) -> str:
        return self.type

    @property
    def source_id(self) -> str:
        return f"url:{self.url}" if self.url else f"{self.type}:{self.id}"


class Extraction(InVault):
    """How reading a material ended: with text, or with a `cause`. A material without one has not been read yet."""

    material = models.OneToOneField(Material, on_delete=models.CASCADE, related_name="extraction")
    cause = models.CharField(max_length=32, blank=True)
    message = models.TextField(blank=True, help_text="Why there is no text, or what is missing from it.")
    message_wording = WordingField(default=dict, editable=False)
    title = models.TextField(blank=True)
    method = models.CharField(max_length=64, blank=True)
    characters = models.BigIntegerField(default=0)
    text_hash = models.CharField(max_length=64, blank=True)
    read_at = models.DateTimeField(auto_now=True)


class WebSnapshot(InVault):
    """A web page as it was first fetched, which citations are checked against. Its bytes are a stored file."""

    material = models.OneToOneField(Material, on_delete=models.CASCADE, related_name="snapshot")
    sha256 = models.CharField(max_length=64)
    content_type = models.TextField(blank=True)
    fetched_at = models.DateTimeField(auto_now_add=True)


class TextPart(InVault):
    """A PDF's page, or a stretch of a text without pages. A material's parts, joined, are its whole text."""

    material = models.ForeignKey(Material, on_delete=models.CASCADE, related_name="parts", db_index=False)
    position = models.PositiveIntegerField()
    page = models.PositiveIntegerField(null=True)
    label = models.TextField(blank=True, help_text="The printed page number, where it differs.")
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["material", "position"], name="one_part_per_position")]
