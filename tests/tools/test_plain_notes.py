"""Conditions, steps and comparisons on notes that have no labels."""

import csv
import re

import pytest

from knowledge.actions.notes import set_state
from knowledge.models import Job, JobKind, Reading, State
from tests.lab import every_part, markers

DIGEST = """---
layout: post
title: Kelp digest trial {}
---
## Sample Preparation
- Added 70ul buffer
- Digested at 55 degrees C for {}
- Centrifuged 16,000rcf for 30 seconds

## Results
The tubes were clear. Yield was {}.
"""


def found(lab, condition, **more):
    return sorted(re.findall(r"^- (.*?) \[noteId", lab("find_notes_using", condition=condition, **more), re.MULTILINE))


def steps(lab, body):
    reply = lab("get_note_steps", noteId=str(lab.note("Run", body).id))
    return re.findall(r"^\d+\. (.*?)  \[blockId", reply, re.MULTILINE)


def test_a_value_in_a_sentence_is_found_marked_and_quoted(lab):
    note = lab.note("Pellet 12", "# Pellet 12\nThe powder was hot pressed in a graphite die at 1025 K for 2 h.")
    reply = lab("find_notes_using", text="graphite die", condition="temperature > 800 K")
    assert "Read from the text" in reply
    assert (
        'temperature: 1025 K (hot pressed) — "The powder was hot pressed in a graphite die at 1025 K for 2 h."' in reply
    )
    assert markers("blockId", reply) == [note.block_ids[1]]
    assert found(lab, "temperature > 700 °C and time = 120 min") == ["Pellet 12"]
    assert found(lab, "temperature > 800 K", text="alumina crucible") == []
    assert found(lab, "temperature > 800 K", partial=False) == []
    assert "Not looked at: attached files" in lab("find_notes_using", condition="temperature > 2000 K")
    set_state(lab.person, [note.id], State.TRASHED)
    assert found(lab, "temperature > 800 K") == []


def test_labelled_notes_come_first_and_no_note_comes_twice(lab):
    lab.note("Labelled", "## Procedure\n1. Sinter at [temperature:: 900 °C], then again at 950 °C.")
    for number in range(3):
        lab.note(f"Plain {number}", "Sintered at 900 °C.")
    parts = every_part(lab, "find_notes_using", condition="temperature > 800 °C", limit=2)
    assert re.findall(r"^- (.*?) \[noteId", "\n".join(parts), re.MULTILINE) == [
        "Labelled",
        "Plain 2",
        "Plain 1",
        "Plain 0",
    ]
    assert "1 by their labels, then 3 read from the text" in parts[0]


def test_values_hold_together_only_within_one_action(lab):
    lab.note("Gel", "The gel was dried at 80 °C for 12 h and calcined for 2 h at 600 °C. It was stirred for 5 min.")
    lab.note("炉", "試料を80℃で12時間乾燥し、600℃で2時間焼成した。")
    lab.note("Hold", "The furnace was heated to 600 °C. It was held for 2 h.")
    assert found(lab, "temperature = 600 °C and time = 2 h") == ["Gel", "Hold", "炉"]
    assert found(lab, "temperature = 600 °C and time = 12 h") == []
    assert found(lab, "temperature = 600 °C and time = 5 min") == []
    assert found(lab, "temperature = 600 °C and time = 12 h", within="note") == ["Gel", "炉"]
    assert found(lab, "calcination temperature > 500 °C") == ["Gel"]
    assert found(lab, "drying temperature > 500 °C") == found(lab, "焼成温度 < 100 ℃") == []
    assert found(lab, "乾燥温度 < 100 ℃") == ["炉"]


def test_tables_front_matter_and_named_numbers(lab):
    lab.note("Table", "| Run | Pressure / MPa | T (K) |\n|--|--|--|\n| A | 50 | 900 |\n| B | 80 | 700 |")
    lab.note("Pairs", "| Setting | Value |\n|--|--|\n| Pressure (MPa) | 70 |\n| Temperature | 900 K |")
    lab.note("Front", "---\ntemperature: 740 °C\nrating: 7\n---\nAdjusted to pH 7.4 and ran 35 cycles.")
    assert found(lab, "pressure > 60 MPa") == ["Pairs", "Table"]
    assert found(lab, "pressure > 60 MPa and temperature > 800 K") == ["Pairs"]
    assert found(lab, "temperature > 1000 K") == found(lab, "pH > 7") == found(lab, "cycles >= 35") == ["Front"]
    assert found(lab, "pH = 7") == []


def test_a_force_is_never_a_number_of_turns(lab):
    lab.note("Force", "Spin 16,000 x g")
    lab.note("Turns", "Spin at 16,000 rpm")
    assert found(lab, "speed > 10000 rcf") == ["Force"]
    assert found(lab, "speed > 10000 rpm") == ["Turns"]


