"""Which of a note's labels an assistant wrote, and whether a person has accepted them.

A note that an assistant made from a paper has one `LabelSet` in its `details`, which never changes. Each acceptance, of
that set or of a proposal, adds a set to its `curated`. A set names labels by what they say, so a label that a person
rewrites is the person's own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from knowledge.models import Page
from knowledge.text.folding import digest
from knowledge.text.labels import ParsedLabel

WRITTEN = "assistant_labels"
ACCEPTED = "accepted_labels"


class AnyLabel(Protocol):
    """A stored `Label` or a `ParsedLabel`."""

    @property
    def role(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def value(self) -> str: ...


@dataclass(frozen=True)
class LabelSet:
    """The labels that one assistant wrote at one time. As text, it says who did and who accepted them."""

    client: str
    keys: str = field(repr=False)
    """Each label's `label_key`, between spaces. `<block id>:<key>` holds only in that block, and a bare key in any."""
    accepted_by: str = ""

    @classmethod
    def written_by(cls, stamp: Mapping[str, str], keys: Iterable[str], accepted_by: str = "") -> "LabelSet":
        client, model = stamp.get("client") or "an assistant", stamp.get("model")
        return cls(f"{client} ({model})" if model else client, " ".join(dict.fromkeys(keys)), accepted_by)

    def holds(self, block_id: str, key: str) -> bool:
        keys = f" {self.keys} "
        return f" {key} " in keys or f" {block_id}:{key} " in keys

    def __str__(self) -> str:
        standing = f"accepted by {self.accepted_by}" if self.accepted_by else "not yet accepted"
        return f"labelled by {self.client}, {standing}"


def label_key(label: AnyLabel) -> str:
    return digest(f"{label.role}\n{label.name}\n{label.value}")[:10]


def label_sets(page: Page) -> list[LabelSet]:
    """The accepted sets in order, and then the one that waits, if there is one."""
    accepted = [LabelSet(**stored) for stored in page.curated.get(ACCEPTED, ())]
    written: dict[str, Any] | None = page.details.get(WRITTEN)
    if written and not any(one.keys == written["keys"] for one in accepted):
        return [*accepted, LabelSet(**written)]
    return accepted


def waiting_set(page: Page) -> LabelSet | None:
    return next((one for one in label_sets(page) if not one.accepted_by), None)


def label_origin(page: Page, block_id: str, label: AnyLabel) -> LabelSet | None:
    """The assistant's set that holds the label, or None. It reads only `page.details` and `page.curated`."""
    if not (sets := label_sets(page)):
        return None
    key = label_key(label)
    return next((one for one in sets if one.holds(block_id, key)), None)


def is_waiting(page: Page, block_id: str, label: AnyLabel) -> bool:
    """Whether the label is an assistant's that nobody has accepted, and so is no provenance yet."""
    origin = label_origin(page, block_id, label)
    return bool(origin and not origin.accepted_by)


def labels_by_set(page: Page) -> dict[LabelSet, list[tuple[str, ParsedLabel]]]:
    """The assistants' labels that are still in the text, each with its block id. It needs the whole page."""
    found: dict[LabelSet, list[tuple[str, ParsedLabel]]] = {}
    if label_sets(page):
        block_ids = page.block_ids
        for placed in page.parsed.labels:
            if origin := label_origin(page, block_ids[placed.block], placed.label):
                found.setdefault(origin, []).append((block_ids[placed.block], placed.label))
    return found


def describe_assistant_labels(page: Page) -> list[str]:
    """A line for each set, for the head of a reply about the page."""
    return [
        f"{len(labels)} of {len(page.parsed.labels)} labels: {origin}"
        + ("" if origin.accepted_by else "; they enter PROV once a person accepts them in the admin")
        for origin, labels in labels_by_set(page).items()
    ]
