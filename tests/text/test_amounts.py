import pint
import pytest

from knowledge.refusals import Refusal
from knowledge.text import units
from knowledge.text.alignment import align
from knowledge.text.amounts import read_amount
from knowledge.text.conditions import read_conditions


def test_every_unit_has_the_size_that_pint_gives_it():
    registry = pint.UnitRegistry()
    registry.define("ppb = 1e-9")
    registry.define("sccm = centimeter ** 3 / minute")
    for name in {*units._NAME_OF_SYMBOL.values(), *units._NAME_OF_WORD.values(), *units._PHRASES}:
        if name.endswith("_percent"):
            continue
        scale = units.scale_of(((name, 1),))
        for value in (0.0, 7.0):
            expected = registry.Quantity(value, name).to_base_units()
            assert value * scale.factor + scale.offset == pytest.approx(expected.magnitude, rel=1e-8, abs=0), name
        assert registry.Unit(scale.dimension.replace("ratio", "")) == expected.units, name


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            ["600 °C", "600℃", "600 degC", "６００℃", "~600 °C", "600 ± 5 °C", "600 °C in air", "600 °C (873 K)"],
            (873.15, 873.15, "K"),
        ),
        (["873K", "約873 K"], (873, 873, "K")),
        (["1,200", "1 200"], (1200, 1200, "number")),
        (["0,5 h", "30 min", "half an hour"], (1800, 1800, "s")),
        (["2時間", "two hours", "2 h at 600 °C"], (7200, 7200, "s")),
        (["2–3 h", "2〜3時間", "120 min to 3 h"], (7200, 10800, "s")),
        (["6 °C/min", "6 K min⁻¹", "360 degC h-1"], (0.1, 0.1, "K s^-1")),
        (["-20 to -10 °C"], (253.15, 263.15, "K")),
    ],
)
def test_values_as_people_type_them(values, expected):
    for value in values:
        amount = read_amount(value)
        assert (amount.low, amount.high, amount.dimension) == expected, value


@pytest.mark.parametrize(
    "value",
    [
        *("overnight", "", "< 5 Pa", "800 K以上", "2 h or more", "3 x 10 min", "2 h x 3", "600 °C, then 800 °C"),
        *("600-700-800 °C", "500 bp", "5 mg/well", "2026-01-02", "1:2", "1e999 K", "1e308 GPa", "2 h to 600 °C"),
    ],
)
def test_what_is_not_one_amount_stays_text(value):
    assert read_amount(value) is None


@pytest.mark.parametrize(
    "spellings",
    [
        ["temperature >= 800 K", "Temp. ≥ 800K", "温度が800 K以上", "temperature is at least 800 K", "＞＝８００ Ｋ"],
        ["time between 2 h and 1 day", "time from 2 to 24 h", "time 2–24 h", "2 h <= time <= 24 h"],
        ["time > 2 h and time < 5 h", "time above 2 h AND < 5 h", "5 h > time > 2 h"],
        ["time <= 3 h", "time no more than 3 h", "time is less than or equal to 3 h"],
        ["time >= 3 h", "time no less than 3 h", "time greater than or equal to 3 h"],
        ["time > 3 h", "time exceeds 3 h"],
        ["pH = 7", "pH 7", "ph: 7.0", "pH was at 7", "pH equal to 7"],
        ["2θ > 20°", "2θ above 20 deg"],
        ["O2 flow = 5 sccm", "O2 flow 5 sccm", "o2_flow == 5 sccm"],
    ],
)
def test_one_condition_in_many_spellings(spellings):
    (expected,) = read_conditions(spellings[0])
    for spelling in spellings:
        assert read_conditions(spelling) == [expected], spelling


@pytest.mark.parametrize(
    "text",
    [
        *("hot", "temperature >", ">", "and", "temperature > 800", "time > 2–3 h", "> 5 rpm", "gas = Ar", "5 <"),
        *("time < 1 h or time > 5 h", "time != 2 h", "time > 2 h temperature > 5 K", "time > 2 h and", "a > 1 zorks"),
        *("temperature ~ 600 °C", "temperature around 600 °C", "温度が約600℃", "time within 3 h"),
        *("time between 2 h and 5 K", " and ".join(f"x{number} > 1" for number in range(7))),
    ],
)
def test_an_unclear_condition_is_refused_with_an_example(text):
    with pytest.raises(Refusal, match="Write it as"):
        read_conditions(text)


def test_steps_align_around_an_extra_one():
    mix, dry, fire = {"mix", "powder"}, {"dry", "oven"}, {"fire", "kiln"}
    assert align([[mix, fire], [mix, dry, fire], [dry, fire]]) == [[0, 0, None], [None, 1, 0], [1, 2, 1]]
    assert align([[mix, dry, fire], [mix, {"乾燥"}, fire]]) == [[0, 0], [1, 1], [2, 2]]
    assert align([[], [mix]]) == [[None, 0]]
