"""Finding notes by the value of their conditions, and comparing runs."""

import json
import re
from fractions import Fraction

import pytest

from knowledge.actions.importing.folder import import_folder
from knowledge.models import Page
from knowledge.queries import conditions
from knowledge.queries.runs import runs_of
from knowledge.text.labels import entity_id
from tests.lab import every_part, markers, quick_then_release, refused


def run(lab, title, *steps):
    return lab.note(title, "## Procedure\n" + "\n".join(f"{at}. {step}" for at, step in enumerate(steps, 1)))


def found(lab, condition, **arguments):
    replies = every_part(lab, "find_notes_using", condition=condition, **arguments)
    return re.findall(r"^- (.*?) \[noteId", "\n".join(replies), re.MULTILINE)


def compare(lab, *pages):
    return lab("compare_notes", noteIds=[str(page.id) for page in pages])


def test_conditions_compare_by_value(lab):
    for value in ("600 °C", "873 K", "600.1 °C", "500–550 ℃", "1,200 K"):
        run(lab, value, f"Hold at [temperature:: {value}].")
    for condition, expected in {
        "temperature > 873 K": ["1,200 K", "600.1 °C"],
        "temperature = 600 °C": ["873 K", "600 °C"],
        "temperature < 600 °C": ["500–550 ℃"],
        "temperature <= 873 K": ["500–550 ℃", "873 K", "600 °C"],
        "temperature between 520 and 530 °C": ["500–550 ℃"],
    }.items():
        assert found(lab, condition, limit=1) == expected, condition


def test_a_measure_takes_in_its_longer_names_and_nameless_values(lab):
    for title, label in {"long": "Sintering temp.", "ja": "焼結温度", "bare": "condition", "other": "onset"}.items():
        run(lab, title, f"Hold at [{label}:: 900 K].")
    assert found(lab, "temperature > 800 K") == ["bare", "ja", "long"]
    assert found(lab, "焼結温度 > 800 K") == ["ja"]
    assert found(lab, "onset > 800 K") == ["other"]


def test_values_that_cannot_be_compared_are_counted(lab):
    for value in ("2 h", "overnight", "3", "5 K"):
        run(lab, value, f"Stir [material:: {'Cu' if value == '3' else 'Te'}] for [time:: {value}].")
    assert "3 values not compared" in lab("find_notes_using", condition="time > 1 h")
    assert re.search('No note.*\n1 value not.*"3"', lab("find_notes_using", condition="time > 1 h", text="Cu"))


def test_a_name_that_no_label_bears_is_told_from_a_value_that_none_has(lab):
    run(lab, "Run", "Hold at [temperature:: 900 K].")
    assert 'No label is named "temprature"' in lab("find_notes_using", condition="temprature > 800 K")
    assert 'No label is named "time",' in lab("find_notes_using", condition="temperature > 800 K and time > 1 h")
    assert "No label" not in lab("find_notes_using", condition="temperature > 1000 K")


def test_conditions_and_a_tool_share_a_step_but_a_material_is_carried_along(lab):
    page = run(
        lab,
        "Run",
        "Mill [material:: Cu] in the [tool:: ball mill] for [time:: 9 h].",
        "Fire in the [tool:: furnace] at [temperature:: 400 K], then [temperature:: 900 K], for [time:: 1 h].",
    )
    hot = "temperature > 800 K"
    assert found(lab, hot, text="furnace") == found(lab, hot, text="Cu") == ["Run"]
    assert found(lab, hot, text="ball mill") == found(lab, hot, text="Cu", within="step") == []
    assert (
        found(lab, hot, text="ball mill", within="note")
        == found(lab, f"{hot} and time > 5 h", within="note")
        == ["Run"]
    )
    assert '"within": "note"' in lab("find_notes_using", condition=f"{hot} and time > 5 h")
    assert found(lab, "temperature > 500 K and temperature < 800 K") == found(lab, hot, folder="Elsewhere") == []
    assert found(lab, "temperature = 400 K and temperature = 900 K") == ["Run"]
    assert markers("blockId", lab("find_notes_using", condition=f"{hot} and time < 20 h")) == [page.spans[-1].id] * 2


def test_a_table_row_belongs_to_its_material(lab):
    lab.note("Run", "## Step: Weigh\n| Material | Mass (g) |\n|-|-|\n| Cu | 1.5 |\n| Te | 6 |")
    assert (found(lab, "mass > 5000 mg", text="Te"), found(lab, "mass > 5000 mg", text="Cu")) == (["Run"], [])
    (column,), (row,), _ = runs_of(lab.person, entity_id("material", "Cu"), limit=10)
    assert (row.page.title, str(column), row.values[column][0].shown) == ("Run", "mass (g)", "1.5")


