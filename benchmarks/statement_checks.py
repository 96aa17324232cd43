"""What the check flags among true and misplaced statements, and what `check_text` finds, through real tool calls."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from benchmarks.scratch import read_lines, scratch_installation
from benchmarks.statements import Trial, as_markdown, paper_tables, synthesis_trials, table_trials
from benchmarks.stdio_client import MANAGE, connect, environment_with, every_part

Call = Callable[..., str]


@contextmanager
def vault_of(notes: Mapping[str, str], command: list[str] = MANAGE) -> Iterator[tuple[Call, dict[str, str]]]:
    """A server on these files, and their ids by name."""
    with tempfile.TemporaryDirectory() as folder, scratch_installation() as variables:
        env = variables | {"GRAPHIUM_EMBEDDING_MODEL": "off"}
        for name, text in notes.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        subprocess.run([*command, "import_notes", folder], env=environment_with(env), check=True, capture_output=True)
        with connect([*command, "mcp_serve"], environment_with(env)) as call:
            listed = "\n".join(every_part(call, "search_notes", kind="note", limit=50))
            yield call, {name: one for one, name in re.findall(r"noteId: (\S+) .*path: ([^,]+),", listed)}


def is_flagged(call: Call, sentence: str, note_id: str) -> bool:
    return "Source check (" in call("save_answer", question="Trial", answer=f"{sentence} [[source:{note_id}]]")


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(1, len(outcomes)):.1%})"


def _flagged(name: str, call: Call, ids: dict[str, str], trials: list[Trial]) -> Iterator[str]:
    outcomes = defaultdict(list)
    for trial in trials:
        outcomes[trial.is_true].append(is_flagged(call, trial.text, ids[trial.source]))
    yield f"{name}, misplaced flagged: {share(outcomes[False])}, target at least 85%"
    yield f"{name}, true flagged: {share(outcomes[True])}, target at most 3%"


def _timed(call: Call, tool: str, **arguments: str) -> tuple[str, float]:
    began = perf_counter()
    return call(tool, **arguments), (perf_counter() - began) * 1000


def _found(call: Call, folder: Path, trials: list[Trial], names: Mapping[str, str]) -> Iterator[str]:
    """A note says so if it is the statement's own, or if its labels give that material the same figure."""
    labelled = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    found, checks, searches = [], [], []
    for trial in (one for one in trials if one.is_true and one.kind == "amount"):
        reply, took = _timed(call, "check_text", text=trial.text)
        checks.append(took)
        searches.append(_timed(call, "search_notes", query=trial.text)[1])
        named = [names[one] for one in re.findall(r"noteId: ([\w-]+)", reply)] if "passage found" in reply else []
        facts = (fact for name in named for fact in labelled[name])
        is_same = any(
            trial.owner.lower() in owner.lower() and f"{n} {unit}".lower() in trial.text.lower()
            for _, owner, n, unit in facts
        )
        found.append(trial.source in named or is_same)
    check, search = statistics.median(checks), statistics.median(searches)
    yield f"check_text finds a note that says so: {share(found)}, target at least 90%"
    yield f"check_text takes {check:.1f} ms a sentence, or {check / search:.1f} searches, target at most 3"


def measure(data: Path, half: str, against: Path | None) -> Iterator[str]:
    folder = data / "plain-syntheses"
    notes = {file.name: file.read_text(encoding="utf-8") for file in (folder / "vault").glob("*.md")}
    trials = list(synthesis_trials(folder, half))
    with vault_of(notes) as (call, ids):
        yield from _found(call, folder, trials, {one: name for name, one in ids.items()})
        yield from _flagged("syntheses", call, ids, trials)
    tables = paper_tables(data / "papers", half)
    with vault_of({name: as_markdown(rows) for name, rows in tables.items()}) as (call, ids):
        yield from _flagged("tables", call, ids, list(table_trials(tables)))
    yield from _scifact(data / "scifact-claims", {"first": ["train"], "second": ["dev"]}.get(half, ["train", "dev"]))
    if against:
        yield _save_times(notes, trials[:300], [sys.executable, str(against / "manage.py")])


def _scifact(folder: Path, splits: list[str]) -> Iterator[str]:
    claims = [one for one in read_lines(folder / "claims.jsonl") if one["split"] in splits]
    cited = {claim["doc_id"] for claim in claims}
    abstracts = (one for one in read_lines(folder / "corpus.jsonl") if one["_id"] in cited)
    with vault_of({f"{one['_id']}.md": f"# {one['title']}\n\n{one['text']}\n" for one in abstracts}) as (call, ids):
        for label, target in (("supported", "at most 5%"), ("contradicted", "aim 30%")):
            flagged = [
                is_flagged(call, one["claim"], ids[f"{one['doc_id']}.md"]) for one in claims if one["label"] == label
            ]
            yield f"scifact-claims, {label} flagged: {share(flagged)}, {target}"


def _save_times(notes: Mapping[str, str], trials: list[Trial], other: list[str]) -> str:
    with vault_of(notes) as ours, vault_of(notes, other) as theirs:
        times = [
            [
                _timed(call, "save_answer", question="Trial", answer=f"{one.text} [[source:{ids[one.source]}]]")[1]
                for call, ids in (ours, theirs)
            ]
            for one in trials
        ]
    new, old = map(statistics.median, zip(*times, strict=True))
    return f"a save takes {new:.1f} ms against {old:.1f} ms: {new / old:.2f} times, target 1.5"
