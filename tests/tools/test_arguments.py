import json

import pytest

from knowledge.actions.notes import edit_note
from knowledge.actions.vaults import set_switches
from knowledge.models import Page
from tests.lab import marker, refused


def test_values_sent_as_strings_are_decoded_by_their_declared_type(lab):
    source = lab.note("Source")
    reply = lab("create_note", title="T", body="b", citations=json.dumps([{"id": str(source.id)}]))
    assert f"[[source:{source.id}]]" in Page.objects.get(id=marker("noteId", reply)).body
    assert len(lab.titles_found(kind="note", limit="1")) == 1


def test_the_string_false_confirms_nothing(lab):
    set_switches(lab.person, {"assistants_edit_directly": True})
    reply = lab("create_note", title="T", body="b")
    edit_note(lab.person, marker("noteId", reply), body="later work")
    with refused("CONFIRM_REQUIRED"):
        lab("undo_operation", operationId=marker("operationId", reply), confirm="false")


@pytest.mark.parametrize("text", ["[110]", "null", "true", '{"a": 1}', "1.50"])
def test_text_that_looks_like_json_stays_text(lab, text):
    page = Page.objects.get(id=marker("noteId", lab("create_note", title=text, body=text, folder=text)))
    assert (page.title, page.body, page.folder) == (text, text, text)


def test_empty_options_are_absent_and_an_empty_required_one_is_named(lab):
    lab.note("Anneal")
    assert lab.titles_found("anneal", kind="", folder=None, limit="", offset="null") == ["Anneal"]
    with refused("INVALID_ARGUMENT", "title is missing or empty"):
        lab("create_note", title=" ", body="b")


def test_a_misspelt_argument_is_refused_with_the_valid_names(lab):
    with refused("INVALID_ARGUMENT", "include_done.*includeDone"):
        lab("list_todos", include_done=True)
    with refused("INVALID_ARGUMENT", "citations.0.name.*id .required., title"):
        lab("create_note", title="T", body="b", citations=[{"id": "x", "name": "y"}])


@pytest.mark.parametrize(
    "arguments",
    [{"limit": 0}, {"limit": "many"}, {"limit": True}, {"kind": "memo"}, {"since": "May"}, {"offset": 10**30}],
)
def test_a_bad_value_is_named(lab, arguments):
    with refused("INVALID_ARGUMENT", next(iter(arguments))):
        lab("search_notes", query="x", **arguments)


def test_deep_json_is_refused(lab):
    with refused("TOO_DEEP"):
        lab("create_note", title="T", body="b", citations="[" * 5000)


def test_characters_that_no_database_stores_are_replaced_visibly(lab):
    reply = lab("create_note", title="a\x00b", body="20\x0030 K \ud800", model="m\x00")
    assert Page.objects.get(id=marker("noteId", reply)).body == "20\ufffd30 K \ufffd"
