import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count
from uuid import UUID

import pytest
from django.apps import apps
from django.db import OperationalError, connection
from django.utils import timezone

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.knowledge import confirm_sources, edit_page
from knowledge.actions.materials import set_material_state
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.undo import undo_operation
from knowledge.models import Blob, Change, Material, Operation, Page, Proposal, State, Task
from knowledge.refusals import Refusal
from tests.extract.samples import pdf_bytes
from tests.lab import cite, every_part, marker, markers, refused, stored_text


@pytest.fixture
def run(lab):
    return lab.note("Run", "Intro.\n\nPressed at 873 K for 2 h.", folder="Runs")


def test_an_answer_is_saved_as_given_with_generated_references_and_located_passages(lab, run):
    lab.import_files({"paper.pdf": pdf_bytes(["One.", "Grains grew to 5 um."], first_label=211)})
    lab.run_jobs()
    paper = Material.objects.get()
    body = f"873 Kで加圧した。{cite(run, 'pressed at 873 K')}粒が成長した。{cite(paper, 'grains grew')}"
    saved = lab("save_answer", question="How?", answer=body, citations=[{"id": "n404", "title": "Lost"}])
    assert "not linked: n404" in saved
    assert "Source check" not in saved
    page = lab("get_topic", topicId="how?")
    assert stored_text(page) == body
    assert f'passage "pressed at 873 K": blockId: {run.spans[1].id} in Run' in page
    assert 'passage "grains grew": page 2 (printed 212) in paper.pdf' in page
    assert "- Lost (n404; not in the vault)" in page
    assert "used in: How?" in lab("search_media", query="grains")
    assert "answer How?" in lab("trace_lineage", noteId=str(run.id))
    assert "How?" in lab("list_topics", kind="answer", folder="runs")
    assert lab.titles_found("成長", kind="wiki") == ["How?"]
    assert "can never check" in lab("save_answer", question="Why?", answer="Because.")


def test_a_rewrite_reports_the_sources_and_figures_it_dropped(lab, run):
    other = lab.note("Other", "60 MPa")
    topic = lab.topic("Pressing", f"At 873 K for 2 h. {cite(run)} At 60 MPa. {cite(other)}")
    reply = lab("revise_topic", topicId=str(topic.id), body=f"At 600 °C. {cite(run)}", expectedVersion=1)
    assert f'no longer cited: "Other" ({other.id}).' in reply
    assert "figures no longer on the page: 2 h, 60 MPa." in reply
    assert "2 sources" in reply
    assert "1 source." in lab("revise_topic", topicId=str(topic.id), body="Hot.", sources=[str(run.id)])


def test_upkeep_refusals(lab, run):
    topic, hidden = (str(lab.topic(title, "Text.").id) for title in "AB")
    answer = marker("noteId", lab("save_answer", question="Q", answer="a"))
    lab("archive_page", pageIds=[hidden])
    for code, tool, arguments in [
        ("EMPTY_BODY", "revise_topic", {"topicId": topic, "body": " "}),
        ("NOT_FOUND", "revise_topic", {"topicId": "A", "body": "b"}),
        ("NOT_KNOWLEDGE_PAGE", "revise_topic", {"topicId": str(run.id), "body": "b"}),
        ("NOT_ACTIVE", "revise_topic", {"topicId": hidden, "body": "b"}),
        ("UNKNOWN_SOURCE", "revise_topic", {"topicId": topic, "body": "b [[source:n404]]"}),
        ("UNKNOWN_SOURCE", "revise_topic", {"topicId": topic, "body": "b", "sources": ["url:https://example.org"]}),
        ("VERSION_CONFLICT", "revise_topic", {"topicId": topic, "body": "b", "expectedVersion": 7}),
        ("INVALID_ARGUMENT", "merge_topics", {"keepId": topic, "absorbIds": [topic], "body": "b"}),
        ("INVALID_ARGUMENT", "merge_topics", {"keepId": topic, "absorbIds": [], "body": "b"}),
        ("NOTHING_TO_MERGE", "merge_topics", {"keepId": topic, "absorbIds": [hidden], "body": "b"}),
        ("NOT_KNOWLEDGE_PAGE", "merge_topics", {"keepId": topic, "absorbIds": [answer], "body": "b"}),
        ("NOT_KNOWLEDGE_PAGE", "archive_page", {"pageIds": [topic, str(run.id)]}),
        ("NOTHING_TO_ARCHIVE", "archive_page", {"pageIds": [hidden]}),
        ("NOT_FLAGGED", "restore_page", {"pageId": topic}),
    ]:
        with refused(code):
            lab(tool, **arguments)
    assert Page.objects.get(id=topic).version == 1


