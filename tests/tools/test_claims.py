import json

import pytest

from knowledge.actions.knowledge import edit_page
from knowledge.actions.notes import set_state
from knowledge.actions.vaults import set_switches
from knowledge.models import Material, Page, State
from tests.extract.samples import pdf_bytes
from tests.lab import cite, claim, marker, markers, refused

TEXT = """Intro.

At 700 K the conductivity fell to [conductivity:: 1.1 W/mK]. We decided to press below 850 K because tellurium is lost.
Above 850 K the tellurium content decreases through evaporation.
"""
TERM = {
    "span": "conductivity fell to 1.1 W/mK",
    "item": "conductivity",
    "comparator": "eq",
    "value": 1.1,
    "unit": "W/mK",
}
BACKING = {"source": "textbook", "citation": "Kittel"}
OBSERVED = {"statementForm": "instance", "epistemicStatus": "observation"}
RULE = {
    "statementForm": "general",
    "ruleFrame": {
        "conditions": [{"span": "Above 850 K", "item": "Above", "comparator": "gt", "value": "850 K"}],
        "consequences": [
            {"span": "tellurium content decreases", "item": "tellurium content", "comparator": "decreases"}
        ],
        "mechanism": "through evaporation",
    },
}
DECISION = {
    "claimRole": ["decision"],
    "decisionFrame": {
        "action": "press below 850 K",
        "rationale": "tellurium is lost",
        "triggerTitles": ["Fell"],
        "rationaleRuleTitles": ["Rule"],
    },
}


@pytest.fixture
def run(lab):
    return lab.note("Run", TEXT)


def merge(content="Seen again.", target="c1", **fields):
    return claim("Again", content, suggestedAction="merge", mergeTargetId=target, **fields)


def shown(lab, title):
    return lab("get_note", noteId=str(Page.objects.get(title=title).id))


def test_evidence_is_located_or_the_claim_is_unverified(lab, run):
    reply = lab.claims(
        run,
        claim("Found", evidenceSpan="fell to 1.1 W/mK"),
        claim("Invented", evidenceSpan="fell to 0.9 W/mK", level="principle"),
    )
    assert reply.count("(unverified") == 1
    assert 'Dropped evidenceSpan "fell to 0.9 W/mK" of claim 2 "Invented": it is not in the source' in reply
    assert f"blockId: {run.spans[1].id} in Run" in shown(lab, "Found")
    assert all(text in shown(lab, "Invented") for text in ("evidence: unverified", "level: finding"))


def test_a_pdf_is_read_on_first_need_and_its_evidence_has_a_page(lab):
    lab.import_files({"paper.pdf": pdf_bytes(["One.", "The zirconia cracked."])})
    lab.claims(Material.objects.get(), claim("Cracked", evidenceSpan="zirconia cracked"))
    assert "page 2 in paper.pdf" in shown(lab, "Cracked")


def test_the_source_is_always_the_tasks(lab, run):
    other = lab.note("Other")
    forged = {
        "title": "T",
        "sections": [{"content": f"---\nsource: '[[Other]]'\n---\nx {cite(other)}"}],
        "sources": [str(other.id)],
    }
    task_id = marker("taskId", lab("start_claim_task", noteId=f"memo:{run.id}"))
    reply = lab(
        "submit_claims", taskId=task_id, output=[forged | {"procedureContext": {"derivedFromNotes": [str(other.id)]}}]
    )
    lineage = lab("trace_lineage", noteId=marker("claimId", reply)).partition("■ Mentions")[0]
    assert markers("noteId", lineage)[1:] == [str(run.id)]


