"""Install a wheel or a git URL outside the checkout, without the pins, and do the main job with it.

Run as `python -m tests.installed WHEEL_OR_URL`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.stdio_client import connect


def main(source):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
        subprocess.run([home / "venv/bin/pip", "install", "-q", "--no-compile", source], check=True)
        typed = {file.parent.name for file in home.glob("venv/lib/*/site-packages/*/py.typed")}
        assert {"graphium_site", "knowledge", "mcpbridge"} <= typed
        (home / "notes").mkdir()
        (home / "notes/run.md").write_text("## Steps\n1. Ball-mill CuGaTe2 at [speed:: 300 rpm]\n", encoding="utf-8")
        env = {"GRAPHIUM_ROOT": str(home / "data"), "GRAPHIUM_EMBEDDING_MODEL": "off", "GRAPHIUM_FETCH": "off"}
        env["HOME"] = folder
        script = str(home / "venv/bin/graphium")

        def graphium(*arguments):
            return subprocess.run(
                [script, *arguments], env=env, cwd=home, check=True, stdout=subprocess.PIPE, text=True
            ).stdout

        assert "1 added" in graphium("setup", "notes", "--client", "cursor")
        assert "holds 0" not in graphium("demo")
        assert "admin.css" in graphium("findstatic", "knowledge/admin.css")
        config = json.loads((home / ".cursor/mcp.json").read_text(encoding="utf-8"))["mcpServers"]["graphium"]
        for command, variables in (([script, "mcp_serve"], env), ([config["command"], *config["args"]], config["env"])):
            with connect(command, variables | {"HOME": folder}, cwd=home / "notes") as call:
                reply = call("search_notes", query="what conditions did I use when I ball-milled CuGaTe2?")
                assert all(part in reply for part in ("noteId: ", "blockId: ", "300 rpm")), reply
    print(f"{Path(source).name} does the main job outside the checkout.")


if __name__ == "__main__":
    main(sys.argv[1])