def test_a_page_longer_than_one_reply_is_replaced_only_by_someone_who_read_it_all(lab):
    topic = str(lab.topic("Long", "A sentence.\n\n" * 400).id)
    with refused("VERSION_REQUIRED"):
        lab("revise_topic", topicId=topic, body="Short.")
    version = marker("version", every_part(lab, "get_topic", topicId=topic)[-1])
    assert "Revised" in lab("revise_topic", topicId=topic, body="Short.", expectedVersion=version)


def test_a_persons_block_may_move_but_a_change_to_it_is_only_proposed(lab):
    keep, other = lab.topic("Keep", "Mine."), lab.topic("Other", "Draft.")
    edit_page(lab.person, str(other.id), title="Other", body="Draft.\n\nNever exceed 900 K.", expected_version=1)
    merging = {"keepId": str(keep.id), "absorbIds": [str(other.id)]}
    reply = lab("merge_topics", **merging, body="Mine. Stay cool.")
    assert reply.startswith('NOT APPLIED: nothing was changed. A person wrote "Never exceed 900 K."')
    assert Page.objects.filter(state=State.LIVE).count() == 2
    assert "Merged into" in lab("merge_topics", **merging, body="Never exceed 900 K.\n\nMine, reworded.")
    assert "A person wrote these blocks" in lab("get_topic", topicId="Other")
    assert lab("revise_topic", topicId=str(keep.id), body="Never exceed 950 K.").startswith("NOT APPLIED")
    accept_proposal(lab.person, Proposal.objects.latest("created_at").id)
    assert lab("revise_topic", topicId=str(keep.id), body="The accepted text is left out.").startswith("NOT APPLIED")


def test_check_knowledge(lab, run):
    lab.import_files({"a.csv": "1", "b.csv": "2"})
    trashed, replaced = Material.objects.order_by("name")
    for title in ("Sintering 873 K", "Sintering 973 K", "焼結の条件", "粉砕の条件", "Hot pressing dies"):
        lab.topic(title, f"Text. {cite(lab.note(title + ' note'))}")
    assert lab("check_knowledge").endswith("0 findings.")
    keep = lab.topic("hot-pressing die", f"See [[Nowhere]]. {cite(run)} {cite(replaced)}")
    lab.topic("Gone", f"Text. {cite(trashed)}")
    lab.topic("Bare", "Text.")
    edit_note(lab.person, run.id, body="Changed.")
    lab.import_files({"b.csv": "3"})
    set_material_state(lab.person, [trashed.id], State.TRASHED)
    sections = dict(part.split("\n", 1) for part in lab("check_knowledge").split("■ ")[1:])
    assert {name: re.findall(r"topic (.*?) \[id", text) for name, text in sections.items()} == {
        "Duplicate": ["hot-pressing die", "Hot pressing dies"],
        "Missing source": ["Gone"],
        "Source changed": ["hot-pressing die", "hot-pressing die"],
        "Broken link": ["hot-pressing die"],
        "Empty": ["Bare"],
        "Orphan": ["Gone", "Bare"],
        "Archive candidate": ["Gone"],
    }
    assert marker("keepId", sections["Duplicate"]) == str(keep.id)
    assert '"Run"' in sections["Source changed"]
    assert '"b.csv"' in sections["Source changed"]


def everything_stored():
    return {
        model: sorted(map(repr, model.objects.values()))
        for model in apps.get_app_config("knowledge").get_models()
        if model is not Blob
    }, Blob.objects.count()


