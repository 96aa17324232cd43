"""How much of a reply that prints a page is not the page's text.

python -m benchmarks.reply_overhead FOLDER [FOLDER ...] [--checkout PATH]
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import MANAGE, Connection, connect, environment_with, every_part

_STORED_TEXT = re.compile(r"^(=+) BEGIN STORED TEXT.*?\n(.*)\n\1 END STORED TEXT", re.DOTALL | re.MULTILINE)
_ITEM = re.compile(r"\s*(?:\d+[.)]|[-*+])\s")


def overhead(call: Connection, tool: str, notes: list[dict[str, str]]) -> Counter[str]:
    """The bytes of text, of block index and in all, over the bulleted notes: those mostly made of list items."""
    totals: Counter[str] = Counter()
    for arguments in notes:
        replies = every_part(call, tool, **arguments)
        text = "".join(found[2] for reply in replies if (found := _STORED_TEXT.search(reply)))
        lines = [line for line in text.splitlines() if line.strip()]
        if 2 * sum(bool(_ITEM.match(line)) for line in lines) <= len(lines):
            continue
        index = "".join(found[0] for reply in replies if (found := re.search(r"^Blocks\b.*\n", reply, re.MULTILINE)))
        totals.update(notes=1, text=len(text.encode()), index=len(index.encode()), all=len("".join(replies).encode()))
    return totals


def measure(folder: Path, server: list[str]) -> Iterator[str]:
    with scratch_installation() as env:
        subprocess.run([*server, "import_notes", folder], env=environment_with(env), check=True, capture_output=True)
        with connect([*server, "mcp_serve", "--read-only", "--tools", "graphium,vault"], env) as call:
            listed = "\n".join(every_part(call, "search_notes", kind="note", limit=50))
            notes = re.findall(r"noteId: (\S+) .*path: (.*?\.md)", listed)
            for tool, name, column in (("get_note", "noteId", 0), ("read_note", "path", 1)):
                totals = overhead(call, tool, [{name: note[column]} for note in notes])
                whole, extra = totals["all"] or 1, totals["all"] - totals["text"]
                shares = f"{extra / whole:.0%} | {totals['index'] / whole:.0%}"
                yield f"| {folder} | {tool} | {totals['notes']} | {shares} | {extra // (totals['notes'] or 1):,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of Markdown notes")
    parser.add_argument("--checkout", type=Path, help="measure another checkout, which runs with this Python")
    options = parser.parse_args()
    server = [sys.executable, str(options.checkout / "manage.py")] if options.checkout else MANAGE
    print("| Folder | Tool | Bulleted notes | Not text | Block index | Bytes a note that are not text |")
    print("|---|---|---|---|---|---|")
    for folder in options.folders:
        print(*measure(folder, server), sep="\n", flush=True)


if __name__ == "__main__":
    main()
