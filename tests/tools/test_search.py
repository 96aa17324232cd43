import shutil
import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.operation import operation
from knowledge.actions.vaults import ensure_vault
from knowledge.models import FeedEntry, Page, PageKind, State
from knowledge.search import index
from tests.lab import every_part, marker, markers, refused


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("試料を真空中で焼結した。", "焼結"),
        ("試料を真空中で焼結した。", '"真空中で焼結"'),
        ("真空中で焼\n結した。", "焼結"),
        ("純鉄を溶かした。", "鉄"),
        ("ガラスを切る", "ガ"),
        ("ガラス", unicodedata.normalize("NFD", "ガラス")),
        ("ｶﾞﾗｽ", "ガラス"),
        ("Bi₂Te₃", "Bi2Te3"),
        ("Bi<sub>2</sub>Te<sub>3</sub>", "bi₂te₃"),
        ("$Bi_2Te_{3}$", "Bi2Te3"),
        ("Müller annealed it", "muller annealing"),
        ("at 873K", '"873 K"'),
        ("1,200 rpm", "1200"),
        *((text, text) for text in ["hot-press", "K/min", "0.5", "Young's", "Al:ZnO", "AND", "Mg(OH)2", '2" die']),
    ],
)
def test_equivalent_forms_are_found(lab, written, asked):
    lab.note("Wanted", f"Record: {written}")
    lab.note("Other", "Nothing here.")
    assert lab.titles_found(asked) == ["Wanted"]
    assert Page.objects.get(title="Wanted").body == f"Record: {written}"


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("10⁵ Pa", "105"),
        ("0.55", "0.5"),
        ("Ca(OH)2", "Mg(OH)2"),
        ("CuGaTe2", "Cu"),
        ("結論", "焼結"),
        ("[material:: x]", "material"),
    ],
)
def test_different_things_are_not_found(lab, written, asked):
    lab.note("Other", written)
    assert lab.titles_found(asked) == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from('"“()[]{}*?:^~\\/+-&|!.の焼a1 \x00') | st.characters(), min_size=1, max_size=20))
def test_no_query_is_a_syntax_error(lab, text):
    if not Page.objects.exists():
        lab.note("A", "a の 焼 1")
    assert lab("search_notes", query=text, kind="note")
    assert lab("find_notes_using", text=f"{text}.")


def test_a_query_past_the_limit_is_refused(lab):
    with refused("TOO_LARGE", "4,000"):
        lab("search_notes", query="a" * 4001)


def test_an_absent_word_gives_partial_matches_and_says_so(lab):
    lab.note("Run", "annealed in an alumina crucible")
    reply = lab("search_notes", query="which crucible did I use for the anneal")
    assert "1. Run" in reply
    assert "partial matches" in reply


def test_full_matches_come_first(lab):
    lab.note("quartz quartz", "quartz quartz quartz")
    for number in range(5):
        lab.note(f"Filler {number}", "tube")
    lab.note("Both", "quartz tube " + "and other words " * 100)
    assert lab.titles_found("quartz tube")[:2] == ["Both", "quartz quartz"]


def test_a_phrase_needs_its_words_in_order(lab):
    lab.note("A", "hot pressed pellet")
    lab.note("B", "pressed while hot")
    assert lab.titles_found('"hot pressing"') == ["A"]


def test_the_hit_names_the_block_that_answers(lab):
    note = lab.note(
        "CuGaTe2",
        "# Ball milling CuGaTe2\n\nIntro.\n\n" + "Filler text. " * 40 + "We ball-milled at [speed:: 300 rpm].",
    )
    reply = lab("search_notes", query="what conditions did I use when I ball-milled CuGaTe2?")
    assert (marker("noteId", reply), marker("blockId", reply)) == (str(note.id), note.spans[2].id)
    assert "ball-milled at speed: 300 rpm" in reply


