import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.models import Page, Proposal
from tests.extract.samples import pdf_bytes
from tests.lab import cite
from tests.team.members import Api, member, token_of


@pytest.fixture
def call(lab):
    return Api(token_of(member("editor")))


@pytest.fixture
def in_person(lab):
    return Api(token_of(member("curator"), acts_as_person=True))


def error(response):
    assert response.json()["message"]
    return response.status_code, response.json()["error"]


def test_a_note_is_made_found_changed_and_restored(lab, in_person):
    made = in_person("POST", "notes", {"title": "Run", "body": "## Steps\n1. Melt [material:: 鉄]\0"})
    path = f"notes/{made.json()['id']}"
    assert (made.status_code, in_person("GET", f"{path}/steps").json()["items"][0]["materials"]) == (201, ["鉄"])
    hit = in_person("GET", "search?q=鉄&kind=note").json()["items"][0]
    assert hit["block_id"] == in_person("GET", path).json()["blocks"][1]["id"]
    changed = in_person("PATCH", path, {"expected_version": 1, "body": "new"}).json()
    assert error(in_person("PATCH", path, {"expected_version": 1, "body": "stale"})) == (409, "VERSION_CONFLICT")
    assert error(in_person("DELETE", f"{path}?expected_version=1")) == (409, "VERSION_CONFLICT")
    in_the_way = in_person("POST", f"operations/{made.json()['operation_id']}/undo", {})
    assert (error(in_the_way), len(in_the_way.json()["obstacles"])) == ((409, "CONFIRM_REQUIRED"), 1)
    assert in_person("POST", f"operations/{changed['operation_id']}/undo", {}).json()["effects"]
    assert "鉄" in Page.objects.get().body


def test_an_assistants_token_only_proposes_a_change_to_a_persons_note(lab, call):
    note = lab.note("Run", "mine")
    for response in (
        call("PATCH", f"notes/{note.id}", {"expected_version": 1, "body": "x"}),
        call("DELETE", f"notes/{note.id}"),
    ):
        assert (response.status_code, response.json()["version"]) == (202, 1)
        assert Proposal.objects.filter(id=response.json()["proposal_id"]).exists()
    assert Page.objects.values_list("body", "state").get() == ("mine", "live")


def test_an_upload_is_read_searched_cited_and_traced(lab, call):
    data = pdf_bytes(["One.", "It melts at 1150 K."])
    first, again = (
        call.client.post("/api/v1/materials", {"file": SimpleUploadedFile("a.pdf", data)}) for _ in range(2)
    )
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    path = f"materials/{first.json()['id']}"
    assert error(call("GET", f"{path}/text")) == (409, "NOT_READ_YET")
    lab.run_jobs()
    assert [part["page"] for part in call("GET", f"{path}/text").json()["items"]] == [1, 2]
    hit = call("GET", "search/materials?q=melts").json()["items"][0]
    topic = call("POST", "topics", {"title": "T", "body": f"It melts at 999 K. [[source:{hit['source_id']}]]"}).json()
    assert (hit["pages"], "999 K" in topic["warnings"][0]) == ([2], True)
    assert call("GET", f"lineage/{hit['id']}?direction=downstream").json()["edges"][0]["reaches"]["id"] == topic["id"]
    assert call("GET", f"topics/{topic['id']}").json()["references"][0]["source"]["title"] == "a.pdf"
    assert call("GET", f"{path}/file").getvalue() == data


def test_lists_are_paged(lab, call):
    titles = {lab.note(str(number)).title for number in range(5)}
    seen, offset = [], 0
    while offset is not None:
        page = call("GET", f"notes?limit=2&offset={offset}").json()
        seen, offset = seen + [item["title"] for item in page["items"]], page["next_offset"]
    assert (sorted(seen), page["total"]) == (sorted(titles), 5)


def test_errors_have_one_shape(lab, call):
    topic = lab.topic("T", f"Text. {cite(lab.note('Run'))}")
    assert error(call("POST", "notes", {"title": "T", "body": "b" * 2**25})) == (413, "TOO_LARGE")
    assert call("GET", "search?since=2020-01-01").json()["total"] == 2
    assert [
        error(call("GET", "nothing")),
        error(call("GET", f"notes/{topic.id}")),
        error(call("PUT", "notes", {})),
        error(call("GET", "notes?limit=0")),
        error(call("POST", "notes?valut=demo", {"title": "T", "body": "b"})),
        error(call("POST", "notes", {"title": "T", "body": "b", "colour": "red"})),
        error(call("POST", "notes", "{cut")),
        error(call("POST", "notes", {"title": " ", "body": "b"})),
        error(call("GET", f"search?q={'a' * 5000}")),
    ] == [(404, "NOT_FOUND")] * 2 + [(405, "METHOD_NOT_ALLOWED")] + [(422, "INVALID_ARGUMENT")] * 5 + [
        (413, "TOO_LARGE")
    ]
