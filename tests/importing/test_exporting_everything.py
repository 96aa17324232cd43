import io
import json
import zipfile

from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.importing.folder import import_folder
from knowledge.models import Branch, Entity, Observation, Operation
from knowledge.text.memory_files import read_memory_file
from tests.admin.scene import furnish


def test_one_export_holds_maps_memory_branches_nodes_objects_and_tasks_and_names_the_rest(lab, browser):
    furnish(lab)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(browser.get("/admin/export/?format=zip").streaming_content)))
    files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    graph = {name: json.loads(data) for name, data in files.items() if name.startswith(("Maps/", "Memory/", "Graph/"))}
    assert {"Memory/main.json", "Graph/Typed nodes.json", "Graph/Objects.json", "Graph/Tasks.json"} <= graph.keys()
    everything = json.dumps(graph, ensure_ascii=False)
    for row in [*Entity.objects.filter(state="live"), *Observation.objects.filter(state="live", entity__state="live")]:
        assert json.dumps(str(row), ensure_ascii=False)[1:-1] in everything, row
    for branch in Branch.objects.filter(state="live"):
        assert read_memory_file(files[f"Memory/Branches/{branch.name}.json"]).entities
    (canvas,) = (one for name, one in graph.items() if name.endswith(".canvas"))
    assert all(node.keys() == {"id", "type", "text", "x", "y", "width", "height"} for node in canvas["nodes"])
    assert {edge[end] for edge in canvas["edges"] for end in ("fromNode", "toNode")} <= {
        one["id"] for one in canvas["nodes"]
    }
    assert "the trash (" in browser.get("/admin/export/").text
    assert "Left out, and in a backup: the trash (" in lab.run("export_notes", lab.scratch / "all.zip").stdout
    before = Operation.objects.count()
    import_folder(lab.person, lab.scratch / "all.zip")
    import_folder(lab.person, export_vault(lab.person, lab.scratch / "out").root)
    assert Operation.objects.count() == before
