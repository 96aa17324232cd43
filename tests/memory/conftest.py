import json

import pytest


@pytest.fixture
def memory(lab):
    """Calls a memory tool, and decodes its reply unless it is prose."""
    lab.use("memory")

    def call(tool, /, **arguments):
        reply = lab(tool, **arguments)
        return json.loads(reply) if lab.tools[tool].answers_json else reply

    return call
