"""Papers through the tools: their figures, references, and text that is read again."""

import base64
import io
import json

import pytest
from PIL import Image

from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.materials import add_material, store_extraction
from knowledge.actions.references.editing import edit_reference
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.extract.result import Extracted, PageText
from knowledge.models import Job, JobKind, Material, Operation, Page
from knowledge.queries.source_views import view_source
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.references.bibtex import as_bibtex
from knowledge.text.references.reading import read_library
from tests.extract.samples import paper_bytes, pdf_bytes, png_bytes
from tests.extract.test_right_values import INPUTS, notebook_bytes, slides_bytes
from tests.lab import cite, marker, refused

LABEL = "Silva et al. 2021, Hot pressing of copper gallium telluride"
ENTRY = """@article{Silva21,
  author = {Silva, Ana and Mori, Kenji and Berg, Ola}, title = {Hot pressing of {CuGaTe}$_2$},
  journal = {J. Tellurides}, volume = 7, year = 2021, %s
}
"""
ABSTRACT = (
    r"@article{mueller19, author = {M{\"u}ller, Eva}, title = {Milling}, year = 2019, abstract = {We milled for 6 h.}}"
)


def take(lab, files, **options):
    results = lab.import_files(files, **options)
    lab.run_jobs()
    return results


def paper():
    return Material.objects.get(type="pdf")


def red_share(data):
    picture = Image.open(io.BytesIO(data)).convert("RGB").resize((50, 50))
    return sum(count for count, (red, green, _) in picture.getcolors(2500) if red > 200 > 50 > green) / 2500


def test_a_value_its_figure_and_a_reference_list_over_stdio(lab):
    take(lab, {"a.pdf": paper_bytes()})
    with lab.connect() as call:
        hit = call("search_notes", query="density of pellet P2")
        assert f"{LABEL} doi:10.1000/hp.2021.7" in hit
        assert "| P2 | 823 | 98.4 |" in call("get_source_text", sourceId=marker("id", hit), page=1)
        said, image = call.result("view_source", sourceId=marker("id", hit), figure="Fig. 1").content
        assert "Grains of pellet P2" in said.text
        assert red_share(base64.b64decode(image.data)) > 0.6
        saved = call("save_answer", question="How dense?", answer="P2 reached 98.4% [@silva2021hot].")
        assert "Source check" not in saved
        listed = call("format_references", noteId=marker("topicId", saved))
    assert "Silva, A., Mori, K., & Berg, O. (2021). Hot pressing of copper gallium telluride." in listed
    assert "https://doi.org/10.1000/hp.2021.7" in listed


def test_a_hit_in_a_table_shows_the_row_under_its_head(lab):
    take(lab, {"a.pdf": paper_bytes()})
    assert "| Pellet | Pressing (K) | Density (%) | … | P2 | 823 | 98.4 |" in lab("search_media", query="P2 density")


def test_pages_parts_and_pictures_are_shown_small_enough(lab):
    take(
        lab,
        {
            "a.pdf": paper_bytes(),
            "gel.png": png_bytes((2400, 1800), noise=True),
            "a.ipynb": notebook_bytes(),
            "a.pptx": slides_bytes(),
        },
    )

    def seen(name, **asked):
        return view_source(lab.assistant, Material.objects.get(name=name), **asked).picture

    assert 0.05 < red_share(seen("a.pdf", page=2).data) < 0.1
    assert red_share(seen("a.pdf", page=2, region=[0.2, 0.3, 0.4, 0.4]).data) == 1
    assert red_share(seen("a.pdf", figure="grains").data) > 0.6
    assert red_share(seen("a.ipynb", figure="2").data) == red_share(seen("a.pptx", page=2).data) == 1
    assert seen("a.pdf", passage="pressed at three temperatures").data != seen("a.pdf").data
    gel = seen("gel.png")
    assert (gel.mime_type, len(gel.data) <= 700_000, gel.width <= 1568) == ("image/jpeg", True, True)
    with refused("NOT_FOUND", r"table 1 \(page 1\), figure 1 \(page 2\)"):
        lab("view_source", sourceId=paper().source_id, figure="7")
    with refused("OUT_OF_RANGE", "last page is 2"):
        lab("view_source", sourceId=paper().source_id, page=3)
    with refused("INVALID_ARGUMENT", "region"):
        lab("view_source", sourceId=paper().source_id, region=[0.5, 0, 0.2, 1])