def test_paging_goes_on_past_where_counting_stops(lab, monkeypatch):
    monkeypatch.setattr(conditions, "MOST_COUNTED", 3)
    for number in range(8):
        run(lab, str(number), f"[tool:: {'die' if number > 5 else 'kiln'}] [time:: 2 h] [time:: 3 h]")
    assert lab("find_notes_using", condition="time > 1 h", limit=2).startswith("more than 3 notes")
    assert found(lab, "time > 1 h", limit=2) == [*"76543210"]
    assert found(lab, "time > 1 h", text="kiln", limit=2) == [*"543210"]
    assert found(lab, "time > 1 h", text="die", limit=1) == [*"76"]


def test_a_comparison_shows_only_what_differs(lab):
    mix, press = "Mix [material:: Cu] and [material:: {}].", "Press at [temperature:: {}] for [time:: {}]."
    first = run(lab, "First", mix.format("Te"), press.format("600 °C", "2 h"), "Quench in water.")
    same = run(lab, "Same", mix.format("Te"), press.format("873 K", "120 min"), "Quench in water.")
    other = run(lab, "Other", mix.format("Se"), "Dry overnight.", press.format("923.15 K", "2時間"), "Quench in oil.")
    assert "Nothing differs" in compare(lab, first, same)
    reply = compare(lab, first, other)
    assert [line for line in reply.splitlines() if line.startswith("- ")] == [
        "- material (besides 1 in all) — A: Te | B: Se",
        "- no such step in A",
        "- temperature — A: 600 °C | B: 923.15 K (= 650 °C, +50 °C)",
        '- wording — A: "Quench in water." | B: "Quench in oil."',
    ]
    assert f"A step 2 [blockId: {first.spans[-2].id}], B step 3 [blockId: {other.spans[-2].id}]" in reply
    assert markers("noteId", reply) == [str(first.id), str(other.id)]


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        ("Store at -20 °C.", "Store at 20 °C.", True),
        ("Wait > 3 days.", "Wait < 3 days.", True),
        ("Wash 2 times for [time:: 2 min].", "Wash 3 times for [time:: 3 min].", True),
        ("Store at -20 °C.", "Store at −20 °C.", False),
        ("Store at [temperature:: -20 °C].", "Store at [temperature:: 20 °C].", False),
        ("Ball-mill Bi<sub>2</sub>Te<sub>3</sub> 2-3 h.", "Ball mill Bi2Te3 2–3 h", False),
        ("Mix [material:: Cu] and [material:: Te].", "Mix Cu and Te.", False),
        ("Mill [material:: [[Run 1|ingot]]].", "Mill [material:: [[Run 2|ingot]]].", False),
    ],
)
def test_signs_and_numbers_outside_the_labels_are_wording(lab, one, other, differs):
    assert ("- wording" in compare(lab, run(lab, "One", one), run(lab, "Other", other))) == differs


def test_a_long_comparison_is_paged(lab):
    pages = [run(lab, "Run", *(f"Stage s{at}x: hold [time:: {hours} h]." for at in range(200))) for hours in (1, 2)]
    parts = every_part(lab, "compare_notes", noteIds=[str(page.id) for page in pages])
    assert "".join(parts).count("B: 2 h (+1 h)") == 200
    assert all(len(part.encode()) <= 16_000 for part in parts)


def test_comparisons_that_cannot_be_made(lab):
    plain, labelled = lab.note("Plain"), lab.note("Labelled", "In a [tool:: die].")
    assert "no steps" in compare(lab, plain, lab.note("Also plain"))
    assert "■ Outside the steps\n- tool — A: — | B: die [blockId" in compare(lab, plain, labelled)
    with refused("INVALID_ARGUMENT", "different notes"):
        compare(lab, plain, plain)
    with refused("NOT_FOUND"):
        lab("compare_notes", noteIds=[str(plain.id), "nothing"])
    with refused("TOO_LARGE", "get_note_steps"):
        compare(lab, plain, run(lab, "Endless", *["Stir."] * 201))


FACTORS = {"s": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "day": 86400, "K": 1, "degC": 1, "rpm": 1}
FACTORS |= {"Pa": 1, "mbar": 100, "MPa": 10**6, "GPa": 10**9, "torr": Fraction(101325, 760), "degC/min": 1}
FACTORS |= {"mTorr": FACTORS["torr"] / 1000}


