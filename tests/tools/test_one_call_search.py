"""A search that names the right place, in notes and files as people write them."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from knowledge.actions.notes import edit_note
from knowledge.models import Material, Page
from mcpbridge.balancing import part_length
from tests.extract.samples import pdf_bytes
from tests.lab import every_part, markers, stored_text


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Le cœur du four est fissuré.", "coeur"),
        ("Rinsed in H~2~O.", "H2O"),
        ("Coated with TiO$_2$.", "TiO2"),
        ("Die Probe wurde geglüht.", "geglueht"),
        ("Порошок после отжига потемнел.", "отжиг"),
        ("Tried 100,200,400 rpm.", "400"),
        ("Einwaage 12,5 g.", "12.5"),
        ("\x1b[32mCalibration passed\x1b[0m", "calibration"),
        ("Added 70ul.", "70 µL"),
        ("Added 70 µL.", "70ul"),
        ("Held at 55 degrees C.", "55 °C"),
        ("Held at 55℃.", "55C"),
        ("Left for 30 minutes.", "30 min"),
    ],
)
def test_words_and_quantities_are_found_however_they_were_typed(lab, text, query):
    lab.note("Wanted", text)
    lab.note("Other", "Nothing of the kind.")
    reply = lab("search_notes", query=query)
    assert re.findall(r"^\d+\. (.*)$", reply, re.MULTILINE) == ["Wanted"]
    assert "partial" not in reply


def test_a_snippet_comes_from_the_body(lab):
    lab.import_files({"a.md": "---\nlayout: post\ntitle: Kelp digest trial\n---\n- Added 70ul buffer\n"})
    reply = lab("search_notes", query="Kelp digest trial")
    assert "Added 70ul buffer" in reply
    assert "layout" not in reply


def test_part_of_a_files_name_finds_it(lab):
    lab.import_files({"2026-02-09-qPCR_plate7.md": "# Monday\nAll wells fine.", "SEM_pellet12_tilt.txt": "x"})
    assert lab.titles_found("plate7") == ["Monday"]
    assert "SEM_pellet12_tilt" in lab("search_notes", query="pellet12")


def test_an_entry_of_a_diary_competes_with_a_note_and_each_place_is_named(lab):
    entries = [
        f"## Day {day}\n" + f"Routine cleaning of bench {day} and the usual paperwork. " * 12 for day in range(40)
    ]
    entries[7] = "## Day 7\nThe thermocouple drifted badly, so the thermocouple was replaced."
    entries[30] = "## Day 30\nThe new thermocouple drifted too."
    diary = lab.note("Diary", "\n\n".join(entries))
    lab.note("Order", "Ordered gloves, foil, a thermocouple and tape. The schedule drifted. " + "More to follow. " * 20)
    reply = lab("search_notes", query="thermocouple drifted")
    assert lab.titles_found("thermocouple drifted") == ["Diary", "Order"]
    assert set(markers("blockId", reply)[:2]) == {diary.block_ids[15], diary.block_ids[61]}
    assert 'under "Day 7"' in reply


def test_the_page_of_a_paper_is_named_and_can_be_read_whole(lab):
    long_page = "\n".join(f"Line {number} of the long page about pellets and dies." for number in range(45))
    lab.import_files({"paper.pdf": pdf_bytes(["Opening words", f"{long_page}\nSeebeck coefficient rose", "The end"])})
    lab.run_jobs()
    reply = lab("search_notes", query="Seebeck coefficient")
    assert re.search(r"paper\.pdf.*\n\s+page 2: .*Seebeck", reply)
    assert "paper.pdf" not in lab("search_notes", query="Seebeck coefficient", tag="runs")
    page = lab("get_source_text", sourceId=Material.objects.get().source_id, page=2)
    assert "Line 0 " in page
    assert "coefficient rose" in page


def test_a_drawings_words_are_searched_and_its_data_is_not(lab):
    data = '{"type": "excalidraw", "elements": [{"strokeColor": "crimson", "text": "quench tank"}]}'
    lab.note("Sketch", f"```json\n{data}\n```\n")
    assert lab.titles_found("quench tank") == ["Sketch"]
    assert lab.titles_found("crimson") == []


def test_front_matter_fields_filter(lab):
    lab.note("Done", "---\nStatus: Done\nrun: 7\npeople: [Aiko, Ben]\n---\nPellet")
    lab.note("Open", "---\nstatus: open\n---\nPellet")
    lab.note("Bare", "Pellet, status done")
    assert lab.titles_found("pellet", fields={"status": "done"}) == ["Done"]
    assert lab.titles_found(fields={"run": 7, "people": "Ben"}) == ["Done"]
    assert sorted(lab.titles_found(fields={"status": ""})) == ["Done", "Open"]


def test_what_changed_since_a_time_is_listed_and_shown(lab):
    note = lab.note("Run", "Sintered at 900 °C.\n\nIt cracked.")
    lab.note("Untouched", "Sintered too.")
    Page.objects.update(updated_at=timezone.now() - timedelta(days=2))
    since = timezone.now().isoformat()
    edit_note(lab.person, note.id, body="Sintered at 950 °C.\n\nIt cracked.\n\nCool more slowly.")
    yesterday = (timezone.now() - timedelta(days=1)).isoformat()
    assert lab.titles_found(changedSince=yesterday) == lab.titles_found("sintered", changedSince=yesterday) == ["Run"]
    changes = lab("get_note", noteId=str(note.id), changedSince=since)
    assert "[-900" in changes
    assert "Cool more slowly." in changes
    assert "cracked" not in changes


def test_every_block_of_a_bulleted_note_can_be_cited_from_a_short_index(lab):
    verbs = ("Added", "Spun", "Washed", "Dried", "Mixed", "Cooled", "Weighed", "Stored")
    note = lab.note("Prep", "\n".join(f"- {verb} sample {n} as on the day before" for n in range(5) for verb in verbs))
    reply = lab("get_note", noteId=str(note.id))
    assert all(block_id in reply for block_id in note.block_ids)
    assert "[blockId" not in reply.replace(stored_text(reply), "")[-200:]


def test_a_note_just_over_one_reply_is_shared_between_two(lab):
    for count in range(150, 330, 30):
        note = lab.note(f"Long {count}", "\n\n".join(f"Paragraph {n} says a few plain things." for n in range(count)))
        sizes = [len(stored_text(part)) for part in every_part(lab, "get_note", noteId=str(note.id))]
        assert min(sizes) > max(sizes) / 4


@given(st.text("ab .\n", min_size=1, max_size=400), st.integers(9, 100))
def test_parts_cover_a_text_and_none_is_tiny(text, room):
    lengths = []
    while left := len(text) - sum(lengths):
        lengths.append(part_length(text[-left:][:room], left))
    assert max(lengths) <= room
    assert len(lengths) == 1 or min(lengths) >= room // 3


def test_a_hit_in_a_long_post_shows_its_words_and_no_addresses(lab):
    parts = "".join(f"### Part {number}\n{'Routine work at the bench. ' * 30}\n" for number in range(5))
    opening = '## <a name="top"></a> **Kit**\nFor the library prep I used [the kit](https://example.org/kit).\n'
    lab.note("Post", f"---\nlayout: post\ntitle: Library prep\ntags: [library prep]\n---\n{opening}{parts}")
    reply = lab("search_notes", query="library prep")
    assert reply.endswith('under "Kit": For the library prep I used the kit.')
