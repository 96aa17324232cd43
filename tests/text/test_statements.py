import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.text.notes import parse_note
from knowledge.text.statements import Cited, sentence_spans, statements_of


def read(body):
    return [
        (statement.text, *(cited.source_id for cited in statement.citations))
        for statement in statements_of(body, parse_note(body))
    ]


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It holds 1.5 wt.% Sb (Fig. 3).", "Sato et al. saw less, e.g. Bi.", "Why?", "Nobody knows!"],
        ["We used 2 wt. % of No. 5 powder.", "It reached 873 K.", "Samples cracked."],
        ["It was made by J. R. Sato.", "E. coli grew.", "They lacked vitamin D.", "pH fell."],
        ["It was doped with Co.", "Films followed."],
        ['She said "stop."', "We stopped.[3]", "It cooled.12", "Then it cracked."],
        ["We tried Bi, Sb, etc.", "The rest failed."],
        ["See `a. B` and [[Run 1. Notes]] and $x. Y$ at example.org today.", "Done."],
        ["The pellet was heated to\n873.", "Then it was\ncooled."],
    ],
)
def test_sentences_end_at_full_stops_only(expected):
    assert sentences(" ".join(expected)) == expected


def test_japanese_sentences_need_no_space():
    expected = ["１．５時間焼結した。", "「割れた。」と書いた。", "なぜか？", "不明である．", "次へ"]
    assert sentences("".join(expected)) == expected


def test_markdown_structure_ends_sentences():
    text = "# Title\nFirst line\nwraps\n\n- one\n- two\n  more\n\n1. Mix\n2. Heat\n\n| a | b |\n|-|-|\n| c | d |"
    assert sentences(text) == [
        "Title",
        "First line\nwraps",
        "one",
        "two\n  more",
        "Mix",
        "Heat",
        "| a | b |",
        "| c | d |",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "It rose [[source:a]] [[source:b]]. It fell [[source:c]].",
        "It rose. [[source:a]][[source:b]] It fell.[[source:c]]",
        "It rose [[source:a]]. [[source:b|One. Two.]] It fell. [[source:c]] ^id",
        "It rose ([[source:a]], [[source:b]]). It fell. ([[source:c]])",
        "> It rose.\n> [[source:a]], [[source:b]]\n> It\n> fell.\n\n[[source:c]]",
        "1. It rose. [[source:a]] [[source:b]].\n   - [x] It fell. [[source:c]]",
        "**It rose. [[source:a]] [[source:b]] It fell.** [[source:c]]",
    ],
)
def test_citations_belong_to_their_sentence(body):
    assert read(body) == [("It rose.", "a", "b"), ("It fell.", "c")]


def test_japanese_citations():
    body = "焼結した[[source:a]]。割れ\nた。[[source:b|割れた。次に。]]冷やした。"
    assert read(body) == [("焼結した。", "a"), ("割れた。", "b"), ("冷やした。",)]


def test_passages_offsets_and_blocks():
    body = (
        "---\na: 1\n---\n# Head\n\nFirst. At [temperature:: 873 K]. [[source:a|It is. So [8].]] [[source:b|?|lost]]\n"
    )
    parsed = parse_note(body)
    _, statement = statements_of(body, parsed)
    assert statement.text == "At 873 K."
    assert statement.citations == (Cited("a", "It is. So [8]."), Cited("b", "lost"))
    assert body[statement.start : statement.end] == body[body.index("At [") :].strip()
    assert parsed.blocks[statement.block].kind == "paragraph"


@pytest.mark.parametrize(
    "body",
    ["## At 5 K [[source:a]]", "> # At 5 K [[source:a]] ##", "At 5 K [[source:a]]\n---", "# At 5 K [[source:a]] ^id"],
)
def test_a_heading_that_cites_is_a_statement(body):
    assert read(body) == [("At 5 K", "a")]


def test_other_headings_code_and_math_say_nothing():
    body = "# Head 5 K\n\n```\nCode. [[source:b]]\n```\n\n$$\nx = 1\n$$\n\nWrite `[[source:c]]` so."
    assert read(body) == [("Write [[source:c]] so.",)]


def test_table_rows_are_worded_with_their_headers():
    body = "| Run | T (K) |\n|---|---|\n| A [[source:a|hot. Very]] | 873 |\n| B | [[source:b\\|cold]] |\n\n^table"
    assert read(body) == [("Run: A; T (K): 873", "a"), ("Run: B", "b")]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from([*"aB1.。 \n\r|>`*-\f", "\n\n", "[[source:x]]", "|a|\n|-|\n", "1. ", " ^id"])).map("".join)
)
def test_spans_are_ordered_and_inside_their_block(body):
    parsed = parse_note(body)
    statements = statements_of(body, parsed)
    for statement in statements:
        block = parsed.blocks[statement.block]
        assert block.start <= statement.start < statement.end <= block.end
    for spans in ([(one.start, one.end) for one in statements], sentence_spans(body)):
        offsets = [offset for span in spans for offset in span]
        assert offsets == sorted(offsets)
