"""What a program can use of a release, and what of that has been lost since.

This describes whichever code is on PYTHONPATH, so it imports nothing else from `tests`.

    PYTHONPATH=CHECKOUT python tests/releases/surface.py write FOLDER    once, when CHECKOUT is released
    PYTHONPATH=. python tests/releases/surface.py check FOLDER           prints a line for each loss
"""

import argparse
import ast
import dis
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
import tempfile
from inspect import Parameter
from pathlib import Path

import django

PACKAGES = ("graphium_site", "knowledge", "mcpbridge")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minItems", "minLength")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxItems", "maxLength")
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


# Tools, commands and routes. What each takes and gives is described as a JSON Schema.


def interfaces():
    return dict(sorted([*_mcp(), *_commands(), *_addresses(), *_rest_operations()]))


def _mcp():
    from mcpbridge import registry
    from mcpbridge.prompts import prompts_of
    from mcpbridge.resources import resources_of

    # The first release has no CHOICES.
    for toolset in getattr(registry, "CHOICES", registry.TOOLSETS):
        for tool in registry.tools_of(toolset):
            listing = tool.listing()
            yield f"tool {toolset}/{tool.name}", _plain(listing["inputSchema"])
            if "outputSchema" in listing:
                yield f"reply of tool {toolset}/{tool.name}", _plain(listing["outputSchema"])
        for prompt in prompts_of([toolset]):
            yield f"prompt {toolset}/{prompt.name}", _object({name: {} for name in prompt.arguments}, prompt.arguments)
        for kind in resources_of([toolset]):
            yield f"resource {toolset}/{kind.uri_template}", {}


def _commands():
    from django.core.management import get_commands, load_command_class

    for name, app in get_commands().items():
        if app in PACKAGES:
            yield from _command(name, load_command_class(app, name).create_parser("graphium", name))


def _command(name, parser):
    arguments, required, position = {}, [], 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subcommand, subparser in action.choices.items():
                yield from _command(f"{name} {subcommand}", subparser)
            continue
        position += not action.option_strings
        schema = {"type": "boolean" if action.nargs == 0 else "string"}
        schema |= {"enum": list(action.choices)} if action.choices else {}
        schema |= {"maxItems": 1} if action.nargs in (None, "?") else {}
        if action.default and action.default != argparse.SUPPRESS and isinstance(action.default, str | int):
            schema["default"] = action.default
        for spelling in action.option_strings or [f"argument {position}"]:
            arguments[spelling] = schema
            required += [spelling] * action.required
    yield f"command {name}", _object(arguments, required)


def _addresses(patterns=None, prefix="/"):
    from django.urls import URLResolver, get_resolver

    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from _addresses(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        else:
            yield f"address {prefix}{pattern.pattern}", {}


def _rest_operations():
    from knowledge.api.routes import api

    document = api.get_openapi_schema()
    shapes = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name, parameters = f"route {method.upper()} {path}", operation["parameters"]
            arguments = {one["name"]: _plain(one["schema"], shapes) for one in parameters}
            required = [one["name"] for one in parameters if one["required"]]
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                arguments[media_type] = _plain(body["schema"], shapes)
                required += [media_type] * operation["requestBody"]["required"]
            yield name, _object(arguments, required)
            for status, reply in operation["responses"].items():
                if int(status) < 300:
                    body = reply.get("content", {}).get("application/json", {}).get("schema", {})
                    yield f"reply {status} of {name}", _plain(body, shapes)


def _object(properties, required):
    return {"properties": properties, "required": sorted(required)}


def _plain(schema, shapes=None, within=()):
    """Without references, descriptions and the choice of null."""
    if options := [one for one in schema.get("anyOf", schema.get("allOf", ())) if one.get("type") != "null"]:
        schema = options[0] | schema
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in within:
            return {}
        schema, within = shapes[name] | schema, (*within, name)
    kept = ("type", "enum", "default", "required", *_LOWER_BOUNDS, *_UPPER_BOUNDS)
    # An object's default only repeats those of its properties.
    plain = {key: schema[key] for key in kept if key in schema and not isinstance(schema[key], dict)}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], shapes, within)
    if "properties" in schema:
        plain["properties"] = {key: _plain(one, shapes, within) for key, one in schema["properties"].items()}
    return plain


def schema_losses(where, old, new):
    """A request must accept all that it did. A reply must hold all that it did."""
    if new is None:
        yield f"{where} is gone"
        return
    if "type" in old and old["type"] != new.get("type"):
        yield f"{where} changed its type"
    old_required, new_required = set(old.get("required", ())), set(new.get("required", ()))
    if where.startswith("reply "):
        yield from (f"{where}: {name} may now be missing" for name in sorted(old_required - new_required))
    else:
        yield from (f"{where}: {name} is now required" for name in sorted(new_required - old_required))
        yield from _narrowings(where, old, new)
    if "items" in old:
        yield from schema_losses(f"{where}[]", old["items"], new.get("items"))
    for name, schema in old.get("properties", {}).items():
        yield from schema_losses(f"{where}: {name}", schema, new.get("properties", {}).get(name))


def _narrowings(where, old, new):
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield f"{where} takes fewer values"
    if "default" in old and old["default"] != new.get("default"):
        yield f"{where} changed its default"
    for bounds, loosest in ((_LOWER_BOUNDS, min), (_UPPER_BOUNDS, max)):
        for bound in bounds:
            if bound in new and (bound not in old or loosest(old[bound], new[bound]) != new[bound]):
                yield f"{where} has a tighter {bound}"