@pytest.mark.parametrize("library_first", [True, False])
@pytest.mark.parametrize(
    "tie",
    [
        "doi = {https://doi.org/10.1000/HP.2021.7}",
        r"file = {Full Text:C\:\\Zotero\\AB12\\a.pdf:application/pdf}",
        "title",
    ],
)
def test_an_entry_joins_its_pdf_whichever_comes_first_and_undo_parts_them(lab, tie, library_first):
    entry = (ENTRY % "").replace("{CuGaTe}$_2$", "Copper Gallium Telluride") if tie == "title" else ENTRY % tie
    for files in [{"refs.bib": entry}, {"AB12/a.pdf": paper_bytes()}][:: 1 if library_first else -1]:
        take(lab, files)
    assert (paper().reference["id"], paper().reference["container-title"]) == ("Silva21", "J. Tellurides")
    assert lab("search_media", author="Mori", year="2020-2021").startswith("1 material,")
    assert lab("search_media", query="pressing", year="2019").startswith("No material")
    assert "| P2 |" in lab("get_source_text", sourceId="@silva21")
    if not library_first:
        undo_operation(lab.person, str(Operation.objects.latest("number").group))
        assert paper().title == LABEL


def test_a_namesake_with_another_doi_is_not_joined(lab):
    take(lab, {"refs.bib": ENTRY % "doi = {10.1000/other}, file = {a.pdf}", "a.pdf": paper_bytes()})
    assert paper().title == LABEL


def test_a_reference_without_a_file_is_cited_and_the_checks_say_what_was_read(lab):
    take(
        lab,
        {"refs.bib": ABSTRACT, "Plan.md": "Mill it as before [see @mueller19, p. 2; @nobody]. Ask [@eva](mailto:e)."},
    )
    assert "Müller 2019, Milling" in lab("trace_lineage", noteId=str(Page.objects.get().id))
    listed = lab("format_references", noteId=str(Page.objects.get().id), format="bibtex")
    assert "Not in the vault: @nobody." in listed
    assert "author = {Müller, Eva}" in listed
    assert "its abstract, which is all that was read" in lab("check_text", text="It was milled for 6 h [@mueller19].")
    saved = lab("save_answer", question="How long?", answer="It was milled for 9 h [@mueller19].")
    assert "Source check (" in saved
    assert "Only the abstract of" in saved
    export_vault(lab.person, lab.scratch / "out")
    assert json.loads((lab.scratch / "out/Tables/references.csl.json").read_text())[0]["id"] == "mueller19"
    assert lab.run("doctor").returncode == 0


def test_a_library_is_kept_in_step_and_a_persons_correction_stays(lab):
    take(lab, {"refs.bib": ENTRY % "" + ABSTRACT})
    entry = Material.objects.get(name__startswith="Silva")
    edit_reference(lab.person, entry.id, {"volume": "8"})
    with pytest.raises(Refusal, match="belongs to"):
        edit_reference(lab.person, entry.id, {"id": "mueller19"})
    assert edit_reference(lab.assistant, entry.id, {"volume": "9"}).proposal
    changed = (ENTRY % "pages = {1--2}").replace("Silva21", "Silva2021a")
    assert "Not read: line 5" in take(lab, {"refs.bib": changed + "@book{broken, title = {x"})["refs.bib"].remark
    assert Material.objects.filter(type="reference", state="live").count() == 2
    assert "Archived, since" in take(lab, {"refs.bib": changed})["refs.bib"].remark
    entry.refresh_from_db()
    assert [entry.reference[name] for name in ("id", "volume", "page")] == ["Silva2021a", "8", "1-2"]
    assert "Silva" in lab("format_references", ids=["@Silva21"])
    assert "6 h" in lab("get_source_text", sourceId="@mueller19")


