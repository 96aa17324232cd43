"""The table that docs/architecture.md walks through, built in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import POSTGRES

PROJECT = Path(__file__).parents[2]
# It points at a table that is no page or material, has no trash, and has no rules of its own.
SECOND_TABLE = """

class Weighing(Authored):
    TABLE = "weighing"

    sample = models.ForeignKey(Sample, on_delete=models.CASCADE)
    remark = models.TextField()

    def __str__(self) -> str:
        return self.remark
"""
ITS_USE = """
import io

from knowledge.actions.materials import add_material
from knowledge.models.samples import Sample
from tests.lab import marker
from tests.store.colleagues import opened


def test_sample_tool_and_screen(lab, browser):
    material = add_material(lab.person, io.BytesIO(b"A pellet."), "pellet.txt").material
    with lab.connect() as call:
        added = call("add_sample", name="Pellet 7", materialId=material.source_id)
    assert "/admin/knowledge/sample/" in browser.get("/admin/").text
    opened(browser, f"/admin/knowledge/sample/{Sample.objects.get().id}/change/", "name").send(name="Pellet 8")
    assert "Pellet 8" in browser.get("/admin/knowledge/sample/").text
    assert "NOT APPLIED" in lab("undo_operation", operationId=marker("operationId", added), confirm=True)
"""


def test_the_walk_through_gives_a_table_that_keeps_every_promise(tmp_path):
    for package in ("graphium_site", "knowledge", "mcpbridge", "benchmarks", "tests"):
        shutil.copytree(PROJECT / package, tmp_path / package)
    for name in ("manage.py", "pyproject.toml"):
        shutil.copy(PROJECT / name, tmp_path)
    files = dict(
        re.findall(
            r"```python\n# (\S+\.py)\n(.*?)```", (PROJECT / "docs/architecture.md").read_text("utf-8"), re.DOTALL
        )
    )
    assert len(files) == 5
    files["knowledge/models/samples.py"] += SECOND_TABLE
    for name, code in (files | {"tests/test_sample.py": ITS_USE}).items():
        (tmp_path / name).write_text(code, encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GRAPHIUM_", "PYTEST_"))}
    env |= {"GRAPHIUM_ROOT": str(tmp_path / "root"), "GRAPHIUM_TEST_POSTGRES": POSTGRES}
    chosen = ["tests/store/test_every_table.py", "tests/test_sample.py", "-k", "sample or weighing or backup"]
    for command in (["manage.py", "makemigrations"], ["-m", "pytest", "-q", *chosen]):
        done = subprocess.run([sys.executable, *command], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
    assert "8 passed" in done.stdout
