"""Random arguments for the default tools. A tool without an entry here fails the registry-wide tests."""

import base64
import importlib
import re

from knowledge.models import Material, Operation, Page, Task
from tests.lab import cite, claim, marker, markers

WORDS = ["quartz", "alumina", "zirconia", "焼結", "anneal", "873 K", "600 °C", "[tool:: die]", "#lab", "[[Run]]"]


def generators_of(toolset, lab, rng):
    """Another toolset's are the class `Generators` in tests/<toolset>/generators.py, a subclass of the one below."""
    module = __name__ if toolset == "graphium" else f"tests.{toolset.replace('-', '_')}.generators"
    return importlib.import_module(module).Generators(lab, rng)


class Generators:
    """Each method is named for a tool. Now and then a call is aimed at a page that it must not touch."""

    def __init__(self, lab, rng):
        self.lab, self.rng = lab, rng

    feeders = ("submit_claims", "submit_topics")
    """Tools that are called in every round, since the others use up what they make."""

    reads_per_tool = 2
    """How many calls it takes to try a read tool in all its ways."""

    def furnish(self):
        """Add what the toolset's tools need to work on."""

    def persons_writing(self):
        """What a person wrote outside notes and pages, as a value that no call may change."""

    def derived(self):
        """The toolset's own derived data, as a value that a rebuild must not change."""

    def _text(self):
        return " ".join(self.rng.choices(WORDS, k=4)) + "."

    def _page(self, *kinds, state="live", stray=0.15):
        pages = Page.objects.order_by("created_at")
        fitting = list(pages.filter(kind__in=kinds, state=state))
        return self.rng.choice(fitting if fitting and self.rng.random() > stray else list(pages))

    def _id(self, *kinds, **options):
        return str(self._page(*kinds, **options).id)

    def _cited(self):
        return "\n\n".join(f"{self._text()} {cite(self._page('note'))}" for _ in range(self.rng.randint(1, 2)))

    def _start(self, tool):
        return self.lab(tool, **getattr(self, tool)())

    def _material(self):
        return Material.objects.earliest("created_at").source_id

    def _open_task(self, kind):
        return Task.objects.filter(kind=kind, result__isnull=True).order_by("created_at").last()

    def create_note(self):
        body = f"## Steps\n1. {self._text()}\n- [ ] {self._text()}"
        return {"title": self.rng.choice(["Run", "Log"]), "body": body, "citations": [{"id": self._id("note")}]}

    def add_material(self):
        return {"bytes_base64": base64.b64encode(self.rng.choice(WORDS[:4]).encode()).decode(), "name": "a.txt"}

    def view_source(self):
        return {"sourceId": Material.objects.filter(type="image").first().source_id}

    def query_table(self):
        file = Material.objects.filter(name="zT.csv").first()
        return {"sourceId": file.source_id} | self.rng.choice(
            [{}, {"aggregate": ["max(zT)"]}, {"where": ["T > 50 °C"]}]
        )

    def format_references(self):
        return {"noteId": self._id("topic", "note"), "format": self.rng.choice(["text", "bibtex", "csl-json"])}

    def save_answer(self):
        return {"question": self._text(), "answer": self._cited()}

    def revise_topic(self):
        return {"topicId": self._id("topic", "answer"), "body": self._cited()}

    def merge_topics(self):
        return {"keepId": self._id("topic"), "absorbIds": [self._id("topic")], "body": self._cited()}

    def archive_page(self):
        return {"pageIds": [self._id("topic", "answer")]}

    def restore_page(self):
        return {"pageId": self._id("topic", "answer", state=self.rng.choice(["archived", "trashed"]))}

    def undo_operation(self):
        operation = self.rng.choice(list(Operation.objects.order_by("number")))
        return {"operationId": str(operation.id), "confirm": self.rng.random() < 0.7}

    def start_topic_task(self):
        return {"sourceId": self._id("note")}

    def submit_topics(self):
        task = self._start("start_topic_task")
        source_id, *shown = markers("id", task.partition("=== USER")[2])
        pages = [{"title": f"Topic {self.rng.random()}", "body": f"{self._text()} [[source:{source_id}]]"}]
        pages += [{"id": page_id, "body": self._cited()} for page_id in shown[: self.rng.randint(0, 1)]]
        return {"taskId": marker("taskId", task), "output": {"pages": pages}}

    def check_text(self):
        return {"text": f"{self._text()} {self._text()} {cite(self._page('note'))}"}

    def start_procedure_task(self):
        return {"sourceId": self._id("note")}

    def submit_procedure(self):
        task = self._start("start_procedure_task")
        blocks = re.findall(r"^\[(\w+)\] ([^\[\n]*?)\b([a-z]{4,})\b", task.partition("=== USER")[2], re.MULTILINE)
        marked = [{"blockId": block, "text": f"{start}[tool:: {word}]"} for block, start, word in blocks[-1:]]
        return {"taskId": marker("taskId", task), "output": {"blocks": marked}}

    def start_claim_task(self):
        return {"noteId": self._id("note")}

    def find_claims_for_task(self):
        return {"taskId": marker("taskId", self._start("start_claim_task")), "query": "quartz"}

    def submit_claims(self):
        added = claim("More", self._text(), suggestedAction="merge", mergeTargetId="c1")
        new = claim(f"Claim {self.rng.random()}", self._text(), claimRole=["decision"], evidenceSpan="quartz")
        return {"taskId": marker("taskId", self._start("start_claim_task")), "output": {"wikis": [new, added]}}

    def submit_rewrite(self):
        task = self._open_task("rewrite")
        return {"taskId": str(task and task.id), "output": {"sections": [{"heading": "All", "content": self._text()}]}}

    def start_insight_task(self):
        return {"restart": self.rng.random() < 0.2}

    def submit_insights(self):
        task = self._start("start_insight_task")
        atom = {
            "title": f"Insight {self.rng.random()}",
            "body": self._text(),
            "sourceConceptIds": markers("id", task)[:2],
        }
        return {"taskId": marker("taskId", task), "output": {"atoms": [atom]}}

    def submit_insight_review(self):
        review = self._start("submit_insights")
        verdict = self.rng.choice(["same", "contradiction", "different"])
        verdicts = [
            {"index": 1, "existingId": one, "verdict": verdict} for one in re.findall(r"existingId: (\S+)", review)[:1]
        ]
        return {"taskId": marker("taskId", review), "output": {"fold": [], "relift": [], "duplicates": verdicts}}

    def start_source_check(self):
        return {"again": True}

    def submit_source_check(self):
        verdict = {"index": 1, "verdict": self.rng.choice(["supported", "not-in-source"]), "quote": "quartz"}
        return {"taskId": marker("taskId", self._start("start_source_check")), "output": {"verdicts": [verdict]}}

    def mark_asterism_sent(self):
        return {"ids": [self._id("claim")], "datasetId": self.rng.choice("ab")}

    def search_notes(self):
        return {"query": "quartz"}

    search_media = search_notes

    def find_notes_using(self):
        return {"text": "die"} | self.rng.choice([{}, {"condition": "temperature > 800 K"}])

    def compare_notes(self):
        return {"noteIds": [str(page.id) for page in self.rng.sample(list(Page.objects.order_by("created_at")), 2)]}

    def get_note(self):
        return {"noteId": self._id("note", "claim", "insight", "topic")}

    get_note_steps = trace_lineage = export_prov = get_note

    def get_topic(self):
        return {"topicId": self._id("topic", stray=0)}

    def get_source_text(self):
        return {"sourceId": self._material()}

    def get_media_file(self):
        return {"id": self._material(), "inline": True}

    def get_task(self):
        return {"taskId": str(Task.objects.filter(result__isnull=False).latest("created_at").id)}

    def export_asterism_claims(self):
        return {"includeTopics": True, "onlyUnsent": True}

    def list_entities(self):
        return {}

    list_folders = list_todos = list_operations = list_media = list_topics = list_entities
    check_knowledge = list_source_check = list_entities
