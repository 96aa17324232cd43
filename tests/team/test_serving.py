"""What a web process owes its readers: an answer while writers wait, and a fresh check of their access."""

import socket
from concurrent.futures import ThreadPoolExecutor

from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.actions.access import revoke_tokens
from knowledge.actions.operation import vault_lock
from knowledge.management.commands.serve import _listen
from knowledge.management.owner import first_sign_in_path
from knowledge.models import Membership, Page, Token
from knowledge.queries.access import find_access, find_token, roles_with
from tests.served import callers
from tests.team.members import member, token_of

WRITERS = 12


def test_reads_are_answered_while_more_writers_wait_than_there_are_threads_and_connections(lab):
    note, token = lab.note("Sintering", "zirconia"), token_of(member("editor"))
    # The writers outlast the reader's patience, so a read that queued behind them would fail.
    settings = {"GRAPHIUM_LOCK_SECONDS": "600", "GRAPHIUM_DATABASE_CONNECTIONS": "8"}
    with callers(lab, **settings) as caller_with, ThreadPoolExecutor(3 * WRITERS) as threads:
        caller = caller_with(token)
        with vault_lock(lab.person.vault_id):
            writes = [threads.submit(caller.tool, "create_note", title=f"T{n}", body="x") for n in range(WRITERS)]
            writes += [
                threads.submit(caller.request, "POST", "/api/v1/notes", {"title": f"R{n}", "body": "x"})
                for n in range(WRITERS)
            ]
            strangers = [threads.submit(caller_with("wrong").mcp, "ping") for _ in range(9)]
            for _ in range(5):
                assert caller.mcp("ping").json()["result"] == {}
                assert "zirconia" in caller.tool("get_note", noteId=str(note.id))
                assert str(note.id) in caller.tool("search_notes", query="zirconia")
                assert caller.request("GET", "/api/v1/notes").json()["total"] == 1
            assert not any(write.done() for write in writes)
        assert {stranger.result().status_code for stranger in strangers} == {401}
    assert Page.objects.count() == 1 + 2 * WRITERS


def test_writers_that_get_no_turn_are_told_so_and_change_nothing(lab):
    token = token_of(member("editor"))
    with callers(lab, GRAPHIUM_LOCK_SECONDS="1") as caller_with, ThreadPoolExecutor(2 * WRITERS) as threads:
        caller = caller_with(token)
        with vault_lock(lab.person.vault_id):
            tools = [threads.submit(caller.tool, "create_note", title="T", body="x") for _ in range(WRITERS)]
            body = {"title": "R", "body": "x"}
            routes = [threads.submit(caller.request, "POST", "/api/v1/notes", body) for _ in range(WRITERS)]
            assert {one.result().partition(":")[0] for one in tools} == {"BUSY"}
            assert {(one.result().status_code, one.result().json()["error"]) for one in routes} == {(503, "BUSY")}
        assert "noteId" in caller.tool("create_note", title="Later", body="x")
    assert [page.title for page in Page.objects.all()] == ["Later"]


def test_a_changed_role_and_a_revoked_token_hold_from_the_next_request(lab):
    token = token_of(member("editor"))
    with callers(lab) as caller_with:
        caller = caller_with(token)
        assert "noteId" in caller.tool("create_note", title="First", body="x")
        Membership.objects.update(role="reader")
        assert caller.tool("create_note", title="Second", body="x").startswith("READ_ONLY")
        assert caller.request("POST", "/api/v1/notes", {"title": "Third", "body": "x"}).status_code == 403
        assert caller.mcp("ping").status_code == caller.request("GET", "/api/v1/notes").status_code == 200
        revoke_tokens(Token.objects.all())
        assert caller.mcp("ping").status_code == caller.request("GET", "/api/v1/notes").status_code == 401


def test_a_member_is_admitted_by_one_query_that_agrees_with_the_long_way(lab):
    user = member("editor")
    other = member("reader", "other").memberships.get().vault
    Membership.objects.create(user=user, vault=other, role="reader")
    for secret, slugs in (
        (token_of(user), ["default", "other"]),
        (token_of(user, "narrow", vault=other, read_only=True), ["other"]),
    ):
        with CaptureQueriesContext(connection) as queries:
            token, roles = find_access(secret)
            found = (token.id, token.name, token.read_only, token.acts_as_person, token.user.username)
            assert [vault.slug for vault in roles] == slugs
        stored = find_token(secret)
        assert found == (stored.id, stored.name, stored.read_only, stored.acts_as_person, user.username)
        assert (roles, len(queries)) == (roles_with(stored), 1)
    user.is_active = False
    user.save()
    assert find_access(secret) is None


def test_connections_send_a_reply_without_waiting_for_an_acknowledgement():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_server_starts_though_another_has_just_made_the_first_account(lab, monkeypatch):
    create = User.objects.create_superuser

    def after_another_process(name):
        create(name)
        return create(name)

    monkeypatch.setattr(User.objects, "create_superuser", after_another_process)
    path = first_sign_in_path()
    assert f"/{User.objects.get().id}/" in path


def test_a_recall_does_not_wait_for_writers_in_order_to_count_itself(lab):
    lab.use("memory")
    lab("create_entities", entities=[{"name": name, "entityType": "material"} for name in ("Zirconia", "Yttria")])
    lab("create_relations", relations=[{"from": "Zirconia", "to": "Yttria", "relationType": "doped with"}])
    with lab.connect("--tools", "memory", env={"GRAPHIUM_LOCK_SECONDS": "600"}) as call:
        call("read_graph")
        with ThreadPoolExecutor(1) as thread, vault_lock(lab.person.vault_id):
            assert "Doped with: Yttria" in thread.submit(call, "recall", query="Zirconia").result(60)