def test_a_merge_that_fails_at_any_write_changes_nothing(lab, run):
    keep, *others = (lab.topic(title, f"{title} at 873 K. {cite(run)}") for title in "ABC")
    before = everything_stored()
    for doomed in count(1):
        writes = count(1)

        def fail_once(execute, sql, *rest, writes=writes, doomed=doomed):
            if sql.startswith(("INSERT", "UPDATE", "DELETE")) and next(writes) == doomed:
                raise OperationalError("disk full")
            return execute(sql, *rest)

        try:
            with connection.execute_wrapper(fail_once):
                lab(
                    "merge_topics",
                    keepId=str(keep.id),
                    absorbIds=[str(one.id) for one in others],
                    body=f"All. {cite(run)}\n" * 20,
                )
        except ToolRefused:
            assert everything_stored() == before
        else:
            break
    assert doomed > 12
    assert Page.objects.filter(state=State.TRASHED).count() == 2


def test_two_processes_revising_one_topic_lose_no_revision(lab):
    topic = lab.topic("Shared", "Start.")

    def revise(name):
        with lab.connect() as call:
            bodies = [f"Revision {name}{number}." for number in range(40)]
            return {
                marker("operationId", call("revise_topic", topicId=str(topic.id), body=body)): body for body in bodies
            }

    with ThreadPoolExecutor() as pool:
        acknowledged = {operation: body for made in pool.map(revise, "ab") for operation, body in made.items()}
    changes = list(Change.objects.filter(row_id=topic.id).order_by("operation__number"))
    assert {str(change.operation_id): change.after["fields"]["body"] for change in changes[1:]} == acknowledged
    assert [change.before["fields"]["body"] for change in changes[1:]] == [
        change.after["fields"]["body"] for change in changes[:-1]
    ]
    assert Page.objects.get().version == 81


def test_pruning_is_opt_in_and_refuses_what_lies_before_its_horizon(lab):
    lab.import_files({"a.md": "imported " * 100})
    topic = lab.topic("T", "first " * 100)
    old = lab("revise_topic", topicId=str(topic.id), body="second " * 100)
    Operation.objects.update(at=timezone.now() - timedelta(days=40))
    recent = lab("revise_topic", topicId=str(topic.id), body="third " * 100)
    assert lab.run("prune_history").returncode == 1
    assert "pruned 3 operations" in lab.run("prune_history", env={"GRAPHIUM_HISTORY_DAYS": "30"}).stdout
    assert sorted(bytes(blob.data)[:5] for blob in Blob.objects.all()) == [b"impor", b"secon", b"third"]
    with refused("HISTORY_PRUNED"):
        lab("undo_operation", operationId=marker("operationId", old), confirm=True)
    assert "Cannot be undone: It is older" in lab("list_operations")
    undo_operation(lab.person, marker("operationId", recent))
    assert Page.objects.get(id=topic.id).body.startswith("second")


def start(lab, source):
    return marker("taskId", lab("start_topic_task", sourceId=source.source_id))


def test_a_topic_task_creates_and_revises_as_one_operation_and_a_repeat_gets_the_first_result(lab, run):
    known = lab.topic("Pressing", "Pressed things.")
    task = lab("start_topic_task", sourceId=str(run.id))
    assert all(text in task for text in ("Pressed at 873 K for 2 h.", "Pressed things.", "in English"))
    pages = [
        {"id": str(known.id), "body": f"At 873 K. {cite(run)}"},
        {"title": "Holding", "body": f"For 3 h. {cite(run)}"},
    ]
    first = lab("submit_topics", taskId=marker("taskId", task), output={"pages": pages})
    assert "3 h is in none of the sources" in first
    again = lab("submit_topics", taskId=marker("taskId", task), output="```json\n{}\n```")
    assert again.endswith(first)
    lab("undo_operation", operationId=marker("operationId", first))
    assert list(Page.objects.filter(kind="topic", state="live").values_list("body", flat=True)) == ["Pressed things."]


def test_a_long_source_is_paged_and_sets_the_language(lab):
    note = lab.note("長い記録", "".join(f"第{number}段落で試料を焼結した。\n" for number in range(3000)))
    first = lab("start_topic_task", sourceId=str(note.id))
    parts = every_part(lab, "get_task", taskId=marker("taskId", first))
    assert (parts[0], "in Japanese" in first) == (first, True)
    assert note.body in "".join(part.split("\n", 1)[1].rsplit("\n", 1)[0] for part in parts)
    assert all(len(part.encode()) <= 16_000 for part in parts)


