"""The words of the admin for what the rest of the program stores as codes or says in English."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from knowledge.actor import ActorKind
from knowledge.messages import Message, translated
from knowledge.models import Operation

SECTIONS: dict[str, Any] = {
    "note": _("Notes"),
    "topic": _("Topics"),
    "answer": _("Q&A pages"),
    "claim": _("Claims"),
    "insight": _("Insights"),
}
KINDS: dict[str, Any] = {
    "note": _("Note"),
    "topic": _("Topic"),
    "answer": _("Q&A"),
    "claim": _("Claim"),
    "insight": _("Insight"),
    "pdf": "PDF",
    "document": _("Document"),
    "image": _("Image"),
    "audio": _("Audio"),
    "video": _("Video"),
    "data": _("Data"),
    "url": _("Web page"),
    "reference": _("Reference"),
    "other": _("File"),
    "memory": _("Memory"),
    "mindmap": _("Mind map"),
    "reasoning": _("Goals and decisions"),
    "outside": _("Not in the vault"),
    "material": _("Material"),
    "tool": _("Tool"),
    "output": _("Output"),
    "attribute": _("Condition"),
    "contradicted": _("Judged contradicted"),
    "not-in-source": _("Judged not in the source"),
    "unclear": _("Judged unclear"),
    "flagged": _("Flagged"),
    "stale": _("Source changed"),
    "figure-not-found": _("Figure not found"),
    "figure-misplaced": _("Figure misplaced"),
    "name-not-found": _("Name not found"),
    "opposite": _("Opposite of the source"),
    "quotation-cut": _("Quotation cuts off a negation"),
    "frame-contradicted": _("Frame against its evidence"),
    "passage-not-found": _("Passage not found"),
    "source-missing": _("Missing source"),
    "source-unreadable": _("Source unreadable"),
}
FIELDS: dict[str, Any] = {
    "body": _("Text"),
    "title": _("Title"),
    "name": _("Name"),
    "folder": _("Folder"),
    "path": _("Path"),
    "date": _("Date"),
    "state": _("State"),
    "sources": _("Sources"),
    "details": _("Details"),
    "curated": _("Details"),
    "outcome": _("Decision"),
}
FACTS: dict[str, Any] = {
    "status": _("State"),
    "notCorroborated": _("Why a candidate"),
    "evidence": _("Evidence"),
    "epistemicStatus": _("Certainty"),
    "type": _("Type"),
    "level": _("Level"),
    "claimRole": _("Role"),
    "statementForm": _("Form"),
    "confidence": _("Confidence"),
}

_ID = r"(?:[a-z]+:)?[0-9a-f]{8}-[0-9a-f-]{27}"
_IDS = re.compile(rf" \((?:(?:noteId|id): )?{_ID}\)| in operation {_ID}")


def said(text: str) -> str:
    """A message in the person's language, without the ids that only assistants need.

    Any other text, such as a summary that an earlier version stored, keeps its words.
    """
    text = text if isinstance(text, str) else str(text)
    return translated(text, gettext) if isinstance(text, Message) else _IDS.sub("", text)


def writer(who: Operation | Mapping[str, str]) -> str:
    if isinstance(who, Operation):
        who = {"kind": who.actor_kind, "user": who.user, "client": who.client, "model": who.model}
    user, client, model = (who.get(name, "") for name in ("user", "client", "model"))
    if who.get("kind") == ActorKind.PERSON:
        return user if client in ("", "admin") else f"{user} ({client})"
    return gettext("%(client)s for %(user)s") % {"client": f"{client} ({model})" if model else client, "user": user}


def moment(when: datetime) -> str:
    return f"{timezone.localtime(when):%Y-%m-%d %H:%M}"
