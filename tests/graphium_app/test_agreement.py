"""What the app's data model says, case by case."""

import json

from prov.model import ProvCommunication, ProvDocument

from knowledge.models import Material, Page
from tests.graphium_app.samples import block, document, run, take, uid, wiki

NOTE, PLAN, FILE = map(uid, ("note", "plan", "file"))


def steps(*titles, follows):
    links = [{"sourceBlockId": f"s{a}", "targetBlockId": f"s{b}", "type": "informed_by"} for a, b in follows]
    return document(
        "Run", *(block(f"s{at}", one, kind="step") for at, one in enumerate(titles)), page={"provLinks": links}
    )


def test_steps_branch_and_join_in_text_diagram_admin_and_prov(lab, browser):
    run = steps(
        "Split powder", "Anneal", "Anneal", "Clean the stage", "Compare", follows=[(1, 0), (2, 0), (4, 1), (4, 2)]
    )
    take(lab, {f"notes/{NOTE}.json": run})
    chart = lab("get_note_steps", noteId=NOTE, format="mermaid")
    assert [line.strip() for line in chart.splitlines() if "> n" in line] == [
        "n1 ==> n2",
        "n1 ==> n3",
        "n2 ==> n5",
        "n3 ==> n5",
    ]
    assert "after: step 2, step 3" in lab("get_note_steps", noteId=NOTE)
    drawn = [(row.step.after, row.step.follows) for row in browser.get(f"/pages/{NOTE}/").context["procedure"]]
    assert drawn[2:] == [(["step1"], ""), ([], ""), (["step2", "step3"], "")]
    exported = ProvDocument.deserialize(content=lab("export_prov", noteId=NOTE), format="jsonld")
    edges = {tuple(str(end)[-1] for end in one.args) for one in exported.get_records(ProvCommunication)}
    assert edges == {("1", "0"), ("2", "0"), ("4", "1"), ("4", "2")}


def test_a_person_names_the_earlier_step_by_title_or_number(lab):
    note = lab.note(
        "Run",
        "## Steps\n1. Split.\n2. In air.\n3. In argon [after step:: split]\n4. X [after step:: step 2] [after"
        " step:: In argon] [after step:: Y]",
    )
    reply = lab("get_note_steps", noteId=str(note.id))
    assert (
        "after: step 1\n" in reply,
        'after: step 2, step 3, "Y", which is no step' in reply,
        note.parsed.labels,
    ) == (
        True,
        True,
        [],
    )


def test_the_asterism_export_keeps_what_a_person_recorded_and_withholds_what_the_app_does(lab):
    frame = {
        "action": "Anneal",
        "outcomeClaimIds": ["custom"],
        "outcomeAssessment": "refuted",
        "reviewState": "confirmed",
    }
    claims = {
        "decided": {
            "claimRole": ["decision"],
            "decisionFrame": frame,
            "asterism": {"evidenceIris": ["https://a.invalid/1", "x"]},
        },
        "custom": {"asterism": {"typeSlug": "sosa:Result"}},
        "guessed": {
            "statementForm": "general",
            "ruleFrame": {"reviewState": "inferred", "conditions": [{"item": "T"}]},
        },
        "spoken": {"statementForm": "general", "derivedFromNotes": ["conversation:conv-claude-code-1"]},
    }
    files = {f"wiki/{key}.json": wiki("claim", key, block("b", "Text."), **meta) for key, meta in claims.items()}
    take(lab, files | {"media-text/conv-claude-code-1.txt": "We spoke of tellurium."})
    titles = {str(page.id): page.title for page in Page.objects.all()}

    def exported(**arguments):
        reply = json.loads(lab("export_asterism_claims", **arguments))
        rows = {row["title"]: row for file in reply["files"].values() for row in json.loads(file) if "title" in row}
        return rows, {titles[one["id"]]: one["reason"] for one in reply["skipped"]}

    assert exported()[1] == {"custom": "unknown-type", "guessed": "inferred", "spoken": "conversation-source"}
    rows, _ = exported(includeInferred=True, asterism={"typeSlugs": {"observation": "sosa:Result"}})
    assert {title: row["review_state"] for title, row in rows.items()} == {
        "decided": "confirmed",
        "custom": None,
        "guessed": "inferred",
    }
    assert [rows["decided"][key] for key in ("outcome_iri", "outcome_assessment", "evidence")] == [
        [rows["custom"]["iri"]],
        "refuted",
        ["https://a.invalid/1"],
    ]
    assert Page.objects.get(title="spoken").source_ids == [Material.objects.get().source_id]
    assert "1 material" in lab("search_media", query="tellurium", type="conversation")


