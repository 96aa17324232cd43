import base64
import hashlib
import json
import random

import httpx2
import pytest

from benchmarks.stdio_client import connect_http
from knowledge.actions.access import revoke_tokens
from knowledge.limits import TOOL_FILE_BYTES
from knowledge.models import Operation, Token
from mcpbridge.registry import TOOLSETS, Effect, choose_tools
from tests.lab import marker, refused
from tests.served import origin_in, served
from tests.team.members import member, token_of

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post(url, token, body=LIST, **headers):
    headers |= {"Accept": "application/json, text/event-stream"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60)


@pytest.fixture
def origin(lab):
    with served(lab, "--no-jobs", env={"GRAPHIUM_ALLOWED_HOSTS": "notes.lab.test"}) as printed:
        yield origin_in(printed)


def test_both_protocol_generations_work_under_the_members_name_and_a_large_file_passes(lab, origin):
    token = token_of(member("editor", name="ada"))
    for mode in ("auto", "legacy"):
        with connect_http(f"{origin}/mcp", token, mode=mode) as call:
            note_id = marker("noteId", call("create_note", title=f"Run {mode}", body="zirconia"))
            assert note_id in call("search_notes", query="zirconia")
            assert f"{origin}/pages/{note_id}/" in call("get_note", noteId=note_id)
    assert set(Operation.objects.values_list("actor_kind", "user", "client")) == {("assistant", "ada", "laptop")}
    data = random.Random(0).randbytes(TOOL_FILE_BYTES)
    with connect_http(f"{origin}/mcp", token) as call:
        added = json.loads(call("add_material", name="a.bin", bytes_base64=base64.b64encode(data).decode()))
        back = json.loads(call("get_media_file", id=added["id"], inline=True))["bytes_base64"]
        assert hashlib.sha256(base64.b64decode(back)).digest() == hashlib.sha256(data).digest()
        with refused("NOT_FOUND"):
            call("get_note", noteId=added["id"])
    assert httpx2.get(f"{origin}/healthz", trust_env=False).json() == {"status": "ok"}
    headers = {"Authorization": f"Bearer {token}"}
    assert httpx2.get(f"{origin}/api/v1/materials/{added['id']}/file", headers=headers, trust_env=False).content == data


@pytest.mark.one_database
def test_who_gets_in_and_which_tools_each_may_call(lab, origin):
    url, editor = f"{origin}/mcp", member("editor")
    good, revoked = token_of(editor), token_of(editor, "old")
    revoke_tokens(Token.objects.filter(name="old"))
    stranger = token_of(member("curator", "other"))
    assert [
        post(url, "").status_code,
        post(url, revoked).status_code,
        post(url, token_of(member("curator"), acts_as_person=True)).status_code,
        post(f"{url}?vault=default", stranger).status_code,
        post(f"{url}?tools=nope", good).status_code,
        post(f"{url}?readonly=1", good).status_code,
        post(url, good, Host="elsewhere.test").status_code,
        post(url, good, Origin="http://elsewhere.test").status_code,
        post(url, good, Host="notes.lab.test", Origin="https://notes.lab.test").status_code,
    ] == [401, 401, 403, 404, 422, 422, 421, 403, 200]
    limited = [(token_of(member("reader")), ""), (token_of(editor, read_only=True), ""), (good, "&read_only=1")]
    for toolset in TOOLSETS:
        tools = choose_tools([toolset]).values()
        for token, option, may_write in [(good, "", True), *((*one, False) for one in limited)]:
            address = f"{url}?tools={toolset}{option}"
            listed = {tool["name"] for tool in post(address, token).json()["result"]["tools"]}
            assert listed == {tool.name for tool in tools if may_write or tool.effect is Effect.READS}
            for name in {tool.name for tool in tools} - listed:
                reply = post(address, token, LIST | {"method": "tools/call", "params": {"name": name}}).json()["result"]
                assert reply["content"][0]["text"].startswith("READ_ONLY")
    assert not Operation.objects.exists()


def test_a_stdio_server_on_a_team_database_acts_as_a_named_member(lab):
    member("reader", name="ada")
    member("curator", "other", name="bob")
    for user, cause in (("owner", "has no user 'owner'"), ("bob", "No vault 'default' is open")):
        result = lab.run("mcp_serve", env={"GRAPHIUM_USER": user}, input="")
        assert (result.returncode, cause in result.stderr) == (1, True)
    with lab.connect(env={"GRAPHIUM_USER": "ada"}) as call, refused("READ_ONLY"):
        call("create_note", title="Run", body="text")


def test_commands_make_a_member_and_a_token_that_several_web_processes_accept(lab):
    assert "no user" in lab.run("create_token", "ada").stderr
    assert lab.run("add_member", "ada", "--role", "editor").returncode == 0
    secret = lab.run("create_token", "ada", "--name", "script", "--days", "1").stdout.strip()
    assert secret not in repr(list(Token.objects.values()))
    with served(lab, "--no-jobs", "--workers", "2") as printed:
        assert {post(f"{origin_in(printed)}/mcp", secret).status_code for _ in range(6)} == {200}


def test_the_deployment_check_is_clean_behind_https(lab):
    result = lab.run(
        "check", "--deploy", "--fail-level", "WARNING", env={"GRAPHIUM_BASE_URL": "https://notes.lab.test"}
    )
    assert (result.returncode, result.stderr) == (0, "")
