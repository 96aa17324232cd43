"""query_table, and citations that are computed again."""

import base64
import io
import random
import re
import statistics

import pytest
from PIL import Image

from knowledge.actions.table_layouts import set_table_layout
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Material, Page, StoredTables
from knowledge.text.tables.asking import Question, ask
from knowledge.text.tables.table import Layout
from tests.lab import cite, refused
from tests.measurements.test_reading_tables import plain, read, workbook_bytes

ISOTHERM = "Sample mass,0.82 g\n\nNo,p/kPa,Va (cm³/g STP)\nADS\n1,10,120.5\n2,50,310.25\n3,100,402.75\nDES\n1,50,333\n"


def stored(lab, content=ISOTHERM, name="iso.csv"):
    lab.import_files({name: content})
    lab.run_jobs()
    return Material.objects.get(name=name.rpartition("/")[2])


def flags(lab, sentence, citation):
    return re.findall(r"figure-not-found|passage-not-found", lab("check_text", text=f"{sentence} {citation}"))


def test_an_isotherm_is_plotted_and_its_highest_uptake_cited_in_three_calls(lab):
    stored(lab)
    with lab.connect() as call:
        source_id = re.search(r"data:[\w-]+", call("search_media", query="iso"))[0]
        assert "- Va (cm³/g STP): number, 120.5 to 402.75" in call("query_table", sourceId=source_id)
        text, picture = call.result("query_table", sourceId=source_id, x="p", y=["Va"], aggregate=["max(Va)"]).content
    assert Image.open(io.BytesIO(base64.b64decode(picture.data))).size == (1000, 620)
    assert "table 1, rows 5-7, 9 (4 of 4)" in text.text
    assert "| 402.75 | 7 |" in text.text
    citation = re.search(r"\[\[.*\]\]", text.text)[0]
    assert not flags(lab, "The 0.82 g sample takes up 403 cm³/g at most.", citation)
    assert flags(lab, "It takes up 333 cm³/g at most.", citation) == ["figure-not-found"]


def test_a_calculated_figure_is_flagged_only_without_its_query(lab):
    file, sentence = stored(lab), "Below 0.6 bar it adsorbs 215.4 cm³/g on average."
    reply = lab("query_table", sourceId=file.source_id, aggregate=["mean(Va)"], where=["p < 0.6 bar", "section = ads"])
    citation = re.search(r"\[\[.*\]\]", reply)[0]
    assert (flags(lab, sentence, citation), flags(lab, sentence, cite(file))) == ([], ["figure-not-found"])
    assert not flags(lab, "It was at 1 bar.", cite(file, "table 1: p; where row = 7"))
    assert flags(lab, sentence, cite(file, "table 1: mean(Vb)")) == ["passage-not-found"]
    assert flags(lab, "It takes up 7 cm³/g.", cite(file, "table 1: max(Va)")) == ["figure-not-found"]
    topic = lab.topic("Uptake", f"{sentence} {citation}", file)
    assert "FLAGGED" not in lab("get_topic", topicId=str(topic.id)).upper()


def test_several_files_are_asked_in_the_first_ones_units(lab):
    first = stored(lab, "T (°C),zT\n27,0.2\n327,0.9\n", "a.csv")
    second = stored(lab, workbook_bytes(Runs=[["T (K)", "zT"], [273.15, 0.1], [873.15, 1.2]]), "b.xlsx")
    reply = lab(
        "query_table", sourceId=first.source_id, moreSourceIds=[second.source_id], where=["T >= 300.15 K"], sort="-zT"
    )
    assert "table 1, sheet Runs, row 3 (1 of 2)" in reply
    assert "| 3 | b.xlsx | 600 | 1.2 |\n| 3 | a.csv | 327 | 0.9 |\n| 2 | a.csv | 27 | 0.2 |" in reply


