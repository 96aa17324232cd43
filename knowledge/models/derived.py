"""Rows read out of pages. They have no history, and `reindex` rebuilds them."""

from django.db import models

from knowledge.models.base import InVault
from knowledge.models.materials import Material
from knowledge.models.pages import Page
from knowledge.text.folding import KEY_LENGTH
from knowledge.text.labels import label_text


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


class Label(OnPage):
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

    class Meta:
        indexes = [models.Index(fields=["vault", "entity_id"], name="label_by_entity")]

    @property
    def text(self) -> str:
        return label_text(self.name, self.value)


class Todo(OnPage):
    block_id = models.CharField(max_length=64)
    text = models.TextField()
    done = models.BooleanField()
    urls = models.JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=["vault", "done"], name="todo_by_state")]


class Tag(OnPage):
    name = models.TextField()
    key = models.CharField(max_length=KEY_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["vault", "key"], name="tag_by_key")]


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
