import json

import pytest
from jsonschema import Draft7Validator
from prov.model import ProvActivity, ProvDocument, ProvUsage

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.notes import edit_note
from knowledge.models import Material, Page
from knowledge.queries import lineage
from tests.lab import every_part, marker, markers, quick_then_release


def ids(*titles):
    return [str(Page.objects.get(title=title).id) for title in titles]


def test_lineage_runs_both_ways_and_keeps_mentions_apart(lab):
    lab.import_files(
        {
            "paper.pdf": b"%PDF-1.4",
            "Reading.md": "---\nsource: [paper.pdf, lost.pdf]\n---\n",
            "Run.md": "---\nderived_from: '[[Reading]]'\n---\nSee [[Aside]].",
            "Aside.md": "x",
        }
    )
    lab("create_note", title="Conclusion", body="b", citations=[{"id": ids("Run")[0]}])
    paper = Material.objects.get().source_id
    upstream = lab("trace_lineage", noteId=ids("Conclusion")[0], direction="upstream", depth=3)
    assert markers("noteId", upstream) == ids("Conclusion", "Run", "Reading")
    assert f"pdf paper.pdf [id: {paper}]" in upstream
    assert "lost.pdf (not in the vault)" in upstream
    assert markers("noteId", lab("trace_lineage", noteId=paper)) == ids("Reading", "Run")
    lines, mentions = lab("trace_lineage", noteId=ids("Run")[0], depth=1).split("■ Mentions")
    assert (markers("noteId", lines), markers("noteId", mentions)) == (
        ids("Run", "Reading", "Conclusion"),
        ids("Aside"),
    )


def test_lineage_is_safe_on_cycles_and_bounded(lab, monkeypatch):
    everyone = ", ".join(f"'[[n{number}]]'" for number in range(20))
    lab.import_files({f"n{number}.md": f"---\nderived_from: [{everyone}]\n---\n" for number in range(20)})
    whole = "".join(every_part(lab, "trace_lineage", noteId=ids("n0")[0], direction="upstream", depth=5))
    assert (whole.count("[derived from]"), whole.count("followed elsewhere")) == (400, 381)
    monkeypatch.setattr(lineage, "MOST_EDGES", 30)
    assert "stops at 30 links" in lab("trace_lineage", noteId=ids("n0")[0])


def test_prov_states_what_was_recorded_and_no_more(lab):
    lab.note("Run 1")
    body = """Prose about a furnace and [[Run 1]].
## Steps
1. Mill the [material:: [[Run 1|ingot]]] at [speed:: 300 rpm] to a [output:: powder].
2. Sieve the [material:: powder] with a [tool:: sieve] to a finer [output:: powder].
3. Rest.
"""
    note_id = marker("noteId", lab("create_note", title="Run 2", body=body, model="model-1"))
    edit_note(lab.person, note_id, title="Run two")
    reply = lab("export_prov", noteId=note_id, includeBody=False)
    graph = json.loads(reply)["@graph"]
    nodes = {node["@id"]: node for node in graph if "@id" in node}

    def pairs(kind, *ends):
        return [
            tuple(nodes[node[end]]["label"][0]["@value"][:7] for end in ends) for node in graph if node["@type"] == kind
        ]

    assert pairs("Usage", "activity", "entity") == [("Mill th", "ingot"), ("Sieve t", "powder"), ("Sieve t", "sieve")]
    assert pairs("Derivation", "generatedEntity", "usedEntity") == [("ingot", "Run 1"), ("Run two", "Run 1")]
    assert pairs("Attribution", "entity", "agent") == [("Run two", "test-cl")]
    assert pairs("Delegation", "delegate", "responsible") == [("test-cl", "owner")]
    assert pairs("Association", "activity", "agent") == [("Create ", "test-cl"), ("Edit no", "owner")]
    first_powder, second_powder, _ = (node["entity"] for node in graph if node["@type"] == "Generation")
    used = [node["entity"] for node in graph if node["@type"] == "Usage"]
    assert first_powder in used
    assert second_powder not in used
    assert all(text in reply for text in ("speed: 300 rpm", "model-1"))
    assert not any(text in reply for text in ("furnace", "Communication"))
    assert len(ProvDocument.deserialize(content=reply, format="jsonld").get_records()) == len(graph)


@pytest.mark.parametrize("stride", quick_then_release(7, 1))
def test_every_lab_note_exports_valid_prov(lab, shared_data, stride):
    schema = Draft7Validator(
        json.loads((shared_data / "prov-jsonld/2024-08-25/schema.json").read_text(encoding="utf-8"))
    )
    expected = json.loads((shared_data / "lab-vault/expected.json").read_text(encoding="utf-8"))
    import_folder(lab.person, shared_data / "lab-vault/vault")
    assert Page.objects.count() == len(expected)
    for page in list(Page.objects.order_by("path"))[::stride]:
        reply = lab("export_prov", noteId=str(page.id))
        schema.validate(json.loads(reply))
        document = ProvDocument.deserialize(content=reply, format="jsonld")
        steps = expected[page.path]["steps"]
        assert len(list(document.get_records(ProvActivity))) == len(steps) + 1
        inputs = sum(
            len({(key, value.lower()) for key, value in step if key in ("material", "tool")}) for step in steps
        )
        assert len(list(document.get_records(ProvUsage))) == inputs
