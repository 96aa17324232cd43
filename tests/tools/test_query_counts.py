"""How many queries each tool takes. Timing belongs to the benchmarks; this catches what would spoil it."""

import json
import os
import random
from pathlib import Path

from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.models import Page
from mcpbridge.registry import tools_of
from tests.lab import cite
from tests.tools.generators import Generators
from tests.tools.test_promises import furnish

COMMITTED = Path(__file__).with_name("query_counts.json")


class FirstChoice(random.Random):
    """The same calls on every run, aimed at pages on which they succeed."""

    def choice(self, options):
        return options[-1]

    def random(self):
        return 0.2 + super().random() * 0.4


def queries(lab, name, arguments):
    with CaptureQueriesContext(connection) as captured:
        lab(name, **arguments)
    # Only SQLite reports where a transaction begins and ends.
    ends = ("BEGIN", "COMMIT", "SAVEPOINT", "RELEASE")
    sent = [query["sql"] for query in captured if query["sql"].lstrip("( ").split()[0] not in ends]
    # Postgres is sent several inserts at once.
    return sum(1 + sql.count("; INSERT INTO ") for sql in sent)


def test_query_counts_are_the_committed_ones(lab):
    furnish(lab)
    generators, counts = Generators(lab, FirstChoice(0)), {}
    first = ["start_topic_task", "submit_claims", "submit_rewrite", "archive_page", "restore_page", "merge_topics"]
    for name in dict.fromkeys([*first, *(tool.name for tool in tools_of("graphium"))]):
        arguments = getattr(generators, name)()
        if name == "restore_page":
            arguments = {"pageId": str(Page.objects.get(state="archived").id)}
        elif name == "merge_topics":
            arguments["keepId"] = str(Page.objects.get(title="Topic 1").id)
        elif name == "undo_operation":
            arguments = {"operationId": lab("create_note", title="T", body="b").split("operationId: ")[1].split()[0]}
        lab("search_notes", query="warm")
        lab("search_media", query="a")
        counts[name] = queries(lab, name, arguments)
    if os.environ.get("GRAPHIUM_TEST_WRITE_COUNTS"):
        COMMITTED.write_text(json.dumps(counts, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    assert counts == json.loads(COMMITTED.read_text(encoding="utf-8")), "If that is meant, run `make generate`."


def test_lists_take_no_query_per_row(lab):
    calls = {
        "search_notes": {"query": "quartz"},
        "find_notes_using": {"text": "die"},
        "get_note": {"noteId": str((hub := lab.note("Hub", "[[n0]]")).id)},
        "trace_lineage": {"noteId": str(hub.id)},
        **{
            name: {}
            for name in ("list_entities", "list_todos", "list_folders", "list_topics", "list_media", "check_knowledge")
        },
    }
    measured = []
    for size in (2, 8):
        body = "---\nsource: '[[Hub]]'\n---\nquartz [tool:: die] [tool:: die {}]\n- [ ] x"
        lab.import_files(
            {f"f{at}/n{at}.md": body.format(at) for at in range(size)} | {f"{at}.csv": str(at) for at in range(size)}
        )
        for at in range(size):
            lab.topic(f"Topic {size} {at}", f"Text. {cite(hub)}")
        lab("search_notes", query="warm")
        measured.append({name: queries(lab, name, arguments) for name, arguments in calls.items()})
    assert measured[0] == measured[1]
