"""When the word index does its work, and that searches which share it still see every write."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import tantivy
from django.db import connection

from knowledge.jobs.indexing import background_indexing
from knowledge.search import index
from knowledge.search.pages import PAGES
from tests.lab import wait_until


def test_a_search_after_a_write_does_not_reopen_the_index(lab):
    lab.note("First", "zirconia")
    assert lab.titles_found("zirconia") == ["First"]
    with mock.patch.object(index.tantivy, "Index", wraps=tantivy.Index) as spy:
        for number in range(20):
            lab.note(f"Run {number}", f"sample{number}")
            assert lab.titles_found(f"sample{number}")[0] == f"Run {number}"
    assert not spy.mock_calls


def test_an_open_index_follows_what_another_process_has_indexed(lab):
    lab.note("First", "zirconia")
    assert lab.titles_found("zirconia") == ["First"]
    with lab.connect() as other:
        other("create_note", title="Second", body="zirconia")
        assert "Second" in other("search_notes", query="zirconia")
    lab.note("Third", "zirconia")
    assert sorted(lab.titles_found("zirconia")) == ["First", "Second", "Third"]


def test_a_server_indexes_a_write_before_the_next_search_asks(lab):
    lab.note("First", "zirconia")
    assert lab.titles_found("zirconia") == ["First"]
    with background_indexing():
        lab.note("Second", "alumina")
        wait_until(lambda: not index.lag_of(lab.person.vault_id, PAGES))
    with mock.patch.object(index._WordIndex, "_write", side_effect=AssertionError):
        assert lab.titles_found("alumina") == ["Second"]


def test_threads_that_share_commits_each_find_their_own_write(lab):
    def write_and_search(number):
        try:
            lab.note(f"Run {number}", f"sample{number}")
            return lab.titles_found(f"sample{number}")[:1]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(write_and_search, range(36))) == [[f"Run {number}"] for number in range(36)]


def test_a_part_of_a_file_name_is_found_only_where_it_stands_unbroken(lab):
    lab.import_files({"xqzjkw.md": "# One", "xqz jkw.md": "# Two", "qzjxzjk.md": "# Three"})
    assert lab.titles_found("qzjk") == ["One"]
    assert sorted(lab.titles_found("qzj")) == ["One", "Three"]
