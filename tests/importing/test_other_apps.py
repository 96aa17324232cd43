"""Exports of other notebooks, and our own `.eln`."""

import base64
import hashlib
import io
import json
import zipfile
from urllib.parse import quote, unquote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.notes import edit_note
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Material, Operation, Page, State
from knowledge.queries.links import links_from
from knowledge.refusals import Refusal
from tests.admin.test_organising import PNG, zipped

A, B, C = "a1" * 16, "b2" * 16, "c3" * 16


def take(lab, name, content):
    (lab.scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return import_folder(lab.person, lab.scratch / name)


def statuses(report):
    return {one.status.value for one in report.results}


def leads(lab, title):
    page = Page.objects.visible_to(lab.person).get(title=title)
    return sorted(
        {one.target.title if one.target else f"nowhere: {one.link.target}" for one in links_from(lab.person, [page])}
    )


def crate(*nodes, files=()):
    listed = [{"@id": one["@id"]} for one in nodes if one["@type"] == "Dataset"]
    graph = [
        {"@id": "ro-crate-metadata.json", "about": {"@id": "./"}},
        {"@id": "./", "@type": "Dataset", "hasPart": listed},
    ]
    described = {"x/ro-crate-metadata.json": json.dumps({"@graph": [*graph, *nodes]})}
    return zipped(described | {f"x/{name}": data for name, data in dict(files).items()})


def entry(number, text, name="Anneal", **more):
    given = {
        "@id": f"./{number}/",
        "@type": "Dataset",
        "name": name,
        "dateCreated": f"2025-03-0{number}T10:00:00+09:00",
    }
    return given | {"text": text, "encodingFormat": "text/html"} | more


def test_an_entry_comes_with_its_date_tags_links_files_and_values(lab):
    html = (
        "<p>Bi<sub>2</sub>Te<sub>3</sub> at <s>600</s> 650 °C, \\(x_1 * y_2\\), #3 [[no]] <img"
        " src='get?f=ab/cd.png'></p>"
        "<table><tr><td>Run</td><td>T</td></tr><tr><td rowspan=2>A|1</td><td>5</td></tr><tr><td>6</td></tr></table>"
    )
    parts = [{"@id": f"./1/{name}"} for name in ("gel%20a.png", "raw.txt", "gone.csv", "../../../etc/passwd")]
    archive = crate(
        entry(1, html, keywords="xrd, two words", hasPart=parts, mentions={"@id": "./2/"}),
        entry(2, "", "Powder", variableMeasured=[{"propertyID": "mass", "value": 0, "unitText": "g"}]),
        *({"@type": "File", "alternateName": "ab/cd.png" * ("gel" in one["@id"])} | one for one in parts),
        {"@id": "#c", "@type": "Comment", "text": "It cracked.", "parentItem": {"@id": "./1/"}},
        files={"1/gel a.png": PNG, "1/raw.txt": "Words.", "stray.bin": b"\0"},
    )
    report = take(lab, "a.eln", archive)
    note = Page.objects.get(title="Anneal")
    assert (note.date.isoformat(), note.parsed.tags) == ("2025-03-01T01:00:00+00:00", ["xrd", "two words"])
    assert leads(lab, "Anneal") == ["Powder", "gel a.png", "raw.txt"]
    for part in ("Bi₂Te₃ at ~~600~~ 650 °C, $x_1 * y_2$", "| A\\|1 | 6 |", "![](Anneal/gel%20a.png)", "It cracked."):
        assert part in note.body
    assert ("- mass: 0 g" in Page.objects.get(title="Powder").body, Material.objects.count()) == (True, 3)
    assert "lists gone.csv, but" in report.results[0].remark
    assert statuses(take(lab, "again.eln", archive)) == {"unchanged"}
    undo_operation(lab.person, report.operation_id)
    assert not Page.objects.filter(state=State.LIVE).exists()


def test_a_later_export_updates_its_own_entries_and_never_a_namesake(lab):
    take(lab, "a.eln", crate(entry(1, "<p>One.</p><p>Two.</p><p>Three.</p>")))
    first = Page.objects.get()
    edit_note(lab.person, first.id, body=first.body.replace("Three.", "Three, mine.").replace("export_id", "other"))
    assert statuses(take(lab, "b.eln", crate(entry(2, "<p>One.</p><p>Two.</p><p>Three.</p>")))) == {"added"}
    assert statuses(take(lab, "c.eln", crate(entry(1, "<p>Uno.</p><p>Two.</p><p>Three.</p>")))) == {"merged"}
    first.refresh_from_db()
    assert (first.body.endswith("Uno.\n\nTwo.\n\nThree, mine.\n"), Page.objects.count()) == (True, 2)


def enex(*notes):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<en-export>{"".join(notes)}</en-export>'


def evernote(title, content, more=""):
    return f"<note><title>{title}</title><content><![CDATA[<en-note>{content}</en-note>]]></content>{more}</note>"


def test_evernote(lab):
    content = (
        '<div><en-todo checked="true"/>Weigh</div><div><en-todo/>Mill</div>'
        f'<en-media hash="{hashlib.md5(PNG).hexdigest()}"'
        ' type="image/png"/><div>See <a href="evernote:///view/1/s1/x/x/">試料 2</a></div><en-crypt>QUJD</en-crypt>'
        '<ul style="--en-todo:true;"><li style="--en-checked:false;"><div>Press</div></li></ul>'
        '<div style="--en-codeblock:true;"><div>a = 1</div><div>b_2</div></div>'
    )
    more = (
        "<created>20240309T230000Z</created><tag>x"
        " ray</tag><task><title>Call</title><taskStatus>open</taskStatus></task>"
        f"<resource><data>{base64.encodebytes(PNG).decode()}</data><mime>image/png</mime></resource><resource><data>QQ=="
        "</data><resource-attributes><file-name>../a.dat</file-name></resource-attributes></resource>"
    )
    export = enex(evernote("Run: 1", content, more), evernote("試料 2", ""))
    assert "encrypted" in take(lab, "Lab.enex", export).results[0].remark
    note = Page.objects.get(title="Run: 1")
    assert (note.path, note.date.isoformat(), note.parsed.tags) == (
        "Lab/Run 1.md",
        "2024-03-09T23:00:00+00:00",
        ["x ray"],
    )
    assert leads(lab, "Run: 1") == ["a.dat", "attachment.png", "試料 2"]
    for part in ("- [x] Weigh", "- [ ] Mill", "- [ ] Press", "- [ ] Call", "```\na = 1\nb_2\n```"):
        assert part in note.body
    assert statuses(take(lab, "Lab.enex", export.replace("UTF-8", "UTF-16").encode("utf-16"))) == {"unchanged"}


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<div style="--en-codeblock:true">a<br/>b<div>c<br/></div><div><br/></div>d</div>', "```\na\nb\nc\n\nd\n```"),
        ("<ol><li>Weigh</li><ol><li>Zn</li></ol><li>Melt</li></ol>", "1. Weigh\n   1. Zn\n2. Melt"),
        ("T<sub>c</sub> <b>0.82</b>", "T<sub>c</sub> **0.82**"),
        (
            '<table><input type="hidden" value="9"/><tr><td>a</td><td><table><tr><td>1</td><td>2</td></tr></table>',
            "---\n| a | 1, 2 |",
        ),
    ],
    ids=range(4),
)
def test_markup_keeps_its_meaning(lab, html, markdown):
    take(lab, "a.enex", enex(evernote("A", html)))
    assert markdown in Page.objects.get().body


