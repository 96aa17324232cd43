import pytest

from knowledge.text.amounts import read_amount
from knowledge.text.figures import missing_figures
from knowledge.text.quantities import read_quantities

C, G, RPM = "degree_Celsius", "standard_gravity", "rpm"


def read(text):
    return [(round(one.value, 6), one.unit[0][0]) for one in read_quantities(text) if one.unit and not one.is_unclear]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("55C, then 55 degrees C and 55 deg. celsius", [(55, C)] * 3),
        ("Incubate at 55 degrees", [(55, C)]),
        ("Tilt the stage by 55 degrees", [(55, "degree")]),
        ("incubated at 37 for 2 h", [(37, C), (2, "hour")]),
        ("We met at 10 in the hall", []),
        ("shake at 37c overnight", [(37, C)]),
        ("compound 3c was white", []),
        ("Stored at −80.", [(-80, C)]),
        ("into the -80 degree freezer", [(-80, C)]),
        ("The offset was -80 counts", []),
        ("65&deg;C and 65<sup>o</sup>C", [(65, C)] * 2),
        ("70ul, 70 UL and 70 $\\mu$L", [(70, "microliter")] * 3),
        ("16,000 x g, 16,000rcf, 16000xg, 16 000 × *g*, 16k rcf", [(16000, G)] * 5),
        ("Spin at 500 g", [(500, G)]),
        ("Spin down 500 g of slurry", [(500, "gram")]),
        ("13K rpm, 13, 000 RPM, 13000 r/min", [(13000, RPM)] * 3),
        ("for 1h30, 1h30m, 1 h and 30 min", [(90, "minute")] * 3),
        ("for 1 1/2 h, 1½ h or 1:30 h", [(1.5, "hour")] * 3),
        ("Started at 14h30", []),
        ("Boil for 5m, then for 10' and for 30\"", [(5, "minute"), (10, "minute"), (30, "second")]),
        ("a 5m cable and the 5' end", [(5, "meter")]),
        ("13C NMR, 16S rRNA, a 30K MWCO filter, charged at 2C", []),
        ("2024年3月5日に水で2度洗浄し、80度で3日乾燥", [(80, C), (3, "day")]),
        ("Wash 3 x 10 min, extract with 3× 50 mL", [(10, "minute"), (50, "milliliter")]),
        ("マイナス20℃、氷点下30℃、ー80℃、ヒーター80℃", [(-20, C), (-30, C), (-80, C), (80, C)]),
        ("Kept at minus 20 °C, cooled to - 80 °C", [(-20, C), (-80, C)]),
        ("14時30分に入れ、2日目に交換", []),
        ("Add 500 g sucrose and centrifuge", [(500, "gram")]),
        ("Spin at 14K, well 12C, Room 204C, labelled with 14C", []),
        ("Spin 13k rpm 10'", [(13000, RPM), (10, "minute")]),
        ("3 Std. mit 250 U/min, 45 Minuten bei 120 Grad trocknen", [(3, "hour"), (250, RPM), (45, "minute"), (120, C)]),
        ("Pressure / MPa: 50", [(50, "megapascal")]),
        ("$5\\times10^{-2}$ mbar", [(0.05, "millibar")]),
    ],
)
def test_shorthand_is_read_as_a_colleague_would(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12,5 g bei 1.200 °C", [(12.5, "gram"), (1200, C)]),
        ("12,5 g und 1,250 g", [(12.5, "gram"), (1.25, "gram")]),
        ("0,5 g und 1.200,5 g", [(0.5, "gram"), (1200.5, "gram")]),
        ("12.5 g and 1.250 g at 1,200 °C", [(12.5, "gram"), (1.25, "gram"), (1200, C)]),
        ("Weighed 1.250 g of the powder", [(1.25, "gram")]),
        ("Einwaage von 1.250 g bei 20 °C", [(20, C)]),
        ("Sinter at 1.200 °C and spin at 12.000 rpm", []),
        ("Add 1,5 ml and spin at 12,000 rpm", [(1.5, "milliliter")]),
    ],
)
def test_a_separator_means_what_the_note_shows_and_is_otherwise_unclear(text, expected):
    assert read(text) == expected


def test_a_name_settles_shorthand():
    assert read_amount("500 g", None, "speed").equals(read_amount("500 rcf"))
    assert read_amount("55°", None, "temperature").equals(read_amount("55 °C"))
    assert read_amount("1.200 °C") is None


def test_source_check_reads_the_same_shorthand():
    source = ["Spun at 16,000rcf for 1h30. Tubes went into the -80 degree freezer."]
    assert missing_figures("Spun at 16000 × g for 90 min and stored at −80 °C.", source) == []
    assert missing_figures("Spun at 16,000 rpm.", source) == ["16,000 rpm"]
