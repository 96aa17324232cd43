"""Hidden folders, and other vaults: what an assistant reads is what it would read if they were not there."""

import base64
import io
import json
import random
import re
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.hiding import settle_vault
from knowledge.actions.materials import add_material, edit_material
from knowledge.actions.notes import create_note, edit_note
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault, set_switches
from knowledge.actor import ActorKind
from knowledge.models import Material, Operation, Page
from mcpbridge.registry import TOOLSETS, Effect, tools_of
from tests.lab import cite, claim, marker, refused
from tests.team.members import Api, member, token_of
from tests.tools.test_promises import furnish, generators_in

SECRET = """## Steps
1. Melt zorbium and quartz in a [tool:: die] or [tool:: zorbium pot] at [temperature:: 873 K].
- [ ] zorbium #lab [[Run]]"""
ROUTES = [
    "notes",
    "topics",
    "answers",
    "claims",
    "materials",
    "operations",
    "jobs",
    "search?q=quartz",
    "search/materials?q=quartz",
]


def hide(lab, folders):
    return set_switches(lab.person, {"hidden_folders": folders}).operation


def hidden():
    return set(Page.objects.filter(is_hidden=True).values_list("title", flat=True))


def add_secrets(lab):
    note = lab.note("Zorbium run", SECRET, folder="Private/Deep")
    add_material(lab.person, io.BytesIO(b"zorbium quartz"), "zorbium.txt", folder="Private")
    lab.run_jobs()
    topic = lab.topic("Topic 1", f"Zorbium melts at 999 K. {cite(note)}")
    lab.topic("Zorbium at second hand", f"Quartz. {cite(topic)}")
    lab.claims(note, claim("Zorbium is first"))
    edit_note(lab.assistant, note.id, body="zorbium")
    lab.note("Zorbium follow-up", "---\nderived_from: '[[Zorbium run]]'\n---\nquartz [tool:: die]")
    return note


@pytest.mark.parametrize("toolset", TOOLSETS)
@pytest.mark.parametrize("where", ["hidden folder", "other vault"])
def test_every_read_answers_as_if_the_secrets_were_not_there(lab, toolset, where):
    furnish(lab)
    lab.run_jobs()
    generators = generators_in(lab, toolset, 0)
    hiding = hide(lab, "private")
    ensure_vault("other")
    member("curator", name="owner")
    readers = [
        tool.name for tool in tools_of(toolset) if tool.effect is Effect.READS and tool.name != "list_operations"
    ]
    calls = [(name, getattr(generators, name)()) for name in readers * generators.reads_per_tool]
    call = Api(token_of(member("curator")))

    def everything():
        # Otherwise recalling would raise the weights that the second round reads.
        lab.assistant = replace(writing := lab.assistant, read_only=True)
        # A refusal is raised, since two refusals would be equal and prove nothing.
        replies = [lab(name, **arguments) for name, arguments in calls]
        responses = [call("GET", route) for route in ROUTES if route != "operations"]
        assert {response.status_code for response in responses} == {200}
        replies += [response.text for response in responses]
        lab.assistant = writing
        # Scores rest on the whole index's statistics, exports carry the time, and each session has a new id.
        return [re.sub(r'(score"?:? ?)[\d.]+|\d{4}-\d\d-\d\dT[\d:.+Z]+|session-\w+', "", reply) for reply in replies]

    # On a slow machine an import takes several operations, which are listed as one.
    before, operations = everything(), Operation.objects.values("group").distinct().count()
    if where == "other vault":
        lab.enter_vault(ensure_vault("other"))
        add_secrets(lab)
        lab.enter_vault(ensure_vault("default"))
    else:
        undo_operation(lab.person, hiding.id)
        add_secrets(lab)
        hide(lab, "private")
    for reply, earlier in zip(everything(), before, strict=True):
        assert reply == earlier
    listed = call("GET", "operations?limit=200")
    assert "zorbium" not in (listed.text + lab("list_operations", limit=100)).lower()
    assert listed.json()["total"] == operations + 2 * (where == "hidden folder")


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_no_call_aimed_at_a_hidden_row_reads_or_changes_it(lab, toolset):
    """The generators choose among all rows, hidden ones too. Each tool is called until it has also been answered."""
    furnish(lab)
    add_secrets(lab)
    generators = generators_in(lab, toolset, 1)
    hide(lab, "Private")
    secrets = Page.objects.filter(id__in=list(Page.objects.filter(is_hidden=True).values_list("id", flat=True)))
    before = list(secrets.order_by("id").values())
    unanswered = {tool.name for tool in tools_of(toolset)}

    def call(name):
        try:
            arguments = getattr(generators, name)()
        except ToolRefused as refusal:
            # The generator started a task on a hidden row.
            arguments, reply = {}, str(refusal)
        else:
            try:
                reply = lab(name, **arguments)
                unanswered.discard(name)
            except ToolRefused as refusal:
                reply = str(refusal)
        assert not re.search("INTERNAL_ERROR|DATABASE_ERROR", reply), name
        assert "zorbium" in json.dumps(arguments).lower() or "zorbium" not in reply.lower(), (name, reply)

    for name in sorted(unanswered) * (generators.reads_per_tool + 1):
        call(name)
    for _ in range(25):
        for name in [*generators.feeders, *sorted(unanswered)] if unanswered else ():
            call(name)
    assert unanswered == set()
    assert len(before) == 5
    assert list(secrets.order_by("id").values()) == before


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_note", lambda note: {"noteId": str(note.id)}),
        ("get_source_text", lambda note: {"sourceId": note.source_id}),
        ("start_claim_task", lambda note: {"noteId": str(note.id)}),
        ("read_note", lambda note: {"path": "Private/Deep/Zorbium run.md"}),
    ],
)
def test_a_call_that_is_refused_for_a_hidden_note_was_answered_before(lab, tool, arguments):
    lab.use("vault")
    given = arguments(add_secrets(lab))
    assert "zorbium pot" in lab(tool, **given)
    hide(lab, "Private")
    with refused("(NOT_FOUND|UNKNOWN_SOURCE)"):
        lab(tool, **given)


