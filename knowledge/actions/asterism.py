"""The ledger of what each Asterism dataset has accepted."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from knowledge.actions.operation import operation
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Operation, PageKind, SentRecord
from knowledge.queries.asterism import sent_basis
from knowledge.queries.knowledge import of_kinds
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in

# exported_at is cut to milliseconds.
_ROUNDING = timedelta(milliseconds=1)


@dataclass
class Marked:
    marked: int = 0
    already_sent: int = 0
    unknown: list[str] = field(default_factory=list)
    edited_since: list[str] = field(default_factory=list)
    operation: Operation | None = None


def mark_sent(actor: Actor, page_ids: Sequence[str], dataset: str, exported_at: datetime | None = None) -> Marked:
    """A page that was edited after `exported_at` is not what the dataset got, so it stays unsent."""
    result, dataset = Marked(), dataset.strip()
    wanted = {id_in(page_id) or page_id: page_id for page_id in page_ids}
    with operation(
        actor, "mark_sent", say('Mark as sent to Asterism dataset "{dataset}"', dataset=clip(dataset, 100))
    ) as recorder:
        ids = [identity for identity in wanted if isinstance(identity, uuid.UUID)]
        pages = of_kinds(actor, [PageKind.CLAIM, PageKind.TOPIC]).in_bulk(ids)
        records = SentRecord.objects.visible_to(actor).in_bulk([uuid.uuid5(page_id, dataset) for page_id in pages])
        changed = []
        for identity, page_id in wanted.items():
            if not (page := pages.get(identity)):
                result.unknown.append(page_id)
                continue
            record_id = uuid.uuid5(page.id, dataset)
            record = records.get(record_id) or SentRecord(id=record_id, page=page, dataset=dataset)
            if record.basis == sent_basis(page):
                result.already_sent += 1
            elif exported_at and page.updated_at > exported_at + _ROUNDING:
                result.edited_since.append(page_id)
            else:
                record.basis = sent_basis(page)
                changed.append(record)
        recorder.save(*changed)
    result.marked, result.operation = len(changed), recorder.recorded
    return result
