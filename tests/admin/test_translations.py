"""Every text of the admin has its Japanese. Add a missing one to the .po file, then run `make generate`."""

import io
import re

from babel.messages import extract, mofile, pofile
from django.utils import translation
from django.utils.translation import templatize

from knowledge.admin.wording import said
from tests.admin.message_ids import PACKAGE, message_ids

CATALOGUE = PACKAGE / "locale/ja/LC_MESSAGES/django.po"
KEYWORDS = extract.DEFAULT_KEYWORDS | {"gettext_lazy": None, "gettext_noop": None}


def messages_in_source():
    sources = [file.read_text(encoding="utf-8") for file in sorted(PACKAGE.rglob("*.py"))]
    for file in sorted(PACKAGE.rglob("*.html")):
        calls = re.findall(
            r"n?(?:gettext|_)\(u?(?:'.*?'|\".*?\")(?:, u?'.*?', count)?\)", templatize(file.read_text(encoding="utf-8"))
        )
        sources.append("\n".join(calls))
    found = (one[1] for source in sources for one in extract.extract("python", io.BytesIO(source.encode()), KEYWORDS))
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


def test_a_summary_is_translated_around_its_titles():
    summary = 'Undo: Merge topic "Edit {a}" into topic "B"'
    with translation.override("ja"):
        assert said(summary) == "取り消し：トピック「Edit {a}」をトピック「B」に統合"
    assert said(summary) == summary
