"""Every text of the admin has its Japanese. Add a missing one to the .po file, then run `make generate`."""

import io
import re

from babel.messages import extract, mofile, pofile
from django.utils import translation
from django.utils.translation import templatize

from knowledge.actions.knowledge import merge_topics
from knowledge.actions.undo import undo_operation
from knowledge.admin.wording import said
from knowledge.models import Operation
from tests.admin.message_ids import PACKAGE, Source, message_ids, sources

CATALOGUE = PACKAGE / "locale/ja/LC_MESSAGES/django.po"
KEYWORDS = extract.DEFAULT_KEYWORDS | {"gettext_lazy": None, "gettext_noop": None}


def messages_in_source():
    texts = [file.read_text(encoding="utf-8") for file in sorted(PACKAGE.rglob("*.py"))]
    for file in sorted(PACKAGE.rglob("*.html")):
        calls = re.findall(
            r"n?(?:gettext|_)\(u?(?:'.*?'|\".*?\")(?:, u?'.*?', count)?\)", templatize(file.read_text(encoding="utf-8"))
        )
        texts.append("\n".join(calls))
    found = (one[1] for text in texts for one in extract.extract("python", io.BytesIO(text.encode()), KEYWORDS))
    return [*(one if isinstance(one, str) else tuple(one[:2]) for one in found), *message_ids()]


def translations(catalogue):
    return {first(message.id): first(message.string) for message in catalogue if message.id}


def first(forms):
    return forms if isinstance(forms, str) else forms[0]


def test_every_text_is_translated_with_its_placeholders_and_compiled():
    with CATALOGUE.open("rb") as source, CATALOGUE.with_suffix(".mo").open("rb") as compiled:
        catalogue = pofile.read_po(source)
        assert translations(mofile.read_mo(compiled)) == translations(catalogue)
    own = [message for message in catalogue if message.id and "unfold" not in message.auto_comments]
    assert translations(own).keys() == set(map(first, messages_in_source()))
    for english, japanese in translations(catalogue).items():
        placeholders = [
            set(re.findall(r"%\(\w+\)s|%s|\{\w+(?::[^}]*)?\}|\{\{|\}\}", text)) for text in (english, japanese)
        ]
        assert (bool(japanese), placeholders[0]) == (True, placeholders[1]), english


def test_no_refusal_or_summary_is_put_together_in_english():
    assert {source.name: lines for source in sources() if (lines := source.untranslatable())} == {}
    faulty = Source("faulty.py", 'def act():\n    raise Refusal("NOT_FOUND", f"No {thing}.")')
    assert faulty.untranslatable() == [2]


def test_a_stored_summary_is_translated_around_its_titles(lab):
    kept, absorbed = lab.topic("B", "One."), lab.topic("Edit {a}", "Two.")
    merged = merge_topics(lab.person, str(kept.id), [str(absorbed.id)], "Both.").outcome.operation
    undo_operation(lab.person, merged.id)
    summary = Operation.objects.latest("number").summary
    with translation.override("ja"):
        assert said(summary) == "取り消し：トピック「Edit {a}」をトピック「B」に統合"
    assert said(summary) == summary == 'Undo: Merge topic "Edit {a}" into topic "B"'


def test_a_summary_that_was_stored_without_its_id_still_shows(lab, browser):
    lab.note("Run")
    Operation.objects.update(summary='Create note "Run {0}"', summary_wording={})
    assert (
        "Create note &quot;Run {0}&quot;" in browser.get("/admin/knowledge/operation/", HTTP_ACCEPT_LANGUAGE="ja").text
    )
