"""Living Mindmap's 16-call task over stdio, beside a no-op tool on the bare SDK.

python -m benchmarks.mindmap [--postgres URL]
"""

import argparse
import json
import statistics
import sys
from time import perf_counter
from typing import Any

from benchmarks.scratch import scratch_installation
from benchmarks.speed import no_op_server
from benchmarks.speed.report import show
from benchmarks.speed.timing import BenchmarkFailed, started, warm_median
from benchmarks.stdio_client import MANAGE, Connection, manage

_ROUNDS = 10
_IDEAS = (
    "Seebeck coefficient",
    "Electrical resistivity",
    "Lattice thermal conductivity",
    "Phonon scattering",
    "Carrier concentration",
    "Band convergence",
    "Grain size",
    "Hot pressing",
    "Contact resistance",
)


def run_task(call: Connection, map_title: str) -> list[tuple[str, float]]:
    """List, create ten nodes, and read the map back five ways. Returns each call's tool and milliseconds."""
    map_id = json.loads(call("create_map", title=map_title))["map"]["id"]
    timed = []

    def ask(tool: str, **arguments: Any) -> Any:
        began = perf_counter()
        reply = call(tool, **arguments)
        timed.append((tool, (perf_counter() - began) * 1000))
        return json.loads(reply)

    listed = ask("list_maps")["maps"][0]["id"]
    ids = [ask("create_node", map=map_id, title="Figure of merit")["node"]["id"]]
    for position, title in enumerate(_IDEAS):
        fields = {"summary": f"How {title.lower()} bears on zT.", "tags": ["transport"], "relationship": "depends on"}
        ids.append(ask("create_node", parent_id=ids[position // 3], title=title, **fields)["node"]["id"])
    read_back = (
        listed == map_id,
        len(ask("get_map", map=map_id)["edges"]) == 9,
        ask("search_nodes", query="phonon", map=map_id)["results"][0]["id"] == ids[4],
        len(ask("get_node", node_id=ids[0])["children"]) == 3,
        len(ask("get_branch", node_id=ids[0])["nodes"]) == 10,
        ask("get_ai_context", root_id=ids[0])["node_count"] == 10,
    )
    if not all(read_back):
        raise BenchmarkFailed(f"The map did not read back as it was written: {read_back}")
    return timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postgres", default="", metavar="URL", help="a server to make a scratch database on")
    with scratch_installation(parser.parse_args().postgres) as env:
        manage(env, "migrate", "--verbosity", "0")
        command = [*MANAGE, "mcp_serve", "--tools", "mindmap"]
        with started(command, env | {"GRAPHIUM_EMBEDDING_MODEL": "off"}) as session:
            timed = [one for number in range(_ROUNDS) for one in run_task(session.call, f"Round {number}")]
    with started([sys.executable, no_op_server.__file__], {}) as session:
        floor = warm_median(session.call, ["no_op"], len(timed))
    milliseconds = [taken for _, taken in timed]
    show(f"{len(timed)} calls, none failed: p50", f"{statistics.median(milliseconds):.1f} ms")
    show("p95", f"{statistics.quantiles(milliseconds, n=20)[-1]:.1f} ms")
    for tool in dict(timed):
        show(f"{tool}, p50", f"{statistics.median(taken for name, taken in timed if name == tool):.1f} ms")
    show("No-op tool on the bare SDK, p50", f"{floor:.1f} ms")


if __name__ == "__main__":
    main()
