"""What the checks know goes wherever the sentence goes."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from docx import Document

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.decisions import decide_findings
from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.materials import add_material
from knowledge.actions.notes import edit_note
from knowledge.actions.vaults import set_switches
from knowledge.models import Page, State
from knowledge.queries.doubts import doubts_in
from mcpbridge.registry import TOOLSETS, Effect, tools_of
from tests.lab import cite, claim, marker, refused, stored_text
from tests.mindgraph.mind import Mind, drawn
from tests.store.colleagues import opened
from tests.tools.test_promises import furnish, generators_in

LOG = (
    "The gel was dried at 90 °C and calcined at 550 °C.\n\nMilling lowered the thermal conductivity."
    "\n\nNo cracks were seen."
)
WRONG = "Quartz and alumina never melt together"


def contradict(lab, page, quote):
    task = lab("start_source_check", pageId=str(page.id))
    verdicts = [{"index": 1, "verdict": "contradicted", "quote": quote, "rationale": "They do."}]
    lab("submit_source_check", taskId=marker("taskId", task), output={"verdicts": verdicts})


def says_it(reply):
    return WRONG.lower() in re.sub(r"\*|\\n", "", reply).lower()


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_no_read_tool_gives_a_contradicted_sentence_without_its_mark(lab, toolset):
    furnish(lab)
    source = lab.note("Melting", "Quartz and alumina melt together at 873 K in the die.")
    topic = lab.topic("Quartz alumina", f"{WRONG} at 873 K in a [tool:: die]. {cite(source)}")
    lab.claims(source, claim(WRONG, evidenceSpan="melt together", claimRole=["decision"]))
    pages = [topic, Page.objects.get(title=WRONG)]
    for page in pages:
        contradict(lab, page, "alumina melt together")
    generators, showing = generators_in(lab, toolset, 3), set()
    for tool in (one for one in tools_of(toolset) if one.effect in (Effect.READS, Effect.PREPARES)):
        for attempt in range(6):
            try:
                arguments = getattr(generators, tool.name)()
            except ToolRefused:
                continue
            aimed = str([*pages, source][attempt % 3].id)
            arguments |= {
                name: aimed for name in ("noteId", "topicId", "pageId", "sourceId", "id") if name in arguments
            }
            arguments |= {"query": "quartz alumina melt"} if "query" in arguments and attempt < 3 else {}
            with suppress(ToolRefused):
                if says_it(reply := lab(tool.name, **arguments)) and tool.name != "start_source_check":
                    showing.add(tool.name)
                    assert "contradicted" in reply.lower(), tool.name
                    assert len(reply.encode()) <= 16_000
    expected = {
        "graphium": {"search_notes", "get_note", "get_topic", "trace_lineage", "start_claim_task"},
        "mindgraph": {"mindgraph_retrieve"},
    }
    assert showing >= expected.get(toolset, set())


def test_a_doubted_page_ranks_below_its_source_until_the_doubt_is_dismissed(lab, browser):
    log = lab.note("Log", LOG + "\n\nFiller about other things." * 20)
    body = f"The gel was calcined at 90 °C. {cite(log)}"
    topic = lab.topic("Gel calcined", body)
    assert lab.titles_found("gel calcined") == ["Log", "Gel calcined"]
    assert [lab.titles_found("gel calcined", limit=1, offset=at) for at in (0, 1)] == [["Log"], ["Gel calcined"]]
    found, read = lab("search_notes", query="gel calcined"), lab("get_topic", topicId=str(topic.id))
    assert (found.count("written by an assistant"), found.count("⚠ FLAGGED"), stored_text(read)) == (1, 1, body)
    assert f"⚠ FLAGGED [blockId: {topic.spans[0].id}]" in read
    assert "1 open doubt" in lab("check_knowledge")
    assert "g-text-doubted" in browser.get(f"/pages/{topic.id}/").text
    assert "belongs to something else" in browser.get("/admin/find/?q=gel").text
    [exported] = export_vault(lab.person, lab.scratch / "out").root.rglob("Gel calcined.md")
    assert yaml.safe_load(exported.read_text("utf-8").split("---")[1])["doubted"][0]["standing"] == "flagged"
    decide_findings(lab.person, {doubts_in(lab.person)[0].id: topic.id}, "dismissed")
    assert (lab.titles_found("gel calcined")[0], "⚠" in lab("get_topic", topicId=str(topic.id))) == (
        "Gel calcined",
        False,
    )


def test_a_mark_tells_nothing_of_a_hidden_page(lab):
    secret = lab.note("Log", LOG, folder="Private")
    lab.topic("Gel", f"The gel was calcined at 90 °C. {cite(secret)}")
    echo = lab.note("Echo", "The gel was calcined at 90 °C.")
    assert "⚠" in lab("get_note", noteId=str(echo.id))
    set_switches(lab.person, {"hidden_folders": "Private"})
    assert "⚠" not in lab("get_note", noteId=str(echo.id))


def test_a_changed_source_gives_one_finding_with_the_sentences_that_it_touches(lab):
    log = lab.note("Log", LOG)
    first = lab.topic("A", f"It was calcined at 550 °C. {cite(log)} Milling lowered the conductivity. {cite(log)}")
    lab.topic("B", f"There were no cracks. {cite(log)}")
    edit_note(lab.person, log.id, body=LOG.replace("Milling lowered", "Milling may have lowered"))
    [finding] = [line for line in lab("check_knowledge").splitlines() if "has changed since" in line]
    assert [part in finding for part in ("topic A", "topic B", "Milling lowered", "550", "cracks")] == [True] * 3 + [
        False
    ] * 2
    assert re.findall(r'⚠ STALE \S+ \S+ "(\w+)', lab("get_note", noteId=str(first.id))) == ["Milling"]


def test_the_readings_of_units_that_papers_use(lab):
    source = lab.note(
        "Units",
        "The film superconducts below 6 K, as others found [6].\nResults of group 6 agree.\nThe layer is 1.20 ˚A"
        " high. The cell has a = 0.403268(1) nm.\nColumns were spun at 16,000rcf."
        " Tubes went into the -80 degree freezer.",
    )

    def is_flagged(sentence, passage=""):
        return "Source check (" in lab("save_answer", question="Q", answer=f"{sentence} {cite(source, passage)}")

    wrong = ["The film superconducts below 6 °C.", "The layer is 1.20 nm high.", "Columns were spun at 16,000 rpm."]
    right = ["The lattice constant is 4.03 Å.", "Tubes were stored at −80 °C."]
    assert [*map(is_flagged, wrong + right), is_flagged("It is thin.", "1.20 Å high")] == [True] * 3 + [False] * 3


def test_a_quotation_that_cuts_off_a_negation_and_a_frame_against_its_evidence_are_flagged(lab):
    log = lab.note("Log", LOG)
    assert "quotation-cut" in lab("save_answer", question="Q", answer=f"It broke. {cite(log, 'cracks were seen')}")
    assert "Source check (" not in lab(
        "save_answer", question="Q", answer=f"It did not break. {cite(log, 'cracks were seen')}"
    )
    term = {"item": "thermal conductivity", "span": "lowered the thermal conductivity", "comparator": "increases"}
    framed = claim(
        "Milling matters",
        statementForm="general",
        ruleFrame={"conditions": [{"item": "Milling", "span": "Milling lowered"}], "consequences": [term]},
    )
    assert "frame-contradicted" in lab.claims(log, framed)


def test_an_insight_and_a_drawn_node_are_checked_too(lab):
    lab.claims(lab.note("Log", LOG), claim("Calcining takes 550 °C"), claim("Drying comes first"))
    ids = [str(one) for one in Page.objects.filter(kind="claim").values_list("id", flat=True)]
    atom = {"title": "Order matters", "body": "Nothing happens below 700 °C.", "sourceConceptIds": ids}
    review = lab("submit_insights", taskId=marker("taskId", lab("start_insight_task")), output={"atoms": [atom]})
    lab("submit_insight_review", taskId=marker("taskId", review), output={"fold": [], "relift": []})
    assert "700 °C is in none" in lab("list_source_check")
    lab.use("mindgraph")
    mind = Mind(lab)
    mind.ingest(
        {"nodes": [drawn("Hypothesis", "The gel was calcined at 90 °C", "dried at 90 °C")]}, content=LOG, title="Gel"
    )
    flags = [flag for node in mind.nodes("text", query="gel calcined") for flag in node.get("flags", ())]
    assert ["belongs to something else" in flag for flag in flags] == [True]


def status_of(lab, page):
    return re.search(r"^status: (\w+)", lab("get_note", noteId=str(page.id)), re.MULTILINE)[1]


def drawn_from(lab, title, first, second):
    lab.claims(first, claim(title, evidenceSpan="pellet was dense"))
    lab.claims(second, claim(title, suggestedAction="merge", mergeTargetId="c1", evidenceSpan="came out dense"))
    return Page.objects.get(kind="claim")


TEXTS = ("On Monday the pellet was dense and grey.", "Jun pressed another one, which also came out dense at last.")


def test_an_assistants_own_sources_corroborate_only_once_a_person_has_confirmed_them(lab, browser):
    notes = [Page.objects.get(id=marker("noteId", lab("create_note", title=text[:5], body=text))) for text in TEXTS]
    page = drawn_from(lab, "Pellets are dense", *notes)
    assert status_of(lab, page) == "candidate"
    browser.post(re.search(r'action="([^"]+/confirm/)"', browser.get(f"/pages/{page.id}/").text)[1])
    assert status_of(lab, page) == "Corroborated"


def test_a_claim_with_an_open_flag_is_not_corroborated(lab):
    page = drawn_from(lab, "Pellets are dense at 5000 K", *(lab.note(text[:5], text) for text in TEXTS))
    assert status_of(lab, page) == "candidate"
    decide_findings(lab.person, {doubt.id: page.id for doubt in doubts_in(lab.person)}, "dismissed")
    assert status_of(lab, page) == "Corroborated"


def test_an_edit_elsewhere_in_the_source_leaves_a_contradiction_standing(lab):
    first, second = (lab.note(text[:5], text) for text in TEXTS)
    page = drawn_from(lab, "Pellets are porous", first, second)
    contradict(lab, page, "pellet was dense")
    edit_note(lab.person, first.id, body=f"{first.body}\n\nOrder more dies.")
    assert (status_of(lab, page), "⚠ CONTRADICTED" in lab("get_note", noteId=str(page.id))) == ("candidate", True)


def test_one_claim_of_a_batch_is_retracted_and_that_is_undone(lab):
    lab.claims(lab.note("Log", LOG), "First", "Second")
    retracted = lab("archive_page", pageIds=[str(Page.objects.get(title="First").id)])
    assert [*Page.objects.filter(kind="claim", state=State.LIVE).values_list("title", flat=True)] == ["Second"]
    lab("undo_operation", operationId=marker("operationId", retracted))
    assert Page.objects.filter(kind="claim", state=State.LIVE).count() == 2


DRAFT = (
    "The gel was calcined at 823 K. The gel was dried at 550 °C. Owls hunt at dusk. The catalyst holds 5 wt% platinum."
)


@pytest.fixture
def library(lab):
    add_material(lab.person, io.BytesIO(b"Our catalyst holds 5 wt% platinum on alumina."), "paper.txt")
    lab.run_jobs()
    log = lab.note("Log", LOG)
    lab.topic("Owls", f"Owls hunt at dusk. {cite(log)}")
    return log


def test_a_draft_is_read_against_notes_and_files_and_nothing_is_saved(lab, library):
    with lab.connect("--read-only") as call:
        reply = call("check_text", text=f"{DRAFT} Milling raised the thermal conductivity. {cite(library)}")
    assert re.findall(r"^- ([^:]+):", reply, re.MULTILINE) == [
        "passage found",
        "FLAGGED",
        "NO SOURCE",
        "passage found",
        "FLAGGED",
    ]
    assert all(part in reply for part in (f"noteId: {library.id}", "paper.txt", "figure-misplaced", "opposite"))
    assert "passage found" in lab("check_text", text="\x1b[32mThe gel was calcined at 550 °C.\x1b[0m")
    with refused("TOO_LARGE"):
        lab("check_text", text="Word. " * 40_000)
    assert json.dumps(reply).count("supported") == 0


def test_a_draft_is_checked_from_a_word_file_and_in_the_admin(lab, library, browser):
    document = Document()
    document.add_paragraph(DRAFT)
    document.save(file := Path(lab.scratch, "draft.docx"))
    done = lab.run("check_text", file)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "4 sentences: 1 flagged, 1 with no source.")
    page = opened(browser, "/admin/check-text/", "text").send(text=DRAFT).text
    assert page.index("Owls hunt at dusk.</blockquote>") < page.index("No source was found") < page.index("paper.txt")
