"""Two web processes, two job workers and many clients on one Postgres, on loopback: is every acknowledged write kept?

With --restart-postgres, a second run kills a web process and a worker, and restarts the database, midway. With
--against, another checkout serves the same load first, and the two are compared.
"""

import argparse
import base64
import os
import random
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
import psutil

from benchmarks.scratch import scratch_database
from benchmarks.stdio_client import MANAGE, environment_with

_CLEAR = re.compile(r"DATABASE_ERROR|BUSY")
_PATIENCE_SECONDS = 180


class Failed(Exception):
    """Its argument says which kind of failure it was."""


@dataclass
class Tally:
    milliseconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    written: list[tuple[str, str]] = field(default_factory=list)
    """For each acknowledged write, the tool that finds it and its own word."""


@dataclass(frozen=True)
class Outcome:
    calls_a_second: float
    cpu_seconds_a_call: float
    """Of the web processes and the job workers, without Postgres and the clients."""
    is_sound: bool


class Client:
    def __init__(self, token: str, tally: Tally) -> None:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        self.http = httpx2.Client(headers=headers, timeout=60, trust_env=False)
        self.tally = tally

    def tool(self, port: int, tool: str, /, **arguments: Any) -> str:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return self.request(tool, "POST", port, "/mcp", json=body)

    def request(self, name: str, method: str, port: int, path: str, **options: Any) -> str:
        began = time.perf_counter()
        try:
            response = self.http.request(method, f"http://127.0.0.1:{port}{path}", **options)
        except httpx2.TransportError as error:
            raise Failed("no connection") from error
        if response.is_error or '"isError":true' in response.text or '"error":{' in response.text:
            raise Failed(clear[0] if (clear := _CLEAR.search(response.text)) else f"UNCLEAR {response.text[:200]}")
        self.tally.milliseconds[name].append((time.perf_counter() - began) * 1000)
        return response.text

    def work(self, ports: list[int], seed: int, until: float) -> None:
        rng = random.Random(seed)
        while time.monotonic() < until:
            try:
                self._round(*rng.sample(ports, 2), is_file=rng.random() < 0.1)
            except Failed as failure:
                self.tally.errors.append(str(failure))
                time.sleep(0.5)

    def warm_up(self, ports: list[int]) -> None:
        """A process loads much at its first call of each kind, which would weigh on a short run."""
        for here, there in (ports, ports[::-1]):
            self._round(here, there, is_file=True)
            self._round(here, there, is_file=False)

    def _round(self, here: int, there: int, *, is_file: bool) -> None:
        """One write, then four reads of which the first must find it through the other process."""
        word = f"w{uuid.uuid4().hex}"
        if is_file:
            self.tool(here, "add_material", name="run.txt", bytes_base64=base64.b64encode(word.encode()).decode())
            self.tally.written.append(("search_media", word))
            return
        body = f"## Steps\n1. Press {word} in a [tool:: die] at [temperature:: 873 K]."
        note_id = re.findall(r"noteId: ([\w-]{36})", self.tool(here, "create_note", title=word, body=body))[0]
        self.tally.written.append(("search_notes", word))
        if note_id not in self.tool(there, "search_notes", query=word):
            raise Failed("NOT FOUND through the other process")
        self.tool(there, "get_note", noteId=note_id)
        self.tool(here, "find_notes_using", text="die", limit=10)
        self.request("GET /api/v1/notes", "GET", there, "/api/v1/notes?limit=10")


