"""Basic Memory in a scratch home, with the very model file that we use."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import perf_counter

from huggingface_hub import hf_hub_download

from benchmarks.scratch import write_notes
from benchmarks.speed.report import Figure, Results, remark
from benchmarks.speed.timing import (
    BenchmarkFailed,
    NoteTools,
    Round,
    started,
    time_reads,
    time_searches,
    time_writes,
)
from benchmarks.speed.workload import Document, Workload

_MODEL = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES = {"model.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
# What fastembed, its embedding library, calls this model, where it caches it and how many tokens it gives it.
_FASTEMBED_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_FASTEMBED_CACHE_ENTRY = "models--Qdrant--all-MiniLM-L6-v2-onnx"
_FASTEMBED_TOKENIZER = {"model_max_length": 256, "pad_token": "[PAD]"}
_NO_NETWORK = {
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
}
_PROGRESS_LINES = {"Full-text search index rebuilt": Figure.WORDS_IMPORTED, "Embeddings complete": Figure.EMBEDDED}
_SEARCHABLE = "SELECT file_path FROM entity WHERE id IN (SELECT entity_id FROM search_index)"
_EMBEDDED = """
    SELECT file_path FROM entity WHERE id IN (
        SELECT entity_id FROM search_vector_chunks GROUP BY entity_id HAVING min(embedding_status = 'ready')
    )"""
_MEANING_PROBES = 10


def fetch_model() -> dict[str, str]:
    """The model's files in the hub's cache, by the names that fastembed gives them."""
    return {name: hf_hub_download(_MODEL, name_on_hub) for name, name_on_hub in _MODEL_FILES.items()}


class BasicMemoryTools(NoteTools):
    def search(self, query: str, search_type: str = "hybrid") -> str:
        return self.call("search_notes", query=query, page_size=10, search_type=search_type, output_format="json")

    def hits(self, search_reply: str) -> list[str]:
        return [hit["permalink"] for hit in self._results(search_reply)]

    def files_found_by_meaning(self, query: str) -> list[str]:
        return [hit["file_path"] for hit in self._results(self.search(query, "vector"))]

    def read(self, note: str) -> str:
        return self._expecting("permalink:", self.call("read_note", identifier=note))

    def write(self, title: str, body: str) -> str:
        return self._expecting("# Created", self.call("write_note", title=title, content=body, directory="new"))

    def _results(self, search_reply: str) -> list[dict[str, str]]:
        return list(json.loads(self._expecting('"results"', search_reply))["results"])

    @staticmethod
    def _expecting(sign_of_success: str, reply: str) -> str:
        """It reports many failures as ordinary replies."""
        if sign_of_success not in reply:
            raise BenchmarkFailed(f"Basic Memory answered: {reply[:500]}")
        return reply


class Installation:
    def __init__(self, executable: str, home: Path, notes: list[Document]) -> None:
        self.executable = str(Path(executable).absolute())
        self.note_count = len(notes)
        self.config_folder = home / "config"
        self.env = _NO_NETWORK | {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(home),
            "BASIC_MEMORY_CONFIG_DIR": str(self.config_folder),
            "FASTMCP_SHOW_SERVER_BANNER": "false",
            "FASTMCP_LOG_LEVEL": "WARNING",
            # Keeps each line of the import's progress whole and on time.
            "COLUMNS": "300",
            "PYTHONUNBUFFERED": "1",
        }
        # It rewrites the files that it indexes, so it gets copies of its own.
        vault, model_cache = home / "notes", home / "models"
        vault.mkdir()
        write_notes(vault, notes)
        _fill_model_cache(model_cache)
        config = {
            "projects": {"main": {"path": str(vault)}},
            "default_project": "main",
            "semantic_search_enabled": True,
            "semantic_embedding_model": _FASTEMBED_MODEL,
            "semantic_embedding_dimensions": 384,
            "semantic_embedding_cache_dir": str(model_cache),
        }
        self.config_folder.mkdir()
        (self.config_folder / "config.json").write_text(json.dumps(config), encoding="utf-8")

    def version(self) -> str:
        return subprocess.check_output([self.executable, "--version"], env=self.env, encoding="utf-8").strip()

    def indexed_files(self, query: str) -> list[str]:
        """Its database is asked, because its own summary cannot be had from an import that was stopped."""
        file = self.config_folder / "memory.db"
        if not file.exists():
            return []
        with closing(sqlite3.connect(file)) as database:
            try:
                return [path for (path,) in database.execute(query)]
            except sqlite3.OperationalError as error:
                if "no such table" in str(error):
                    return []
                raise

    def time_import(self, deadline_seconds: float, results: Results) -> None:
        """One `reindex` gives both times: it indexes the words of every note before it embeds any."""
        output = []
        began = perf_counter()
        with subprocess.Popen(
            [self.executable, "reindex"], env=self.env, stdout=subprocess.PIPE, encoding="utf-8"
        ) as process:
            deadline = threading.Timer(deadline_seconds, process.kill)
            deadline.start()
            try:
                for line in process.stdout or ():
                    output.append(line)
                    for sign, figure in _PROGRESS_LINES.items():
                        if sign in line:
                            results.record(figure, perf_counter() - began)
            finally:
                deadline.cancel()
        was_stopped = perf_counter() - began >= deadline_seconds
        for figure, query in ((Figure.WORDS_IMPORTED, _SEARCHABLE), (Figure.EMBEDDED, _EMBEDDED)):
            done = len(self.indexed_files(query))
            if was_stopped and figure not in results.values:
                results.record(figure, deadline_seconds, is_lower_bound=True)
            elif figure not in results.values or done < self.note_count:
                results.values.pop(figure, None)
                raise BenchmarkFailed(f"Its {figure.label} ended at {done} notes:\n{''.join(output)}")
            remark(f"{figure.label}: its database has {done:,} of {self.note_count:,} notes")


def _fill_model_cache(cache: Path) -> None:
    entry, revision = cache / _FASTEMBED_CACHE_ENTRY, "0" * 40
    snapshot = entry / "snapshots" / revision
    snapshot.mkdir(parents=True)
    (entry / "refs").mkdir()
    (entry / "refs" / "main").write_text(revision, encoding="utf-8")
    for name, file in fetch_model().items():
        shutil.copyfile(file, snapshot / name)
    (snapshot / "tokenizer_config.json").write_text(json.dumps(_FASTEMBED_TOKENIZER), encoding="utf-8")


def _finds_by_meaning(tools: BasicMemoryTools, notes: list[Document], embedded_files: list[str]) -> bool:
    """Its hybrid search would hide missing vectors behind matching words, so ask the vectors alone."""
    titles = {f"{note['_id']}.md": note["title"] for note in notes}
    probes = embedded_files[-_MEANING_PROBES:]
    found = sum(file in tools.files_found_by_meaning(titles[file]) for file in probes)
    remark(f"its vectors alone found {found} of {len(probes)} embedded notes from their titles")
    return found > 0


@contextmanager
def imported_by_basic_memory(
    executable: str, notes: list[Document], workload: Workload, deadline_seconds: float, results: Results
) -> Iterator[Round]:
    with tempfile.TemporaryDirectory(prefix="basic-memory-") as home:
        installation = Installation(executable, Path(home), notes)
        remark(installation.version())
        installation.time_import(deadline_seconds, results)
        env = installation.env
        if results.lower_bounds:
            # Its server would resume the import in the background, and slow the calls that are timed.
            env = env | {"BASIC_MEMORY_INDEX_CHANGES": "false"}
            remark("the figures below are over what it had imported, with its file watcher off")
        embedded_files = installation.indexed_files(_EMBEDDED)

        def time_round(number: int, results: Results) -> None:
            with started([installation.executable, "mcp"], env) as session:
                results.record(Figure.START, session.start_seconds)
                tools = BasicMemoryTools(session.call)
                has_meaning = _finds_by_meaning(tools, notes, embedded_files)
                found = time_searches(session, tools, workload, results)
                if not has_meaning:
                    remark("that was no search by meaning, so it is held against no target")
                    del results.values[Figure.SEARCH]
                time_reads(tools, found, results)
                time_writes(tools, workload, results, number)

        yield time_round
