import base64
import io
import json
import random
import re

import pytest
from django.test import override_settings
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.materials import add_material, register_url, set_material_state, store_extraction
from knowledge.extract.result import Extracted, PageText
from knowledge.models import Extraction, Job, Material, State
from knowledge.queries import source_text
from knowledge.refusals import Refusal
from knowledge.text.windows import OVERLAP
from tests.extract.samples import docx_bytes, pdf_bytes, web_server
from tests.lab import every_part, marker, markers, refused, stored_text

PAGES = [f"Opening of leaf {number}.\n" + "Ordinary filler words here.\n" * 40 for number in range(1, 7)]


def upload(call, data, name, **options):
    return json.loads(call("add_material", bytes_base64=base64.b64encode(data).decode(), name=name, **options))


def test_a_pdf_is_read_and_searched_by_physical_page_with_its_printed_label(lab):
    pages = [*PAGES[:2], PAGES[2] + "The zirconia cracked.", *PAGES[3:]]
    source_id = upload(lab, pdf_bytes(pages, first_label=211), "paper.PDF")["sourceId"]
    assert "has not been read yet" in lab("search_media", query="zirconia")
    before_the_job = lab("get_source_text", sourceId=source_id, page=3)
    lab.run_jobs()
    assert lab("get_source_text", sourceId=source_id, page=3) == before_the_job
    assert 'page 3 (printed 213) begins "Opening of leaf 3.' in before_the_job
    found = lab("search_media", query="cracks in zirconia", type="pdf")
    assert marker("id", found) == source_id
    assert re.search(r"page 3 \(printed 213\): .*zirconia", found)
    assert lab("search_media", query="zirconia", type="image").startswith("No material")
    with refused("OUT_OF_RANGE", "1-6.*printed as 213 is page 3"):
        lab("get_source_text", sourceId=source_id, page=213)
    with refused("OUT_OF_RANGE", "0-1"):
        lab("get_source_text", sourceId=source_id, window=2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.lists(st.integers(0, 9000), min_size=1, max_size=4),
    st.integers(-5, 30_000),
    st.sampled_from(["ab \n", "焼結𠮷\n", "= END"]),
    st.booleans(),
)
def test_windows_without_their_overlaps_add_up_to_the_whole_text(lab, lengths, size, alphabet, has_pages):
    texts = ["".join(random.Random(length).choices(alphabet, k=length)) for length in lengths]
    material = add_material(lab.person, io.BytesIO(b"x"), "x.txt").material
    pages = (
        [PageText(number, "", text) for number, text in enumerate(texts, 1)]
        if has_pages
        else [PageText(None, "", "".join(texts))]
    )
    store_extraction(material, Extracted(tuple(pages), "", "test", ()))
    note = lab.note("Same", "".join(texts))
    for source, whole in ((material, "".join(page.text + "\n\n" * has_pages for page in pages)), (note, note.body)):
        windows = {}
        for part in every_part(lab, "get_source_text", sourceId=source.source_id, windowChars=size):
            assert len(part.encode()) <= 16_000
            number = int(re.search(r"^Window (\d+)", part, re.MULTILINE)[1])
            windows[number] = windows.get(number, "") + stored_text(part)
        assert "".join(text[OVERLAP if number else 0 :] for number, text in windows.items()) == whole


def test_a_hit_in_a_file_without_pages_names_its_window(lab):
    paragraphs = ["Filler sentence that says little."] * 400
    source_id = upload(lab, docx_bytes([*paragraphs, "試料を真空中で焼結した。", *paragraphs]), "report.docx")[
        "sourceId"
    ]
    lab.run_jobs()
    window = re.search(r"window (\d+): ", lab("search_media", query="焼結"))[1]
    assert "焼結" in stored_text(lab("get_source_text", sourceId=source_id, window=window))


def test_files_without_text_keep_their_bytes_and_name_the_cause(lab):
    good = pdf_bytes(["Fine."])
    files = {
        "good.pdf": good,
        "empty.pdf": b"",
        "cut.pdf": good[:150],
        "locked.pdf": pdf_bytes(["x"], password="p"),
        "a.mp3": b"ID3\x03\0\0\0\0",
    }
    lab.write(files)
    printed = lab.run("import_notes", lab.folder).stdout
    assert "Other files: 5 added" in printed
    for material in Material.objects.all():
        assert (
            base64.b64decode(json.loads(lab("get_media_file", id=str(material.id), inline=True))["bytes_base64"])
            == files[material.name]
        )
    for name, cause in {"empty.pdf": "EMPTY", "cut.pdf": "DAMAGED", "locked.pdf": "LOCKED"}.items():
        assert f"{name}: {cause}" in printed
        with refused("EXTRACT_FAILED", cause):
            lab("get_source_text", sourceId=Material.objects.get(name=name).source_id)
    with refused("UNSUPPORTED_FORMAT"):
        lab("get_source_text", sourceId=Material.objects.get(name="a.mp3").source_id)
    assert "good.pdf" in lab("search_media", query="fine")