# Python names, each with its signature if it can be called.


def python_names():
    """By module, every name without a leading underscore that the module defines, and the members of its classes."""
    listed = {}
    for package in map(importlib.import_module, PACKAGES):
        below = [one.name for one in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
        for module in [package, *(importlib.import_module(name) for name in below if not name.endswith("__main__"))]:
            names = []
            for name in sorted(_defined_in(module)):
                names.append(name)
                if inspect.isclass(value := getattr(module, name)) and value.__module__ == module.__name__:
                    names += [f"{name}.{member}" for member in sorted(_members(value))]
            listed[module.__name__] = {name: signature_of(module, name) for name in names}
    return listed


def _defined_in(module):
    names = set(getattr(module, "__all__", ()))
    statements = ast.parse(Path(module.__file__).read_text(encoding="utf-8")).body
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (one for one in ast.walk(statement) if isinstance(one, ast.Name))
            names.update(one.id for one in stored if isinstance(one.ctx, ast.Store))
    return {name for name in names if not name.startswith("_") and hasattr(module, name)}


def _members(cls):
    """Those that our own classes declare, with their fields and what `__init__` sets."""
    names = set()
    for ancestor in cls.__mro__:
        if ancestor.__module__.partition(".")[0] in PACKAGES:
            names.update(vars(ancestor), vars(ancestor).get("__annotations__", ()))
            if inspect.isfunction(initialiser := vars(ancestor).get("__init__")):
                names.update(one.argval for one in dis.get_instructions(initialiser) if one.opname == "STORE_ATTR")
    return {name for name in names if not name.startswith("_")}


def signature_of(module, name):
    """Such as `(actor, title, *, folder=...)`. It is empty for a value, and None for a name that is not there."""
    outer, _, member = name.partition(".")
    if not hasattr(module, outer):
        return None
    value = getattr(module, outer)
    if member:
        if member not in dir(value):
            return "" if inspect.isclass(value) and member in _members(value) else None
        value = inspect.getattr_static(value, member, None)
        value = getattr(value, "__func__", value)
    if not callable(value) or not (getattr(value, "__module__", None) or "").startswith(PACKAGES):
        return ""
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:
        return ""
    bare = [Parameter(one.name, one.kind, default=one.empty if one.default is one.empty else ...) for one in parameters]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def _parameters(signature):
    return list(inspect.signature(eval(f"lambda {signature[1:-1]}: None")).parameters.values())


def signature_losses(where, old, new):
    """Every call that the old signature took must still give each value to the same parameter."""
    if new is None or (old and not new):
        yield f"{where} is gone" if new is None else f"{where} can no longer be called"
        return
    if not old or old == new:
        return
    before, after = _parameters(old), _parameters(new)
    in_order = [one for one in after if one.kind in _BY_POSITION]
    by_name = {one.name: one for one in after if one.kind in _BY_NAME}
    filled = set()
    for position, one in enumerate(before):
        if one.kind in _BY_NAME:
            now = by_name.get(one.name)
        elif one.kind is Parameter.POSITIONAL_ONLY:
            now = in_order[position] if position < len(in_order) else None
        else:
            now = next((other for other in after if other.kind is one.kind), None)
        if now is None:
            yield f"{where} no longer takes {one.name}"
        elif one.kind in _BY_POSITION and now not in in_order[position : position + 1]:
            yield f"{where} takes {one.name} in another position"
        elif one.kind is Parameter.VAR_POSITIONAL and len(in_order) != position:
            yield f"{where} takes *{one.name} from another position"
        if now and one.default is one.empty:
            filled.add(now.name)
    for one in after:
        if one.default is one.empty and one.kind in (*_BY_POSITION, *_BY_NAME) and one.name not in filled:
            yield f"{where} now requires {one.name}"


# The snapshot's two files.


def write(folder):
    lines = (f"{json.dumps(name)}: {json.dumps(schema, ensure_ascii=False)}" for name, schema in interfaces().items())
    with (folder / "interfaces.json").open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
    with (folder / "python.txt").open("x", encoding="utf-8") as file:
        for module, names in python_names().items():
            file.writelines([f"{module}\n", *(f"  {name}{signature}\n" for name, signature in names.items())])


def losses(folder):
    today = interfaces()
    for name, schema in json.loads((folder / "interfaces.json").read_text(encoding="utf-8")).items():
        yield from schema_losses(name, schema, today.get(name))
    listed = (folder / "python.txt").read_text(encoding="utf-8")
    for module_name, lines in re.findall(r"^(\S+)\n((?:  .*\n)*)", listed, re.MULTILINE):
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            yield f"{module_name} cannot be imported: {error}"
            continue
        for name, signature in re.findall(r"  ([\w.]+)(.*)", lines):
            yield from signature_losses(f"{module_name}.{name}", signature, signature_of(module, name))


def main(action, folder):
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(DJANGO_SETTINGS_MODULE="graphium_site.settings", GRAPHIUM_ROOT=root, GRAPHIUM_DATABASE_URL="")
        django.setup()
        if action == "write":
            write(Path(folder))
        elif lost := list(losses(Path(folder))):
            sys.exit("\n".join(lost))


if __name__ == "__main__":
    main(*sys.argv[1:])
