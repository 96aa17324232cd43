import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.text.block_merging import Version, merge_blocks, merge_texts
from knowledge.text.notes import parse_note
from knowledge.text.value_merging import merge_values

TABLE = "| a | b |\n|---|---|\n| 1 | 2 |"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("A\n", "A\n\nOurs\n", "A\n\nTheirs\n", "A\n\nTheirs\n\nOurs\n"),
        ("A\n\nB\n\nC", "A\n\nC", "A\n\nB", "A"),
        ("- a\n- b\n", "- a\n- b\n- c\n", "- z\n- a\n- b\n", "- z\n- a\n- b\n- c\n"),
        ("1. mill it\n2. press it", "1. weigh\n2. mill it\n3. press it", "1. mill it\n2. press it hot", None),
        (TABLE, f"{TABLE}\n| 3 | 4 |", f"{TABLE}\n| 5 | 6 |", f"{TABLE}\n| 3 | 4 |\n| 5 | 6 |"),
        ("A\n\nB", "A\n\nB\n\nSame", "A\n\nB\n\nSame", "A\n\nB\n\nSame"),
        ("First one\n\nSecond", "First one!\n\nSecond", "Second\n\nFirst one", "Second\n\nFirst one!"),
        ("See [x]\n", "See [x]\n\n[x]: http://a.test\n", "Now see [x]\n", "Now see [x]\n\n[x]: http://a.test\n"),
        ("A\r\n\r\nB\r\n", "A\r\n\r\nB\r\n\r\nC\r\n", "A\r\n", "A\r\n\r\nC\r\n"),
        ("Draft", "Draft\n\nMine", "", "Mine"),
        (
            "# A\n- a\n# B\n- b",
            "# A\n- a\n- ok\n# B\n- b",
            "# A\n- a\n# B\n- b\n- ok",
            "# A\n- a\n- ok\n# B\n- b\n- ok",
        ),
        ("A", "A\n\n# 2\n\nOK", "A\n\n# 3\n\nOK", "A\n\n# 3\n\nOK\n\n# 2\n\nOK"),
        ("A", "A\n\nSame", "A\n\nSame\n\nMore", "A\n\nSame\n\nMore"),
        ("A", "A\n\nOn A.", "A\n\n# Later\n\nB", "A\n\nOn A.\n\n# Later\n\nB"),
        ("- a", "- a\n  - of a", "- a\n- b", "- a\n  - of a\n- b"),
        ("Body", "---\nk: v\n---\nBody", "New\n\nBody", "---\nk: v\n---\n\nNew\n\nBody"),
        ("A\n\nB", "> 1\n>\n> 2\n\nA\n\nB", "A\n\nB\n\n> 3\n>\n> 4", "> 1\n>\n> 2\n\nA\n\nB\n\n> 3\n>\n> 4"),
        ("> 1", "> 1\n>\n> ours", "> 1\n>\n> theirs", "> 1\n>\n> theirs\n>\n> ours"),
        ("A\n\nB", "A\n\n***\n\nB", "A\n\nB\n\n***\n\nC", "A\n\n***\n\nB\n\n***\n\nC"),
        ("- a\n    - b", "- a\n    - b\n    - mine\n        - too", "", "- mine\n    - too"),
        ("A\n\n[a]: x\n[b]: y", "A\n\n[a]: x\n[b]: y\n[c]: z", "A\n\n[a]: w\n[b]: y", "A\n\n[a]: w\n[b]: y\n[c]: z"),
    ],
)
def test_changes_to_different_blocks_are_all_kept(base, ours, theirs, merged):
    result = merge_texts(base, ours, theirs)
    assert (result.version.text, result.clashes) == (merged or "1. weigh\n2. mill it\n3. press it hot", [])


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "lost"),
    [
        ("Fired at 900", "Fired at 950", "Fired at 800", "Fired at 950"),
        ("two", "Quite another thing", "one", "Quite another thing"),
        ("Fired at 900\n\nB", "Fired at 950\n\nB", "B", "Fired at 950"),
        ("Fired at 900\n\nB", "B", "Fired at 800\n\nB", ""),
        (TABLE, f"{TABLE}\n| 3 | 4 |", "| b |\n|---|\n| 2 |", f"{TABLE}\n| 3 | 4 |"),
        (
            "A\n\nB\n\nIt ran for 30 h.",
            "It ran for 30 h, I say.\n\nA\n\nB",
            "A\n\nB\n\nIt ran for 3 h.",
            "It ran for 30 h, I say.",
        ),
        ("A", "---\na: 1\n---\nA", "---\nb: 2\n---\nA", "---\na: 1\n---"),
    ],
)
def test_two_changes_to_one_block_clash_and_the_text_at_stake_is_named(base, ours, theirs, lost):
    result = merge_texts(base, ours, theirs)
    assert (result.version.text, [clash.ours for clash in result.clashes]) == (theirs, [lost])


@given(st.integers())
def test_sides_that_keep_to_their_own_blocks_never_clash(seed):
    chance = random.Random(seed)

    def paragraph():
        return " ".join(f"{chance.getrandbits(32):x}" for _ in range(3))

    blocks = [paragraph() for _ in range(chance.randint(1, 8))]
    owners = {text: chance.randrange(2) for text in blocks}
    base = Version("").edited("\n\n".join(blocks))
    sides, expected = [], []
    for side in range(2):
        version, texts = base, list(blocks)
        for _ in range(chance.randint(1, 4)):
            own = [at for at, text in enumerate(texts) if owners.get(text, side) == side]
            deed = chance.choice(["add", "edit", "remove", "move"]) if own else "add"
            text = paragraph() if deed == "add" else texts.pop(at := chance.choice(own))
            if deed != "remove":
                texts.insert(at if deed == "edit" else chance.randint(0, len(texts)), text + "!" * (deed == "edit"))
            version = version.edited("\n\n".join(texts), seed=paragraph())
        sides.append(version)
        expected += [text for text in texts if owners.get(text, side) == side]
    result = merge_blocks(base, *sides)
    text = result.version.text
    assert (sorted(filter(None, text.split("\n\n"))), result.clashes) == (sorted(expected), [])
    assert [span[1:3] for span in result.version.spans] == [(one.start, one.end) for one in parse_note(text).blocks]


def test_values_merge_by_key_and_item():
    base, ours, theirs = {"a": 1, "l": [1]}, {"a": 1, "l": [1, 2], "new": [5]}, {"a": 2, "l": []}
    assert merge_values(base, ours, theirs) == ({"a": 2, "l": [2], "new": [5]}, True)
    assert merge_values({"a": 1}, {"a": 2}, {}) == ({}, False)
