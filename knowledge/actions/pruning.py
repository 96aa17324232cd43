"""Letting old snapshots go, for those who ask for it. The record of who did what stays."""

from datetime import timedelta
from itertools import chain

from django.db.models import Max
from django.utils import timezone

from knowledge.actions.operation import vault_lock
from knowledge.models import Blob, Change, ImportedFile, Operation, Proposal, Vault
from knowledge.models.blobs import delete_blobs
from knowledge.models.snapshots import hashes_in


def prune_history(vault_id: int, days: int) -> int:
    """Move the vault's horizon up to `days` ago. Returns how many operations can no longer be undone for it."""
    with vault_lock(vault_id):
        operations = Operation.objects.filter(vault_id=vault_id)
        horizon = Vault.objects.get(id=vault_id).history_horizon
        old = operations.filter(number__gt=horizon, at__lt=timezone.now() - timedelta(days=days))
        if not (new_horizon := old.aggregate(last=Max("number"))["last"]):
            return 0
        pruned = operations.filter(number__gt=horizon, number__lte=new_horizon)
        Change.objects.filter(operation__in=pruned).update(before=None, after=None)
        Vault.objects.filter(id=vault_id).update(history_horizon=new_horizon)
        drop_unneeded_blobs(vault_id)
        return pruned.count()


def drop_unneeded_blobs(vault_id: int) -> None:
    """Call it under the vault's lock."""
    stored = Blob.objects.filter(vault_id=vault_id).values_list("sha256", flat=True)
    delete_blobs(vault_id, set(stored) - _needed_blobs(vault_id))


def _needed_blobs(vault_id: int) -> set[str]:
    proposed = Proposal.objects.filter(vault_id=vault_id).values_list("changes", flat=True)
    pairs = chain(
        [(change["before"], change["after"]) for changes in proposed for change in changes],
        Change.objects.filter(operation__vault_id=vault_id).values_list("before", "after").iterator(2000),
    )
    needed = set(ImportedFile.objects.filter(vault_id=vault_id).values_list("sha256", flat=True))
    for snapshot in (side for pair in pairs for side in pair if side):
        # An import record names its note's original bytes in a field of its own.
        needed.update(hashes_in(snapshot), filter(None, [snapshot["fields"].get("sha256")]))
    return needed