def test_a_bad_answer_saves_nothing_and_leaves_the_task_open(lab, run):
    lab.topic("Taken", "Text.")
    task_id = start(lab, run)
    unseen = lab.topic("Made later", "Text.")
    good = {"title": "New", "body": f"Text. {cite(run)}"}
    for saying, output in [
        ("not valid JSON", "{"),
        ("must be", {"topics": []}),
        ("body is empty", {"pages": [good, {"title": "T"}]}),
        ("n404", {"pages": [good | {"body": "x [[source:n404]]"}]}),
        ("never cites", {"pages": [good | {"body": "x"}]}),
        ("topic exists", {"pages": [good | {"title": "taken"}]}),
        ("comes twice", {"pages": [good, good]}),
        ("is a note", {"pages": [{"id": str(run.id), "body": "x"}]}),
        ("not in the task", {"pages": [{"id": str(unseen.id), "body": "x"}]}),
    ]:
        with refused("INVALID_OUTPUT", saying):
            lab("submit_topics", taskId=task_id, output=output)
    assert Page.objects.count() == 3
    output = f'Here it is:\n```json\n{{"pages": [{{"id": "{unseen.id}", "expectedVersion": 1, "body": "x",}},]}}\n```'
    assert "Revised" in lab("submit_topics", taskId=task_id, output=output)


def test_tasks_expire_and_go_stale(lab, run):
    topic = lab.topic("Pressing", "Text.")
    with refused("TASK_NOT_FOUND"):
        lab("submit_topics", taskId="x", output="[]")
    task_id = start(lab, run)
    with refused("WRONG_TASK_KIND", "submit_topics"):
        lab("submit_claims", taskId=task_id, output="[]")
    lab("revise_topic", topicId=str(topic.id), body="Newer.")
    with refused("TASK_STALE", "Pressing"):
        lab("submit_topics", taskId=task_id, output=[{"id": str(topic.id), "body": "Older."}])
    edit_note(lab.person, run.id, body="Changed.")
    with refused("TASK_STALE", "Run"):
        lab("submit_topics", taskId=task_id, output="[]")
    Task.objects.update(created_at=timezone.now() - timedelta(hours=25))
    with refused("TASK_EXPIRED"):
        lab("submit_topics", taskId=task_id, output="[]")
    set_state(lab.person, [run.id], State.TRASHED)
    with refused("NOT_FOUND"):
        start(lab, run)


def test_the_typical_session_and_the_maintenance_session(lab):
    lab.run("demo")
    with lab.connect("--vault", "demo") as call:
        note_id = marker("noteId", call("search_notes", query="Zn4Sb3"))
        for title, sentence in (
            ("Zn4Sb3 synthesis", "Melted at 1023 K."),
            ("Synthesis of Zn4Sb3", "Sintered at 400 °C."),
        ):
            task_id = marker("taskId", call("start_topic_task", sourceId=note_id))
            call(
                "submit_topics",
                taskId=task_id,
                output={"pages": [{"title": title, "body": f"{sentence} [[source:{note_id}]]"}]},
            )

        assert "Melted at 1023 K." in call("list_topics")
        assert f"Zn4Sb3 の焼結 [noteId: {note_id}]" in call("get_topic", topicId="Zn4Sb3 synthesis")
        assert "温度: 400℃" in call(
            "get_note_steps", noteId=marker("noteId", call("search_notes", query="単相 分解", kind="note"))
        )
        title = "Re-sintering Zn4Sb3 tends to decompose it into ZnSb"
        call("create_note", title=title, body="Seen once.", citations=[{"id": note_id}])
        assert title in call("search_notes", query="decompose")

        keep_id, absorb_id = markers("id", call("check_knowledge"))
        merged = call(
            "merge_topics", keepId=keep_id, absorbIds=[absorb_id], body=f"Melted at 1023 K. [[source:{note_id}]]"
        )
        assert "no longer on the page: 400 °C" in merged
        assert call("list_topics").startswith("1 topic.")
        latest = call("list_operations", limit=1)
        assert all(text in latest for text in ("Merge topic", "MCP (test-client)", "Can be undone."))
        call("undo_operation", runId=marker("runId", latest), operationId=marker("operationId", latest))
        assert call("list_topics").startswith("2 topics.")