def test_a_partial_export_changes_no_other_entrys_text_or_file(lab):
    def note(title, text, data):
        return evernote(title, text, f"<created>20240309T230000Z</created><resource><data>{data}</data></resource>")

    take(lab, "a.enex", enex(note("A", "First", "QQ=="), note("A", "Second", "QQ=="), note("B", "Third", "QQ==")))
    take(lab, "a.enex", enex(note("A", "Second", "Qg=="), note("B", "Third", "Qg==")))
    (link,) = links_from(lab.person, [Page.objects.get(body__contains="First")])
    assert link.target.sha256 == hashlib.sha256(b"A").hexdigest()


NOTION = {
    f"Lab {A}.md": f"# Lab\n\n[Runs](Lab%20{A}/Runs%20{B}.csv)\n\n<aside>\n💡 See [it](https://www.notion.so/Run-{C}?pvs=21)\n\n</aside>",
    f"Lab {A}/Runs {B}.csv": "Name\n",
    f"Lab {A}/Runs {B}_all.csv": "Name,T\nRun (1),900\n",
    f"Lab {A}/Runs {B}/Run (1) {C}.md": (
        f"# Run (1)\n\nCreated: March 6, 2023 5:25 PM\nTags: xrd, tube furnace\nProject: Lab (../../Lab%20{A}.md)\n\n"
        f"![x](Run%20(1)%20{C}/image.png)"
    ),
    f"Lab {A}/Runs {B}/Run (1) {C}/image.png": PNG,
}


