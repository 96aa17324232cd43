"""What a release offered is still offered. Never rewrite a snapshot: a new release gets a folder of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.releases import surface

HERE = Path(__file__).parent
RELEASES = sorted(file.parent for file in HERE.glob("*/python.txt"))


def check(folder):
    """In a process of its own, since importing every module changes the settings."""
    env = os.environ | {"PYTHONPATH": str(HERE.parents[1]), "PYTHONWARNINGS": "ignore"}
    return subprocess.run([sys.executable, surface.__file__, "check", folder], env=env, capture_output=True, text=True)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_no_released_tool_command_route_or_python_name_is_lost(release):
    result = check(release)
    assert result.returncode == 0, result.stderr


def test_the_check_names_what_a_snapshot_has_and_the_code_lacks(tmp_path):
    (tmp_path / "interfaces.json").write_text(
        '{"tool graphium/old": {}, "command serve": {"properties": {"--no-jobs": {}, "--old": {}}}, "address /old": {}}'
    )
    (tmp_path / "python.txt").write_text(
        "knowledge.old\nknowledge.actor\n  OLD\n  Actor.old\n  Actor.user\n  describe_writer(stamp, old=...)\n"
    )
    result = check(tmp_path)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "tool graphium/old is gone",
        "command serve: --old is gone",
        "address /old is gone",
        "knowledge.old cannot be imported: No module named 'knowledge.old'",
        "knowledge.actor.OLD is gone",
        "knowledge.actor.Actor.old is gone",
        "knowledge.actor.describe_writer no longer takes old",
    ]


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("(a, b=...)", "(a, b=..., c=..., *, d=...)", []),
        ("(a, /, *, b)", "(z, b=...)", []),
        ("(a, b)", "(a, c)", ["no longer takes b", "now requires c"]),
        ("(a, b=...)", "(a, c=..., b=...)", ["takes b in another position"]),
        ("(a, b=...)", "(a, *, b=...)", ["takes b in another position"]),
        ("(a, b=...)", "(a, b)", ["now requires b"]),
        ("(*rows, **options)", "(first=..., *rows)", ["takes *rows from another position", "no longer takes options"]),
        ("(a)", "", ["can no longer be called"]),
    ],
)
def test_a_signature_may_only_grow(old, new, lost):
    assert list(surface.signature_losses("f", old, new)) == [f"f {one}" for one in lost]


@pytest.mark.parametrize(
    ("where", "old", "new", "lost"),
    [
        ("tool", {"enum": ["a"], "maximum": 5, "minimum": 1}, {"enum": ["a", "b"], "maximum": 9}, []),
        ("tool", {"enum": ["a", "b"]}, {"enum": ["a"]}, ["tool takes fewer values"]),
        ("tool", {"maximum": 5}, {"maximum": 4}, ["tool has a tighter maximum"]),
        ("tool", {}, {"minItems": 1}, ["tool has a tighter minItems"]),
        ("tool", {"default": 10}, {"default": 5}, ["tool changed its default"]),
        ("tool", {"items": {"type": "string"}}, {"items": {"type": "object"}}, ["tool[] changed its type"]),
        ("tool", {"required": ["a"]}, {"required": ["b"]}, ["tool: b is now required"]),
        ("reply 200", {"required": ["a"]}, {"required": ["b"]}, ["reply 200: a may now be missing"]),
    ],
)
def test_a_schema_may_only_grow(where, old, new, lost):
    assert list(surface.schema_losses(where, old, new)) == lost
