import re

import pytest

from knowledge.actions.knowledge import edit_page
from knowledge.actions.notes import set_state
from knowledge.models import Material, Page, State
from tests.extract.samples import pdf_bytes
from tests.lab import claim, every_part, marker, markers, refused

NO_ANSWERS = {"transfer": [], "fold": [], "relift": [], "duplicates": []}


@pytest.fixture
def ids(lab):
    statuses = ["established", "observation", "speculation", "observation"]
    claims = [claim(f"Claim {number}", epistemicStatus=status) for number, status in enumerate(statuses)]
    return markers("claimId", lab.claims(lab.note("Run"), *claims))


def propose(lab, claim_ids, title="Finer is better", **fields):
    task_id = marker("taskId", lab("start_insight_task"))
    return lab(
        "submit_insights",
        taskId=task_id,
        output={"atoms": [{"title": title, "body": "Why.", "sourceConceptIds": claim_ids, **fields}]},
    )


def review(lab, proposed, **answers):
    return lab("submit_insight_review", taskId=marker("taskId", proposed), output=NO_ANSWERS | answers)


def test_nothing_is_saved_before_the_review_and_no_answer_gives_the_defaults(lab, ids):
    proposed = propose(
        lab,
        [*ids[:3], "stranger"],
        transfer={"field": "Baking", "example": "Flour"},
        shape="wavy",
        rebuttalConditions=["Never"],
    )
    assert all(text in proposed for text in ("'stranger'", "'wavy'", "Example from Baking", "4 of 4 claims"))
    assert not Page.objects.filter(kind="insight").exists()
    with refused("INVALID_OUTPUT", "Missing: transfer, relift"):
        lab("submit_insight_review", taskId=marker("taskId", proposed), output={"fold": []})
    assert 'Created insight "Finer is better" (speculation, 3 claims)' in review(lab, proposed)
    assert Page.objects.get(kind="insight").details == {}


def test_the_review_narrows_and_rewords_and_certainty_follows_the_claims_that_remain(lab, ids):
    reply = review(
        lab,
        propose(lab, ids[:3], transfer={"field": "Baking", "example": "Flour"}),
        transfer={"items": [{"index": 1, "valid": True}]},
        fold={"items": [{"index": 1, "coherentClaimIds": [*ids[:2], ids[3]]}, {"index": 5}]},
        relift={"atoms": [{"title": "Plain words", "body": "Plain body."}]},
    )
    assert all(
        text in reply
        for text in ('"Plain words" (observation, 2 claims)', "not one of that candidate's", "index is not from 1 to 1")
    )
    insight_id = marker("insightId", reply)
    assert "Flour" in lab("get_note", noteId=insight_id)
    assert "note Run" in lab("trace_lineage", noteId=insight_id)
    set_state(lab.person, [ids[1]], State.TRASHED)
    assert "epistemicStatus: established" in lab("get_note", noteId=insight_id)


def test_an_insight_needs_two_claims_before_and_after_the_review(lab, ids):
    with refused("INVALID_OUTPUT", "at least two"):
        propose(lab, [ids[0], ids[0], str(Page.objects.get(kind="note").id)])
    assert "fewer than two" in review(lab, propose(lab, ids), fold=[{"index": 1, "coherentClaimIds": []}])
    assert not Page.objects.filter(kind="insight").exists()


def test_a_reworded_repeat_is_shown_and_reinforces(lab, ids):
    first = marker("insightId", review(lab, propose(lab, ids[:2])))
    same = [{"index": 1, "existingId": first, "verdict": "same"}]
    proposed = propose(lab, ids[1:3], title="細かいほど良い")
    assert f"existingId: {first}" in proposed
    assert "Reinforced" in review(lab, proposed, duplicates=same)
    assert Page.objects.get(kind="insight").source_ids == ids[:3]
    assert "brings no new claim" in review(lab, propose(lab, ids[:2]), duplicates=same)
    assert "not one of those shown" in review(
        lab, propose(lab, ids, title="Other"), duplicates=[same[0] | {"existingId": ids[0]}]
    )


def test_a_contradiction_is_linked_both_ways_and_undone_in_one_step(lab, ids):
    first = marker("insightId", review(lab, propose(lab, ids[:2])))
    reply = review(
        lab, propose(lab, ids[2:], title="Coarser wins"), duplicates=[{"existingId": first, "verdict": "contradiction"}]
    )
    assert "contradicts: Coarser wins" in lab("get_note", noteId=first)
    assert "contradicts: Finer is better" in lab("get_note", noteId=marker("insightId", reply))
    assert "■ Contradiction" in lab("check_knowledge")
    lab("undo_operation", operationId=marker("operationId", reply))
    assert "contradicts" not in lab("get_note", noteId=first)


def test_changes_during_the_review(lab, ids):
    first = marker("insightId", review(lab, propose(lab, ids[:2])))
    proposed, doomed = propose(lab, ids[:3], title="Again"), propose(lab, ids[2:])
    edit_page(lab.person, first, title="Now about something else", body="x", expected_version=1)
    assert "counts as different" in review(lab, proposed, duplicates=[{"existingId": first, "verdict": "same"}])
    set_state(lab.person, [ids[3]], State.ARCHIVED)
    with refused("TASK_STALE"):
        review(lab, doomed)


