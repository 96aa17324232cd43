"""The official memory server. It has no index or vectors, and matches a query as one substring."""

import json
import tempfile
from pathlib import Path
from time import perf_counter

from benchmarks.speed.report import Figure, Results, remark
from benchmarks.speed.timing import NoteTools, started, time_reads, time_searches, time_writes, timed_start
from benchmarks.speed.workload import Document, Workload


class MemoryServerTools(NoteTools):
    def search(self, query: str) -> str:
        return self.call("search_nodes", query=query)

    def hits(self, search_reply: str) -> list[str]:
        return [entity["name"] for entity in json.loads(search_reply)["entities"]]

    def read(self, note: str) -> str:
        return self.call("open_nodes", names=[note])

    def write(self, title: str, body: str) -> str:
        return self.create({title: body})

    def create(self, bodies: dict[str, str]) -> str:
        entities = [{"name": name, "entityType": "note", "observations": [body]} for name, body in bodies.items()]
        return self.call("create_entities", entities=entities)


def package_version(executable: str) -> str:
    manifests = (folder / "package.json" for folder in Path(executable).resolve().parents)
    manifest = next(filter(Path.is_file, manifests), None)
    return str(json.loads(manifest.read_bytes()).get("version", "")) if manifest else ""


def measure_memory_server(executable: str, notes: list[Document], workload: Workload, results: Results) -> None:
    remark("searches by substring, not by meaning")
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "MEMORY_FILE_PATH": str(Path(home) / "memory.jsonl")}
        began = perf_counter()
        with started([executable], env) as session:
            MemoryServerTools(session.call).create({note["_id"]: f"{note['title']}\n{note['text']}" for note in notes})
            results.record(Figure.WORDS_IMPORTED, perf_counter() - began)
        with timed_start([executable], env, results) as session:
            tools = MemoryServerTools(session.call)
            time_searches(session, tools, workload, results)
            time_reads(tools, [note["_id"] for note in notes], results)
            time_writes(tools, workload, results)
