import random
import unicodedata

import pytest

from knowledge.text.quotes import locate_quote


@pytest.mark.parametrize(
    ("written", "quote"),
    [
        ("Heated  to\n873 K", "heated to 873K."),
        ("８７３Ｋで焼結し、冷却した", "873 K で焼結し,冷却した。"),
        ("ｶﾞﾗｽを溶かした", unicodedata.normalize("NFD", "ガラスを溶かした")),
        ("the “ﬁne” powder—dried 2–3 h", 'the "fine" powder - dried 2-3 h'),
        ("thermo-\nelectric co\u00adoling", "thermoelectric cooling"),
        ("as shown [8], [9–11] before", "as shown before"),
        ("as shown before", "as shown [8] before"),
        ("held at [temperature:: 873 K] overnight", "held at 873 K overnight"),
        ("held at [temperature:: 873 K] overnight", "held at [temperature:: 873 K] overnight"),
        ("put [material:: Bi] at [temperature:: 873 K] overnight", "put Bi at temperature: 873 K overnight"),
        ("held (time:: 2 h) in air", "held 2 h in air"),
        ("a **bold** [[Note|alias]] and [link](https://example.org/1) here", "a bold alias and link here"),
        ("see [[Note#Part]], <https://example.org> or ![it](a.png) now", "see Note, https://example.org or it now"),
        ("a bold alias here", "a **bold** [[Note|alias]] here"),
        ("Bi<sub>2</sub>Te<sub>3</sub> films", "Bi₂Te₃ films"),
        ("Bi₂Te₃ films", "Bi2Te3 films"),
        ("Li<sub>0.5</sub>CoO<sub>2</sub> films", "Li0.5CoO2 films"),
        ("about 10<sup>−5</sup> Pa", "about 10⁻⁵ Pa"),
        ("at 600℃ for 5 cm²", "at 600 °C for 5 cm2"),
        ("−5 °C or less", "-5 °C or less"),
        ("mix well.\n2. Heat it", "mix well. Heat it"),
        ("heated to\n873. Then", "heated to 873. Then"),
        ("stirred for 5 min in 10 mL", "STIRRED FOR 5 MIN IN 10 mL"),
    ],
)
def test_a_quote_is_found_despite_its_form(written, quote):
    source = f"Opening ﬂourish ㈱. {written}. The end."
    start, end = locate_quote(source, quote)
    assert source[start:end] == written


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("about 10⁵ cycles", "about 105 cycles"),
        ("about 105 cycles", "about 10<sup>5</sup> cycles"),
        ("about 10⁵ cycles", "about 10"),
        ("about 10⁵ cycles", "5 cycles"),
        ("about 10⁻⁵ Pa", "about 10⁵ Pa"),
        ("at 873 K in air", "73 K in air"),
        ("heated to 873 K", "heated to 87"),
        ("heated to 873.5 K", "heated to 873."),
        ("sizes 20 30 nm", "sizes 2030 nm"),
        ("sizes 20-30 nm", "sizes 2030 nm"),
        ("sizes 20–30 nm wide", "30 nm wide"),
        ("sizes 20–30 nm wide", "sizes 20"),
        ("at -5 °C in air", "at 5 °C in air"),
        ("at -5 °C in air", "5 °C in air"),
        ("at 5 °C in air", "-5 °C in air"),
        ("for 1.5 h in air", "for 15 h in air"),
        ("for 1.5 h in air", "5 h in air"),
        ("for 5 h in air", ".5 h in air"),
        ("some 1,200 cycles", "200 cycles"),
        ("cooled to 5 mK", "cooled to 5 MK"),
        ("with 5 mM of it", "with 5 mm of it"),
        ("a gap of 5 mm", "a gap of 5 m"),
        ("below <5 nm", "below >5 nm"),
        ("grown along [110] only", "grown along [111] only"),
        ("an unstable phase", "stable phase"),
        ("８７３Ｋで焼結した", "73Kで焼結した"),
        ("二十三時間かけて焼結", "三時間かけて焼結"),
        ("anything at all", "... --- ..."),
    ],
)
def test_a_changed_figure_or_cut_word_is_not_found(source, quote):
    assert locate_quote(source, quote) is None


def test_the_search_goes_on_past_a_near_miss():
    assert locate_quote("873 K in air, 73 K in air", "73 K in air") == (14, 25)


def test_short_quotes_prove_nothing():
    assert locate_quote("at 873 K", "**873 K**") is None
    assert locate_quote("at 873 K", "873 K", least=5) == (3, 8)


def test_offsets_hold_through_a_long_source():
    chance = random.Random(1)
    words = [f"{chance.choice(['ﬁne', 'ｶﾞｽ', 'Straße', 'é'])}{number}" for number in range(2000)]
    source = "  ".join(words)
    for first in chance.sample(range(1990), 50):
        start, end = locate_quote(source, " ".join(words[first : first + 3]).upper())
        assert source[start:end] == "  ".join(words[first : first + 3])


def test_a_quote_may_run_across_a_list_number_and_leave_out_field_names():
    source = "2. Held for [time:: 75 min] in [material:: air].\n3. The [tool:: ampoules] were annealed."
    assert locate_quote(source, "for 75 min in air. 3. The ampoules")
    assert not locate_quote(source, "for 75 min in air. 4. The ampoules")
