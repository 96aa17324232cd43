import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def pins(*files):
    lines = [line for file in files for line in (CHECKOUT / file).read_text(encoding="utf-8").splitlines()]
    requirements = [Requirement(line) for line in lines if line and not line.startswith(("#", "-"))]
    assert all([one.operator for one in requirement.specifier] == ["=="] for requirement in requirements)
    return {
        canonicalize_name(one.name): next(iter(one.specifier)).version
        for one in requirements
        if not one.marker or one.marker.evaluate()
    }


@pytest.mark.parametrize(
    ("declared", "file"),
    [(PROJECT["dependencies"], "requirements.txt"), (PROJECT["optional-dependencies"]["dev"], "requirements-dev.txt")],
)
def test_every_range_is_bounded_and_holds_its_pin(declared, file):
    pinned = pins("requirements.txt", file)
    for requirement in map(Requirement, declared):
        assert {one.operator for one in requirement.specifier} in ({"=="}, {">=", "<"}), requirement
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_what_the_pins_need_is_pinned_too():
    pinned = pins("requirements.txt")
    installed = {canonicalize_name(one.name): one for one in metadata.distributions()}
    for name in pinned.keys() & installed.keys():
        for needed in map(Requirement, installed[name].requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": ""}):
                assert canonicalize_name(needed.name) in pinned, f"{name} needs {needed}"
