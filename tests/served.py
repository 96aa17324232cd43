"""A real `serve` process."""

import re
import subprocess
from contextlib import contextmanager

import httpx2


@contextmanager
def served(lab, *arguments, **options):
    """Yields what `serve` printed on starting."""
    with lab.start("serve", "--port", "0", *arguments, stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            printed = ""
            while "Serving" not in printed:
                line = process.stdout.readline()
                assert line, "serve stopped"
                printed += line
            yield printed
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def origin_in(printed):
    return re.search(r"http://127\.0\.0\.1:\d+", printed)[0]


class Caller:
    """Plain requests with a token, on connections that are kept alive."""

    def __init__(self, http, origin, token):
        self.http, self.origin = http, origin
        self.headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}

    def request(self, method, path, body=None, **options):
        return self.http.request(method, f"{self.origin}{path}", json=body, headers=self.headers, **options)

    def mcp(self, method, **params):
        return self.request("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def tool(self, tool, /, **arguments):
        return self.mcp("tools/call", name=tool, arguments=arguments).json()["result"]["content"][0]["text"]


@contextmanager
def callers(lab, **env):
    """Serves without a job worker, and yields what makes a Caller from a token."""
    with served(lab, "--no-jobs", env=env) as printed, httpx2.Client(trust_env=False, timeout=90) as http:
        yield lambda token: Caller(http, origin_in(printed), token)