def test_the_admin_edits_a_topic_and_shows_it_at_its_stable_address(lab, browser, run):
    topic = lab.topic("Pressing", f"At 873 K. {cite(run)}")
    page = browser.get(f"/pages/{topic.id}/", follow=True)
    assert f"/pages/{run.id}/" in page.text
    typed = {"title": "Pressing", "body": f"At 999 K. {cite(run)}", "opened_version": 1}
    assert "999 K is in none" in browser.post(f"/admin/knowledge/topic/{topic.id}/change/", typed, follow=True).text
    assert lab("revise_topic", topicId=str(topic.id), body="Other.").startswith("NOT APPLIED")
    browser.post("/admin/knowledge/answer/add/", {"title": "Why?", "body": "Because."})
    assert "Why?" in browser.get("/admin/knowledge/answer/").text


@pytest.mark.parametrize(
    ("written", "rewritten", "is_kept"),
    [
        ("```py\nif a:\n    b()\nc()\n```", "```py\nif a:\nb()\nc()\n```", False),
        ("    - a:\n      - b", "- a: - b", False),
        ("| a | b |\n|-|-|\n| 1 | 2 |", "| a | b | |-|-| | 1 | 2 |", False),
        ("Keep it cool.", "    Keep it cool.", False),
        ("> Keep it\n> cool.", "> Keep it > cool.", False),
        ("| a | b |\n|-|-|\n| 1 | 2 |", "| a  | b  |\n|-|-|\n| 1  | 2  |", True),
        ("```\r\nif a:\r\n    b()\r\n```", "```\nif a:\n    b()\n```", True),
        ("1. Keep it\n   cool.", "2. Keep it cool.", True),
    ],
)
def test_spacing_is_part_of_a_persons_block_where_it_has_meaning(lab, written, rewritten, is_kept):
    topic = lab.topic("T", written, by=lab.person)
    reply = lab("revise_topic", topicId=str(topic.id), body=f"More.\n\n{rewritten}")
    assert reply.startswith("Revised" if is_kept else "NOT APPLIED")


def test_code_that_a_person_only_indented_becomes_theirs(lab):
    topic = lab.topic("T", "```\nif a:\nb()\n```")
    edit_page(lab.person, str(topic.id), title="T", body="```\nif a:\n    b()\n```", expected_version=1)
    assert lab("revise_topic", topicId=str(topic.id), body=topic.body).startswith("NOT APPLIED")


def test_a_persons_title_is_their_writing(lab):
    keep, topic = lab.topic("Keep", "Text."), lab.topic("Draft", "Text.")
    created = Operation.objects.latest("number")
    edit_page(lab.person, str(topic.id), title="Mine", body="Text.", expected_version=1)
    for reply in (
        lab("undo_operation", operationId=str(created.id), confirm=True),
        lab("merge_topics", keepId=str(keep.id), absorbIds=[str(topic.id)], body="Text."),
    ):
        assert reply.startswith("NOT APPLIED: nothing was changed. A person chose the title")
    assert "Merged into" in lab("merge_topics", keepId=str(topic.id), absorbIds=[str(keep.id)], body="Text.")


def is_changed(lab):
    return "■ Source changed" in lab("check_knowledge")


def test_a_changed_source_is_renewed_only_by_rewriting_what_cites_it_or_by_naming_it(lab, run):
    def revise(body, **options):
        return lab("revise_topic", topicId=str(topic.id), body=body, **options)

    topic = lab.topic("Pressing", f"Tpyo. Hot. {cite(run)} Long. {cite(run)}")
    edit_note(lab.person, run.id, body="Changed.")
    for body in (f"Typo. Hot. {cite(run)} Long. {cite(run)}", f"Cold. {cite(run)} Long. {cite(run)}"):
        assert f'still "Source changed": "Run" ({run.id})' in revise(body)
        assert is_changed(lab)
    body = f"Cool. {cite(run)} Short. {cite(run)}"
    assert "Source changed" not in revise(body)
    assert not is_changed(lab)
    edit_note(lab.person, run.id, body="Changed again.")
    revise(body, sources=[f"memo:{run.id}"])
    assert not is_changed(lab)


