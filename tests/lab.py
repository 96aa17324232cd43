"""The `lab` fixture's object, and readers of replies."""

import os
import re
import subprocess
import time
from dataclasses import replace

import pytest

from benchmarks.stdio_client import MANAGE, ToolRefused, connect
from benchmarks.stdio_client import every_part as every_part
from knowledge.actions.citations import Citation
from knowledge.actions.importing.folder import import_folder
from knowledge.actions.knowledge import create_page
from knowledge.actions.notes import create_note
from knowledge.actor import Actor, ActorKind
from knowledge.jobs.runner import due_jobs, run_job
from knowledge.models import PageKind, Vault
from mcpbridge.dispatch import dispatch
from mcpbridge.registry import choose_tools


class Lab:
    def __init__(self, root, env, scratch, warm_start=None):
        self.root, self.env, self.scratch, self.warm_start = root, env, scratch, warm_start
        self.folder = scratch / "notes"
        self.use("graphium")
        self.enter_vault(Vault.objects.get(slug="default"))

    def use(self, toolset):
        """Offer this toolset under its own names, and the default one beside it."""
        self.tools = choose_tools([toolset, "graphium"])

    def enter_vault(self, vault):
        self.person = Actor(kind=ActorKind.PERSON, vault_id=vault.id, user="owner", client="admin")
        self.assistant = replace(self.person, kind=ActorKind.ASSISTANT, client="test-client")

    def __call__(self, tool, /, **arguments):
        """Call a tool in this process, through all but the transport."""
        reply = dispatch(self.tools, self.assistant, tool, arguments)
        if reply.is_error:
            raise ToolRefused(reply.text)
        return reply.text

    def note(self, title, body="text", **options):
        return create_note(self.person, title, body, **options).page

    def write(self, files):
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def import_files(self, files=None, **options):
        """Each file's result by path."""
        self.write(files or {})
        return {result.path: result for result in import_folder(self.person, self.folder, **options).results}

    def topic(self, title, body, *sources, by=None):
        citations = [Citation(source.source_id) for source in sources]
        return create_page(by or self.assistant, PageKind.TOPIC, title, body, citations).page

    def claims(self, source, *claims):
        """Start a claim task and answer it. A claim may be given as just its title."""
        task_id = marker("taskId", self("start_claim_task", noteId=source.source_id))
        return self(
            "submit_claims",
            taskId=task_id,
            output={"wikis": [claim(one) if isinstance(one, str) else one for one in claims]},
        )

    def run_jobs(self):
        for job in list(due_jobs()):
            run_job(job.id)

    def titles_found(self, query="", **filters):
        return re.findall(r"^\d+\. (.*)$", self("search_notes", query=query, **filters), re.MULTILINE)

    def _manage(self, env, options):
        """A warm start, unless the test prepares the process or sets variables that a library may read as it loads."""
        is_plain = all(name.startswith("GRAPHIUM_") for name in env or ()) and "preexec_fn" not in options
        if self.warm_start and is_plain:
            return [*self.warm_start, MANAGE[1]]
        return MANAGE

    def connect(self, *arguments, env=None, **options):
        return connect([*self._manage(env, options), "mcp_serve", *arguments], self.env | (env or {}), **options)

    def run(self, *arguments, env=None, timeout=120, **options):
        command = [*self._manage(env, options), *map(str, arguments)]
        environment = os.environ | self.env | (env or {})
        return subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", timeout=timeout, **options
        )

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen([*MANAGE, *map(str, arguments)], env=os.environ | self.env | (env or {}), **options)


def quick_then_release(first, *further):
    """Seeds or sizes for a slow test. Only `make test-release` runs the further ones."""
    return [first, *(pytest.param(value, marks=pytest.mark.release) for value in further)]


def claim(title, content="It was seen.", **fields):
    return {"title": title, "sections": [{"heading": "Finding", "content": content}], **fields}


def cite(source, passage=""):
    return f"[[source:{source.source_id}{f'|{passage}' if passage else ''}]]"


def refused(code, saying=""):
    return pytest.raises(ToolRefused, match=rf"(?s)^{code}: .*{saying}")


def markers(name, reply):
    return re.findall(rf"\b{name}: ([^\s,\])]+)", reply)


def marker(name, reply):
    return markers(name, reply)[0]


def stored_text(reply):
    return re.search(r"^(=+) BEGIN STORED TEXT.*?\n(.*)\n\1 END STORED TEXT", reply, re.DOTALL | re.MULTILINE)[2]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
