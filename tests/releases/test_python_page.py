"""docs/python.md says what is so."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGE = (CHECKOUT / "docs/python.md").read_text(encoding="utf-8")


def fenced(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def supported():
    rows = re.findall(r"^\| `([\w.]+)` \| (.*) \|$", PAGE, re.MULTILINE)
    return {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}


def test_the_examples_print_what_the_page_shows(lab):
    env = os.environ | lab.env | {"PYTHONPATH": str(CHECKOUT), "DJANGO_SETTINGS_MODULE": "another.project"}
    result = subprocess.run([sys.executable, "-c", fenced("python")], env=env, capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stdout) == (0, fenced("text")), result.stderr


def test_the_supported_names_exist_and_the_examples_use_no_others():
    assert [one for one in supported() if not hasattr(importlib.import_module(one[0]), one[1])] == []
    imports = re.findall(r"^from (knowledge\S*) import (.*)$", fenced("python"), re.MULTILINE)
    used = {(module, name) for module, names in imports for name in names.split(", ")}
    assert used
    assert used <= supported()
