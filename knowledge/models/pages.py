from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Hideable, State
from knowledge.text.block_ids import BlockSpan, ids_at
from knowledge.text.front_matter import FrontMatter
from knowledge.text.notes import ALIAS_KEYS, ParsedNote, front_matter_of, parse_note, title_of


class PageKind(models.TextChoices):
    NOTE = "note"
    TOPIC = "topic"
    ANSWER = "answer", "Q&A"
    CLAIM = "claim"
    INSIGHT = "insight"


DRAWN = (PageKind.CLAIM, PageKind.INSIGHT)
ASTERISM_TYPES = ("judgment", "rule", "interpretation", "observation")


class Page(Hideable):
    """A note or a knowledge page. It is known by its id, never by its title."""

    TABLE = "page"
    UNRECORDED = ("tail",)
    BLOCK_MAPS = ("blocks",)

    kind = models.CharField(max_length=16, choices=PageKind, editable=False)
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)
    title = models.TextField()
    body = models.TextField(blank=True, help_text="Markdown, exactly as given.")
    blocks = models.JSONField(default=list, editable=False, help_text="A BlockSpan for each block of the body.")
    sources = models.JSONField(default=list, editable=False, help_text="What a knowledge page rests on: id and basis.")
    details = models.JSONField(default=dict, editable=False, help_text="The fields that only its kind has.")
    curated = models.JSONField(default=dict, editable=False, help_text="Such fields that only a person sets.")
    date = models.DateTimeField(default=timezone.now)
    folder = models.TextField(blank=True)
    path = models.TextField(blank=True, editable=False, help_text="Folder and file name. Only notes have one.")
    folder_key = models.TextField(blank=True, editable=False)
    path_key = models.CharField(max_length=64, blank=True, editable=False)
    belongs_to_person = models.BooleanField(default=False, editable=False, help_text="Protected as a whole.")
    touched_by_person = models.BooleanField(default=False, editable=False, help_text="A person has written to it.")
    tail = models.JSONField(null=True, editable=False, help_text="What an append to a long body has to read again.")

    _parsed: tuple[str, ParsedNote] | None = None
    row_changes: object = None
    """Set by `actions/derived.py` before the vault's lock is taken, and used up by the next save."""

    class Meta:
        indexes = [
            models.Index(fields=["vault", "kind", "state", "-date", "-id"], name="page_by_date"),
            models.Index(fields=["vault", "folder_key", "state", "-date"], name="page_by_folder"),
            models.Index(fields=["vault", "state", "-updated_at"], name="page_by_change"),
            models.Index(fields=["id"], condition=Q(is_hidden=True), name="hidden_page"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["vault", "path_key"],
                condition=~Q(path_key="") & ~Q(state="trashed"),
                name="one_page_per_path",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def source_id(self) -> str:
        return str(self.id)

    @property
    def spans(self) -> list[BlockSpan]:
        return [BlockSpan(*entry) for entry in self.blocks]

    @property
    def parsed(self) -> ParsedNote:
        if self._parsed is None or self._parsed[0] != self.body:
            self._parsed = (self.body, parse_note(self.body))
        return self._parsed[1]

    @property
    def front_matter(self) -> FrontMatter:
        """As in `parsed`, but without reading the rest of the body."""
        is_parsed = self._parsed is not None and self._parsed[0] == self.body
        return self.parsed.front_matter if is_parsed else front_matter_of(self.body)

    @property
    def aliases(self) -> list[str]:
        return self.front_matter.every(*ALIAS_KEYS)

    @property
    def written_title(self) -> str:
        """As in `parsed`, but without reading the rest of the body."""
        is_parsed = self._parsed is not None and self._parsed[0] == self.body
        return self.parsed.title if is_parsed else title_of(self.body)

    @property
    def block_ids(self) -> list[str]:
        """The id of each of `parsed.blocks`."""
        return ids_at(self.spans, self.parsed.blocks)

    @property
    def source_ids(self) -> list[str]:
        return [entry["id"] for entry in self.sources]

    @property
    def cited_ids(self) -> list[str]:
        """The ids in the body's citations, as written. A claim or insight rests only on what its task gave it."""
        if self.kind in DRAWN or ("[[source:" not in self.body and "@" not in self.body):
            return []
        return list(dict.fromkeys(link.reference.target for link in self.parsed.links if link.type == "cites"))

    def remember_parse(self, parsed: ParsedNote) -> None:
        """Keep a reading of the current body that was made before the vault's lock was taken."""
        self._parsed = (self.body, parsed)


class Note(Page):
    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("note"), _("notes")


class Topic(Page):
    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("topic"), _("topics")


class Answer(Page):
    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("Q&A page"), _("Q&A pages")


class Claim(Page):
    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("claim"), _("claims")


class Insight(Page):
    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("insight"), _("insights")
