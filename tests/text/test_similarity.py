import random
from itertools import combinations

import pytest

from knowledge.text.similarity import NEAR_DUPLICATE, NameIndex, name_similarity, near_duplicates

LONG = "Thermal and electrical transport measured across thin sputtered annealed polished layered films under vacuum"


@pytest.mark.parametrize("name", ["React", "熱電材料", "the", "???", "🙂", "", "Спекание"])
def test_an_exact_duplicate_scores_one(name):
    assert near_duplicates([name, "Other", name]) == [(0, 2, 1.0)]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Sintering of Bi2Te3 films", "Ｂｉ₂Ｔｅ₃ film SINTERING"),
        ("Thermoelectric properties", "thermoelectric property"),
        ("Thermoelectric properties", "Thermoelectirc properties"),
        ("Sintering", "Sinterng"),
        ("Ball milling", "Ballmilling"),
        ("Sintering 873 K", "873K sintering"),
        ("ZnO glasses", "zno glass"),
        ("LEDs", "LED"),
        ("Crystal phases", "Crystal phase"),
        ("熱電材料の焼結", "熱電材料焼結"),
        ("熱電材料の焼結", "焼結 熱電材料"),
        ("ガラスのセンサー", "ｶﾞﾗｽ ｾﾝｻ"),
    ],
)
def test_near_duplicates(a, b):
    assert name_similarity(a, b) == name_similarity(b, a) >= NEAR_DUPLICATE


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Sintering 873 K", "Sintering 973 K"),
        ("Bi2Te3 films", "Bi2Se3 films"),
        ("n-type", "p-type"),
        ("Sample A", "Sample B"),
        ("Ratio 1:2", "Ratio 2:1"),
        ("Stored at -5 °C", "Stored at 5 °C"),
        ("10⁵ cycles", "105 cycles"),
        ("Ethanol", "Methanol"),
        ("Sodium sulfate", "Sodium sulfite"),
        ("Gas absorption", "Gas adsorption"),
        ("C++", "C#"),
        ("熱電材料の焼結", "電池材料の合成"),
        ("高温での焼結", "低温での焼結"),
        ("🙂", "🙁"),
        (f"{LONG} 873", f"{LONG} 973"),
        (f"{LONG} ZnO", f"{LONG} ZnS"),
        (f"{LONG} 873", LONG),
    ],
)
def test_different_things(a, b):
    assert 0 <= name_similarity(a, b) == name_similarity(b, a) < NEAR_DUPLICATE


def test_the_fast_search_finds_what_comparing_every_pair_finds():
    chance = random.Random(2)
    words = [
        "sintering",
        "sinterng",
        "film",
        "films",
        "oxide",
        "thermal",
        "thermla",
        "layer",
        "growth",
        "powder",
        "glass",
        "873",
        "ZnO",
        "zno",
        "焼結",
        "of",
    ]
    names = [" ".join(chance.sample(words, chance.choice([1, 2, 3, 9, 12, 14]))) for _ in range(150)]
    scores = [(i, j, name_similarity(names[i], names[j])) for i, j in combinations(range(len(names)), 2)]
    expected = [pair for pair in scores if pair[2] >= NEAR_DUPLICATE]
    assert any(score < 1 for _, _, score in expected)
    assert near_duplicates(names) == expected


@pytest.mark.parametrize("least", [0.3, 0.7, NEAR_DUPLICATE])
def test_the_index_finds_what_comparing_every_name_finds(least):
    rng = random.Random(0)
    words = ["react", "reactjs", "thermocouple", "thermocuople", "ball", "mill", "ballmill", "873", "973", "焼結", "?"]
    names = dict(enumerate(" ".join(rng.sample(words, rng.randint(1, 4))) for _ in range(200)))
    index = NameIndex()
    for key, name in names.items():
        index.add(key, name)
    for key in range(0, 200, 5):
        index.discard(key)
        del names[key]
    for name in words + list(names.values())[:40]:
        scores = {key: name_similarity(name, other) for key, other in names.items()}
        assert index.like(name, least) == {key: score for key, score in scores.items() if score >= least}
