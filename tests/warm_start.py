"""Starts manage.py as a fork of one process that has already imported the libraries, in a third of the time.

Each command still has a process of its own, with its own environment and streams, and imports the product afresh.
This file is also the small program that stands in for the command: it hands over its streams, and exits as that does.
"""

import json
import os
import socket
import sys

LIBRARIES = (
    *("django.core.management", "django.core.files.storage", "django.db.migrations", "django.db.models"),
    *("django.db.backends.sqlite3.base", "django.contrib.admin", "django.views.generic"),
    *("filelock", "markdown_it", "psutil", "psycopg", "rapidfuzz", "rich.progress", "tantivy", "watchfiles", "yaml"),
)


def start(folder):
    """Returns the forking process, which ends when its stdin is closed, and what to put before a script's path."""
    import subprocess

    address = f"{folder}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-m", __name__, "--fork-on", str(listener.fileno())]
        checkout = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
        process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], cwd=checkout)
    return process, [sys.executable, "-I", "-S", __file__, address]


def _stand_in(address, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps([arguments, dict(os.environ), os.getcwd()]).encode() + b"\n")  # noqa: PTH109
        code = int(connection.makefile().read())
    if code < 0:
        os.kill(os.getpid(), -code)
    sys.exit(code)


def _fork_on(listener):
    import gc
    import importlib
    import select

    from mcpbridge.sdk_loading import load_sdk

    gc.disable()
    load_sdk()
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    children = []
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if (child := os.fork()) == 0:
                listener.close()
                _supervise(connection)
                return
        children = [one for one in (*children, child) if not os.waitpid(one, os.WNOHANG)[0]]
    for child in children:
        os.waitpid(child, 0)


def _supervise(connection):
    """Returns only in the command's process, which then shuts down as any Python program does."""
    import signal
    import threading

    streams = socket.recv_fds(connection, 1, 3)[1]
    with connection.makefile() as lines:
        request = json.loads(lines.readline())
    if (command := os.fork()) == 0:
        connection.close()
        _run(streams, *request)
        return

    def kill_with_the_stand_in():
        connection.recv(1)
        os.kill(command, signal.SIGKILL)

    try:
        for stream in streams:
            os.close(stream)
        threading.Thread(target=kill_with_the_stand_in, daemon=True).start()
        connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
    finally:
        os._exit(0)


def _run(streams, arguments, environment, folder):
    import runpy

    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(stream, number)
        os.close(stream)
        buffering = 1 if name == "stderr" else -1
        opened = open(number, "w" if number else "r", buffering, encoding="utf-8", closefd=False)  # noqa: SIM115
        setattr(sys, name, opened)
        setattr(sys, f"__{name}__", opened)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    if sys.argv[1] == "--fork-on":
        _fork_on(socket.socket(fileno=int(sys.argv[2])))
    else:
        _stand_in(*sys.argv[1:])