def test_the_same_bytes_are_stored_once_even_from_the_trash(lab):
    first = upload(lab, b"a,b\n1,2\n", "run7.csv", folder="Data")
    assert upload(lab, b"a,b\n1,2\n", "copy.csv") == first | {"duplicate": True, "operationId": None}
    set_material_state(lab.person, [Material.objects.get().id], State.TRASHED)
    assert json.loads(lab("list_media"))["items"] == []
    again = upload(lab, b"a,b\n1,2\n", "run7.csv")
    assert (again["id"], again["restored"]) == (first["id"], True)
    (item,) = json.loads(lab("list_media", exts=[".CSV"], folder="data", type="data"))["items"]
    assert (item["id"], item["mimeType"], item["size"]) == (first["id"], "text/csv", 8)
    assert len([file for file in (lab.root / "files").rglob("*") if file.is_file()]) == 1


def test_an_assistant_undoes_its_own_upload_and_not_a_persons(lab):
    assert "trashed" in lab("undo_operation", operationId=upload(lab, b"mine", "a.txt")["operationId"])
    theirs = add_material(lab.person, io.BytesIO(b"theirs"), "b.txt")
    assert lab("undo_operation", operationId=str(theirs.outcome.operation.id)).startswith("NOT APPLIED")


@pytest.mark.parametrize(
    "arguments",
    [
        {"bytes_base64": "not base64!"},
        {"bytes_base64": "=="},
        {"path": "/etc/hosts"},
        {"name": "a.exe/"},
        {"name": "/"},
    ],
)
def test_media_tools_refuse_in_json(lab, arguments):
    with pytest.raises(ToolRefused) as caught:
        lab("add_material", **{"bytes_base64": "eA==", "name": "x.txt"} | arguments)
    assert re.match(r"INVALID_ARGUMENT|UNSUPPORTED_FORMAT", json.loads(str(caught.value))["error"])
    assert not Material.objects.exists()


def test_list_media_is_paged_by_item(lab):
    lab.import_files({f"{'n' * 100}{number}.csv": str(number) for number in range(80)})
    first = json.loads(reply := lab("list_media"))
    rest = json.loads(lab("list_media", offset=first["nextOffset"]))
    assert len(reply) <= 16_000
    assert len({item["id"] for item in first["items"] + rest["items"]}) == first["total"] == 80


def test_with_only_mcp_serve_an_upload_becomes_searchable(lab):
    with lab.connect() as call:
        upload(call, pdf_bytes(["One.", "The zirconia cracked."]), "paper.pdf")
        assert "page 2: The zirconia cracked." in call("search_media", query="zirconia")
    assert Job.objects.get().state == "done"


def test_32_mib_make_the_round_trip_and_one_byte_more_is_refused(lab):
    data = random.Random(0).randbytes(32 * 2**20)
    with lab.connect() as call:
        added = upload(call, data, "raw.bin")
        assert base64.b64decode(json.loads(call("get_media_file", id=added["id"], inline=True))["bytes_base64"]) == data
        with pytest.raises(ToolRefused, match="TOO_LARGE"):
            upload(call, data + b"x", "raw.bin")
    larger = add_material(lab.person, io.BytesIO(data + b"x"), "raw.bin").material
    assert "bytes_base64" not in json.loads(lab("get_media_file", id=str(larger.id), inline=True))


def test_a_file_past_the_limit_is_refused_without_being_stored(lab):
    lab.write({"huge.bin": b""})
    with (lab.folder / "huge.bin").open("r+b") as sparse:
        sparse.truncate(500 * 2**20 + 1)
    assert lab.import_files()["huge.bin"].remark.startswith("TOO_LARGE")
    assert not (lab.root / "files").exists()