@contextmanager
def running(command: Sequence[str], env: dict[str, str]) -> Iterator[int]:
    """Yields the process's id."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=environment_with(env), stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            yield process.pid
        finally:
            _kill(process.pid)


def _kill(pid: int) -> None:
    """Kill a process with all its children, as a crashed machine would."""
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _cpu_seconds(pids: Sequence[int]) -> float:
    """What these processes and their children have used so far."""
    seconds = 0.0
    for parent in map(psutil.Process, pids):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                used = process.cpu_times()
                seconds += used.user + used.system + used.children_user + used.children_system
    return seconds


def wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(Failed):
            if condition():
                return True
        time.sleep(0.5)
    return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def measure(
    server_url: str, clients: int, seconds: int, restart_command: str, manage: Sequence[str] = MANAGE
) -> Outcome:
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        shared = {
            "GRAPHIUM_DATABASE_URL": stack.enter_context(scratch_database(server_url)),
            "GRAPHIUM_FILES": f"{scratch}/files",
            "GRAPHIUM_EMBEDDING_MODEL": "off",
            "GRAPHIUM_FETCH": "off",
            "GRAPHIUM_WORKERS": "1",
            "GRAPHIUM_SECRET_KEY": uuid.uuid4().hex * 2,
        }
        envs = [shared | {"GRAPHIUM_ROOT": tempfile.mkdtemp(dir=scratch)} for _ in range(4)]
        for command in ("add_member", "create_token"):
            token = subprocess.check_output(
                [*manage, command, "member"], env=environment_with(envs[0]), text=True
            ).strip()
        ports, tally = [free_port(), free_port()], Tally()

        def start(number: int, *arguments: str) -> int:
            return stack.enter_context(running([*manage, *arguments], envs[number]))

        def start_web(number: int) -> int:
            return start(number, "serve", "--no-jobs", "--port", str(ports[number]))

        pids = [start_web(0), start_web(1), start(2, "qcluster"), start(3, "qcluster")]
        checker = Client(token, Tally())
        wait_for(
            lambda: all(
                checker.tool(port, "list_folders") and checker.request("", "GET", port, "/healthz") for port in ports
            )
        )
        checker.warm_up(ports)
        team = [Client(token, tally) for _ in range(clients)]
        began, cpu_before = time.monotonic(), _cpu_seconds(pids)
        with ThreadPoolExecutor(clients) as threads:
            work = [threads.submit(client.work, ports, seed, began + seconds) for seed, client in enumerate(team)]
            if restart_command:
                time.sleep(seconds / 3)
                _kill(pids[0])
                _kill(pids[2])
                subprocess.run(restart_command, shell=True, check=True, stdout=subprocess.DEVNULL)
                pids.append(start_web(0))
        for one in work:
            one.result()
        elapsed, calls = time.monotonic() - began, sum(map(len, tally.milliseconds.values()))
        cpu_seconds = (_cpu_seconds(pids) - cpu_before) / calls
        _report(tally, elapsed)
        if not restart_command:
            print(f"  CPU time of the web processes and workers: {cpu_seconds * 1000:.1f} ms a call")
        return Outcome(
            calls / elapsed, cpu_seconds, _verdict(tally, checker, ports, is_disturbed=bool(restart_command))
        )


def run(server_url: str, clients: int, seconds: int, restart_command: str) -> bool:
    return measure(server_url, clients, seconds, restart_command).is_sound


def _report(tally: Tally, seconds: float) -> None:
    every = [one for times in tally.milliseconds.values() for one in times]
    print(f"  {len(every):,} calls in {seconds:.0f} s: {len(every) / seconds:.0f} a second")
    for name, times in {"all": every, **tally.milliseconds}.items():
        p50, p95 = statistics.median(times), sorted(times)[int(len(times) * 0.95)]
        print(f"  {name:<20} p50 {p50:6,.0f} ms   p95 {p95:6,.0f} ms")
    print(f"  errors: {dict(Counter(tally.errors)) or 'none'}")


def _verdict(tally: Tally, checker: Client, ports: list[int], *, is_disturbed: bool) -> bool:
    def unfinished() -> bool:
        return any(
            '"total": 0' not in checker.request("", "GET", ports[0], f"/api/v1/jobs?state={state}")
            for state in ("queued", "running")
        )

    wait_for(lambda: not unfinished())
    lost = [
        word for tool, word in tally.written for port in ports if "\\n1. " not in checker.tool(port, tool, query=word)
    ]
    print(
        f"  {len(tally.written):,} acknowledged writes; not found through both processes: {len(set(lost))}", flush=True
    )
    allowed = ("no connection", "DATABASE_ERROR", "BUSY") if is_disturbed else ()
    return not lost and all(error in allowed for error in tally.errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres", metavar="URL", help="a server on which to make scratch databases")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=45)
    parser.add_argument("--restart-postgres", default="", metavar="COMMAND", help="a shell command that restarts it")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another version, run with this Python")
    options = parser.parse_args()
    if options.against and not (options.against / "manage.py").is_file():
        parser.error(f"{options.against} has no manage.py")
    load, theirs = (options.postgres, options.clients, options.seconds), None
    if options.against:
        print(f"Undisturbed, served by {options.against}", flush=True)
        theirs = measure(*load, "", [sys.executable, str(options.against / "manage.py")])
    print("Undisturbed", flush=True)
    outcomes = [ours := measure(*load, "")]
    if theirs:
        print(
            f"  Against {options.against}: {ours.calls_a_second / theirs.calls_a_second:.2f} times the calls,"
            f" with {ours.cpu_seconds_a_call / theirs.cpu_seconds_a_call:.2f} times the CPU time for each"
        )
    if options.restart_postgres:
        print("With a web process and a worker killed, and Postgres restarted", flush=True)
        outcomes.append(measure(*load, options.restart_postgres))
    sys.exit(None if all(one.is_sound for one in outcomes) else "A write was lost, or an error was not a clear one.")


if __name__ == "__main__":
    main()
