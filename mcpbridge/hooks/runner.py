"""The command that every hook runs: an event in on stdin, an answer out on stdout, and status 0 whatever happens.

It runs on every tool call, so it and the modules that it always loads import next to nothing.
"""

import json
import os
import sys


def main() -> None:
    try:
        sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
        from mcpbridge.hooks.events import answer

        if output := answer(sys.argv[-1], json.loads(sys.stdin.buffer.read())):
            print(json.dumps(output), flush=True)
    except Exception as error:
        print(f"graphium hook: {error!r}", file=sys.stderr, flush=True)
    # A thread may still be waiting for a server that does not answer.
    os._exit(0)


if __name__ == "__main__":
    main()