def test_filters_apply_before_the_limit(lab):
    lab.import_files(
        {f"Runs 2/{number}.md": "quartz quartz" for number in range(200)}
        | {"Runs/Old/x.md": "quartz #lab/Glass and more"}
    )
    with operation(lab.person, "test") as recorder:
        recorder.save(Page(kind=PageKind.TOPIC, title="A long title that mentions quartz once"))
    for query in ("quartz", ""):
        assert len(lab.titles_found(query, kind="topic", limit=5)) == len(lab.titles_found(query, kind="wiki")) == 1
        assert lab.titles_found(query, folder="runs/", limit=5) == lab.titles_found(query, tag="#LAB", limit=5) == ["x"]


def test_a_bare_date_is_a_day_in_the_servers_zone(lab):
    lab.note("Just after midnight", "---\ndate: 2026-03-13T15:20:00Z\n---\nrun")
    lab.note("Evening before", "---\ndate: 2026-03-13 23:50\n---\nrun")
    for query in ("run", ""):
        assert lab.titles_found(query, since="2026-03-14", until="2026-03-14") == ["Just after midnight"]
        assert lab.titles_found(query, until="2026-03-13") == ["Evening before"]
    assert lab.titles_found(since="2026-01-01") == ["Just after midnight", "Evening before"]
    page = Page.objects.get(title="Just after midnight")
    assert page.date == datetime(2026, 3, 13, 15, 20, tzinfo=UTC)
    assert "date: 2026-03-14T00:20:00+09:00" in lab("get_note", noteId=str(page.id))


def test_paging_gives_every_hit_once(lab):
    lab.import_files({f"{number}.md": "quartz " + "tube " * (number % 2) for number in range(25)})
    ids = [found for part in every_part(lab, "search_notes", query="quartz tube") for found in markers("noteId", part)]
    assert len(ids) == len(set(ids)) == 25


def test_search_follows_edits_and_the_trash(lab):
    note = lab.note("Run", "alumina")
    assert lab.titles_found("alumina") == ["Run"]
    edit_note(lab.person, note.id, body="zirconia")
    assert (lab.titles_found("alumina"), lab.titles_found("zirconia")) == ([], ["Run"])
    set_state(lab.person, [note.id], State.TRASHED)
    assert lab.titles_found("zirconia") == []


def test_another_vault_is_not_seen(lab):
    note = lab.note("Run", "[tool:: alumina]\n- [ ] x")
    lab.enter_vault(ensure_vault("other"))
    for tool, arguments in [
        ("search_notes", {"query": "alumina"}),
        ("list_entities", {}),
        ("list_todos", {}),
        ("list_folders", {}),
    ]:
        assert lab(tool, **arguments).startswith("The vault is empty")
    with refused("NOT_FOUND"):
        lab("get_note", noteId=str(note.id))


def remove(home):
    shutil.rmtree(home)


def truncate(home):
    for file in home.glob("*/*.idx"):
        file.write_bytes(b"")


def scramble(home):
    for file in home.glob("*/meta.json"):
        file.write_text("{")


@pytest.mark.parametrize("damage", [remove, truncate, scramble])
def test_a_damaged_index_rebuilds_itself(lab, damage):
    lab.import_files({"Run.md": "alumina"})
    index._open_searchers.clear()
    damage(next((lab.root / "index").glob("*-pages")))
    assert lab.titles_found("alumina") == ["Run"]


def test_an_index_from_another_history_rebuilds_itself(lab):
    lab.import_files({"Run.md": "alumina"})
    # A restored copy that went its own way: the same feed number, other content.
    Page.objects.update(body="zirconia")
    FeedEntry.objects.update(token="00000000-0000-0000-0000-000000000001")
    assert lab.titles_found("zirconia") == ["Run"]


def test_an_index_of_another_version_rebuilds_itself(lab, monkeypatch):
    lab.import_files({"Run.md": "alumina"})
    Page.objects.update(body="zirconia")
    index._open_searchers.clear()
    monkeypatch.setattr(index, "VERSION", "next")
    assert lab.titles_found("zirconia") == ["Run"]


def test_a_phrase_is_cited_in_the_block_that_holds_it(lab):
    lab.note("Run", "We ramped from 873 to 923 K in argon.\n\nThe pellet was then held at 873 K overnight.")
    assert "overnight" in lab("search_notes", query='"873 K"')