def test_hiding_follows_sources_and_lets_go_again(lab):
    note = add_secrets(lab)
    lab.note("Only a mention", "[[Zorbium run]] ![[zorbium.txt]]")
    task_id = marker("taskId", lab("start_topic_task", sourceId=note.source_id))
    hiding = hide(lab, " private/ \n")
    resting = {"Zorbium run", "Topic 1", "Zorbium at second hand", "Zorbium is first", "Zorbium follow-up"}
    assert (hidden(), Material.objects.get().is_hidden) == (resting, True)
    with refused("TASK_NOT_FOUND"):
        lab("get_task", taskId=task_id)
    assert not Page.objects.visible_to(replace(lab.person, kind=ActorKind.JOB)).filter(title__in=resting).exists()
    edit_note(lab.person, note.id, folder="Open")
    assert (hidden(), "Zorbium run" in lab.titles_found("zorbium")) == (set(), True)
    edit_note(lab.person, note.id, folder="Private")
    assert (hidden(), lab.titles_found("zorbium")) == (resting, ["Only a mention"])
    undo_operation(lab.person, hiding.id)
    assert hidden() == set()


def test_an_assistant_learns_nothing_by_writing(lab):
    add_secrets(lab)
    hide(lab, "Private")
    copy = json.loads(lab("add_material", name="a.txt", bytes_base64=base64.b64encode(b"zorbium quartz").decode()))
    assert copy["duplicate"] is False
    guess = marker("noteId", lab("create_note", title="Guess", body="---\nsource: '[[Zorbium run]]'\n---\n"))
    assert "(not in the vault)" in lab("get_note", noteId=guess)
    with refused("FORBIDDEN", "closed to assistants"):
        lab("create_note", title="Zorbium run", body="b", folder="PRIVATE/Deep")


def test_keeping_up_equals_working_it_out_afresh(lab):
    rng, names = random.Random(0), [f"n{number}" for number in range(8)]
    hide(lab, "Private")
    seen = set()
    for _ in range(80):
        body = f"---\nsource: {json.dumps([f'[[{name}]]' for name in rng.sample(names, rng.randint(0, 2))])}\n---\n"
        folder, notes = rng.choice(["Private", *"ABCDE"]), list(Page.objects.order_by("created_at"))
        if len(notes) < 8:
            create_note(lab.person, rng.choice(names), body, folder=folder)
        else:
            edit_note(
                lab.person,
                rng.choice(notes).id,
                **rng.choice([{"body": body}, {"folder": folder}, {"title": rng.choice(names)}]),
            )
        assert settle_vault(lab.person.vault_id) == {}
        seen.add(len(hidden()))
    assert len(seen) > 2


def test_what_an_assistant_derived_by_name_is_hidden_with_its_source(lab):
    source = lab.note("Tapir run")
    lab("create_note", title="Follow-up", body="---\nderived_from: '[[Tapir run]]'\n---\n")
    hide(lab, "Private")
    edit_note(lab.person, source.id, folder="Private")
    edit_note(lab.person, source.id, body="Edited while hidden.")
    assert hidden() == {"Tapir run", "Follow-up"}


def test_renaming_a_hidden_file_uncovers_nothing(lab):
    material = add_material(lab.person, io.BytesIO(b"a"), "okapi.txt", folder="Private").material
    lab.note("Reading", "---\nsource: '[[okapi.txt]]'\n---\n")
    hide(lab, "Private")
    edit_material(lab.person, material.id, name="renamed.txt", folder="Private", expected_version=1)
    assert hidden() == {"Reading"}


def test_the_admin_warns_of_a_line_that_hides_nothing_and_of_a_file_that_stays_where_it_was(lab, browser):
    add_material(lab.person, io.BytesIO(b"a"), "a.txt")
    lab.note("Run", folder="Private")
    address = browser.get("/admin/knowledge/switches/").url
    typed = browser.get(address).context["adminform"].form.initial | {"hidden_folders": "Private\r\nPrvate"}
    assert re.findall(r"Nothing lies in a folder called (\w+)", browser.post(address, typed, follow=True).text) == [
        "Prvate"
    ]
    upload = {"files": [SimpleUploadedFile("a.txt", b"a")], "folder": "Private"}
    assert "was not moved" in browser.post("/admin/knowledge/material/add/", upload, follow=True).text
