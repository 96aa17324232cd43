import pytest

from knowledge.actions.notes import edit_note, set_state
from knowledge.models import State
from tests.lab import cite, claim, marker, refused


@pytest.fixture
def run(lab):
    return lab.note("Run", "Filler about nothing.\n\n" * 30 + "The pellet was pressed at 873 K. It cracked on cooling.")


@pytest.mark.parametrize(
    ("sentence", "passage", "flag"),
    [
        ("Pressed at 600 °C.", "pressed at 873 K", None),
        ("973 Kで加圧した。", "", "figure-not-found"),
        ("It was pressed.", "pressed at 73 K", "passage-not-found"),
    ],
)
def test_the_mechanical_stage_tells_the_writer_at_once_and_never_says_supported(lab, run, sentence, passage, flag):
    saved = lab("save_answer", question="Q", answer=f"{sentence} {cite(run, passage)} Uncited 5 MPa.")
    listed = lab("list_source_check")
    assert "(0 supported)" in listed
    assert [f"Source check ({flag})" in saved, f"{flag}:" in listed, "Source check" in saved] == [bool(flag)] * 3


def test_flags_follow_the_source(lab, run):
    assert "999 K is in none" in lab.claims(run, "Pressed at 999 K")
    edit_note(lab.person, run.id, body="At 999 K.")
    assert "0 mechanical flags" in lab("list_source_check")
    set_state(lab.person, [run.id], State.TRASHED)
    assert "source-missing" in lab("list_source_check")
    with refused("NOTHING_TO_CHECK"):
        lab("start_source_check")


def judge(lab, *verdicts, **options):
    task = lab("start_source_check", **options)
    return task, lab("submit_source_check", taskId=marker("taskId", task), output={"verdicts": list(verdicts)})


def test_verdicts_need_a_real_quote_and_are_listed_gravest_first(lab, run):
    sentences = ["It was pressed.", "It stayed whole on cooling.", "It was blue.", "It was dense.", "It was small."]
    lab.topic("Pellet", " ".join(f"{sentence} {cite(run)}" for sentence in sentences))
    task, reply = judge(
        lab,
        {"index": 1, "verdict": "supported", "quote": "pellet was pressed"},
        {"index": 2, "verdict": "contradicted", "quote": "It cracked on cooling", "rationale": "It cracked."},
        {"index": 3, "verdict": "not-in-source"},
        {"index": 4, "verdict": "supported", "quote": "the pellet was dense"},
        {"index": 5, "verdict": "probably"},
    )
    assert "It cracked on cooling." in task
    assert "Saved 4 of 5 verdicts: 1 contradicted, 1 not-in-source, 1 unclear, 1 supported." in reply
    assert "Lowered verdict 4 from supported to unclear" in reply
    listed = lab("list_source_check")
    assert listed.index("■ contradicted") < listed.index("■ not-in-source") < listed.index("■ unclear")
    assert f'blockId: {run.spans[-1].id}: "It cracked on cooling' in listed
    assert "It was pressed" not in listed
    assert lab("start_source_check").count("Sentence: ") == 1
    lab("undo_operation", operationId=marker("operationId", reply))
    assert "0 sentences judged" in lab("list_source_check")


def test_an_edit_on_either_side_makes_a_verdict_stale(lab, run):
    topic = lab.topic("Pellet", f"It was blue. {cite(run)} It was dense. {cite(run)}")
    judge(lab, {"verdict": "not-in-source"}, {"verdict": "not-in-source"})
    lab("revise_topic", topicId=str(topic.id), body=f"It was grey. {cite(run)}\n\nIt was dense. {cite(run)}")
    assert "1 sentence judged (0 supported), 1 not judged (1 with a verdict gone stale)" in lab("list_source_check")
    open_task = marker("taskId", lab("start_source_check"))
    edit_note(lab.person, run.id, body="It was dense.")
    assert "0 sentences judged" in lab("list_source_check")
    with refused("TASK_STALE"):
        lab("submit_source_check", taskId=open_task, output=[{"verdict": "unclear"}])


def test_a_claim_is_judged_by_title_and_sentence_and_an_empty_answer_is_refused(lab, run):
    claim_id = marker("claimId", lab.claims(run, claim("It cracked", "One. Two.")))
    assert lab("start_source_check", pageId=claim_id).count("Sentence: ") == 3
    with refused("INVALID_OUTPUT"):
        judge(lab)
    with refused("NOT_KNOWLEDGE_PAGE"):
        lab("start_source_check", pageId=str(run.id))


def test_headings_are_checked_and_figures_that_cite_nothing_are_counted(lab, run):
    answer = f"## At 85 K and 820 MPa {cite(run)}\n\nIt took 9 h. It weighed 3 g. It was grey. It cracked. {cite(run)}"
    saved = lab("save_answer", question="Q", answer=answer)
    assert "85 K, 820 MPa are in none" in saved
    assert '2 sentences with figures cite nothing and went unchecked: "It took 9 h.", "It weighed 3 g."' in saved
    assert "cite" not in lab.claims(run, claim("Pressed", "At 873 K."))


def test_a_verdict_says_why_it_was_lowered_and_that_its_sentence_is_flagged(lab, run):
    topic = lab.topic("Pellet", f"It was pressed at 999 K. {cite(run)} It was dense. {cite(run)}")
    task, reply = judge(
        lab,
        {"verdict": "supported", "quote": "pellet was pressed"},
        {"verdict": "supported", "quote": "it was dense", "rationale": "It says so."},
    )
    assert "Flagged: 999 K is in none" in task
    assert "Saved verdict 1 as supported, but its sentence stays flagged: 999 K" in reply
    listed = lab("list_source_check", pageId=str(topic.id))
    assert "Flagged all the same: 999 K" in listed
    assert "Lowered from supported: its quote is not in a source that the sentence cites. The judge said: It" in listed


@pytest.mark.parametrize("bad", [{"index": 9}, {"index": "x"}, {"index": 1.5}, {"index": 1}, {"verdict": "maybe"}])
def test_a_bad_verdict_is_dropped_in_one_line(lab, run, bad):
    lab.topic("Pellet", f"It was blue. {cite(run)} It was dense. {cite(run)}")
    reply = judge(lab, {"verdict": "unclear"}, {"verdict": "unclear"} | bad)[1]
    assert (reply.count("Dropped"), "Saved 1 of 2" in reply) == (1, True)


def test_each_passage_is_listed_once_under_its_own_block_and_keeps_its_lines(lab):
    note = lab.note("Steps", "1. Quench the melt in air.\n2. Anneal the ampoules.\n\n| Melt | T |\n|-|-|\n| A | 5 |")
    lab.topic("Melt", f"The melt was quenched. {cite(note)} The ampoules of melt were annealed. {cite(note)}")
    task = lab("start_source_check")
    assert task.count("Anneal the ampoules") == task.count("Quench the melt") == 1
    assert f"blockId: {note.spans[1].id}):\n  2. Anneal the ampoules.\nP3." in task
    assert "| Melt | T |\n  |-|-|" in task
    assert task.count("best first: P1, P2, P3") == 2
