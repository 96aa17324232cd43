"""How well notes without labels are answered from, through `import_notes` and `mcp_serve`.

python -m benchmarks.plain_notes DATA [protocols] [syntheses] [steps] [diaries]
"""

import argparse
import json
import re
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from benchmarks.scratch import read_lines, scratch_installation, write_notes
from benchmarks.search_quality import ndcg, read_judgments
from benchmarks.stdio_client import MANAGE, Connection, connect, every_part, manage

_COMMONEST = 10
_ENTRIES_A_DIARY = 50
_NAME_OF_UNIT = {"g": "mass", "mg": "mass", "ml": "volume", "mL": "volume", "mol": "amount", "mmol": "amount"}


@contextmanager
def serving(folder: Path) -> Iterator[Connection]:
    with scratch_installation() as variables:
        env = variables | {"GRAPHIUM_EMBEDDING_MODEL": "off"}
        manage(env, "import_notes", folder)
        with connect([*MANAGE, "mcp_serve"], env) as call:
            yield call


def paths_by_id(call: Connection) -> dict[str, str]:
    listed = "\n".join(every_part(call, "search_notes", kind="note", limit=50))
    return dict(re.findall(r"noteId: (\S+) .*path: (.*?), date", listed))


def meeting(call: Connection, paths: dict[str, str], condition: str) -> set[str]:
    replies = "\n".join(every_part(call, "find_notes_using", condition=condition, limit=200))
    return {paths[note_id] for note_id in re.findall(r"noteId: ([\w-]+)", replies)}


def with_steps(call: Connection, paths: dict[str, str]) -> list[str]:
    return sorted(path for note, path in paths.items() if ": 0 steps\n" not in call("get_note_steps", noteId=note))


def protocols(data: Path) -> Iterator[str]:
    expected = json.loads((data / "plain-protocols/expected.json").read_text(encoding="utf-8"))
    asked: dict[str, Callable[[float], str]] = {
        "temperature": lambda celsius: f"{celsius + 273.15:.2f} K",
        "time": lambda seconds: f"{seconds:.0f} s" if seconds >= 60 else f"{seconds * 1000:.0f} ms",
    }
    with serving(data / "plain-protocols/vault") as call:
        paths = paths_by_id(call)
        for kind, written in asked.items():
            right = given = wanted = 0
            for value, _ in Counter(one for note in expected.values() for one in note[kind]).most_common(_COMMONEST):
                truth = {path for path, note in expected.items() if value in note[kind]}
                found = meeting(call, paths, f"{kind} = {written(value)}")
                right, given, wanted = right + len(found & truth), given + len(found), wanted + len(truth)
            yield f"{kind}: recall {right / wanted:.3f} of {wanted}, precision {right / given:.3f} of {given}"
        yield f"{len(with_steps(call, paths))} of {len(paths)} notes have steps"


def syntheses(data: Path) -> Iterator[str]:
    expected = json.loads((data / "plain-syntheses/expected.json").read_text(encoding="utf-8"))
    figures = [
        (path, f"{_NAME_OF_UNIT.get(unit, kind)} = {number} {unit}")
        for path, note in expected.items()
        for kind, _, number, unit in note
    ]
    with serving(data / "plain-syntheses/vault") as call:
        paths = paths_by_id(call)
        found = {condition: meeting(call, paths, condition) for condition in {one for _, one in figures}}
        missed = [f"{path}: {condition}" for path, condition in figures if path not in found[condition]]
        yield f"{len(figures) - len(missed)} of {len(figures)} figures found. Missed: {'; '.join(missed[:20])}"
        yield f"{len(with_steps(call, paths))} of {len(paths)} notes have steps"


def steps(data: Path) -> Iterator[str]:
    """Which of these hold no procedure is for a reader to say, so they are listed."""
    for name in ("vault-kepano", "vault-foam"):
        with serving(data / name) as call:
            paths = paths_by_id(call)
            found = with_steps(call, paths)
        yield f"{name}: {len(found)} of {len(paths)} notes have steps: {', '.join(found)}"


def diaries(data: Path) -> Iterator[str]:
    """Every second document becomes an entry of a diary. A hit counts for the first entry that it names."""
    documents = read_lines(data / "scifact/corpus.jsonl")
    judgments = read_judgments(data / "scifact/qrels.tsv")
    queries = [one for one in read_lines(data / "scifact/queries.jsonl") if any(judgments[one["_id"]].values())]
    for name, entries in (("separate notes", []), ("half in diaries", documents[1::2])):
        days = {str(date(2000, 1, 1) + timedelta(days)): entry for days, entry in enumerate(entries)}
        written = [f"## {day} {entry['title']}\n\n{entry['text']}\n\n" for day, entry in days.items()]
        with tempfile.TemporaryDirectory() as folder:
            write_notes(Path(folder), documents[::2] if entries else documents)
            for start in range(0, len(written), _ENTRIES_A_DIARY):
                text = "".join(written[start : start + _ENTRIES_A_DIARY])
                (Path(folder) / f"diary-{start}.md").write_text(text, encoding="utf-8")
            scores = []
            with serving(Path(folder)) as call:
                for query in queries:
                    reply = call("search_notes", query=query["text"], limit=10)
                    hits = re.findall(r'path: (\S+)\.md,.*\n\s*(?:under "(\d{4}-\d\d-\d\d))?', reply)
                    ranking = [days[day]["_id"] if day in days else path for path, day in hits]
                    scores.append(ndcg(ranking, judgments[query["_id"]]))
        yield f"{name}: nDCG@10 {statistics.fmean(scores):.4f} over {len(scores)} queries"


def main() -> None:
    parts = {part.__name__: part for part in (protocols, syntheses, steps, diaries)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"out of {', '.join(parts)}")
    options = parser.parse_args()
    for name in options.parts:
        for line in parts[name](options.data):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
