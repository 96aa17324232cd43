"""What one web process on SQLite adds to a call: waiting writers, the transport, the word index and a long path."""

import argparse
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import MANAGE, environment_with
from benchmarks.team_load import Client, Tally, free_port, running, wait_for

_NODES, _EDGES = 2750, 11_000
_SECONDS_LOCKED = 5
_PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def write_graph() -> None:
    """Runs with the measured checkout's code, and prints the nodes' ids."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
    django.setup()
    from knowledge.actions.reasoning.placing import NewNode, Placer
    from knowledge.actions.reasoning.recording import record
    from knowledge.actor import Actor, ActorKind
    from knowledge.models import Vault

    def write(draft: Any) -> dict[str, Any]:
        rng, placer = random.Random(0), Placer(draft)
        nodes = [placer.add(NewNode("Observation", f"Node {number}")) for number in range(_NODES)]
        for _ in range(_EDGES):
            one, other = rng.sample(nodes, 2)
            placer.relate(one, other, "RELEVANT_TO", weight=rng.uniform(0.3, 1))
        print(*(node.id for node in nodes))
        return {}

    record(Actor(kind=ActorKind.ASSISTANT, vault_id=Vault.objects.get().id, user="member"), "capture", write)


def measure(manage: Sequence[str]) -> None:
    with scratch_installation() as variables:
        variables["GRAPHIUM_EMBEDDING_MODEL"] = "off"
        env, port = environment_with(variables), free_port()
        for command in ("add_member", "create_token"):
            token = subprocess.check_output([*manage, command, "member"], env=env, text=True).strip()
        loading = "import sys, benchmarks.serving as this; sys.path.insert(0, sys.argv[1]); this.write_graph()"
        checkout = str(Path(manage[-1]).parent)
        nodes = subprocess.check_output([sys.executable, "-c", loading, checkout], env=env, text=True).split()
        with running([*manage, "serve", "--no-jobs", "--port", str(port)], variables) as pid:
            client = Client(token, Tally())
            wait_for(lambda: bool(client.tool(port, "list_folders")))
            _calls(client, port, psutil.Process(pid), nodes)
            _behind_writers(client, port, Path(variables["GRAPHIUM_ROOT"]))


def _calls(client: Client, port: int, server: psutil.Process, nodes: list[str]) -> None:
    def timed(name: str, times: int, call: Callable[[], object], before: Callable[[], object] = lambda: None) -> None:
        call()
        seconds, cpu = [], 0.0
        for _ in range(times):
            before()
            began, used = time.perf_counter(), sum(server.cpu_times()[:2])
            call()
            seconds.append(time.perf_counter() - began)
            cpu += sum(server.cpu_times()[:2]) - used
        print(f"  {name:<44} {statistics.median(seconds) * 1000:7.1f} ms, server's CPU {cpu / times * 1000:7.1f} ms")

    def write(pause: float = 0) -> str:
        reply = client.tool(port, "create_note", title="Run", body="Press the zirconia.")
        time.sleep(pause)
        return reply

    def search() -> None:
        client.tool(port, "search_notes", query="zirconia")

    def path() -> None:
        start, end = next(ends)
        arguments = {"action": "path", "start_uid": start, "end_uid": end}
        body = {**_PING, "method": "tools/call", "params": {"name": "mindgraph_retrieve", "arguments": arguments}}
        client.request("path", "POST", port, "/mcp?tools=mindgraph", json=body)

    ends, note_id = itertools.pairwise(nodes), re.findall(r"noteId: ([\w-]{36})", write())[0]
    timed("ping", 200, lambda: client.request("ping", "POST", port, "/mcp", json=_PING))
    timed("get_note", 100, lambda: client.tool(port, "get_note", noteId=note_id))
    timed("search_notes, at once after a write", 20, search, before=write)
    timed("search_notes, a second after a write", 10, search, before=lambda: write(pause=1))
    timed("search_notes, with no write", 50, search)
    timed(f"A path among {_NODES:,} nodes and {_EDGES:,} edges", 5, path)


def _behind_writers(client: Client, port: int, root: Path) -> None:
    with ThreadPoolExecutor(9) as threads:
        with FileLock(root / "graphium.sqlite3.lock"):
            for _ in range(8):
                threads.submit(client.tool, port, "create_note", title="Waiting", body="text")
            time.sleep(1)
            read = threads.submit(client.tool, port, "list_folders")
            time.sleep(_SECONDS_LOCKED)
        read.result()
    milliseconds = client.tally.milliseconds["list_folders"][-1]
    print(f"  A read while 8 writers wait {_SECONDS_LOCKED} s more: {milliseconds:,.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another version, run with this Python")
    options = parser.parse_args()
    if options.against:
        if not (options.against / "manage.py").is_file():
            parser.error(f"{options.against} has no manage.py")
        print(options.against, flush=True)
        measure([sys.executable, str(options.against.resolve() / "manage.py")])
    print("This checkout", flush=True)
    measure(MANAGE)


if __name__ == "__main__":
    main()