def test_caches_are_passed_over_and_the_rest_of_the_apps_data_comes_in(lab):
    def chat(name, *said):
        return {"id": name, "title": name, "messages": [{"role": "assistant", "content": one} for one in said]}

    values = [run(text, inlineAttribute=text) for text in ("Ca : Co = 3 : 4", "920 C, 24 h")]
    meeting = block("m", kind="meetingTranscript", fileId=FILE, startedAt="2026-10-20")
    fired = block("s", "Fire", kind="step", children=[block("b", values[0], " at ", values[1])])
    results = take(
        lab,
        {
            f"notes/{NOTE}.json": document(
                "Run", meeting, fired, partOfPlanNoteId=PLAN, noteContexts=["A", "B/C"], chats=[chat("On it", "Yes.")]
            ),
            f"notes/{PLAN}.json": document("Plan", block("p", "Two runs.")),
            "wiki/t.json": wiki("topic", "Topic", block("t", "Text."), derivedFromNotes=[f"asset:{FILE}"]),
            f"media/{FILE}.wav": b"RIFF",
            "appdata/media-index.json": {"media": [{"fileId": FILE, "name": "talk.wav"}]},
            **{
                f"media-text/{name}_1.txt": "data:image/png;base64,AAAA"
                for name in ("preview", "chatimg", "datapreview")
            },
            "appdata/standalone-chat:c.json": chat("c", "Old."),
            "appdata/standalone-chat%3Ac.json": chat("c", "Old.", "**Bold**\n\n- item"),
            f"appdata/asset-chats%3A{FILE}.json": [chat("On the talk", "Hm.")],
            "appdata/user-template-1.json": {"title": "Blank run", "template": {"blocks": [block("x", "Fill in.")]}},
            f"appdata/snapshot-index%3A{NOTE}.json": [{"id": "v", "noteId": NOTE, "version": 1}],
            "appdata/snapshot%3Av.json": document("Run", block("o", "Earlier.")),
        },
    )
    assert ({str(one.status) for one in results.values()}, Material.objects.get().name) == ({"added"}, "talk.wav")
    pages = {page.title: page for page in Page.objects.all()}
    assert "> **Bold**\n>\n> - item" in pages["c"].body
    assert (pages["On the talk"].folder, pages["Blank run"].folder, pages["Run (version 1)"].state) == (
        "Chats",
        "Templates",
        "archived",
    )
    assert pages["Topic"].source_ids == [Material.objects.get().source_id]
    assert all(
        part in pages["Run"].body for part in ("[attribute:: Ca : Co = 3 : 4]", f"Meeting of 2026-10-20: [[{FILE}|")
    )
    assert "Run" in lab("find_notes_using", condition="time = 24 h")
    assert [lab.titles_found(query, folder=folder) for folder in "AB" for query in ("", "fire")] == [["Run"]] * 4
    assert ["activity_s" in lab("export_prov", noteId=PLAN, scope=scope) for scope in ("note", "plan")] == [False, True]
    assert ["Yes." in lab("export_prov", noteId=NOTE, includeChats=one) for one in (False, True)] == [False, True]
