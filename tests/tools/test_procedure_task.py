"""Labels that an assistant writes: from a paper into a new note, and into a person's note as a proposal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.actions.label_acceptance import accept_labels
from knowledge.actions.notes import edit_note
from knowledge.actions.proposals import accept_proposal
from knowledge.models import Material, Page, Proposal
from knowledge.refusals import Refusal
from knowledge.text.label_marks import Mark, marks_added, with_marks
from tests.extract.samples import pdf_bytes
from tests.lab import marker, refused

METHOD = "Cu and Te were melted in a silica tube at 1173 K.\nThe ingot was annealed for 48 h."
MELT = {
    "text": "Melt [material:: Cu] in a [tool:: silica tube] at [temperature:: 1173 K] to an [output:: ingot].",
    "quote": "melted in a silica tube at 1173 K",
}
ANNEAL = {"text": "Anneal the [material:: ingot] for [time:: 48 h]."}
RUN = (
    "# Gel\r\n\r\n- Dried teh gel at -80C\r\n  for 150 min #wet\r\n- Ran `mill 5 min`, see [it](http://x.test/mill)\r\n"
)


@pytest.fixture
def paper_task(lab):
    lab.import_files({"paper.pdf": pdf_bytes(["Copper telluride", METHOD])})
    return marker("taskId", lab("start_procedure_task", sourceId=Material.objects.get().source_id, folder="Methods"))


def submit(lab, task_id, *steps):
    return lab("submit_procedure", taskId=task_id, output={"title": "Making the telluride", "steps": list(steps)})


def test_a_papers_labels_are_the_assistants_until_a_person_accepts_them(lab, browser, paper_task):
    note_id = marker("noteId", submit(lab, paper_task, MELT, ANNEAL))
    note = Page.objects.get(id=note_id)
    assert (note.folder, len(note.parsed.steps)) == ("Methods", 2)
    head = lab("get_note", noteId=note_id)
    assert f"[id: {Material.objects.get().source_id}]" in head.partition("derived from: ")[2].splitlines()[0]
    assert "6 of 6 labels: labelled by test-client, not yet accepted" in head
    assert "not yet accepted" in lab("find_notes_using", text="silica tube")
    assert "not yet accepted" in lab("find_notes_using", condition="time = 2 days")
    prov = lab("export_prov", noteId=note_id, includeBody=False)
    assert "graphium:derived_from" in prov
    assert "graphium:step" not in prov
    assert "silica" not in prov

    address = f"/admin/labels/{note_id}/{note.version}/accept/"
    assert address in browser.get(f"/pages/{note_id}/").text
    with pytest.raises(Refusal):
        accept_labels(lab.assistant, note_id, note.version)
    browser.post(address)
    assert "accepted by curator" in lab("get_note_steps", noteId=note_id)
    assert "silica" in lab("export_prov", noteId=note_id, includeBody=False)


def test_a_label_that_a_person_corrects_is_their_own(lab, paper_task):
    note = Page.objects.get(id=marker("noteId", submit(lab, paper_task, MELT)))
    edit_note(lab.person, note.id, body=note.body.replace("tool:: silica tube", "tool:: quartz tube"))
    prov = lab("export_prov", noteId=str(note.id), includeBody=False)
    assert "graphium:tool" in prov
    assert "temperature: 1173" not in prov


def test_a_value_that_the_paper_lacks_is_sent_back_once_and_then_loses_its_label(lab, paper_task):
    invented = {"text": "Anneal the [material:: ingot] in a [tool:: box furnace]."}
    with refused("NEEDS_REVISION", "box furnace"):
        submit(lab, paper_task, MELT, invented)
    assert not Page.objects.exists()
    assert "Dropped the label on 'box furnace'" in submit(lab, paper_task, MELT, invented)
    assert "in a box furnace." in Page.objects.get().body


@pytest.mark.parametrize(
    "step",
    ["Anneal for [time:: 8 h].", "Anneal for 72 h.", "Anneal for five days.", "Melt at [temperature:: 1173 °C]."],
)
def test_a_figure_that_the_paper_lacks_is_never_saved(lab, paper_task, step):
    with refused("NEEDS_REVISION"):
        submit(lab, paper_task, {"text": step})
    with refused("INVALID_OUTPUT", "does not have"):
        submit(lab, paper_task, {"text": step})
    assert not Page.objects.exists()


def test_the_note_is_undone_as_one_operation(lab, paper_task):
    lab("undo_operation", operationId=marker("operationId", submit(lab, paper_task, MELT)))
    assert Page.objects.get().state == "trashed"


def label(lab, note, block, text):
    task_id = marker("taskId", lab("start_procedure_task", sourceId=str(note.id)))
    blocks = [{"blockId": note.block_ids[block], "text": text}]
    return lab("submit_procedure", taskId=task_id, output={"blocks": blocks})


def test_a_persons_note_gets_a_proposal_that_only_adds_marks(lab, browser):
    note = lab.note("Gel", RUN)
    assert "proposal" in label(lab, note, 1, "teh [material:: gel] at [temperature:: -80C]\n  for [time:: 150 min]")
    assert Page.objects.get().body == RUN
    proposal = Proposal.objects.get()
    assert "Labels by test-client" in browser.get(f"/admin/knowledge/proposal/{proposal.id}/change/").text

    accepted = accept_proposal(lab.person, proposal.id)
    page = Page.objects.get()
    assert page.body == RUN.replace("gel at -80C", "[material:: gel] at [temperature:: -80C]").replace(
        "150 min", "[time:: 150 min]"
    )
    assert [(span.start, span.end) for span in page.spans] == [(one.start, one.end) for one in page.parsed.blocks]
    assert page.block_ids == note.block_ids
    assert all(span.by_person for span in page.spans)
    assert "3 of 3 labels: labelled by test-client, accepted by owner" in lab("get_note", noteId=str(note.id))
    assert accepted.operation


@pytest.mark.parametrize(
    ("block", "text", "why"),
    [
        (1, "Dried the [material:: gel]", "character for character"),
        (1, "at [temperature:: -80 °C]", "character for character"),
        (1, "at -[temperature:: 80C]", "cuts through"),
        (1, "for 1[time:: 50 min]", "cuts through"),
        (1, "[temperature:: -80]C", "cuts through"),
        (1, "[material:: ge]l", "cuts through"),
        (1, "[this was wrong so use the other:: gel]", "is no key"),
        (1, "#[attribute:: wet]", "would not be read as a label"),
        (2, "`[tool:: mill] 5", "would not be read as a label"),
        (2, "test/[tool:: mill]", "would not be read as a label"),
        (2, "[tool:: mill]", "more than once"),
    ],
)
def test_anything_but_a_mark_is_refused(lab, block, text, why):
    with refused("INVALID_OUTPUT", why):
        label(lab, lab.note("Gel", RUN), block, text)
    assert not Proposal.objects.exists()


@given(st.lists(st.text("ab 1°\n", min_size=1).map(lambda words: f"x{words}"), min_size=1, max_size=5), st.booleans())
def test_marks_land_on_the_same_words_whatever_the_line_ends(parts, is_windows):
    marked = "".join(f"{part}[tool:: T{number}]" for number, part in enumerate(parts))
    plain = "".join(f"{part}T{number}" for number, part in enumerate(parts))
    ends = "\r\n" if is_windows else "\n"
    original = plain.replace("\n", ends)
    assert with_marks(original, marks_added(original, marked)) == marked.replace("\n", ends)


def test_marks_that_overlap_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        with_marks("silica tube", [Mark(0, 11, "tool"), Mark(0, 6, "material")])
