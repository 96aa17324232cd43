"""nDCG@10 of search_notes, over real stdio, on sets in BEIR's layout (corpus.jsonl, queries.jsonl, qrels.tsv)."""

import argparse
import math
import os
import re
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.scratch import read_lines, scratch_installation, write_notes
from benchmarks.stdio_client import MANAGE, connect, manage, run_module


def read_judgments(file: Path) -> dict[str, dict[str, int]]:
    judgments: dict[str, dict[str, int]] = defaultdict(dict)
    for line in file.read_text(encoding="utf-8").splitlines()[1:]:
        query, document, grade = line.split("\t")
        judgments[query][document] = int(grade)
    return judgments


def ndcg(ranking: list[str], grades: dict[str, int]) -> float:
    def gain(ordered: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(ordered[:10]))

    return gain([grades.get(document, 0) for document in ranking]) / gain(sorted(grades.values(), reverse=True))


def measure(data_set: Path, env: dict[str, str]) -> tuple[float, int]:
    judgments = read_judgments(data_set / "qrels.tsv")
    with tempfile.TemporaryDirectory() as notes:
        write_notes(Path(notes), read_lines(data_set / "corpus.jsonl"))
        manage(env, "import_notes", notes)
    scores = []
    with connect([*MANAGE, "mcp_serve"], env) as call:
        while "Search by meaning" in (reply := call("search_notes", query="ready", limit=1)):
            if "not ready" in reply and "is loading" not in reply:
                raise SystemExit(reply)
            time.sleep(2)
        for query in read_lines(data_set / "queries.jsonl"):
            if any(judgments[query["_id"]].values()):
                reply = call("search_notes", query=query["text"], limit=10)
                scores.append(ndcg(re.findall(r"path: (\S+)\.md,", reply), judgments[query["_id"]]))
    return statistics.fmean(scores), len(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="one set, or a folder of sets")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server on which to make scratch databases")
    parser.add_argument("--model", default="", help="as GRAPHIUM_EMBEDDING_MODEL; off is words alone")
    options = parser.parse_args()
    judged = [*options.data.glob("qrels.tsv"), *sorted(options.data.glob("*/qrels.tsv"))]
    if not judged:
        parser.error(f"{options.data} holds no qrels.tsv")
    for data_set in (file.parent for file in judged):
        with scratch_installation(options.postgres) as env:
            env |= {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
            score, queries = measure(data_set, env | {"GRAPHIUM_EMBEDDING_MODEL": options.model})
            recall = "" if options.model else run_module("benchmarks.vector_recall", env, data_set / "queries.jsonl")
        database = "Postgres" if options.postgres else "SQLite"
        print(f"{data_set.name}: nDCG@10 {score:.4f} over {queries} queries, {database}. {recall}", flush=True)


if __name__ == "__main__":
    main()
