"""Importing the MCP SDK quickly."""

import importlib

from pydantic import BaseModel


def load_sdk() -> None:
    """The SDK defines hundreds of models, and a session uses a few. Building each at first use saves 0.3 s."""
    BaseModel.model_config["defer_build"] = True
    try:
        importlib.import_module("mcp.server")
    finally:
        del BaseModel.model_config["defer_build"]
