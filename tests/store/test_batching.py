import pytest
from django.db import IntegrityError, transaction

from knowledge.models import Tag
from knowledge.models.batching import insert_rows, inserts_sent_together


def tags(page, *keys):
    shared = {"vault_id": page.vault_id, "page_id": page.id}
    return [shared | {"position": position, "name": key, "key": key} for position, key in enumerate(keys)]


def test_inserts_sent_together_are_seen_by_the_next_query_and_stored_as_given(lab):
    page, other, odd = lab.note("Run"), lab.note("Other"), ["100%s", "a'; --", "%(x)s"]
    with transaction.atomic(), inserts_sent_together():
        insert_rows(Tag, tags(page, *odd))
        assert sorted(Tag.objects.values_list("key", flat=True)) == sorted(odd)
        insert_rows(Tag, tags(other, *map(str, range(250))))
    assert Tag.objects.count() == 253


def test_an_insert_that_fails_fails_its_block_and_nothing_is_left_to_be_sent(lab):
    page = lab.note("Run")
    with pytest.raises(IntegrityError), transaction.atomic(), inserts_sent_together():
        insert_rows(Tag, tags(page, "fine", None))
    assert not Tag.objects.exists()


def test_two_spellings_with_one_entity_id_are_counted_in_one_import(lab):
    lab.import_files({"a.md": "[material:: CO]", "b.md": "[material:: co!]"})
    assert "2 notes" in lab("list_entities")
