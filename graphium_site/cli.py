"""The entry point of manage.py and of the `graphium` script."""

import gc
import importlib
import io
import os
import sys

from graphium_site import __version__

SETTINGS = "graphium_site.settings"


def main() -> None:
    # Set, not defaulted: MCP clients start us inside other Django projects' environments.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    # At Python's default of 700, collecting takes a fifth of the start and of an import, and finds next to nothing.
    gc.set_threshold(50_000)
    if sys.argv[1:2] == ["mcp_serve"]:
        # A client is waiting, and all that a start makes is kept. The command turns it on again.
        gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:] in (["--version"], ["version"]):
        print(__version__)
        return
    if sys.argv[1:] in ([], ["--help"], ["-h"], ["help"]):
        from graphium_site.overview import overview

        print(overview())
        if sys.argv[1:] != ["help"]:
            return
    try:
        from django.core.exceptions import ImproperlyConfigured
        from django.core.management import execute_from_command_line
    except ImportError:
        sys.exit("Django is not installed for this Python. In the clone, run: python -m pip install .")
    try:
        # Django would swallow a settings error here and report an unknown command instead.
        importlib.import_module(SETTINGS)
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