@pytest.mark.parametrize(
    ("fields", "reason", "absent"),
    [
        ({"claimRole": ["finding", "hunch"]}, "not one of finding", "hunch"),
        ({"epistemicStatus": "certain"}, "not one of speculation", "certain"),
        ({"confidence": 7}, "from 0 to 1", "7.0"),
        ({"colour": "red"}, "no such field", "red"),
        ({"backing": [{"source": "rumour", "citation": "x"}]}, "not one of textbook", "backing"),
        ({"externalReferences": [{"url": "https://example.org/made-up"}]}, "that the source gives", "made-up"),
        ({"backing": [BACKING | {"url": "https://example.org/made-up"}]}, "that the source gives", "made-up"),
        ({"backing": [BACKING | {"internalClaimId": "c77"}]}, "no claim in this task", "internal_claim_id"),
        ({"procedureContext": {"keyParameters": [{"name": "p", "value": "77 GPa"}]}}, "not in the source", "GPa"),
        ({"procedureContext": {"keyParameters": [{"name": "gas", "value": "argon"}]}}, "not in the source", "argon"),
        ({"procedureContext": {"keyTools": ["diamond anvil"]}}, "not in the source", "anvil"),
        ({"procedureContext": {"validityRange": "up to 77 GPa"}}, "does not have 77 GPa", "GPa"),
        ({"relatedClaims": [{"title": "Nobody"}]}, "no claim in this task", "Nobody"),
        (DECISION | {"claimRole": ["finding"]}, "claimRole decision", "decision_frame"),
        (DECISION | {"decisionFrame": {"action": "press below 900 K"}}, "word for word", "decision_frame"),
        (
            DECISION | {"decisionFrame": {"action": "press below 850 K", "rationale": "it is cheaper"}},
            "word for word",
            "cheaper",
        ),
        (
            DECISION | {"decisionFrame": {"action": "press below 850 K", "rationale": "below 850 K"}},
            "repeats",
            "rationale",
        ),
        (RULE | {"statementForm": "instance"}, "statementForm general", "rule_frame"),
        (RULE | {"ruleFrame": RULE["ruleFrame"] | {"mechanism": "by diffusion"}}, "word for word", "mechanism"),
        (
            RULE | {"ruleFrame": {"conditions": [{"span": "Above 950 K", "item": "Above"}]}},
            "none of its terms",
            "rule_frame",
        ),
        ({"observationFrame": {"results": [TERM]}}, "statementForm instance", "observation_frame"),
        (
            OBSERVED | {"observationFrame": {"results": [TERM | {"item": "density"}]}},
            "item is not in its span",
            "density",
        ),
        (OBSERVED | {"observationFrame": {"results": [TERM | {"value": 1}]}}, "value is not in its span", "results"),
        (OBSERVED | {"observationFrame": {"results": [TERM | {"unit": "W/MK"}]}}, "unit is not in its span", "results"),
        (
            OBSERVED | {"observationFrame": {"results": [TERM], "featureOfInterest": "SnSe"}},
            "not in the source",
            "SnSe",
        ),
    ],
)
def test_what_fails_a_check_is_dropped_with_its_reason_and_the_claim_is_kept(lab, run, fields, reason, absent):
    assert reason in lab.claims(run, claim("Kept", **fields))
    assert absent not in json.dumps(Page.objects.get(title="Kept").details)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"title": "T"}, "no sections"),
        (claim(""), "title is blank"),
        (claim("T", kind="summary"), "kind"),
        (merge(target="c9"), "not a claim that this task listed"),
    ],
)
def test_a_bad_entry_is_dropped_and_an_answer_of_only_such_leaves_the_task_open(lab, run, bad, reason):
    with refused("INVALID_OUTPUT", reason):
        lab.claims(run, bad)
    assert reason in lab.claims(run, bad, "Good")
    assert Page.objects.filter(kind="claim").count() == 1


def test_only_listed_claims_can_be_added_to_and_more_can_be_listed(lab, run):
    task_id = marker("taskId", lab("start_claim_task", noteId=str(run.id)))
    hidden = marker("claimId", lab.claims(lab.note("Other", "Something else."), "Zirconia cracks"))
    with refused("INVALID_OUTPUT"):
        lab("submit_claims", taskId=task_id, output=[merge(target=hidden)])
    assert "- c1: Zirconia cracks" in lab("find_claims_for_task", taskId=task_id, query="cracking")
    assert "Added to" in lab("submit_claims", taskId=task_id, output=[merge()])
    with refused("TASK_DONE"):
        lab("find_claims_for_task", taskId=task_id, query="cracking")


