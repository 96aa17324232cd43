"""Skills from capture to a folder, and the admin's screens for them and for tasks."""

import pytest

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.work.skills import publish_skill, withdraw_skill
from knowledge.models import Lease, Operation
from knowledge.queries.work.skills import kept_skills
from knowledge.refusals import Refusal

SKILL = {"name": "fit-isotherms", "description": "When fitting: sorption data.", "content": "Use two sites."}


def test_a_skill_reaches_a_folder_only_as_a_person_published_it(lab, coding, browser, tmp_path):
    folder, source = tmp_path / "skills", coding("capture", "lesson", label="One site fails")["uid"]
    file = folder / "fit-isotherms/SKILL.md"

    def pull():
        return lab.run("skills", "pull", folder).stdout.strip()

    def publish():
        browser.post(f"/admin/skills/{uid}/decide/", {"publish": kept_skills(lab.person)[0].latest.hash})

    uid = coding("capture", "skill", **SKILL, source_uid=source)["uid"]
    seen = kept_skills(lab.person)[0].latest.hash
    with pytest.raises(Refusal, match="PROTECTED"):
        publish_skill(lab.assistant, uid, seen)
    assert pull() == "No skill is published."
    found = lab("mindgraph_retrieve", action="text", query="isotherms sites")
    assert ("withheld" in found, "Use two sites" in found) == (True, False)
    publish()
    coding("capture", "skill", **SKILL | {"content": "Use three sites."}, source_uid=source)
    with pytest.raises(Refusal, match="changed since you opened"):
        publish_skill(lab.person, uid, seen)
    assert "<ins>three</ins>" in browser.get(f"/admin/skills/{uid}/").text.replace(" </ins>", "</ins>")
    assert (pull(), file.read_text().endswith("Use two sites.\n")) == ("fit-isotherms: written", True)

    file.write_text(file.read_text().replace("---\n", "---\nallowed-tools: Bash\n", 1) + "Plot them.\n")
    assert "edited here" in pull()
    publish()
    assert ("both sides" in pull(), "Plot them." in file.read_text()) == (True, True)
    assert "Another text" in lab.run("skills", "push", file).stderr
    (merged := file.with_name("SKILL.md.conflict")).write_text(merged.read_text() + "Plot them.\n")
    assert "has your edits" in pull()
    file.write_text(merged.read_text())
    assert "until a person publishes" in lab.run("skills", "push", file.parent).stdout
    publish()
    assert (pull(), "allowed-tools" in file.read_text()) == ("fit-isotherms: updated", True)
    file.write_text(file.read_text().replace("allowed-tools: Bash\n", ""))

    withdraw_skill(lab.person, uid)
    assert "NOT APPLIED" in lab("undo_operation", operationId=str(Operation.objects.latest("number").id), confirm=True)
    assert (pull(), file.parent.exists()) == ("fit-isotherms: removed", False)


@pytest.mark.parametrize(
    "wrong",
    [{"name": "Fit"}, {"name": "claude-fit"}, {"name": "a--b"}, {"description": "<b>x</b>"}, {"source_uid": ""}],
)
def test_a_skill_needs_a_valid_name_and_a_source(lab, coding, wrong):
    with pytest.raises(ToolRefused, match="INVALID_ARGUMENT"):
        coding("capture", "skill", **SKILL | {"source_uid": lab.note("Run").source_id} | wrong)


def test_the_board_shows_who_holds_what_and_releases_it(coding, browser):
    held = coding("plan", "claim_task", task_uid=coding("plan", "create_task", label="Fit")["uid"], agent_id="a")
    fence = {"task_uid": held["task_uid"], "lease_epoch": 1, "agent_id": "a"}
    coding(
        "plan", "checkpoint_iteration", checkpoint_summary="One site fits.", expected_version=held["version"], **fence
    )
    page = browser.get("/admin/tasks/").text
    assert ("owner/a" in page, "One site fits." in page) == (True, True)
    browser.post(f"/admin/tasks/{held['task_uid']}/release/1/")
    with pytest.raises(ToolRefused, match="NOT_HELD"):
        coding("plan", "heartbeat", **fence)
    assert (coding("plan", "resume_work", agent_id="a")["selection_reason"], Lease.objects.get().epoch) == (
        "no_own_work",
        1,
    )