@pytest.mark.parametrize(
    "archive", [zipped(NOTION), zipped({"Export-1-Part-1.zip": zipped(NOTION)})], ids=["flat", "parts"]
)
def test_notion(lab, archive):
    take(lab, "export.zip", archive)
    run = Page.objects.get(title="Run (1)")
    assert (run.path, run.date.isoformat()) == ("Lab/Runs/Run (1).md", "2023-03-06T08:25:00+00:00")
    assert (run.parsed.tags, leads(lab, "Run (1)")) == (["xrd", "tube furnace"], ["Lab", "image.png"])
    assert (leads(lab, "Lab"), Material.objects.get(name="Runs b2b2b2.csv").size) == (
        ["Run (1)", "Runs b2b2b2.csv"],
        19,
    )
    assert statuses(take(lab, "later.zip", archive)) == {"unchanged"}


def test_notion_as_html(lab):
    page = (
        "<html><head><title>Run</title><style>p{}</style></head><body><header><h1>Run</h1>"
        '<table class="properties"><tr>'
        "<th>Created</th><td><time>@March 6, 2023 5:25 PM</time></td></tr>"
        '<tr><th>Done</th><td><div class="checkbox checkbox-on"></div></td></tr>'
        '<tr><th>Tags</th><td><span class="selected-value">'
        'a</span><span class="selected-value">b</span></td></tr>'
        '</table></header><ul><li><div class="checkbox checkbox-on">'
        f'</div><span>Weigh</span></li></ul><a href="Run%20{A}/x.png"><img src="Run%20{A}/x.png"></a></body></html>'
    )
    take(lab, "export.zip", zipped({f"Run {A}.html": page, f"Run {A}/x.png": PNG}))
    run = Page.objects.get()
    assert run.parsed.front_matter.first("done") == "Yes"
    assert (run.date.year, run.parsed.tags, leads(lab, "Run"), "- [x] Weigh" in run.body) == (
        2023,
        ["a", "b"],
        ["x.png"],
        True,
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.eln", b"PK", "no zip file"),
        ("a.eln", zipped({"x/a.txt": "a"}), "no ro-crate-metadata"),
        ("a.eln", zipped({"x/ro-crate-metadata.json": "{"}), "cannot be read"),
        ("a.eln", zipped({"../a": "a"}), "outside itself"),
        ("a.eln", crate(entry(1, "<div>" * 900 + "x")), "deeply"),
        ("a.zip", zipped({"Export-1-Part-1.zip": zipped({f"A {A}.md": bytes(2**27)})}), "times its own size"),
        ("a.enex", enex(evernote("A", "b"))[:-20], "cut short"),
        ("a.enex", "<html></html>", "not an Evernote export"),
        ("a.enex", "", "cut short"),
    ],
    ids=range(9),
)
def test_a_bad_export_names_its_cause_and_stores_nothing(lab, name, content, cause):
    with pytest.raises(Refusal, match=cause):
        take(lab, name, content)
    assert not Operation.objects.exists()


def test_an_entity_of_an_enex_file_reads_no_other_file(lab):
    (secret := lab.scratch / "secret").write_text("SECRET")
    take(
        lab,
        "a.enex",
        f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]><en-export>{evernote("A&e;", "b")}</en-export>',
    )
    assert "SECRET" not in Page.objects.get().body


