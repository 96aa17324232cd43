"""The quick ways of reading and storing text, each held against the plain way."""

import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from knowledge.text import inline
from knowledge.text.blocks import block_tokens, split_blocks
from knowledge.text.deltas import apply_delta, make_delta
from knowledge.text.notes import front_matter_of, parse_note, title_of
from knowledge.text.number_styles import NumberStyle
from knowledge.text.prose import values
from tests.text import markdown_samples as samples

PIECES = st.lists(st.integers(0, 30).map(lambda seed: random.Random(seed).randbytes(seed**2)), max_size=12)


@given(PIECES, PIECES)
def test_a_delta_gives_the_new_value(old_pieces, new_pieces):
    value, new = bytearray(b"".join(old_pieces)), b"".join(new_pieces)
    apply_delta(value, make_delta(bytes(value), new))
    assert value == new


def test_a_delta_of_scattered_edits_and_a_move_is_small():
    old = random.Random(0).randbytes(300_000)
    new = b"top" + old[200_000:250_000] + old[:90_000] + b"middle" + old[91_000:200_000] + old[250_000:] + b"end"
    assert len(make_delta(old, new)) < 100


def test_tables_have_the_cells_that_markdown_it_finds():
    rng, rows_seen = random.Random(0), 0
    for _ in range(300):
        indent = rng.choice(["", "", "> ", "  "])
        text = samples.lines(rng, 3) + rng.choice(samples.HEADERS) + samples.lines(rng, 4, samples.row)
        body = "- item\n\n" + "".join(indent + line for line in text.splitlines(keepends=True)) + samples.lines(rng, 4)
        tokens, rows = block_tokens(body, {}), []
        for previous, token in pairwise(tokens):
            if token.type == "tr_open":
                rows.append([])
            elif previous.type in ("th_open", "td_open"):
                rows[-1].append(token.content)
        assert [[source for source, _ in row] for block in split_blocks(body) for row in block.rows] == rows
        rows_seen += len(rows)
    assert rows_seen > 500


def test_a_line_of_wikilinks_reads_as_through_the_parser(monkeypatch):
    rng = random.Random(0)
    parts = [*("[[Run 1]]", "![[a.png|b]]", "[[A#b|c]]", "[[source:x|q]]", "[[ ]]", "[[a]b]]") * 3, *"![]()| \n^a:"]
    lines = ["".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(1500)]
    quick = list(map(inline.read_inline, lines))
    monkeypatch.setattr(inline, "_with_only_wikilinks", lambda source: None)
    assert quick == list(map(inline.read_inline, lines))


def test_the_title_and_front_matter_need_only_the_opening():
    rng = random.Random(0)
    for _ in range(150):
        middle = rng.choice(["word " * 500, "word\n" * 500, "\n" * 2500])
        opening = rng.choice([*samples.FRONTS, "# See [ref]\n", ""]) + rng.choice(["", samples.lines(rng, 2)])
        body = f"{opening}{middle}\n{rng.choice(['===', '[ref]: a.md', '# Late'])}\n\n{samples.lines(rng, 3)}"
        whole = parse_note(body)
        assert (title_of(body), front_matter_of(body)) == (whole.title, whole.front_matter)


def test_the_first_figures_of_a_long_text_are_those_of_all_of_it(monkeypatch):
    rng = random.Random(0)
    text = "".join(samples.lines(rng, 9) for _ in range(400))
    whole = values.figures_in(text, NumberStyle.ASSUMED)
    monkeypatch.setattr(values, "_FIRST_READ", 500)
    monkeypatch.setattr(values, "MOST_VALUES", 100)
    assert len(whole) > 300
    assert values.figures_in(text, NumberStyle.ASSUMED) == whole[:100]
