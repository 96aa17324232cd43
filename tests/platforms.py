"""Ask a resolver whether the pins and the ranges install from wheels alone, on each platform and Python of the README.

Run as `python -m tests.platforms`. It reads the package index, and installs nothing.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PLATFORMS = (
    "x86_64-pc-windows-msvc",
    *("x86_64-apple-darwin", "aarch64-apple-darwin"),
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
)
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


CHECKOUT = Path(__file__).parents[1]


def problem_with(case):
    file, platform, python = case
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary", ":all:", CHECKOUT / file]
    command += ["--system-certs", "--python-platform", platform, "--python-version", python]
    # An index that is asked this much drops a request now and then.
    for _ in range(2):
        if not (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            break
    return done.returncode and f"{file} on {platform} with Python {python}: {' '.join(done.stderr.split())[:400]}"


def main():
    assert f"Python {PYTHONS[0]} to {PYTHONS[-1]}" in (CHECKOUT / "README.md").read_text(encoding="utf-8")
    cases = list(product(("requirements.txt", "pyproject.toml"), PLATFORMS, PYTHONS))
    # Most of the time goes to waiting for the index.
    with ThreadPoolExecutor(8) as threads:
        problems = list(filter(None, threads.map(problem_with, cases)))
    print(*problems, f"{len(cases) - len(problems)} of {len(cases)} installs resolve.", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
