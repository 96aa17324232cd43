import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.text.merging import merge

texts = st.lists(st.sampled_from(["a", "b", "c", "", "d"]), max_size=8).map("\n".join)


def lines(letters):
    return "\n".join(letters)


@pytest.mark.parametrize(
    ("ours", "theirs", "merged", "is_clean"),
    [
        ("Abcd", "abcD", "AbcD", True),
        ("aBcd", "abCd", "aBCd", True),
        ("acd", "abcde", "acde", True),
        ("aXcd", "aXcD", "aXcD", True),
        ("aXcD", "aYcd", "aYcD", False),
        ("acd", "aYcd", "aYcd", False),
        ("abcdX", "abcdY", "abcdY", False),
        ("aBXcd", "abXcd", "abXcd", False),
        ("ad", "abXcd", "abXcd", False),
    ],
)
def test_changes_merge_unless_they_meet(ours, theirs, merged, is_clean):
    assert merge(lines("abcd"), lines(ours), lines(theirs)) == (lines(merged), is_clean)


@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_taken(base, changed):
    assert merge(base, changed, base) == merge(base, base, changed) == merge(base, changed, changed) == (changed, True)


@given(texts, texts, texts, st.integers(0, 8), st.integers(0, 8))
def test_a_clean_merge_keeps_what_each_side_added(base, ours, theirs, our_place, their_place):
    sides = [ours.split("\n"), theirs.split("\n")]
    sides[0].insert(our_place, "ours")
    sides[1].insert(their_place, "theirs")
    merged = merge(base, *map(lines, sides))
    assert merged.text.count("theirs") == 1
    assert merged.text.count("ours") == 1 or not merged.is_clean