def test_exports_and_zips_are_read_among_other_uploads(lab, browser):
    files = {"a.eln": crate(entry(1, "One.")), "b.zip": zipped({"B.md": "Two."}), "C.md": "Three."}
    browser.post(
        "/admin/start/import/",
        {
            "files": [
                SimpleUploadedFile(name, one if isinstance(one, bytes) else one.encode()) for name, one in files.items()
            ]
        },
    )
    lab.run_jobs()
    assert ("3 added" in browser.get("/admin/start/").text, Material.objects.count()) == (True, 0)


def test_every_real_archive_comes_with_its_entries_and_files(lab, shared_data):
    archives = sorted((shared_data / "eln").glob("*.eln"))
    assert archives
    for number, file in enumerate(archives):
        lab.enter_vault(ensure_vault(f"v{number}"))
        assert statuses(import_folder(lab.person, file)) == {"added"}, file.name
        with zipfile.ZipFile(file) as archive:
            held = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
        nodes = {
            one["@id"]: one
            for one in json.loads(
                next(data for name, data in held.items() if name.endswith("/ro-crate-metadata.json"))
            )["@graph"]
        }
        entries = {one["@id"] for one in nodes["./"]["hasPart"] if "Dataset" in nodes[one["@id"]]["@type"]}
        pages = Page.objects.visible_to(lab.person)
        assert sorted(pages.values_list("title", flat=True)) == sorted(
            " ".join(nodes[one]["name"].split()) for one in entries
        )
        wanted = {hashlib.sha256(data).hexdigest() for name, data in held.items() if "/ro-crate-" not in name}
        assert wanted <= set(Material.objects.visible_to(lab.person).values_list("sha256", flat=True))
        assert [one.link.target for one in links_from(lab.person, list(pages)) if not one.target] == []
        assert statuses(import_folder(lab.person, file)) == {"unchanged"}


def test_our_own_eln_meets_the_specification_and_imports_again(lab, browser):
    files = {
        "Runs/焼結 1.md": "---\ntags: [xrd]\ndate: 2024-03-09\n---\n![](../img/a%20b.png) [[Plan]]",
        "Plan.md": "Text.",
    }
    lab.import_files(files | {"img/a b.png": PNG, "loose.csv": "a,b\n1,2"})
    file = lab.scratch / "out.eln"
    assert lab.run("export_notes", file).returncode == 0
    assert "replaces nothing" in lab.run("export_notes", file).stderr
    downloaded = b"".join(browser.get("/admin/export/?format=eln").streaming_content)
    for archive in map(zipfile.ZipFile, (file, io.BytesIO(downloaded))):
        (top,) = {name.partition("/")[0] for name in archive.namelist()}
        graph = json.loads(archive.read(f"{top}/ro-crate-metadata.json"))["@graph"]
        nodes, datasets = {one["@id"]: one for one in graph}, [one for one in graph[2:] if one["@type"] == "Dataset"]
        assert (len(nodes), graph[0]["about"], graph[1]["@id"]) == (len(graph), {"@id": "./"}, "./")
        assert {"name", "url"} <= nodes[graph[0]["sdPublisher"]["@id"]].keys()
        assert [one["@id"] for one in graph[1]["hasPart"]] == [one["@id"] for one in datasets]
        parts = [nodes[part["@id"]] for one in datasets for part in one["hasPart"]]
        assert len(parts) == 4
        for one in datasets:
            assert (nodes[one["author"]["@id"]]["@type"], top + one["@id"][1:] in archive.namelist()) == (
                "Person",
                True,
            )
        for one in parts:
            data = archive.read(top + unquote(one["@id"])[1:])
            assert (one["sha256"], one["contentSize"]) == (hashlib.sha256(data).hexdigest(), str(len(data)))
            assert one["@id"] == quote(unquote(one["@id"]))
    assert statuses(import_folder(lab.person, file)) == {"unchanged"}
    lab.enter_vault(ensure_vault("other"))
    assert [statuses(import_folder(lab.person, file)) for _ in range(2)] == [{"added"}, {"unchanged"}]
    assert dict(Page.objects.visible_to(lab.person).values_list("path", "body")) == files
    assert leads(lab, "焼結 1") == ["Plan", "a b.png"]