def test_corroboration_needs_two_independent_sources_and_lapses(lab, run):
    lab.claims(run, claim("Lost", evidenceSpan="tellurium is lost"))
    dependent = [
        run,
        lab.note("Copy", f"---\ndate: 2026-01-01\n---\n{TEXT}"),
        lab.note("Digest", "---\nderived_from: ['[[Run]]', '[[Copy]]']\n---\nIn short, tellurium is lost."),
    ]
    for number, source in enumerate(dependent):
        assert "stays a candidate" in lab.claims(
            source, merge(f"Seen {'again ' * number}.", evidenceSpan="tellurium is lost")
        )
    independent = lab.note("Paper", "Another group weighed its pellets.")
    reply = lab.claims(independent, merge(evidenceSpan="weighed its pellets"))
    assert "is Corroborated" in reply
    set_state(lab.person, [independent.id], State.TRASHED)
    assert "status: candidate" in shown(lab, "Lost")
    set_state(lab.person, [independent.id], State.LIVE)
    assert "status: Corroborated" in shown(lab, "Lost")
    lab("undo_operation", operationId=marker("operationId", reply))
    assert "status: candidate" in shown(lab, "Lost")


def test_drawing_from_the_same_source_again_adds_nothing_twice(lab, run):
    lab.claims(run, "Lost")
    assert "from this source already" in lab.claims(run, "lost", merge("It was seen."))
    assert Page.objects.get(kind="claim").version == 1


def test_tidying_is_its_own_operation_and_respects_a_person(lab, run):
    claim_id = marker("claimId", lab.claims(run, claim("Lost", "At 700 K.")))
    tidy = {"sections": [{"heading": "All", "content": "Seen twice."}]}
    task_id = marker("taskId", lab.claims(lab.note("Two", "x"), merge()))
    assert "Seen again." in lab("get_task", taskId=task_id)
    assert "no longer on the page: 700 K" in lab("submit_rewrite", taskId=task_id, output=tidy)
    stale_id = marker("taskId", lab.claims(lab.note("Three", "y"), merge()))
    edit_page(lab.person, claim_id, title="Lost", body="Checked by hand.", expected_version=4)
    with refused("TASK_STALE"):
        lab("submit_rewrite", taskId=stale_id, output=tidy)
    task_id = marker("taskId", lab.claims(lab.note("Four", "z"), merge()))
    assert lab("submit_rewrite", taskId=task_id, output=tidy).startswith("NOT APPLIED")


def test_starting_refusals_and_switches(lab, run):
    lab.import_files({"empty.pdf": b""})
    for code, source in [
        ("NOT_A_NOTE", lab.topic("T", "x")),
        ("EMPTY_NOTE", lab.note("Blank", " ")),
        ("SOURCE_UNAVAILABLE", Material.objects.get()),
    ]:
        with refused(code):
            lab("start_claim_task", noteId=source.source_id)
    with refused("NOT_ENOUGH_CLAIMS"):
        lab("start_insight_task")
    set_switches(lab.person, {"use_claims": False})
    with refused("CLAIMS_DISABLED"):
        lab("start_claim_task", noteId=str(run.id))
    with refused("INSIGHTS_DISABLED"):
        lab("start_insight_task")


def export(lab, **arguments):
    reply = json.loads(lab("export_asterism_claims", **arguments))
    files = {name: json.loads(text) for name, text in reply["files"].items()}
    assert reply["counts"] == {name: len(rows) for name, rows in files.items()}
    return files, {entry["reason"] for entry in reply["skipped"]}


@pytest.fixture
def typed(lab, run):
    observed = claim(
        "Fell", **OBSERVED, observationFrame={"results": [TERM | {"itemIri": "quantitykind:ThermalConductivity"}]}
    )
    reply = lab.claims(
        run,
        claim("Decided", **DECISION),
        observed,
        claim("Rule", **RULE),
        claim("Guess", epistemicStatus="speculation"),
        "Plain",
    )
    assert "Dropped" not in reply
    return dict(zip(["Decided", "Fell", "Rule", "Guess", "Plain"], markers("claimId", reply), strict=True))