def test_the_three_formats_give_one_reference_and_bibtex_reads_back():
    ris = "TY  - JOUR\nAU  - Silva, Ana\nTI  - 5% & {more} of H₂O\nPY  - 2021///\n"
    ris += "DO  - 10.1000/a_b\nSP  - 1\nEP  - 2\nER  -\n"
    item = {"type": "article-journal", "title": "5% & {more} of H₂O", "DOI": "10.1000/a_b", "page": "1-2"}
    item |= {"author": [{"family": "Silva", "given": "Ana"}], "issued": {"date-parts": [[2021]]}, "id": "silva20215"}
    files = {"a.ris": ris, "a.json": json.dumps([item]), "a.bib": as_bibtex([item])}
    assert [read_library(name, text).entries[0].fields for name, text in files.items()] == [item] * 3


def test_an_uploaded_library_is_imported_and_its_reference_corrected_in_the_admin(lab, browser):
    assert "1 added" in add_material(lab.person, io.BytesIO(ABSTRACT.encode()), "refs.bib").remark
    entry = Material.objects.get(type="reference")
    typed = {"author": "Eva Müller\nBerg, Ola", "issued": "2018", "initial-title": "Milling", "title": "Milling"}
    page = browser.post(f"/materials/{entry.id}/reference/save/", typed, follow=True)
    assert "Müller and Berg 2018, Milling" in page.text
    assert "four digits" in browser.post(f"/materials/{entry.id}/reference/save/", {"issued": "soon"}).text


def test_the_admin_shows_the_page_with_the_passage_marked(lab, browser):
    take(lab, {"a.pdf": paper_bytes()})
    page = browser.get(f"/materials/{paper().id}/", {"quote": "counted by hand"})
    assert "picture/?page=2&amp;passage=counted+by+hand" in page.text
    marked, plain = (browser.get(f"/materials/{paper().id}/picture/?page=2{more}") for more in ("&passage=counted", ""))
    assert (marked["Content-Type"], marked.content != plain.content) == ("image/png", True)


def test_citations_and_verdicts_outlast_a_new_reading(lab):
    take(lab, {"a.pdf": pdf_bytes(["Cover", "The shift of the peak was -1.43 eV in every sample."])})
    misread = "The shift of the peak was /C0 1.43 eV in ev ery sample."
    store_extraction(paper(), Extracted((PageText(1, "", "Cover"), PageText(2, "", misread)), "", "pypdf", ()))
    topic = lab.topic("Shift", f"The peak shifts in every sample. {cite(paper(), misread)}")
    task = marker("taskId", lab("start_source_check", pageId=str(topic.id)))
    lab(
        "submit_source_check",
        taskId=task,
        output={"verdicts": [{"index": 1, "verdict": "supported", "quote": misread}]},
    )
    before = lab("list_source_check", pageId=str(topic.id))
    Job.objects.create(vault_id=lab.person.vault_id, kind=JobKind.READ_AGAIN, subject_id=paper().id)
    lab.run_jobs()
    assert "-1.43" in lab("get_source_text", sourceId=paper().source_id)
    assert "supported" in before
    assert lab("list_source_check", pageId=str(topic.id)) == before
    assert "page 2" in lab("get_topic", topicId=str(topic.id))


