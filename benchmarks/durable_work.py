"""A hook on an ordinary tool call against a bare Python start, and a brief among few and many tasks."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import MANAGE, connect, environment_with, manage

_ADD_TASKS = """
from knowledge.actions.graph.draft import drafting
from knowledge.management.base import person_at_terminal
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.vaults import find_vault
for start in range(0, {0}, 100):
    with drafting(view_of(person_at_terminal(find_vault("default"), "benchmark")).scope, "plan") as draft:
        for number in range(start, start + 100):
            draft.add_entity(f"Task {{number}}", "Task", status=("pending", "completed")[number % 2])
"""


def _milliseconds(work: Callable[[], object]) -> float:
    taken = []
    for _ in range(41):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return 1000 * statistics.median(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", default="", metavar="URL")
    options = parser.parse_args()
    with scratch_installation() as env, tempfile.TemporaryDirectory() as home:
        env |= {"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": home}
        manage(env, "install_hooks")
        hook = json.loads(Path(home, "settings.json").read_text(encoding="utf-8"))["hooks"]["PostToolUse"][0]["hooks"][
            0
        ]["command"]
        event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s", "cwd": home, "tool_name": "Edit"})
        for name, command in {"A bare Python start": f'"{sys.executable}" -c pass', "A hook": hook}.items():
            run = partial(
                subprocess.run, command, shell=True, input=event.encode(), env=environment_with(env), check=True
            )
            print(f"{name}: {_milliseconds(run):.1f} ms")
    for count in (100, 10_000):
        with scratch_installation(options.postgres) as env:
            env["GRAPHIUM_EMBEDDING_MODEL"] = "off"
            manage(env, "migrate")
            manage(env, "shell", "-c", _ADD_TASKS.format(count))
            with connect([*MANAGE, "mcp_serve", "--tools", "mindgraph"], env) as call:
                task = json.loads(call("mindgraph_plan", action="create_task", label="Mine"))["uid"]
                call("mindgraph_plan", action="claim_task", task_uid=task)
                print(
                    f"A brief among {count:,} tasks:"
                    f" {_milliseconds(partial(call, 'mindgraph_plan', action='resume_work')):.1f} ms"
                )


if __name__ == "__main__":
    main()