def test_a_changed_source_outlasts_a_merge_and_an_edit_until_a_curator_confirms_it(lab, run):
    keep = lab.topic("Keep", f"Hot. {cite(run)}")
    edit_note(lab.person, run.id, body="Changed.")
    newer = lab.topic("Newer", f"Long. {cite(run)}")
    body = f"{keep.body} {newer.body}"
    assert 'still "Source changed"' in lab("merge_topics", keepId=str(keep.id), absorbIds=[str(newer.id)], body=body)
    edited = edit_page(lab.person, str(keep.id), title="Keep", body=f"{body}\n\nAside.", expected_version=2)
    assert 'still "Source changed"' in edited.warnings[0]
    for code, actor, page, version in [
        ("FORBIDDEN", lab.assistant, keep, 3),
        ("VERSION_CONFLICT", lab.person, keep, 2),
        ("NOT_KNOWLEDGE_PAGE", lab.person, run, 2),
    ]:
        with pytest.raises(Refusal, match=code):
            confirm_sources(actor, str(page.id), version)
    confirmed = confirm_sources(lab.person, str(keep.id), 3)
    assert not is_changed(lab)
    undo_operation(lab.person, confirmed.outcome.operation.id)
    assert is_changed(lab)


def test_a_changed_claim_comes_with_a_remedy_that_works(lab, run):
    lab.claims(run, "Pressed")
    edit_note(lab.person, run.id, body="Changed.")
    assert "start_claim_task on the source and merge" in lab("check_knowledge")
    lab.claims(run, {"mergeTargetId": "c1", "title": "Pressed", "sections": [{"content": "It changed."}]})
    assert not is_changed(lab)


def test_a_merge_names_what_it_leaves_behind_and_a_restored_title_wins_over_its_alias(lab, run):
    keep = lab.topic("Keep", f"The pellets were pressed in graphite. {cite(run)}")
    other = lab.topic("Other", f"The pellets cracked on cooling. {cite(run)}")
    citing = lab.topic("Citing", f"See there. {cite(other)}")
    body = f"We pressed each pellet in graphite. {cite(run)}"
    reply = lab("merge_topics", keepId=str(keep.id), absorbIds=[str(other.id)], body=body)
    assert 'sentences left out or much reworded: "The pellets cracked on cooling.".' in reply
    citing.refresh_from_db()
    assert (citing.source_ids, "source is missing" in reply) == ([str(keep.id)], False)
    assert marker("topicId", lab("get_topic", topicId="Other")) == str(keep.id)
    lab("restore_page", pageId=str(other.id))
    assert marker("topicId", lab("get_topic", topicId="Other")) == str(other.id)


def test_a_task_whose_result_was_undone_or_that_went_stale_says_so(lab, run):
    task_id, waiting_id = start(lab, run), start(lab, run)
    answer = {"taskId": task_id, "output": [{"title": "New", "body": f"Text. {cite(run)}"}]}
    first = lab("submit_topics", **answer)
    assert lab("get_task", taskId=task_id).endswith("takes no other answer.")
    undo_id = marker("operationId", lab("undo_operation", operationId=marker("operationId", first)))
    with refused("TASK_DONE", f"since been undone.*{undo_id}"):
        lab("submit_topics", **answer)
    lab("undo_operation", operationId=undo_id)
    assert lab("submit_topics", **answer).endswith(first)
    edit_note(lab.person, run.id, body="Changed.")
    with refused("TASK_STALE"):
        lab("get_task", taskId=waiting_id)


def test_a_task_whose_proposal_was_decided_no_longer_says_that_it_waits(lab, run):
    topic = lab.topic("Pressing", "Mine.", by=lab.person)
    answer = {"taskId": start(lab, run), "output": [{"id": str(topic.id), "body": "Other."}]}
    accept_proposal(lab.person, UUID(marker("proposalId", lab("submit_topics", **answer))))
    with refused("TASK_DONE", "accepted"):
        lab("submit_topics", **answer)
