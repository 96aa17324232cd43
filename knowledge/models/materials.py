"""Files and registered web pages, and the text read from them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Hideable, InVault, State
from knowledge.models.wording import WordingField
from knowledge.text.folding import clip, digest, fold
from knowledge.text.references.fields import Fields, identities, label


class MaterialType(models.TextChoices):
    PDF = "pdf", "PDF"
    DOCUMENT = "document"
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"
    DATA = "data"
    URL = "url", "Web page"
    REFERENCE = "reference"
    OTHER = "other"


MATCH_KEY = "match:"
WITH_FILE = models.Q(url="") & ~models.Q(type=MaterialType.REFERENCE)


class Material(Hideable):
    """A file, stored once however often it is added, a URL that a person registered, or a bibliography's entry.

    `actions/references/joining.py` works out the last three columns from the others, the file and the entries that
    match.
    """

    TABLE = "material"
    UNRECORDED = ("read_reference", "reference", "joined_to")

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
    entry = models.JSONField(default=dict, editable=False, help_text="Its library, fields and files, as last imported.")
    reference_edits = models.JSONField(default=dict, editable=False, help_text="The fields that a person has set.")
    table_layout = models.JSONField(default=dict, editable=False, help_text="What a person has said of its tables.")
    read_reference = models.JSONField(default=dict, editable=False, help_text="What the file says of itself.")
    reference = models.JSONField(default=dict, editable=False, help_text="The reference that holds, in CSL-JSON.")
    joined_to = models.UUIDField(null=True, editable=False, help_text="The material that stands for this entry.")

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
        """A paper goes by its authors, year and title."""
        return label(self.reference) if self.reference.get("title") else self.name

    @property
    def full_title(self) -> str:
        doi = self.reference.get("DOI")
        return clip(self.title, 250) + (f" doi:{doi}" if doi else "")

    @property
    def has_file(self) -> bool:
        return not self.url and self.type != MaterialType.REFERENCE

    @property
    def own_reference(self) -> Fields:
        """Without what it gets by being joined."""
        return {
            name: value
            for name, value in (self.read_reference | self.entry.get("fields", {}) | self.reference_edits).items()
            if value
        }

    @property
    def match_keys(self) -> list[str]:
        """By which an entry and its file find each other, the surest first. They are stored as Names."""
        is_paper = self.type in (MaterialType.PDF, MaterialType.DOCUMENT)
        places = [
            fold(path).split("/") for path in (self.paths or [self.name] if is_paper else self.entry.get("files", ()))
        ]
        known = [
            *("path " + "/".join(parts[-2:]) for parts in places if parts[1:]),
            *identities(self.own_reference),
            *(f"name {parts[-1]}" for parts in places),
        ]
        return [f"{MATCH_KEY}{one.partition(' ')[0]}:{digest(one)[:32]}" for one in dict.fromkeys(known)]

    @property
    def citation_keys(self) -> list[str]:
        return [] if self.joined_to else list(self.reference.get("custom", {}).get("keys", ()))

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
    first_text_hash = models.CharField(
        max_length=64, blank=True, help_text="Verdicts rest on it, so they outlast a better reader."
    )
    read_at = models.DateTimeField(auto_now=True)


class StoredTables(InVault):
    """The tables of a data file, packed, so that a question need not read the file again."""

    material = models.OneToOneField(Material, on_delete=models.CASCADE, related_name="+")
    layout = models.JSONField(default=dict, help_text="The material's, when they were read.")
    data = models.BinaryField()


class FormerText(InVault):
    """A material's text before a newer reader read it otherwise. Passages that were quoted from it are found by it."""

    material = models.ForeignKey(Material, on_delete=models.CASCADE, related_name="former_texts")
    text = models.TextField()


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
