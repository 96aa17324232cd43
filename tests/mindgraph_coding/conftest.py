import json
import subprocess

import pytest

from tests.mindgraph.mind import Mind

FIT = "class Fit:\n    def run(self):\n        return slope(1)\n\n\ndef slope(x):\n    return x\n"


def make_repository(root, remote="git@example.org:Lab/fit.git"):
    (root / "tests").mkdir(parents=True)
    (root / "fit.py").write_text(FIT)
    (root / "tests/test_fit.py").write_text("from fit import slope\n\n\ndef test_slope():\n    assert slope(1)\n")
    commit = ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", root.name]
    for arguments in (["init"], ["add", "."], commit, *([["remote", "add", "origin", remote]] if remote else [])):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    return root


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def repository(tmp_path, home, monkeypatch):
    monkeypatch.chdir(root := make_repository(tmp_path / "work/fit"))
    monkeypatch.setenv("GRAPHIUM_CODEGRAPH_BIN", str(tmp_path / "none"))
    return root


@pytest.fixture
def coding(lab, repository):
    lab.use("mindgraph-coding")

    def call(tool, action, /, **arguments):
        return json.loads(Mind(lab).text(tool, action, **arguments))

    return call