def test_struck_and_commented_text_is_not_current(lab):
    body = "## Procedure\n1. Sinter at ~~[temperature:: 900 °C]~~ [temperature:: 650 °C].\n"
    body += "2. ~~Quench.~~\n3. Hold for [time:: 2 h]. %% first plan: [time:: 12 h] %%"
    body += "\n\n<!-- 950 °C -->\n\nNot <del>990 °C</del>."
    assert steps(lab, body) == ["Sinter at 650 °C.", "Hold for 2 h."]
    assert found(lab, "temperature > 800 °C") == found(lab, "time > 10 h") == []
    lab.note("Code", "Use `~~` at 900 °C and `~~`, for ~2 h to ~3 h.")
    assert found(lab, "temperature > 800 °C") == ["Code"]


def test_a_point_that_may_part_thousands_is_counted_and_not_guessed(lab):
    lab.note("Versuch", "## Procedure\n1. Sintern bei [temperature:: 1.200 °C].\n2. Zentrifugieren bei 12.000 rpm.")
    assert found(lab, "temperature < 5 °C") == found(lab, "speed < 100 rpm") == []
    assert re.search('1 value not compared.*"1.200 °C"', lab("find_notes_using", condition="temperature > 1000 °C"))
    assert re.search('1 value not compared.*"12.000 rpm"', lab("find_notes_using", condition="speed > 10000 rpm"))
    lab.note("Klar", "## Procedure\n1. 2,5 g bei [temperature:: 1.200 °C] sintern.")
    assert found(lab, "temperature > 1000 °C") == ["Klar"]


def test_a_condition_counts_under_any_heading(lab):
    lab.note("20", "## Materials and Methods\n1. Anneal at [temperature:: 700 °C].")
    lab.note("21", "## Procedure\n- [x] Anneal at [temperature:: 720 °C].")
    lab.note("22", "---\ntemperature: 740 °C\n---\n# Run 22")
    assert found(lab, "temperature > 600 °C") == ["20", "21", "22"]


def test_labels_are_read_by_the_same_reader(lab):
    lab.note(
        "Prep",
        "## Procedure\n1. Spin at [speed:: 12,000 x g] for [time:: 1h30].\n"
        "2. Dry for [time:: 1 1/2 h] at [pressure:: $5\\times10^{-6}$ mbar].",
    )
    for condition in ("time > 1 h and speed > 10000 x g", "pressure < 1 Pa and time = 90 min"):
        assert found(lab, condition, partial=False) == ["Prep"]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (
            "## Steps\n\n1. Add buffer.\n2. Add DNA.\n\nLike this:\n![s](s.png)\n3. Denature at 72 °C.\n4. Load it.",
            4,
        ),
        ("1. Add 5 ml buffer.\n2. Vortex.\n\nThe pellet is hard to see.\n\n3. Done by noon.", 3),
        ("- Thawed the tubes on ice\n  - all 12\n- Vortexed\n\n![](a.png)\n\n- Added 5 ul dye", 3),
        ("> [!note] Protocol\n> - [x] Weigh 2 g of tin\n> - [ ] Seal the tube", 2),
        ("- Extraction\n  - Lysed the cells\n  - Spun at 500 g\n- Lunch\n- Seminar", 2),
        ("Tin is cheap. The powders were mixed in a mortar. They were then sintered at 900 °C. It looked grey.", 2),
        ("①試料を秤量した。\n②800℃で2時間焼成した。", 2),
        ("1. 95 °C for 3 min\n2. 55 °C for 30 s\n3. 72 °C for 1 min", 3),
        ("## Shopping\n- Mix of nuts, 200 g\n- Wash powder, 1 kg", 0),
        ("- 500 g flour\n- 2 L milk\n- eggs", 0),
        ("1. Welcome\n2. Review the budget (10 min)\n3. Discuss the move\n4. Any other business", 0),
        ("## Agenda\n1. Run through the results\n2. Prepare the poster", 0),
        ("- Email Sam\n- Order tips\n- Wash the car", 0),
        ("The library was opened in 1990. A wing was added later.", 0),
    ],
)
def test_steps_are_read_where_actions_are_listed_and_nowhere_else(lab, body, count):
    assert len(steps(lab, body)) == count


def test_read_steps_are_marked_and_stay_out_of_prov(lab):
    note_id = str(lab.note("A", DIGEST.format("A", "30 minutes", "low")).id)
    reply = lab("get_note_steps", noteId=note_id)
    assert "read from the text" in reply
    assert "volume: 70ul (buffer)" in reply
    assert "55 degrees C<br/>30 minutes<br/>(read from the text)" in lab(
        "get_note_steps", noteId=note_id, format="mermaid"
    )
    assert "graphium:step" not in lab("export_prov", noteId=note_id)


