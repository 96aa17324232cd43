"""Rows read out of pages. They have no history, and `reindex` rebuilds them."""

from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from knowledge.models.base import InVault
from knowledge.models.materials import Material
from knowledge.models.pages import Page
from knowledge.text.amounts import Amount, amount_of_label
from knowledge.text.folding import KEY_LENGTH, digest, key_of
from knowledge.text.labels import label_text
from knowledge.text.number_styles import NumberStyle

if TYPE_CHECKING:
    from knowledge.text.prose.owners import ReadValue


class OnPage(InVault):
    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="%(class)ss")
    position = models.PositiveIntegerField()

    class Meta:
        abstract = True


class Step(OnPage):
    """`text` is what follows the title, as Markdown."""

    block_id = models.CharField(max_length=64)
    title = models.TextField()
    text = models.TextField()


class Listed(OnPage):
    """Its page's date and folder are repeated here, so that a list across notes is one walk along an index."""

    date = models.DateTimeField(default=timezone.now)
    folder_key = models.TextField(default="")
    folder_start = models.CharField(max_length=KEY_LENGTH, default="", help_text="As much of that as an index holds.")

    class Meta:
        abstract = True


class Label(Listed):
    """Labels with one `entity_id` name the same thing. `key` is their folded text."""

    block_id = models.CharField(max_length=64)
    step = models.PositiveIntegerField(null=True)
    role = models.CharField(max_length=16)
    name = models.TextField()
    value = models.TextField()
    subject = models.TextField()
    made_by = models.TextField(help_text="The target of a wikilink in the value.")
    key = models.CharField(max_length=KEY_LENGTH)
    entity_id = models.CharField(max_length=32)
    subject_id = models.CharField(max_length=32, default="", help_text="The `entity_id` of its subject.")
    is_listed = models.BooleanField(default=False, help_text="The first use of its entity in a live note.")
    uses = models.PositiveIntegerField(default=0, help_text="If listed, how often the note names the entity.")
    is_condition = models.BooleanField(default=False, help_text="It has a measure, and is in a live note.")
    measure = models.CharField(max_length=KEY_LENGTH, default="", help_text="`temperature` for `Sintering temp.`")
    qualified_name = models.CharField(max_length=KEY_LENGTH, default="", help_text="If the name says more than that.")
    dimension = models.CharField(max_length=KEY_LENGTH, default="", help_text="Base units. Empty for mere text.")
    low = models.FloatField(null=True, help_text="In base units. It differs from `high` in a range.")
    high = models.FloatField(null=True)
    is_in_degrees = models.BooleanField(default=False, help_text="Written in °C or °F.")
    number_style = models.CharField(max_length=8, default="", help_text="How its note writes decimals.")

    read: "ReadValue | None" = None
    """Set on a stand-in for a value that was read from the text. Such a label is never saved."""

    class Meta:
        # The conditions are flags because SQLite passes over a partial index that it must match to a parameter.
        indexes = [
            models.Index(
                fields=["vault", "entity_id", "-date", "page", "folder_start"],
                condition=Q(is_listed=True),
                name="label_by_entity",
            ),
            models.Index(
                fields=[
                    "vault",
                    "measure",
                    "dimension",
                    "-date",
                    "page",
                    "low",
                    "high",
                    "is_in_degrees",
                    "folder_start",
                ],
                condition=Q(is_condition=True),
                name="label_by_measure",
            ),
        ]

    @property
    def text(self) -> str:
        return label_text(self.name, self.value)

    @cached_property
    def amount(self) -> Amount | None:
        is_attribute = self.role == "attribute"
        return amount_of_label(self.name, self.value, NumberStyle(self.number_style)) if is_attribute else None


class EntityCount(InVault):
    """How many live notes name an entity, and how often."""

    entity_id = models.CharField(max_length=32)
    role = models.CharField(max_length=16)
    key = models.CharField(max_length=KEY_LENGTH)
    notes = models.IntegerField()
    uses = models.IntegerField()
    is_hidden = models.BooleanField(help_text="Hidden notes are counted apart.")

    class Meta:
        abstract = True

    @classmethod
    def open_to_assistants(cls) -> Q:
        return Q(is_hidden=False)


class FolderEntityCount(EntityCount):
    """In one folder, without its children. A path can be too long for an index, so two digests stand in for it."""

    folder_key = models.TextField()
    folder_digest = models.CharField(max_length=32)
    top_folder_digest = models.CharField(max_length=32)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["vault", "top_folder_digest", "folder_digest", "entity_id", "is_hidden"],
                name="one_count_per_folder",
            )
        ]

    @staticmethod
    def place_of(folder_key: str) -> dict[str, str]:
        top = folder_key.partition("/")[0]
        return {"top_folder_digest": digest(top)[:16], "folder_digest": digest(folder_key)[:32]}


class VaultEntityCount(EntityCount):
    """The sum over all folders."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "entity_id", "is_hidden"], name="one_count_per_vault")]
        indexes = [models.Index(fields=["vault", "-notes", "-uses", "entity_id"], name="entity_by_use")]


class Todo(Listed):
    block_id = models.CharField(max_length=64)
    text = models.TextField()
    done = models.BooleanField()
    in_progress = models.BooleanField(default=False)
    urls = models.JSONField(default=list)
    is_listed = models.BooleanField(default=False, help_text="In a live note.")

    class Meta:
        indexes = [
            models.Index(
                fields=["vault", "-date", "page", "position", "done", "folder_start"],
                condition=Q(is_listed=True),
                name="todo_by_date",
            )
        ]


class Tag(OnPage):
    name = models.TextField()
    key = models.CharField(max_length=KEY_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["vault", "key"], name="tag_by_key")]


class Property(OnPage):
    """A front matter field, to filter by. Each has a row for its name, and one for `name=value` for each value."""

    key = models.CharField(max_length=KEY_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["vault", "key"], name="property_by_key")]

    @staticmethod
    def key_for(name: str, value: str = "") -> str:
        return key_of(f"{name.strip()}={value.strip().removeprefix('[[').removesuffix(']]')}")


class LinkType(models.TextChoices):
    CITES = "cites"
    DERIVED_FROM = "derived_from"
    MENTIONS = "mentions"
    EMBEDS = "embeds"
    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"


LINEAGE_TYPES = (LinkType.CITES, LinkType.DERIVED_FROM, LinkType.SUPPORTS, LinkType.EMBEDS)


class Link(OnPage):
    """A link as written. It meets its target through `key` when read, so the target may appear or move later."""

    block_id = models.CharField(max_length=64)
    type = models.CharField(max_length=16, choices=LinkType)
    target = models.TextField()
    anchor = models.TextField(help_text="A heading or ^block of the target.")
    text = models.TextField(help_text="A wikilink's alias, or the passage that a citation quotes.")
    key = models.CharField(max_length=KEY_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["vault", "key"], name="link_by_key")]


class Name(InVault):
    """Something a link can call a page or material. Where names compete, the lower `rank` wins."""

    ID, PATH, TITLE, ALIAS = range(4)

    page = models.ForeignKey(Page, null=True, on_delete=models.CASCADE, related_name="names")
    material = models.ForeignKey(Material, null=True, on_delete=models.CASCADE, related_name="names")
    rank = models.PositiveSmallIntegerField()
    name = models.TextField()
    key = models.CharField(max_length=KEY_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["vault", "key"], name="name_by_key")]

    @property
    def owner(self) -> Page | Material:
        owner = self.page or self.material
        assert owner is not None
        return owner