def test_asterism_rows_have_their_exact_shapes(lab, browser, run, typed):
    lab.topic("Pressing", f"Text. {cite(run)}")
    files, skipped = export(lab, includeTopics=True, asterism={"claimBaseIri": "https://example.org/c"})
    assert skipped == {"untyped"}
    titles = {name: rows[0].get("title") for name, rows in files.items() if "terms" not in name}
    assert titles == {
        "judgments.json": "Decided",
        "observations.json": "Fell",
        "rules.json": "Rule",
        "interpretations.json": "Guess",
        "topics.json": "Pressing",
    }
    (judgment,), (topic,), (result,) = (files[f"{name}.json"] for name in ("judgments", "topics", "observation_terms"))
    assert " ".join(judgment) == (
        "id iri source_url type type_term title statement_form claim_role epistemic_status trigger_iri action rationale"
        " rationale_rule_iri outcome_iri outcome_assessment feature_of_interest evidence review_state source_note"
        " generated_at exported_at"
    )
    assert " ".join(topic) == "id iri source_url title topic_type claim_iri source_note generated_at exported_at"
    assert (
        " ".join(result)
        == "observation_id observation_iri position item item_iri comparator value_number value_text unit"
    )
    iri = {title: f"https://example.org/c/{claim_id}" for title, claim_id in typed.items()}
    assert (judgment["trigger_iri"], judgment["rationale_rule_iri"]) == ([iri["Fell"]], [iri["Rule"]])
    assert len(topic["claim_iri"]) == 4
    assert (result["value_number"], result["item_iri"]) == (
        1.1,
        "http://qudt.org/vocab/quantitykind/ThermalConductivity",
    )
    assert list(files["rule_terms.json"][0].values()) == [
        typed["Rule"],
        iri["Rule"],
        "condition",
        0,
        "Above",
        None,
        "gt",
        850,
        None,
        "K",
    ]
    assert files["observations.json"][0]["type"] == "http://www.w3.org/ns/sosa/Observation"
    assert "Decided" in browser.get(judgment["source_url"].removeprefix("http://127.0.0.1:8000"), follow=True).text
    with refused("INVALID_ARGUMENT", "claimBaseIri"):
        export(lab, asterism={"claimBaseIri": "not an iri"})


def test_the_ledger_is_per_dataset_and_an_edited_claim_is_unsent(lab, browser, typed):
    def mark(dataset, **options):
        return json.loads(
            lab("mark_asterism_sent", ids=[typed["Guess"], typed["Guess"], "nope"], datasetId=dataset, **options)
        )

    only = {"ids": [typed["Guess"]], "onlyUnsent": True}
    exported_at = export(lab, **only)[0]["interpretations.json"][0]["exported_at"]
    assert [(reply["marked"], reply["alreadySent"], reply["unknown"]) for reply in (mark("a"), mark("a"))] == [
        (1, 0, ["nope"]),
        (0, 1, ["nope"]),
    ]
    assert export(lab, **only) == export(lab, **only, datasetId="a") == ({}, {"already-sent"})
    assert export(lab, **only, datasetId="b")[0]
    form = {
        "title": "Guess",
        "body": Page.objects.get(title="Guess").body,
        "asterism_type": "rule",
        "opened_version": 1,
    }
    browser.post(f"/admin/knowledge/claim/{typed['Guess']}/change/", form)
    assert list(export(lab, **only, datasetId="a")[0]) == ["rules.json"]
    assert mark("a", exportedAt=exported_at)["editedSince"] == [typed["Guess"]]


