import pytest

from knowledge.text import units
from knowledge.text.quantities import read_quantities, split_number_and_unit


def read(text):
    return [
        (quantity.value, " ".join(name if power == 1 else f"{name}^{power}" for name, power in quantity.unit))
        for quantity in read_quantities(text)
    ]


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["600 °C", "600℃", "600 degC", "600deg C", "６００度", "600 degrees Celsius"], [(600, "degree_Celsius")]),
        (
            ["873K", "[temperature:: 873 K]", "**873** K", "T (K): 873", "873\nK", r"$873\,\mathrm{K}$"],
            [(873, "kelvin")],
        ),
        (["1,200", "1\u202f200", "1200.", "1.2e3", "1.2千"], [(1200, "")]),
        (["0,5 h", ".5 hours", "0.5時間"], [(0.5, "hour")]),
        (["2–3 h", "2 to 3 h", "2 h-3 h", "2〜3時間", "2 and 3 h", "2h-3h"], [(2, "hour"), (3, "hour")]),
        (
            ["5 °C/min", "5 degC min-1", "5 ℃·min⁻¹", "5 °C per minute", "5 °C min<sup>−1</sup>", "5℃/分"],
            [(5, "degree_Celsius minute^-1")],
        ),
        (["2 W/(m·K)", "2 W m-1 K-1", "2 W/m/K", "2 W/m K", "2 W/mK"], [(2, "kelvin^-1 meter^-1 watt")]),
        (["1.2×10⁻³", "1.2 x 10-3", "1.2e-3", "1.2*10^-3", r"$1.2 \times 10^{-3}$"], [(0.0012, "")]),
        (["10⁵", "10^5", "10<sup>5</sup>", "10万"], [(100_000, "")]),
        (["5 wt%", "5 wt.%", "5 wt. %", "５ｗｔ％", "5重量%"], [(5, "weight_percent")]),
        (["at −5 K", "温度は-5 K", "(-5 K)"], [(-5, "kelvin")]),
        (["5 g S", "5 g of it", "a 5-g piece", "5 g/K2CO3", "5 g. K was"], [(5, "gram")]),
        (["5 cm2", "5 cm²", "5 cm^2"], [(5, "centimeter^2")]),
        (["5x5 mm", "5 × 5 mm"], [(5, "millimeter"), (5, "millimeter")]),
        (["pH7", "pH = 7", "7-fold", "7 samples", "7回"], [(7, "")]),
        (["96bp", "a 96-well plate", "up to 96."], [(96, "")]),
        (["at each step 5 mL", "in step 2, 5 ml"], [(5, "milliliter")]),
        (["10-3 M", "0.001 M"], [(0.001, "molar")]),
        (["n = 3, 95%", "3 and then 95 %"], [(3, ""), (95, "percent")]),
        (["the 1990s", "1990"], [(1990, "")]),
        (["3分の1", "3:1"], [(3, ""), (1, "")]),
        (["runs 1,2,3", "1, 2, 3"], [(1, ""), (2, ""), (3, "")]),
    ],
)
def test_spellings(spellings, expected):
    assert {text: read(text) for text in spellings} == dict.fromkeys(spellings, expected)


@pytest.mark.parametrize(
    "text",
    [
        "Bi2Te3, Bi₂Te₃, Bi<sub>2</sub>Te<sub>3</sub>, $Bi_2Te_{3}$, Li0.5CoO2, Zn(NO3)2·6H2O, Fe3+",
        "KQ-600KDE, MCM-41, 2-propanol, 1,4-dioxane, 3D",
        "1. Mix\n2) Heat ^a12",
        "https://example.org/12?x=3 and doi 10.1000/182.5 and [text](runs/5.md)",
        "as shown [8], [9–11] in Fig. 3 and 図2 [[source:12|at 873 K]]",
        "123e4567-e89b-12d3-a456-426614174000 note:42",
        "1e999 " + "9" * 500,
    ],
)
def test_digits_that_are_no_figures(text):
    assert read(text) == []


def test_cells_take_the_unit_of_their_header():
    table = "| Run | T (°C) | t / h |\n|---|---|---|\n| 7 | 600 | 2–3 |\n| [[A\\|B]] | 873 K | 4 |\n\n9"
    expected = [(7, ""), (600, "degree_Celsius"), (2, "hour"), (3, "hour"), (873, "kelvin"), (4, "hour"), (9, "")]
    assert read(table) == expected


def test_every_spelling_names_a_unit_that_converts():
    for name in {*units._NAME_OF_SYMBOL.values(), *units._NAME_OF_WORD.values(), *units._PHRASES}:
        assert units.scale_of(((name, 1),)).factor > 0
        assert units.scale_of(((name, -1), ("second", 1))).offset == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [("600 °C", (600, "°C")), (" −5℃ ", (-5, "℃")), ("+1,200 rpm", (1200, "rpm")), ("２時間", (2, "時間"))]
    + [(text, None) for text in ("2–3 h", "~5 h", "about 5 h", "約5時間", "5 ± 1 K", "5", "5 cups", "5 h or so", "")],
)
def test_split_number_and_unit(text, expected):
    assert split_number_and_unit(text) == expected
