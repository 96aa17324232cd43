"""Rules that hold for every tool."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from mcpbridge.reference import generated_files
from mcpbridge.registry import Effect, choose_tools, every_tool
from mcpbridge.server import instructions_for

CHECKOUT = Path(__file__).parents[2]
each_tool = pytest.mark.parametrize("tool", every_tool(), ids=lambda tool: tool.name)


def test_snapshots_and_the_reference_page_are_current():
    files = [*(CHECKOUT / "tests/snapshots").rglob("*.json"), *(CHECKOUT / "docs/tools").glob("*.md")]
    committed = {file.relative_to(CHECKOUT).as_posix(): file.read_text(encoding="utf-8") for file in files}
    assert committed == generated_files(), "If the change is meant, run `make generate`."


def assert_plain(schema):
    assert isinstance(schema["type"], str)
    assert not schema.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf"}
    if schema["type"] == "array":
        assert_plain(schema["items"])
    for child in schema.get("properties", {}).values():
        assert_plain(child)


@each_tool
def test_schemas_are_inline_with_one_type_per_property(tool):
    Draft202012Validator.check_schema(tool.schema)
    assert_plain(tool.schema)


@each_tool
def test_names_and_descriptions_fit_every_client(tool):
    assert re.fullmatch(r"[a-z_]+", tool.name)
    assert len(f"mcp__graphium__{tool.name}") <= 64
    assert 20 < len(tool.description) <= 1024


@each_tool
def test_hints_match_the_effect(tool):
    hints = tool.listing()["annotations"]
    assert hints["readOnlyHint"] == (tool.effect is Effect.READS)
    assert hints.get("destructiveHint", False) == (tool.effect is Effect.CHANGES)


def test_the_default_list_is_short():
    listings = [tool.listing() for tool in choose_tools().values()]
    assert len(listings) <= 48
    assert len(json.dumps(listings)) <= 34_000
    assert len(instructions_for(choose_tools())) <= 800


def test_the_essentials_are_a_few_of_the_same_tools():
    essentials, default = choose_tools(["essentials"]), choose_tools()
    assert 8 <= len(essentials) <= 12
    assert len(json.dumps([tool.listing() for tool in essentials.values()])) <= 9_000
    assert all(default[name] is tool for name, tool in essentials.items())
    assert choose_tools(["essentials", "graphium"]).keys() == default.keys()
