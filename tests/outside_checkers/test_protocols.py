"""Other people's checkers against a real server. `make test-protocols` installs and runs them."""

import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from knowledge.models import Entity, Material, Page, Relation
from tests.admin.scene import furnish
from tests.served import origin_in, served
from tests.team.members import member, token_of

# The others call tools, resources and prompts of the suite's own, or need a capability that we do not declare.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-error",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
)


def checker(name, *arguments, **options):
    command = [os.environ[f"GRAPHIUM_TEST_{name}"], *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)


@pytest.fixture
def origin(lab):
    furnish(lab)
    with served(lab, "--no-jobs") as printed:
        yield origin_in(printed)


def test_mcp_conformance(lab, origin):
    token = token_of(member("editor"))

    class AddingTheToken(BaseHTTPRequestHandler):
        """The suite cannot send a header of ours."""

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {**self.headers, "Authorization": f"Bearer {token}"}
            reply = httpx2.request(
                self.command,
                f"{origin}/mcp?tools=graphium,vault,mindmap,mindgraph",
                content=body,
                headers=headers,
                trust_env=False,
            )
            self.send_response(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_DELETE = relay  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), AddingTheToken) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{relay.server_port}/mcp"
        results = [
            checker("CONFORMANCE", "server", "--url", url, "--scenario", one, cwd=lab.scratch) for one in SCENARIOS
        ]
        relay.shutdown()
    for result in results:
        print(result.stdout)
        assert (result.returncode, bool(re.search(r"\b0 failed", result.stdout))) == (0, True), (
            result.stdout + result.stderr
        )


def real_ids():
    """With a made-up id a route would only ever answer 404. Deletions keep theirs, so that the rows stay."""
    on_maps = Entity.objects.filter(space="mindmap")
    return {f"{page.kind}s": page.id for page in Page.objects.filter(state="live")} | {
        "materials": Material.objects.first().id,
        "maps": on_maps.get(map=None).id,
        "nodes": on_maps.exclude(map=None).first().id,
        "edges": Relation.objects.filter(space="mindmap").exclude(target=None).first().id,
    }


@pytest.mark.parametrize("acts_as_person", [False, True])
@pytest.mark.release
def test_schemathesis_finds_no_server_error(lab, origin, acts_as_person):
    """No job worker runs, so the addresses that it registers are never fetched."""
    token = token_of(member("curator"), acts_as_person=acts_as_person)
    # A made-up vault would stop nearly every request at the door.
    settings = ['[parameters]\nvault = "default"']
    for prefix, row_id in real_ids().items():
        aimed = f'include-path-regex = "^/api/v1/{prefix}/"\nexclude-method = "DELETE"'
        settings.append(f'[[operations]]\n{aimed}\nparameters = {{ "path.id" = "{row_id}" }}')
    (lab.scratch / "schemathesis.toml").write_text("\n".join(settings))
    result = checker(
        "SCHEMATHESIS",
        *("run", f"{origin}/api/v1/openapi.json", "--header", f"Authorization: Bearer {token}"),
        *(
            "--checks",
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
        ),
        *("--seed", "1", "--max-examples", "10", "--suppress-health-check", "all", "--generation-database", "none"),
        cwd=lab.scratch,
    )
    print(result.stdout)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
