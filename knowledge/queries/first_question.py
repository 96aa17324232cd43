"""What `setup` learns from a vault's notes: a question that they answer, and their language."""

import re

from django.db.models import Count

from knowledge.actor import Actor
from knowledge.models import Label, Page, PageKind
from knowledge.queries.pages import live_pages
from knowledge.text.folding import clip
from knowledge.text.language import language_of
from knowledge.text.tokens import STOP_WORDS

_SAMPLE = 100
_QUESTIONS = {
    ("ja", True): "「{}」はどんな条件で行いましたか？",
    ("ja", False): "「{}」について、ノートには何と書いてありますか？",
    ("", True): 'What conditions did I use in "{}"?',
    ("", False): 'What do my notes say about "{}"?',
}


def first_question(actor: Actor) -> tuple[str, Page] | None:
    """About a recent note that states conditions, if there is one."""
    notes = list(live_pages(actor).filter(kind=PageKind.NOTE).order_by("-date", "id")[:_SAMPLE])
    labels = dict(Label.objects.filter(page__in=notes).values_list("page").annotate(Count("id")))

    def conditions(note: Page) -> int:
        return min(8, labels.get(note.id, 0) + len(note.parsed.values))

    short = [note for note in notes if len(note.body) < 20_000] or notes[:1]
    if not short:
        return None
    note = max(short, key=lambda note: (conditions(note), min(len(note.body), 500)))
    question = _QUESTIONS["ja" * (language_of(note.body) == "ja"), conditions(note) > 1]
    return question.format(clip(note.title, 100)), note


def is_mostly_not_english(actor: Actor) -> bool:
    bodies = live_pages(actor).filter(kind=PageKind.NOTE).order_by("id").values_list("body", flat=True)[:_SAMPLE]
    verdicts = [verdict for body in bodies if (verdict := _is_english(body[:4000])) is not None]
    return sum(verdicts) * 2 < len(verdicts)


def _is_english(text: str) -> bool | None:
    """None for a note of too few words to tell."""
    if language := language_of(text):
        return language == "en"
    letters = re.findall(r"[^\W\d_]", text)
    if sum(not letter.isascii() for letter in letters) * 2 > len(letters):
        return False
    words = re.findall(r"[^\W\d_]{3,}", text.lower())
    return sum(word in STOP_WORDS for word in words) * 50 > len(words) if len(words) >= 20 else None
