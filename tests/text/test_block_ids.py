from hypothesis import given
from hypothesis import strategies as st

from knowledge.text.block_ids import assign_ids
from knowledge.text.notes import parse_note


def versions(*bodies):
    """For each body in turn, its blocks' ids by their text."""
    old_body, spans, result = "", [], []
    for number, body in enumerate(bodies):
        spans = assign_ids(
            body, parse_note(body).blocks, seed=str(number), by_person=True, old_body=old_body, old_spans=spans
        )
        assert len({span.id for span in spans}) == len(spans)
        result.append({body[span.start : span.end]: span.id for span in spans})
        old_body = body
    return result


def test_an_edited_block_keeps_its_id_and_a_replaced_one_does_not():
    old, new = versions(
        "Anneal at 873 K for two hours.\n\nGrey.", "Intro\n\nAnneal at 973 K for two hours.\n\nWe ordered dies."
    )
    assert new["Anneal at 973 K for two hours."] == old["Anneal at 873 K for two hours."]
    assert old["Grey."] not in new.values()


def test_renumbering_changes_no_id():
    old, new = versions("1. Heat to 500 K\n2. Heat to 600 K", "1. Heat to 400 K\n2. Heat to 500 K\n3. Heat to 600 K")
    assert [new["2. Heat to 500 K"], new["3. Heat to 600 K"]] == list(old.values())


def test_written_ids_are_honoured_once():
    (ids,) = versions("One ^mine\n\nTwo ^mine\n\n| a |\n|-|\n\n^table")
    assert ids["One ^mine"] == "mine"
    assert ids["| a |\n|-|\n\n^table"] == "table"


paragraphs = st.lists(st.integers(0, 15).map("Paragraph {}".format), unique=True)


@given(paragraphs, paragraphs)
def test_unchanged_blocks_keep_their_ids_wherever_they_move(first, second):
    old, new = versions("\n\n".join(first), "\n\n".join(second))
    assert all(new[text] == old[text] for text in old.keys() & new.keys())
