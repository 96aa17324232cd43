import subprocess
import sys
from pathlib import Path

import pytest

from knowledge.text.figures import dropped_figures, missing_figures


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("at 873 K", "at [temperature:: 600 °C]"),
        ("at 600 °C", "873Kで焼結"),
        ("at 0 °C", "at 273 K"),
        ("for 1.7 h", "for 100 min"),
        ("for 2–3 h", "120 min, at most 3時間"),
        ("at 300 K/h", "at 5 degC min-1"),
        ("in 0.1 M acid", "in 100 mmol/L acid"),
        ("at 873 K", "at 600, 700 and 800 °C"),
        ("at 873 K", "| T (°C) |\n|---|\n| 600 |"),
        ("at 873 K", "T K\n773 873"),
        ("with 5% Sb", "with 5 wt% Sb"),
        ("washed 3 times in 120 min", "washed three times in two hours"),
        ("for 120 min", "二時間焼結した"),
        ("for 90 min", "1時間30分焼結した"),
        ("for 1 h 30 min", "for 1.5 h"),
        ("at 383 ± 5 K", "at 110 +- 5 degC"),
        ("for 90 min", "1時間半"),
        ("12,000 cycles", "1万2000回"),
        ("25 runs of 30 min", "Twenty-five runs of half an hour"),
        ("at 873 K", r"at $600^\circ$C"),
        ("1.5 g", r"1\.5 g"),
        ("Bi2Te3 in a KQ-600KDE", "nothing"),
    ],
)
def test_figures_that_the_source_has(sentence, source):
    assert missing_figures(sentence, ["unrelated", source]) == []


@pytest.mark.parametrize(
    ("figure", "source"),
    [
        ("874 K", "600 °C"),
        ("600 K", "600 °C"),
        ("2 h", "90 min"),
        ("5 °C", "5 °C/min"),
        ("5 °C", "-5 °C"),
        ("73 K", "873 K"),
        ("105", "10⁵"),
        ("5 MK", "5 mK"),
        ("5 at%", "5 wt%"),
        ("100%", "99.9%"),
        ("2–4 h", "2–3 h"),
        ("３時間", "2時間"),
        ("600", "KQ-600KDE, ref [600]"),
        ("2 h", "1. Mix\n2. Heat Bi2Te3"),
    ],
)
def test_figures_that_the_source_lacks(figure, source):
    assert missing_figures(f"It was {figure}, yes, {figure}.", [source]) == [figure]


def test_dropped_figures_are_distinct_and_have_a_unit():
    old = "600 °C for 2 h, then 2 hours under 50 MPa, 3 times. [[source:a|7 g]]"
    assert dropped_figures(old, "873 K under 500 bar, in 2 runs") == ["2 h"]
    assert dropped_figures(old, old) == []


def test_converting_does_not_load_pint():
    script = (
        "import sys; from knowledge.text.figures import missing_figures as missing;"
        "assert not missing('2 h', ['120 min']); assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