def test_a_comparison_gives_the_differing_values_and_results(lab):
    ids = [
        str(lab.note(run[0], DIGEST.format(*run)).id)
        for run in (("A", "30 minutes", "low"), ("B", "3.5 hours", "high"))
    ]
    reply = lab("compare_notes", noteIds=ids)
    assert "3 steps aligned, 2 the same" in reply
    assert "time (read from the text) — A: 30 minutes | B: 3.5 hours (= 210 minutes, +180 minutes)" in reply
    assert re.search(r'A: "Yield was low\." \[blockId: \w+\] \| B: "Yield was high\."', reply)
    assert "clear" not in reply


def test_the_admin_tabulates_runs_by_words(lab, browser):
    lab.note("A", DIGEST.format("A", "30 minutes", "low"))
    lab.note("B", DIGEST.format("B", "3.5 hours", "high"))
    lab.note("C", "Digested <b>well</b> at 60 °C for 10 minutes.")
    page = browser.get("/admin/runs/", {"q": "digested"}).text
    assert "Digested at 55 degrees C for 3.5 hours" in page
    assert "<b>well" not in page
    rows = list(csv.reader(browser.get("/admin/runs.csv", {"q": "digested"}).text.splitlines()))
    assert "time (minutes)" in rows[0]
    assert [list(map(float, row[3:5])) for row in rows if row[0] == "B"] == [[55, 210]]


def test_until_an_upgrade_has_read_the_notes_an_answer_says_so(lab):
    lab.note("Old", "Sintered at 900 °C.")
    Reading.objects.all().delete()
    Job.objects.create(vault_id=lab.person.vault_id, kind=JobKind.REREAD, summary="Read the notes again")
    assert "still being read" in lab("find_notes_using", condition="temperature > 800 °C")
    lab.run_jobs()
    assert "still being read" not in lab("find_notes_using", condition="temperature > 800 °C")
    assert found(lab, "temperature > 800 °C") == ["Old"]


@pytest.mark.parametrize(
    ("text", "met", "not_met"),
    [
        ("PCR: 94 °C 3 min, 58 °C 45 s, 72 °C 7 min", "58 °C and 45 s", "94 °C and 7 min"),
        ("110℃で6時間、610℃で8時間加熱した。", "610 °C and 8 h", "110 °C and 8 h"),
        ("Fired at 600, 700 or 800 °C for 2 h.", "600 °C and 2 h", "500 °C and 2 h"),
        ("Stir for two and a half hours.", "150 min", "30 min"),
        ("Dry for an hour and a half.", "90 min", "1 h"),
        ("三十分加熱し、十分に冷ました。", "30 min", "10 min"),
        ("- [x] Wash at 20 °C\n- [-] Strip at 50 °C\n- CANCELED Boil at 96 °C", "20 °C", "temperature > 40 °C"),
    ],
)
def test_a_condition_is_met_only_by_what_was_done_together(lab, text, met, not_met):
    lab.note("Run", text)
    assert (found(lab, met), found(lab, not_met)) == (["Run"], [])


def test_an_amount_belongs_to_its_material(lab):
    lab.note("Mix", "Weighed 2.0 g TiO2 and 4.9 g BaCO3.")
    assert found(lab, "mass > 4 g", text="BaCO3") == found(lab, "mass > 4 g", text="weighed") == ["Mix"]
    assert found(lab, "mass > 4 g", text="TiO2") == []


def test_the_same_value_in_another_unit_is_no_difference(lab):
    ids = [
        str(lab.note(time, f"1. Mill the powder.\n2. Anneal at 600 °C for {time}.").id) for time in ("2 h", "120 min")
    ]
    assert "2 the same in all" in lab("compare_notes", noteIds=ids)


def test_a_force_in_g_is_found_by_its_usual_names_and_an_empty_answer_blames_the_wording(lab):
    lab.note("Spin", "Centrifuge at 16,000 rcf for 30 s. Keep at -80 °C.")
    lab.note("Labelled", "Spun at [force:: 14000 g].")
    for name in ("centrifugal force", "rcf", "force"):
        assert "Spin [" in lab("find_notes_using", condition=f"{name} >= 13000 g")
    assert "Labelled [" in lab("find_notes_using", condition="force >= 13000 g")
    assert 'ask for just "temperature"' in lab("find_notes_using", condition="freezer temperature = -80 °C")


def test_on_sqlite_the_values_beside_one_are_sought_by_its_note(lab):
    """By their kind instead, two conditions took minutes among 100,000 notes."""
    from django.db import connection

    from knowledge.models import Reading

    if connection.vendor != "sqlite":
        pytest.skip("Postgres measures its own statistics")
    beside = Reading.objects.visible_to(lab.assistant).filter(page=lab.note("Run"), dimension="s", high__gt=1)
    assert "(page_id=?)" in beside.explain()
