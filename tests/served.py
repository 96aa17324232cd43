"""A real `serve` process."""

import re
import subprocess
from contextlib import contextmanager


@contextmanager
def served(lab, *arguments, **options):
    """Yields what `serve` printed on starting."""
    with lab.start("serve", "--port", "0", *arguments, stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            printed = ""
            while "Serving" not in printed:
                line = process.stdout.readline()
                assert line, "serve stopped"
                printed += line
            yield printed
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def origin_in(printed):
    return re.search(r"http://127\.0\.0\.1:\d+", printed)[0]