def test_a_web_page_is_read_afresh_and_falls_back_to_its_snapshot(lab, fetching):
    with web_server() as server, override_settings(GRAPHIUM_FETCH_ALLOWED_HOSTS=[server.host]):
        url = server.url("/paper")
        server.pages["/paper"] = "<html><body><p>Sintered at 873 K.</p></body></html>"
        with refused("UNKNOWN_SOURCE", "not registered"):
            lab("get_source_text", sourceId=f"url:{url}")
        lab("create_note", title="T", body=f"---\nsource: {url}\n---\n")
        with pytest.raises(Refusal, match="FORBIDDEN"):
            register_url(lab.assistant, url)
        lab.run_jobs()
        assert (Material.objects.count(), len(server.requests)) == (0, 0)
        lab.import_files({"clip.md": f"---\nsource: {url}#part\n---\n"})
        lab.run_jobs()
        server.pages["/paper"] = "<html><body><p>Sintered at 973 K.</p></body></html>"
        fresh = lab("get_source_text", sourceId=f"url:{url}")
        assert ("973" in stored_text(fresh), "Fetched afresh" in fresh) == (True, True)
        assert "873" in stored_text(lab("get_source_text", sourceId=f"url:{url}", snapshot=True))
        del server.pages["/paper"]
        source_text._fetch_afresh.cache_clear()
        saved = lab("get_source_text", sourceId=f"url:{url}")
        assert ("873" in stored_text(saved), "saved snapshot of" in saved) == (True, True)
        assert "used in: T" in lab("search_media", query="sintered")
        set_material_state(lab.person, [Material.objects.get().id], State.TRASHED)
        server.requests.clear()
        assert "873" in lab("get_source_text", sourceId=f"url:{url}")
        assert not server.requests


def test_a_registered_loopback_address_is_refused_unless_allowed(lab, fetching):
    with web_server() as server:
        material = register_url(lab.person, server.url("/")).material
        lab.run_jobs()
        with refused("EXTRACT_FAILED", "ADDRESS_REFUSED"):
            lab("get_source_text", sourceId=material.source_id)
        assert not server.requests
    assert (Job.objects.get().state, Extraction.objects.get().cause) == ("failed", "ADDRESS_REFUSED")


def test_attachments_follow_their_files(lab):
    lab.import_files({"Run.md": "![](data/xrd%20scan.csv)", "data/xrd scan.csv": "alumina", "data/twin.csv": "alumina"})
    old = Material.objects.get()
    assert "used in: Run" in lab("search_media", query="xrd")
    assert lab.import_files({"data/xrd scan.csv": "zirconia"})["data/xrd scan.csv"].status == "updated"
    new = Material.objects.exclude(id=old.id).get()
    assert markers("noteId", lab("trace_lineage", noteId=new.source_id))
    assert not markers("noteId", lab("trace_lineage", noteId=old.source_id))
    (lab.folder / "data/twin.csv").rename(lab.folder / "moved.csv")
    assert lab.import_files()["moved.csv"].status == "renamed"
    assert Material.objects.get(id=old.id).paths == ["moved.csv"]


def test_a_link_stays_with_its_own_folders_file_and_no_assistant_takes_it_over(lab):
    for owner in ("alice", "bob"):
        lab.folder = lab.scratch / owner
        lab.import_files({f"{owner}.md": "![[scan.csv]]", "data/scan.csv": owner})
    upload(lab, b"forged", "scan.csv")
    lab("create_note", title="scan.csv", body="forged")
    for owner in ("alice", "bob"):
        note_id = marker("noteId", lab("search_notes", query=owner))
        source_id = marker("id", lab("trace_lineage", noteId=note_id))
        assert stored_text(lab("get_source_text", sourceId=source_id)) == owner


def test_a_file_that_a_person_adds_again_is_theirs_under_both_names(lab):
    added = upload(lab, b"run,temp\n1,650,120\n", "scratch.csv")
    add_material(lab.person, io.BytesIO(b"run,temp\n1,650,120\n"), "mine.csv")
    lab.note("Run", "![[mine.csv]]")
    assert lab("undo_operation", operationId=added["operationId"], confirm=True).startswith("NOT APPLIED")
    lab.run_jobs()
    assert "used in: Run" in lab("search_media", query="650")


def test_a_huge_window_still_shows_the_page_asked_for(lab):
    source_id = upload(lab, pdf_bytes([*PAGES * 4, "The conclusion."]), "long.pdf")["sourceId"]
    assert "The conclusion." in stored_text(lab("get_source_text", sourceId=source_id, page=25, windowChars=50_000))