def plainly_read(value):
    """The ends of a value of the lab vault as exact fractions, and whether it is in °C. None of our code is used."""
    for number, word in enumerate(("one", "two", "three"), 1):
        value = value.replace(word, str(number))
    value = re.sub(r"(?<=\d)[ ,](?=\d{3} )| \+- \d+", "", value).replace("deg C", "degC").replace(" min-1", "/min")
    value = re.sub(r" ?x ?10- ?", "e-", value)
    # Its superscripts were flattened, so a vacuum of 10⁻³ Pa stands there as 10-3 Pa.
    value = re.sub(r"^10-(?=\d )", "1e-", value)
    low, high, unit = re.fullmatch(r"(-?[\d.]+(?:e-\d+)?)(?:-([\d.]+))? ?(\S+)", value).groups()
    factor = FACTORS.get(unit) or FACTORS[unit.removesuffix("s")]
    ends = sorted(Fraction(end) * factor + Fraction("273.15") * (unit == "degC") for end in (low, high or low))
    return *ends, unit == "degC"


def holds(value, sign, wanted):
    (low, high, is_celsius), (bound, _, bound_is_celsius) = plainly_read(value), plainly_read(wanted)
    if is_celsius != bound_is_celsius:
        low, high = (bound if abs(end - bound) <= Fraction("0.15") else end for end in (low, high))
    return {">": high > bound, ">=": high >= bound, "<": low < bound, "<=": low <= bound, "=": low <= bound <= high}[
        sign
    ]


@pytest.fixture
def lab_vault(lab, shared_data):
    import_folder(lab.person, shared_data / "lab-vault/vault")
    expected = json.loads((shared_data / "lab-vault/expected.json").read_text(encoding="utf-8"))
    return {str(page.id): expected[page.path]["steps"] for page in Page.objects.all()}


@pytest.mark.parametrize("stride", quick_then_release(7, 1))
def test_conditions_agree_with_values_computed_from_the_lab_vault(lab, lab_vault, stride):
    def meets(step, name, sign, wanted):
        return any(key == name and holds(value, sign, wanted) for key, value in step)

    def ask(*tests, **arguments):
        replies = every_part(lab, "find_notes_using", condition=" and ".join(map(" ".join, tests)), **arguments)
        assert "not compared" not in replies[0]
        return sorted(markers("noteId", "".join(replies).partition("■ Read from the text")[0]))

    def notes_with(is_wanted):
        return sorted(note for note, steps in lab_vault.items() if any(is_wanted(step, steps) for step in steps))

    labels = {tuple(label) for steps in lab_vault.values() for step in steps for label in step}
    points = [
        (name, value)
        for name, value in sorted(labels)
        if name not in ("material", "tool", "output") and len(set(plainly_read(value)[:2])) == 1 and "+-" not in value
    ]
    tests = [(name, "=", value) for name, value in points]
    tests += [(name, sign, value) for name, value in points[::5] for sign in (">", ">=", "<", "<=")]
    for test in tests[::stride]:
        assert ask(test, limit=200) == notes_with(lambda step, _, test=test: meets(step, *test)), test
    hot, long = ("temperature", ">", "800 K"), ("time", ">=", "2 h")
    assert ask(hot, long) == notes_with(lambda step, _: meets(step, *hot) and meets(step, *long)) != []
    in_furnace = notes_with(lambda step, _: meets(step, *hot) and ["tool", "furnace"] in step)
    assert ask(hot, text="furnace", label="tool", partial=False) == in_furnace != []
    with_ethanol = notes_with(
        lambda step, steps: (
            meets(step, *hot)
            and any((key, value.lower()) == ("material", "ethanol") for one in steps for key, value in one)
        )
    )
    assert ask(hot, text="ethanol", label="material", partial=False) == with_ethanol != []


def test_a_label_that_is_only_part_of_the_text_counts_when_nothing_is_nearer_and_is_named(lab):
    def found():
        return lab("find_notes_using", text="graphite die", condition="temperature > 800 K")

    lab.note("Powder", "## Steps\n1. Heat [material:: graphite] at [temperature:: 900 K].")
    assert ("Powder" in found(), "labels: material: graphite." in found()) == (True, True)
    lab.note("Pressed", "## Steps\n1. Press in a [tool:: graphite die] at [temperature:: 900 K].")
    assert ("Powder" in found(), "Pressed" in found()) == (False, True)