def test_a_difference_has_no_offset_and_a_dropped_column_no_stand_in(lab):
    first, second = (
        stored(lab, "dT (K),S,S err\n5,1,2\n10,1,2\n", "a.csv"),
        stored(lab, "dT (°C),S err\n6,3\n7,3\n", "b.csv"),
    )
    both = {"sourceId": first.source_id, "moreSourceIds": [second.source_id]}
    assert "| 23 |" in lab("query_table", **both, aggregate=["sum(dT)"], where=["dT > 5 °C"])
    with refused("INVALID_ARGUMENT", "no column 'S'"):
        lab("query_table", **both, aggregate=["mean(S)"])


def test_a_notes_table_is_asked_without_what_is_struck(lab):
    note = lab.note(
        "Runs",
        "## Yields\n\n| Run | Time |\n|---|---|\n| a | 2 h |\n| b | ~~9 h~~ 30 min |\n| c | 1 h |\n| **Total** |"
        " 3.5 h |\n",
    )
    assert "| 3.5 |" in lab("query_table", sourceId=note.source_id, aggregate=["sum(time)"])


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ({"where": ["p > 300 K"]}, "p has kPa"),
        ({"where": ["__import__('os')"]}, "cannot be read"),
        ({"aggregate": ["mean(section)"]}, "holds no numbers"),
        ({"sort": "q"}, "There are: No, p, Va, section"),
        ({"x": "p"}, "both x and y"),
        ({"table": "7"}, "Give a table"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(lab, arguments, saying):
    with refused("INVALID_ARGUMENT", saying):
        lab("query_table", sourceId=stored(lab).source_id, **arguments)


def test_a_layout_holds_at_once_and_is_undone(lab):
    file = stored(lab, 'id,n\nA,"1,234"\nB,"2,500"\n')

    def total():
        return lab("query_table", sourceId=file.source_id, aggregate=["sum(n)"])

    assert "could be read in two ways" in total()
    operation = set_table_layout(lab.person, file.id, Layout(decimal_mark=",")).operation
    assert "| 3.734 |" in total()
    lab.run_jobs()
    assert StoredTables.objects.get().layout == {"decimal_mark": ","}
    assert set_table_layout(lab.assistant, file.id, Layout()).proposal
    undo_operation(lab.person, operation.id)
    assert "| 3734 |" in total()


def test_a_hidden_files_table_is_not_asked(lab):
    file = stored(lab, name="Secret/iso.csv")
    set_switches(lab.person, {"hidden_folders": "Secret"})
    with refused("UNKNOWN_SOURCE"):
        lab("query_table", sourceId=file.source_id)


def test_a_txt_of_data_is_a_file_unless_it_is_a_note_already(lab):
    data = "t\tT\n" + "".join(f"{at}\t{20.5 + at}\n" for at in range(12))
    lab.import_files({"old.txt": "To be measured."})
    lab.import_files({"old.txt": data, "new.txt": data + "12\t40\n"})
    assert (Page.objects.get().path, Material.objects.get().name) == ("old.txt", "new.txt")
    assert "| 40 |" in lab("query_table", sourceId=Material.objects.get().source_id, aggregate=["max(T)"])


def test_aggregates_agree_with_the_standard_library():
    rng = random.Random(5)
    rows = [(rng.choice("abc"), rng.randrange(3), rng.choice([None, rng.uniform(-9, 9)])) for _ in range(500)]
    [table] = read("k,j,v\n" + "".join(f"{k},{j},{'' if v is None else v}\n" for k, j, v in rows))
    plainly = {"sum": sum, "mean": statistics.fmean, "median": statistics.median, "std": statistics.stdev, "count": len}
    found = plain(ask(table, Question(group_by=["k", "j"], aggregate=[f"{name}(v)" for name in plainly])).table)
    assert len(found["k"]) == 9
    for at, key in enumerate(zip(found["k"], found["j"], strict=True)):
        values = [v for k, j, v in rows if (k, j) == key and v is not None]
        assert [found[f"{name}(v)"][at] for name in plainly] == pytest.approx([one(values) for one in plainly.values()])
