"""The replies that the README and the manual show are those of a real server on the sample lab."""

import json
import re
from pathlib import Path

import pytest

from tests.lab import markers

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "tools", "calls"),
    [
        ("README.md", "graphium", 1),
        ("docs/tutorial.md", "graphium", 6),
        ("docs/claims.md", "graphium", 3),
        ("docs/topics.md", "graphium", 3),
        ("docs/sources.md", "graphium", 2),
        ("docs/vault.md", "vault", 2),
        ("docs/memory.md", "memory", 3),
        ("docs/mind-maps.md", "mindmap", 1),
        ("docs/reasoning.md", "mindgraph", 2),
    ],
)
def test_each_call_gives_the_lines_that_are_shown(lab, page, tools, calls):
    boxes = re.findall(r"```text\n(\w+) (\{.*\})\n\n((?s:.*?))\n```", (CHECKOUT / page).read_text(encoding="utf-8"))
    assert (len(boxes), lab.run("demo").returncode) == (calls, 0)
    replies = []
    with lab.connect("--vault", "demo", "--tools", tools) as call:
        for tool, given, shown in boxes:
            # An id that is left out is the last task's or operation's, or else the first note's.
            last = re.search("taskId|operationId", given)
            found = markers(last[0], replies[-1]) if last else markers("noteId", "".join(replies))
            replies.append(call(tool, **json.loads(given.replace("…", "".join(found[:1])))))
            lines = (re.escape(line).replace("…", ".*") for line in shown.splitlines())
            assert re.search("(?m)^" + r"$(?s:.*?)^".join(lines) + "$", replies[-1]), replies[-1]


def test_every_page_is_in_the_readme_and_every_link_leads_somewhere():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    assert [page.name for page in pages[1:] if f"docs/{page.name}" not in pages[0].read_text(encoding="utf-8")] == []
    for page in pages:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert (target.exists(), anchor in ("", *anchors)) == (True, True), (page.name, path, anchor)