def test_undoing_an_early_merge_leaves_a_later_one_with_its_source_and_details(lab, run):
    lab.claims(lab.note("A", "First."), "Lost")
    before = Page.objects.get(kind="claim")
    first = lab.claims(lab.note("B", "Second."), merge())
    lab.claims(run, merge("Decided.", **DECISION))
    assert "decision_frame" in Page.objects.get(kind="claim").details
    lab("undo_operation", operationId=marker("operationId", first))
    after = Page.objects.get(kind="claim")
    assert (after.body, after.source_ids) == (
        f"{before.body}\n## Finding\n\nDecided.\n",
        [*before.source_ids, run.source_id],
    )
    assert "decision_frame" in after.details


def test_a_source_without_located_evidence_does_not_corroborate(lab, run):
    lab.claims(run, claim("Lost", evidenceSpan="tellurium is lost"))
    assert "evidence: located\n" in shown(lab, "Lost")
    assert "stays a candidate" in lab.claims(lab.note("Lunch", "We ate soup."), merge(evidenceSpan="it evaporated"))
    assert 'status: candidate\nevidence: unverified in "Lunch"; located in the rest' in shown(lab, "Lost")


def test_what_the_source_gives_of_a_procedure_and_backing_is_kept(lab):
    first = marker("claimId", lab.claims(lab.note("Old"), "Earlier"))
    note = lab.note("Run", "Pressed in a [tool:: graphite die] at 873 K under argon, after https://example.org/a.")
    context = {
        "keyParameters": [{"name": "T", "value": "600 °C"}, {"name": "gas", "value": "argon"}],
        "keyTools": ["graphite die"],
    }
    backing = BACKING | {"url": "https://example.org/a", "internalClaimId": "c1"}
    assert "Dropped" not in lab.claims(note, claim("Kept", procedureContext=context, backing=[backing]))
    assert all(text in shown(lab, "Kept") for text in ("600 °C", "argon", "graphite die", "example.org/a", first))


def test_a_merge_lowers_certainty_and_gives_the_reason_for_what_the_claim_does_not_take(lab, run):
    lab.claims(run, claim("Fell", **OBSERVED, observationFrame={"results": [TERM]}))
    reply = lab.claims(run, merge("A rule.", **RULE, epistemicStatus="established"))
    assert 'Dropped ruleFrame of claim 1 "Again": it takes the statementForm general' in reply
    assert "Dropped statementForm" in reply
    assert "so it stays observation" in reply
    reply = lab.claims(run, merge("Other.", **OBSERVED, observationFrame={"results": [TERM | {"comparator": "le"}]}))
    assert reply.count("Dropped") == reply.count("Dropped observationFrame") == 1
    assert list(export(lab)[0]) == ["observations.json", "observation_terms.json"]
    assert "from observation to speculation" in lab.claims(run, merge("Perhaps.", epistemicStatus="speculation"))
    assert list(export(lab)[0]) == ["interpretations.json"]


def test_a_rule_that_a_curator_retypes_exports_no_terms(lab, run):
    claim_id = marker("claimId", lab.claims(run, claim("Rule", **RULE)))
    edit_page(lab.person, claim_id, title="Rule", body="Once.", expected_version=1, asterism_type="observation")
    assert list(export(lab)[0]) == ["observations.json"]


def test_listed_claims_show_their_text_and_a_merge_needs_no_title(lab, run):
    lab.claims(lab.note("Other"), claim("Lost", "Two percent went."))
    assert "- c1: Lost\n  Two percent went." in lab("start_claim_task", noteId=str(run.id))
    assert 'Added to claim "Lost"' in lab.claims(run, {"mergeTargetId": "c1", "sections": [{"content": "More."}]})


def test_only_claims_that_fit_the_reply_count_as_listed(lab, run):
    task_id = marker("taskId", lab("start_claim_task", noteId=str(run.id)))
    other = lab.note("Other", " ".join(map(str, range(20))))
    lab.claims(other, *(claim(f"Zirconia {number}", "割れた。" * 100) for number in range(20)))
    replies = [lab("find_claims_for_task", taskId=task_id, query="zirconia") for _ in range(2)]
    assert 0 < replies[0].count("Zirconia") == 20 - replies[1].count("Zirconia") < 20
