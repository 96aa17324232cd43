"""What all tables share: a vault, the read gate and, for those with a history, a version."""

import uuid
from functools import lru_cache
from typing import Any, ClassVar, Self, TypeVar

from django.apps import apps
from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models.vaults import Vault

Row = TypeVar("Row", bound=models.Model, covariant=True)


class State(models.TextChoices):
    LIVE = "live", _("Live")
    ARCHIVED = "archived", _("Archived")
    TRASHED = "trashed", _("In the trash")

    @property
    def verb(self) -> str:
        """What putting something into this state is called."""
        return {"live": "Restore", "archived": "Archive", "trashed": "Trash"}[self.value]

    def summary(self, what: str) -> str:
        """For the operation that puts `what` into this state."""
        if self is State.LIVE:
            return say("Restore {what}", what=what)
        return say("Archive {what}", what=what) if self is State.ARCHIVED else say("Trash {what}", what=what)


class Gate(models.Manager[Row]):
    def visible_to(self, actor: Actor) -> models.QuerySet[Row]:
        """The read gate. Every read starts here."""
        rows: models.QuerySet[Row] = _gated(self.model, actor.vault_id, actor.is_person).all()
        return rows


@lru_cache(maxsize=2048)
def _gated(model: type["InVault"], vault_id: int, is_person: bool) -> models.QuerySet[Any]:
    """Only ever copied. Building its conditions takes longer than most queries do."""
    rows = model.objects.filter(vault_id=vault_id)
    return rows if is_person else rows.filter(model.open_to_assistants())


def hidden_ids(*tables: str) -> RawSQL:
    """For `__in`. It is written out because every read has it, and the ORM is slow to build a subquery."""
    return RawSQL(" UNION ALL ".join(f'SELECT id FROM knowledge_{table} WHERE "is_hidden"' for table in tables), [])


class InVault(models.Model):
    vault = models.ForeignKey(Vault, on_delete=models.PROTECT, related_name="+", db_index=False, editable=False)

    objects: ClassVar[Gate[Self]] = Gate()

    class Meta:
        abstract = True

    @classmethod
    def open_to_assistants(cls) -> Q:
        """A row is hidden with any page or material that it points at, so a new table is safe without a thought."""
        return cls.open_by_own_columns()

    @classmethod
    def open_by_own_columns(cls) -> Q:
        test = Q(is_hidden=False) if issubclass(cls, Hideable) else Q()
        for field, target in references_of(cls).items():
            if issubclass(target, Hideable):
                test &= _unless_null(field, ~Q(**{f"{field.name}__in": hidden_ids(target.TABLE)}))
        return test


def references_of(model: type[models.Model]) -> dict["models.Field[Any, Any]", type["Tracked"]]:
    """Its foreign keys to tracked tables."""
    return {
        field: target
        for field in model._meta.concrete_fields
        if isinstance(target := field.related_model, type) and issubclass(target, Tracked)
    }


def _unless_null(field: "models.Field[Any, Any]", test: Q) -> Q:
    return Q(**{field.name: None}) | test if field.null else test


class Tracked(InVault):
    """A row that only an operation may write, so that each of its states is in the history."""

    TABLE: ClassVar[str]
    """Its name in changes and the feed, which outlives any renaming of the model."""
    UNRECORDED: ClassVar[tuple[str, ...]] = ()
    """Columns that only save work, and are left out of snapshots."""
    BLOCK_MAPS: ClassVar[tuple[str, ...]] = ()
    """Columns that hold a list of `BlockSpan`."""
    SEARCHED: ClassVar[tuple[str, ...]] = ()
    """The columns that `queries.rows.search_rows` looks in, a name first. A table with its own shelf has none."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    version = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def open_to_assistants(cls) -> Q:
        """It is also hidden with a hidden row of any other table that it points at."""
        test = cls.open_by_own_columns()
        for field, target in references_of(cls).items():
            if target is not cls and not issubclass(target, Hideable) and (theirs := target.open_to_assistants()):
                test &= _unless_null(field, Q(**{f"{field.name}__in": target.objects.filter(theirs).values("id")}))
        return test

    @classmethod
    def has_trash(cls) -> bool:
        states = next((field.choices for field in cls._meta.concrete_fields if field.name == "state"), None)
        return State.TRASHED in dict(states or ())


def tracked_models() -> list[type[Tracked]]:
    found = apps.get_app_config("knowledge").get_models()
    return [model for model in found if issubclass(model, Tracked) and not model._meta.proxy]


class Authored(Tracked):
    """`author` and `editor` are the first and the latest writer: kind, user, client, model and session."""

    author = models.JSONField(default=dict, editable=False)
    editor = models.JSONField(default=dict, editable=False)

    class Meta:
        abstract = True


class Hideable(Authored):
    """A page or material. `actions/hiding.py` keeps `is_hidden`: it lies in a hidden folder, or a source of it does."""

    is_hidden = models.BooleanField(default=False, editable=False)
    hidden_since = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True
