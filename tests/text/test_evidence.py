import random
from itertools import pairwise

from knowledge.text.evidence import best_passages

FILLER = "The weather stayed mild all week. " * 200


def texts(sentence, sources, **limits):
    return [sources[one.source][one.start : one.end] for one in best_passages(sentence, sources, **limits)]


def test_the_best_passage_comes_first():
    source = f"A pellet was weighed. {FILLER}Sintering cracked the\npellets. {FILLER}"
    first, second = texts("The pellet cracks when sintered.", [source])
    assert "Sintering cracked the\npellets." in first
    assert "weighed" in second


def test_japanese():
    source = "天気は良かった。" * 100 + "焼結で試料が割れた。" + "昼食をとった。" * 100
    assert texts("試料は焼結により割れる。", [source], most=1, characters=12) == ["焼結で試料が割れた。"]


def test_a_neighbour_that_only_says_it_comes_along():
    source = f"{FILLER}We doped the telluride. It got worse. {FILLER}"
    assert "It got worse." in texts("Doping helps the telluride.", [source])[0]


def test_every_source_that_shares_words_is_shown():
    strong = f"Sintering cracked the pellet. {FILLER}" * 9
    passages = best_passages("Sintering cracked the pellet.", [strong, FILLER, "No pellet broke."], most=2)
    assert [one.source for one in passages] == [0, 2]


def test_nothing_in_common_gives_nothing():
    assert best_passages("The zeolite is blue.", [FILLER, ""]) == []


def test_text_without_stops_is_cut_near_the_match():
    source = "value " * 3000 + "zeolite " + "value " * 3000
    assert "zeolite" in texts("zeolite", [source])[0]


def test_limits_hold_and_passages_never_overlap():
    chance = random.Random(3)
    words = ["oxide", "film", "grew", "slowly", "Cracks.", "Then.", "\n\n", "焼結。"]
    for _ in range(60):
        sources = [" ".join(["oxide", *chance.choices(words, k=200)]) for _ in range(2)]
        most, characters = chance.randint(1, 6), chance.choice([3, 50, 400])
        passages = best_passages("oxide cracks", sources, most=most, characters=characters)
        assert 1 <= len(passages) <= most
        assert sum(one.end - one.start for one in passages) <= characters
        ordered = sorted((one.source, one.start, one.end) for one in passages)
        assert all(a[0] < b[0] or a[2] <= b[1] for a, b in pairwise(ordered))


def test_a_list_number_is_no_passage():
    source = f"{FILLER}It was dried. 2. Then we left. {FILLER}"
    assert texts("Pressed for 2 h.", [source]) == []