def test_r_markdown_is_a_note_unless_it_came_in_as_a_file_before(lab, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(paths, "NOTE_SUFFIXES", (".md",))
        take(lab, {"old.Rmd": "# Old\nA fit of quartz."})
    old = Material.objects.get()
    take(lab, {"new.qmd": "---\ntitle: New fit\n---\n```{r}\nplot(x)\n```\n", "Log.md": "See [[old.Rmd]]."})
    assert sorted(Page.objects.values_list("title", flat=True)) == ["Log", "New fit"]
    assert list(Material.objects.values_list("id", "state")) == [(old.id, "live")]


def test_guessed_encodings_are_named_and_can_be_given(lab):
    lab.write({"ko.md": (INPUTS / "ko.md").read_bytes(), "zh.csv": (INPUTS / "zh.csv").read_bytes(), "utf.md": "焼結"})
    lab.write({"short.md": "焼結温度 873 K".encode("euc_jp"), "short.csv": "焼結温度,873".encode("euc_jp")})
    said = lab.run("import_notes", lab.folder).stdout
    assert [name for name in ("ko.md", "zh.csv", "utf.md") if f"{name}: Its encoding was guessed" in said] == [
        "ko.md",
        "zh.csv",
    ]
    lab.run("import_notes", lab.folder, "--encoding", "euc-jp")
    assert sorted(Page.objects.filter(path__in=["short.md", "utf.md"]).values_list("body", flat=True)) == [
        "焼結",
        "焼結温度 873 K",
    ]
    assert "焼結温度,873" in lab("get_source_text", sourceId=Material.objects.get(name="short.csv").source_id)
    assert "no encoding 'klingon'" in lab.run("import_notes", lab.folder, "--encoding", "klingon").stderr


def work(key, title, author="Ito, K.", year=2001, more=""):
    return f"@article{{{key}, author={{{author}}}, title={{{title}}}, year={year}, {more}}}\n"


def listed(lab, key):
    return lab("format_references", ids=[f"@{key}"])


def test_a_key_that_passes_to_another_work_moves_no_citation_and_is_reported(lab):
    cats, dogs = ({"title": f"On the habits of {one}", "more": f"doi={{10.1000/{one}}}"} for one in ("cats", "dogs"))
    take(lab, {"a.bib": work("ito", **cats)})
    remark = take(lab, {"a.bib": work("ito", **dogs) + work("itoa", **cats)})["a.bib"].remark
    assert "cats" in listed(lab, "ito")
    assert "already name another work, and go on doing so: ito" in remark


def test_works_of_one_title_by_other_authors_stay_apart(lab):
    title = "Magnetism of thin iron films"
    take(lab, {"a.bib": work("p1", title) + work("p2", title, "Jones, A.", 2002)})
    assert "Jones" in listed(lab, "p2")


def test_an_entry_does_not_join_another_paper_by_its_files_name(lab):
    entry = work("berg", "Protein folding in crowded cells", year=2021, more="file={:/x/Downloads/main.pdf:PDF}")
    take(lab, {"a/main.pdf": paper_bytes(), "a.bib": entry})
    assert paper().title == LABEL


def test_entries_are_hidden_with_their_library_and_tell_nothing_through_a_file(lab):
    take(lab, {"p.pdf": paper_bytes()})
    entry = work("secret", "A title", more=f"doi={{{paper().reference['DOI']}}}, journal={{Hushed}}")
    take(lab, {"Open/a.bib": entry + ABSTRACT})
    assert "Hushed" in listed(lab, "secret")
    (lab.folder / "Open").rename(lab.folder / "Secret")
    take(lab, {})
    set_switches(lab.person, {"hidden_folders": "Secret"})
    assert "Hushed" not in lab("format_references", ids=[paper().source_id])
    assert "mueller19" not in lab("search_media", query="milled")


def test_a_library_that_is_imported_again_after_an_undo_keeps_its_entries_ids(lab):
    take(lab, {"a.bib": ABSTRACT})
    entry = Material.objects.get(type="reference")
    undo_operation(lab.person, Operation.objects.earliest("number").id, confirm=True)
    take(lab, {})
    assert list(Material.objects.filter(type="reference").values_list("id", "state")) == [(entry.id, "live")]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\textminus 3 and \textless 5", "−3 and <5"),
        (r"\SI{5}{\micro\meter} at ~50%", "5 µm at ∼50%"),
        (r"$10^{-3}$ at 25$^\circ$C", "10⁻³ at 25°C"),
        (r"\prb", "prb"),
    ],
)
def test_signs_and_units_of_bibtex_are_kept(latex, text):
    assert read_library("a.bib", work("k", latex)).entries[0].fields["title"] == text


def test_a_ris_record_without_its_end_takes_in_no_other():
    text = "TY - JOUR\nAU - Kim, A\nTI - One\nAB - x\nAB - y\nTY  - JOUR\nAU  - Wu, B\nTI  - Two\nER  - \n"
    first, second = (entry.fields for entry in read_library("a.ris", text).entries)
    assert (len(first["author"]), first["abstract"], second["title"]) == (1, "x y", "Two")


def test_title_case_leaves_greek_letters_alone(lab):
    take(lab, {"a.bib": work("k", "β-type alloys")})
    assert "β-" in lab("format_references", ids=["@k"], style="acs")
