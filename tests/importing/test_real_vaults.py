import json
import re
from datetime import UTC

import pytest

from knowledge.actions.importing.folder import follow_folder
from knowledge.actions.importing.scan import scan_part
from knowledge.actions.vaults import ensure_vault
from knowledge.models import ImportedFolder, Page, Reading, State
from knowledge.queries.links import links_from
from knowledge.text.dates import read_date


def paths(lab):
    return sorted(Page.objects.filter(state=State.LIVE).values_list("path", flat=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "---\ndate created: Monday, March 18th 2024, 4:05:10 pm\n---\nx"),
        ("a.md", "---\ncreated: 18/03/2024 14:30\n---\nx"),
        ("a.md", "---\ndate: March 18, 2024 3:45 PM\n---\nx"),
        ("a.md", "---\ncreated: 1710730800000\n---\nx"),
        ("a.md", "---\n作成日: 2024年3月18日(月) 9:10\n---\nx"),
        (
            "Leak test 0123456789abcdef0123456789abcdef.md",
            "# Leak test\n\nCreated: March 18, 2024 9:10 AM\nStatus: Done\n",
        ),
        ("18 March 2024.md", "x"),
        ("a.md", "# Gel, Mar 18th, 2024\n"),
        ("2024/03/18.md", "x"),
    ],
)
def test_a_note_is_dated_as_its_app_or_writer_put_it(lab, name, text):
    assert not lab.import_files({name: text})[name].remark
    assert len(lab.titles_found(since="2024-03-18", until="2024-03-18")) == 1


def test_a_date_with_two_readings_is_not_guessed():
    assert read_date("03/04/2024 14:30", UTC) is None
    assert read_date("March 20, 2024 3:45 PM", UTC).hour == 15


def test_tasks_in_progress_are_open_and_cancelled_ones_are_not(lab):
    lab.note("Week", "- [/] Polish\n- [ ] Book\n    - [/] Ask\n- [-] Order tin\n- [x] Weigh\n- [ ] ~~Dropped~~")
    assert re.findall(r"- (\[.\] \w+)", lab("list_todos")) == ["[/] Polish", "[ ] Book", "[/] Ask"]


def test_tags_keep_their_spaces_where_something_else_parts_them(lab):
    lab.note("List", "---\ntags:\n  - thin films\n  - to read\n---\n")
    lab.note("Commas", "---\ntags: thin films, xrd\n---\n")
    lab.note("Jekyll", "---\ntags: thin films\n---\n")
    assert sorted(lab.titles_found(tag="thin films")) == ["Commas", "List"]
    assert lab.titles_found(tag="thin") == ["Jekyll"]


def test_a_logseq_graph(lab):
    lab.import_files(
        {
            "logseq/bak/journals/2026_02_09/old.md": "- TODO Order quartz tubes",
            "journals/2026_02_09.md": "- TODO Order quartz for [[TF-A]] #[[big spend]]\n- DONE [[Furnace/Tube A]]",
            "pages/Furnace___Tube A.md": "alias:: TF-A\ntags:: equipment, [[room 4]]\n\n- DOING Fix [[Feb 9th, 2026]]",
            "pages/room 4.md": "- North side",
        }
    )
    assert sorted(re.findall(r"- (\[.\] \w+)", lab("list_todos"))) == ["[ ] Order", "[/] Fix"]
    assert lab.titles_found(tag="equipment") == lab.titles_found(tag="room 4") == ["Furnace/Tube A"]
    assert lab.titles_found("quartz") == lab.titles_found(tag="big spend") == ["2026_02_09"]
    lab.use("vault")
    assert "No link is broken" in lab("find_broken_links")


@pytest.mark.parametrize(
    "target",
    [
        "{{ site.baseurl }}/images/gel.png",
        "{{site.url}}{{site.baseurl}}/images/gel.png",
        '{{ "/images/gel.png" | relative_url }}',
        "/Notebook/images/gel.png",
        "../../../images/gel.png",
    ],
)
def test_jekyll_pictures_are_found(lab, target):
    lab.import_files({"_posts/2024-03-01-gel.md": f"![gel]({target})", "images/gel.png": b"\x89PNG\r\n\x1a\n"})
    assert [link.target.name for link in links_from(lab.person, Page.objects.all())] == ["gel.png"]


def test_obsidians_excluded_and_template_folders_are_left_out_and_named(lab):
    settings = {"userIgnoreFilters": ["Old/", "/draft-\\d/", "Files/"], "attachmentFolderPath": "Files"}
    lab.write({".obsidian/app.json": json.dumps(settings), ".obsidian/templates.json": '{"folder": "Forms"}'})
    lab.write(dict.fromkeys(["Run.md", "Old/a.md", "draft-1.md", "Forms/Run.md", "Formsheet.md", "Files/a.xyz"], "x"))
    summary = lab.run("import_notes", lab.folder).stdout
    assert paths(lab) == ["Formsheet.md", "Run.md"]
    assert "Forms (Obsidian's templates): 1 file" in summary
    assert "Other files: 1 added" in summary
    assert "No date was found in 2 notes" in summary
    lab.run("import_notes", lab.folder, "--include", "Forms")
    assert "Forms/Run.md" in paths(lab)


def test_exclusions_are_remembered_and_spare_what_was_imported_before(lab):
    lab.import_files({"a.md": "one", "Old/b.md": "two", "Old/c.md": "three"})
    lab.write({"Old/b.md": "changed", "Old/new.md": "three", "x/run.log": "log"})
    (lab.folder / "Old/c.md").unlink()
    summary = lab.run("import_notes", lab.folder, "--exclude", "old", "--exclude", "*.log", "--exclude", "typo").stdout
    assert "--exclude old: 2 files" in summary
    assert "--exclude typo: 0 files" in summary
    assert list(lab.import_files()) == ["a.md"]
    follow_folder(lab.person, ImportedFolder.objects.get(), scan_part(lab.folder, lab.folder), lambda done, total: None)
    assert paths(lab) == ["Old/b.md", "Old/c.md", "a.md"]
    assert Page.objects.get(path="Old/b.md").body == "two"
    lab.import_files(exclude=[""])
    assert Page.objects.get(path="Old/b.md").body == "changed"


def test_the_summary_counts_files_whose_format_is_not_read(lab):
    lab.write({"a.md": "x", "scan.raw": b"\x00\x01\x02" * 50})
    assert "as the format is not read: 1 file (.raw 1)" in lab.run("import_notes", lab.folder).stdout


def test_a_large_folder_that_other_processes_parse_gives_the_same_notes(lab):
    files = {f"{number}.md": f"- Dried at {number} °C #run".encode() for number in range(250)}
    files |= {"7.md": "- Dried at 7 °C #run".encode("utf-16"), "8.md": b"\x00\x01\x02\xff" * 50}
    lab.write(files)
    assert "8.md" in (done := lab.run("import_notes", lab.folder)).stdout + done.stderr
    columns = ("page__path", "page__body", "start", "end", "low", "scope")
    by_command = sorted(Reading.objects.values_list(*columns))
    lab.enter_vault(ensure_vault("in-one-process"))
    lab.import_files()
    assert len(by_command) == 249
    assert by_command == sorted(Reading.objects.visible_to(lab.person).values_list(*columns))