def test_bundles_of_related_claims_cover_everything_and_then_begin_a_new_round(lab):
    subjects = ["zirconia cracks", "yeast grows"]
    lab.claims(
        lab.note("Run", " ".join(map(str, range(100)))),
        *(claim(f"{subjects[number % 2]} {number}", subjects[number % 2]) for number in range(100)),
    )
    tasks = [lab("start_insight_task") for _ in range(2)]
    assert "0 of 100 claims looked at in round 1" in tasks[1]
    texts = ["".join(every_part(lab, "get_task", taskId=marker("taskId", task))) for task in tasks]
    assert sorted((text.count("zirconia"), text.count("yeast")) for text in texts) == [(0, 100), (100, 0)]
    for covered, task in zip((50, 100), tasks, strict=True):
        assert f"{covered} of 100" in lab("submit_insights", taskId=marker("taskId", task), output={"atoms": []})
    assert "0 of 100 claims looked at in round 2" in lab("start_insight_task")
    assert "round 3" in lab("start_insight_task", restart=True)


def test_a_claim_that_the_review_rejected_reinforces_nothing(lab, ids):
    first = marker("insightId", review(lab, propose(lab, ids[:2])))
    same = [{"existingId": first, "verdict": "same"}]
    assert "Dropped" in review(lab, propose(lab, ids[2:]), fold=[{"coherentClaimIds": []}], duplicates=same)
    assert Page.objects.get(id=first).source_ids == ids[:2]


def test_a_repeat_passes_its_contradictions_to_the_insight_that_it_repeats(lab, ids):
    first, second = (marker("insightId", review(lab, propose(lab, ids[:2], title=title))) for title in "AB")
    verdicts = [(first, "same"), (first, "contradiction"), (second, "contradiction"), (second, "same")]
    reply = review(
        lab,
        propose(lab, ids[:2], title="C"),
        duplicates=[{"index": 1, "existingId": one, "verdict": verdict} for one, verdict in verdicts],
    )
    assert all(text in reply for text in ("also judged the same", "reinforces one insight"))
    assert [Page.objects.get(id=one).details["conflicts_with"] for one in (first, second)] == [[second], [first]]


def test_the_task_says_which_claims_share_a_source(lab, ids):
    lab.claims(lab.note("Paper"), "Apart")
    task = lab("start_insight_task")
    assert (task.count("from S1) Apart"), task.count("from S2) Claim")) == (1, 4)


def test_a_shape_family_that_is_not_the_shapes_is_dropped_with_its_reason(lab, ids):
    assert "threshold is functional-dependence" in propose(lab, ids, shape="threshold", shapeFamily="structural")
    assert "Dropped" not in propose(lab, ids, shape="threshold", shapeFamily="functional-dependence")


def test_claims_and_insights_from_a_note_and_a_pdf_over_stdio(lab):
    note = lab.note("Run", "Milled powder sintered to 98% density. Fine grains lowered the conductivity.")
    lab.import_files({"paper.pdf": pdf_bytes(["Methods.", "Ball milling gave dense pellets."])})
    with lab.connect() as call:
        task = call("start_claim_task", noteId=str(note.id))
        drawn = [
            claim("Milling helps sintering", evidenceSpan="sintered to 98% density", epistemicStatus="observation"),
            claim("Fine grains conduct less", evidenceSpan="Fine grains lowered", epistemicStatus="interpretation"),
        ]
        claim_ids = markers("claimId", call("submit_claims", taskId=marker("taskId", task), output={"wikis": drawn}))

        task = call("start_claim_task", noteId=Material.objects.get().source_id)
        assert "Ball milling gave dense pellets." in task
        ref = re.search(r"- (c\d+): Milling helps", task)[1]
        added = {"mergeTargetId": ref, "sections": [{"content": "Also in a paper."}], "evidenceSpan": "dense pellets"}
        merged = call("submit_claims", taskId=marker("taskId", task), output={"wikis": [added]})
        assert "is Corroborated" in merged
        tidy = {"sections": [{"heading": "Finding", "content": "Seen in a run and in a paper."}]}
        assert "Rewrote" in call("submit_rewrite", taskId=marker("taskId", merged), output=tidy)
        assert "page 2 in paper.pdf" in call("get_note", noteId=claim_ids[0])

        proposed = propose(call, claim_ids)
        saved = review(call, proposed, fold={"items": [{"index": 1, "coherentClaimIds": claim_ids}]})
        assert "(interpretation, 2 claims)" in saved
        lineage = call("trace_lineage", noteId=marker("insightId", saved))
        assert all(name in lineage for name in ("note Run", "paper.pdf"))
        call("undo_operation", operationId=marker("operationId", saved))
    assert Page.objects.get(kind="insight").state == State.TRASHED
