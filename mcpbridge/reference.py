"""The files generated from the registry: a schema snapshot per tool, and a reference page per toolset."""

import json
from collections.abc import Iterator

from mcpbridge.arguments import Schema
from mcpbridge.registry import CHOICES, ESSENTIALS, Effect, Tool, every_tool, tools_of

_EFFECTS = {
    Effect.READS: "Reads.",
    Effect.PREPARES: "Prepares a task; changes no page.",
    Effect.ADDS: "Adds; can be undone.",
    Effect.CHANGES: "Changes; can be undone.",
}


def generated_files() -> dict[str, str]:
    """Their contents by path from the project's root."""
    snapshots = {
        f"tests/snapshots/{tool.toolset}/{tool.name}.json": json.dumps(tool.listing(), indent=2, ensure_ascii=False)
        + "\n"
        for tool in every_tool()
    }
    return snapshots | {f"docs/tools/{toolset}.md": "\n".join(_page(toolset)) for toolset in CHOICES}


def _page(toolset: str) -> Iterator[str]:
    yield f"# Toolset `{toolset}`\n"
    yield "`make generate` writes this page from the tool registry. [Connecting an assistant](../mcp.md) has the"
    yield "conventions that all tools share. Arguments in bold are required.\n"
    tools = tools_of(toolset)
    if toolset == ESSENTIALS:
        yield ", ".join(f"[{tool.name}]({tool.toolset}.md#{tool.name})" for tool in tools) + "\n"
        return
    yield ", ".join(f"[{tool.name}](#{tool.name})" for tool in tools) + "\n"
    for tool in tools:
        yield from _section(tool)


def _section(tool: Tool) -> Iterator[str]:
    yield f"## {tool.name}\n"
    yield f"{_cell(tool.description)}\n"
    yield _EFFECTS[tool.effect] + (" Answers JSON.\n" if _always_answers_json(tool) else "\n")
    if tool.schema["properties"]:
        yield "| Argument | Type | Meaning |\n|---|---|---|"
        for name, schema in tool.schema["properties"].items():
            shown = f"**`{name}`**" if name in tool.schema.get("required", ()) else f"`{name}`"
            default = f" Default: {json.dumps(schema['default'])}." if "default" in schema else ""
            yield f"| {shown} | {_type(schema)} | {(_cell(schema.get('description', '')) + default).strip()} |"
        yield ""


def _always_answers_json(tool: Tool) -> bool:
    can_answer_text = "text" in tool.schema["properties"].get("format", {}).get("enum", ())
    return bool(tool.answers_json or tool.output) and not can_answer_text


def _type(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "properties" in schema:
        return "`{" + ", ".join(schema["properties"]) + "}`"
    return (
        f"{schema['type']}, {schema['minimum']} to {schema['maximum']}" if "maximum" in schema else str(schema["type"])
    )


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "\\<").replace("$", "\\$")
