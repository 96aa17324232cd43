"""Who gets in: every route of the API and of the admin, against every role, another vault and nobody."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client, override_settings
from django.urls import resolve
from django.utils import timezone

from knowledge.actions.mindmap.links import add_source
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.mindmap.nodes import Attachment, Content, create_node
from knowledge.actions.vaults import ensure_vault, set_switches
from knowledge.admin.site import admin_site, screens
from knowledge.api.routes import api
from knowledge.models import (
    FailedAttempt,
    Job,
    Lease,
    Material,
    Membership,
    Operation,
    Page,
    Proposal,
    TimeSeries,
    Token,
)
from tests.admin.scene import furnish
from tests.team.members import Api, member, signed_in, token_of

RANKS = ["reader", "editor", "curator", "superuser"]
SECRETS = ("CuGaTe2", "Tellurides", "An old draft")


def undone_afterwards(request):
    with transaction.atomic():
        response = request()
        changed = Operation.objects.count()
        transaction.set_rollback(True)
    return response, changed != Operation.objects.count()


def api_calls(scene):
    """By operation id: who is the least that may call it, the id in its path, and its body."""
    pages = {page.kind: page for page in Page.objects.filter(state="live")} | {"topic": scene.topic, "note": scene.note}
    paper, job = scene.paper.id, Job.objects.get(state="failed").id
    revision = Operation.objects.get(action="revise_topic").id
    text, series = {"expected_version": 1, "body": "New."}, TimeSeries.objects.get()
    calls = {
        "create_note": ("editor", "", {"title": "T", "body": "b"}),
        "edit_note": ("editor", scene.note.id, text),
        "list_steps": ("reader", scene.note.id, None),
        "merge_topics": ("editor", scene.topic.id, text | {"absorb_ids": [scene.twin.id]}),
        "list_materials": ("reader", "", None),
        "add_material": ("editor", "", "file"),
        "register_web_page": ("person", "", {"url": "https://pages.invalid/"}),
        "edit_material": ("editor", paper, {"expected_version": 1, "name": "N.pdf", "folder": ""}),
        **dict.fromkeys(["get_material", "read_text", "download", "trace_lineage"], ("reader", paper, None)),
        **dict.fromkeys(["trash_material", "restore_material"], ("editor", paper, None)),
        **dict.fromkeys(["search", "search_materials", "list_operations", "list_jobs"], ("reader", "", None)),
        "get_operation": ("reader", revision, None),
        "undo_operation": ("editor", revision, {}),
        "purge": ("curator in person", "", {"ids": [scene.trashed.id]}),
        "add_to_knowledge": ("editor", "", {"source_id": str(scene.note.id)}),
        "get_job": ("reader", job, None),
        "list_series": ("reader", "", None),
        "create_series": ("editor", "", {"entity": "Furnace", "name": "T"}),
        "get_points": ("reader", series.id, None),
        "add_points": ("editor", series.id, {"points": [{"t": 1, "value": 1}]}),
        "add_points_from_table": (
            "editor",
            "",
            {
                "entity": "Rig",
                "source_id": str(Material.objects.get(name__endswith="transport.csv").id),
                "time_column": "Time",
                "value_column": "T",
                "time_zone": "UTC",
            },
        ),
        "retry_job": ("person", job, None),
    }
    for kind, page in pages.items():
        calls |= {f"list_{kind}s": ("reader", "", None), f"get_{kind}": ("reader", page.id, None)}
        calls |= {f"{verb}_{kind}": ("editor", page.id, None) for verb in ("trash", "archive", "restore")}
        if kind in ("topic", "answer"):
            calls[f"create_{kind}"] = ("editor", "", {"title": "T", "body": "b"})
            calls[f"revise_{kind}"] = ("editor", page.id, text)
    return calls


def map_calls(lab):
    on_map = create_map(lab.person, "Tellurides").map.id
    root = create_node(lab.person, Content(title="CuGaTe2"), map_reference=on_map).node.entity.id
    child = create_node(lab.person, Content(title="Milling"), attachment=Attachment(root))
    source = add_source(lab.person, root, "https://pages.invalid/").source.id
    return {
        **dict.fromkeys(["list_maps", "search_nodes"], ("reader", "", None)),
        **dict.fromkeys(["get_map", "get_map_context"], ("reader", on_map, None)),
        **dict.fromkeys(["get_node", "get_branch"], ("reader", root, None)),
        "create_map": ("editor", "", {"title": "T"}),
        "edit_map": ("editor", on_map, {"title": "T"}),
        "tidy_map": ("editor", on_map, None),
        "create_node": ("editor", on_map, {"title": "T"}),
        "update_node": ("editor", child.node.entity.id, {"expected_version": 1, "title": "T"}),
        "delete_node": ("editor", root, None),
        "move_node": ("editor", root, {"x": 5, "y": 5}),
        "create_edge": ("editor", root, {"target_id": child.node.entity.id}),
        "add_node_source": ("editor", root, {"url": "https://other.invalid/"}),
        "remove_node_source": ("editor", f"{root}/sources/{source}", None),
        "label_edge": ("editor", child.edge.relation.id, {"label": "L"}),
        "delete_edge": ("editor", child.edge.relation.id, None),
    }


def test_every_api_route(lab, settings_with_a_model):
    calls = api_calls(furnish(lab)) | map_calls(lab)
    editor, curator = member("editor"), member("curator")
    demoted = token_of(member("curator", name="former"), acts_as_person=True)
    Membership.objects.filter(user__username="former").update(role="editor")
    callers = {
        token_of(member("reader")): {"reader"},
        token_of(curator, read_only=True, acts_as_person=True): {"reader"},
        token_of(editor): {"reader", "editor"},
        token_of(curator): {"reader", "editor"},
        demoted: {"reader", "editor"},
        token_of(curator, acts_as_person=True): {"reader", "editor", "person", "curator in person"},
    }
    stranger = token_of(member("curator", "other"), acts_as_person=True)
    bound_elsewhere = token_of(User.objects.create_superuser("root"), vault=ensure_vault("other"))
    routes = [
        (method, path, one["operationId"])
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method, one in methods.items()
    ]
    assert sorted(name for _, _, name in routes) == sorted(calls)
    for method, template, name in routes:
        least, row_id, body = calls[name]
        path = re.sub(r"\{.*\}", str(row_id), template.removeprefix("/api/v1/"))

        def call(token, query="", method=method, body=body, path=path):
            if body == "file":
                upload = {"file": SimpleUploadedFile("a.txt", b"a")}
                return undone_afterwards(lambda: Api(token).client.post(f"/api/v1/{path}?{query}", upload))
            return undone_afterwards(
                lambda: Api(token)(method, f"{path}?{'q=tellurium&' * ('search' in path)}{query}", body)
            )

        for token, rights in callers.items():
            response, changed = call(token)
            assert (response.status_code < 300, changed and least not in rights) == (least in rights, False), (
                name,
                rights,
                response.text,
            )
            assert response.status_code < 300 or response.status_code == 403, name
        assert call("")[0].status_code == 401, name
        assert [call(token, "vault=default")[0].status_code for token in (stranger, bound_elsewhere)] == [404, 404], (
            name
        )
        response, _ = call(stranger)
        assert not any(secret in response.text for secret in SECRETS), name
        assert not row_id or response.status_code == 404, name


@pytest.fixture
def settings_with_a_model():
    with override_settings(GRAPHIUM_LLM_BASE_URL="http://model.invalid/v1", GRAPHIUM_LLM_MODEL="unused"):
        yield


def admin_requests(scene, token):
    """The least role for each address, and the form that is posted to it."""
    addresses, note, topic = scene.addresses, scene.note.id, scene.topic
    raised = {
        "undo-client": "curator",
        "switches": "curator",
        "members": "curator",
        "vaults": "superuser",
        "users": "superuser",
    }
    raised |= dict.fromkeys(
        [
            "note-add",
            "material-add",
            "note-edit",
            "material-edit",
            "memory-add",
            "memory-edit",
            "map-edit",
            "reasoning-edit",
        ],
        "editor",
    )
    requests = [(raised.get(name, "reader"), address, None) for name, address in addresses.items()]
    files = [f"/materials/{scene.paper.id}/{part}/" for part in ("file", "view")]
    requests += [
        ("reader", one, None)
        for one in (
            *files,
            "/admin/attention/",
            "/admin/start/connection/",
            "/admin/memory/alike/",
            "/admin/editor/complete/?kind=link&q=run",
            "/admin/vault/default/",
            f"{addresses['runs']}runs.csv",
            "/admin/runs.csv?q=pellet",
        )
    ]
    entity = scene.entity.id
    requests += [("reader", f"/admin/memory/{one}/", None) for one in ("graph/data", f"graph/details/{entity}", "ends")]
    on_map, node = addresses["map"], addresses["reasoning-node"]
    requests += [("reader", f"{on_map}{one}", None) for one in ("data/", "search/?q=zT", "documents/?q=pellet")]
    text = {"title": "T", "body": "b", "opened_version": 1}
    versions = {f"version-{page.id}": page.version for page in (topic, scene.twin)}
    table, paper = addresses["table"].partition("?")[0], f"/materials/{scene.paper.id}/"
    pictures = (f"{table}plot/?x=T&y=Seebeck", f"{addresses['series']}plot/", f"{paper}picture/")
    column = {"entity": "Rig", "time_column": "#1", "value_column": "#2", "time_zone": "UTC"}
    return [
        *requests,
        *(("reader", one, None) for one in (*pictures, f"{table}csv/", f"{addresses['series']}csv/")),
        ("editor", f"{paper}reference/save/", {"title": "T"}),
        ("editor", f"{table}layout/save/", {"head_rows": 1, "decimal_mark": ","}),
        ("editor", f"{table}1/series/save/", column),
        ("editor", "/admin/objects/refresh/", {}),
        ("editor", "/admin/tasks/new/", {"label": "T"}),
        ("editor", f"/admin/tasks/{Lease.objects.get().task_id}/release/1/", {}),
        ("editor", f"{addresses['skill']}decide/", {}),
        ("editor", addresses["object-edit"].replace("?", "save/?"), {"name": "CGT-3"}),
        ("curator", "/admin/objects/load/", {}),
        ("curator", addresses["object-type"], {"name": "Pellet", "schema": "lab", "opened_version": 1}),
        ("reader", "/admin/tokens/new/", {"name": "mine"}),
        ("curator", "/admin/tokens/new/", {"name": "mine", "acts_as_person": "on"}),
        ("curator", f"/admin/tokens/{token.id}/revoke/", {}),
        ("editor", "/admin/preview/", text),
        ("editor", "/admin/editor/attach/", {"file": SimpleUploadedFile("a.png", b"")}),
        ("editor", "/admin/start/import/", {}),
        ("superuser", "/admin/start/sample/", {}),
        ("editor", "/admin/notes/move/", {"notes": note, "folder": "Done"}),
        ("curator", "/admin/labelled/same/save/", {"spelling": ["a", "b"]}),
        ("editor", f"/admin/memory/{entity}/merge/{scene.forgotten.id}/", {}),
        ("editor", "/admin/memory/branches/save/", {"name": "sps-trial"}),
        ("reader", "/admin/check-text/run/", {"text": "Pressing gave a single-phase pellet."}),
        ("editor", addresses["note-add"], text),
        ("editor", addresses["note-edit"], text),
        ("editor", f"/admin/knowledge/topic/{topic.id}/change/", text),
        ("editor", addresses["notes"], {"action": "trash", "_selected_action": [note]}),
        ("editor", addresses["material-add"], {"urls": "https://pages.invalid/"}),
        ("editor", addresses["jobs"], {"action": "retry", "_selected_action": [Job.objects.get(state="failed").id]}),
        ("editor", f"/admin/sources/{note}/archived/", {}),
        ("editor", addresses["merge"].replace("/?", "/save/?"), {"body": "b", **versions}),
        ("editor", f"/admin/check/{topic.id}/1/confirm/", {}),
        ("editor", addresses["operation"], {}),
        ("editor", "/admin/memory/new/save/", {"name": "Glovebox", "type": "equipment"}),
        ("editor", f"/admin/memory/{entity}/observe/", {"text": "New."}),
        ("editor", f"/admin/memory/{entity}/relate/", {"way": "to", "type": "needs", "other": "Hot press"}),
        ("editor", f"/admin/memory/entity/{entity}/save/", {"name": "N", "type": "t", "opened_version": 1}),
        ("editor", f"/admin/memory/entity/{entity}/state/", {"trashed": 1}),
        ("curator", f"/admin/memory/{scene.forgotten.id}/purge/", {"confirm": ""}),
        ("editor", "/admin/maps/new/", {"title": "T"}),
        ("editor", f"{on_map}save/", {"title": "T"}),
        ("editor", f"{on_map}state/", {"state": "trashed"}),
        ("curator", f"{on_map}purge/", {}),
        ("reader", f"{on_map}context/", {}),
        ("editor", f"{on_map}do/add_node/", {"arguments": '{"title": "T", "at": [0, 0]}'}),
        ("editor", "/admin/reasoning/new/", {"type": "Goal", "label": "T"}),
        ("editor", f"{node}save/", {"label": "T", "expected_version": 2}),
        ("editor", f"{node}settle/", {"status": "abandoned"}),
        ("editor", f"{node}state/", {"trashed": ""}),
        ("curator", f"{node}purge/", {}),
        ("editor", "/admin/trash/act/", {"deed": "restore", "id": scene.trashed.id}),
        ("curator", "/admin/trash/act/", {"deed": "purge", "id": scene.trashed.id}),
        ("curator", f"/admin/findings/{topic.id}/{topic.id}/", {"outcome": "dismissed"}),
        ("curator", f"/admin/labels/{note}/1/accept/", {}),
        ("curator", addresses["proposal"], {"accept": ""}),
        ("curator", addresses["proposals"], {"action": "reject", "_selected_action": [Proposal.objects.get().id]}),
        ("curator", addresses["undo-client"].replace("/?", "/save/?"), {}),
        ("curator", addresses["switches"], {"hidden_folders": "Runs"}),
        ("curator", "/admin/members/save/", {"user": "colleague", "role": "reader"}),
        ("superuser", "/admin/knowledge/vault/add/", {"slug": "new", "name": "New"}),
        ("superuser", f"/admin/auth/user/{token.user_id}/password/", {}),
    ]


def test_every_admin_screen(lab):
    scene = furnish(lab)
    token_of(member("editor", name="colleague"), vault=ensure_vault("default"))
    requests = admin_requests(scene, Token.objects.get())
    reached = {resolve(address.partition("?")[0]).url_name for _, address, _ in requests}
    assert {screen.name for screen in screens} <= reached
    assert {model._meta.model_name for model in admin_site._registry} <= {
        name.split("_")[1] for name in reached if "_" in name
    }
    clients = {role: signed_in(member(role)) for role in RANKS[:3]} | {
        "superuser": signed_in(User.objects.create_superuser("root"))
    }
    stranger, outsider = signed_in(member("curator", "other")), signed_in(User.objects.create_user("nobody"))
    for least, address, form in requests:

        def call(client, address=address, form=form):
            return undone_afterwards(lambda: client.get(address) if form is None else client.post(address, form))

        for role, client in clients.items():
            response, changed = call(client)
            if RANKS.index(role) >= RANKS.index(least):
                assert response.status_code in (200, 302), (role, address)
                assert "login" not in response.get("Location", ""), (role, address)
            else:
                is_sent_to_read = form is None and re.match("/pages/|/materials/", response.get("Location", ""))
                assert (response.status_code in (403, 404) or bool(is_sent_to_read), changed) == (True, False), (
                    role,
                    address,
                )
        for client in (Client(), outsider):
            assert call(client)[0]["Location"].startswith("/admin/login/"), address
        before = list(Page.objects.order_by("id").values())
        with transaction.atomic():
            response = stranger.get(address) if form is None else stranger.post(address, form)
            assert list(Page.objects.filter(vault__slug="default").order_by("id").values()) == before, address
            transaction.set_rollback(True)
        assert not any(secret in response.text for secret in SECRETS), address


def test_a_token_stops_with_its_expiry_its_membership_or_its_user(lab):
    user = member("editor")
    call = Api(token_of(user, days=1))
    assert call("GET", "notes").status_code == 200
    for rows, change, undo, status in (
        (Token.objects, {"expires_at": timezone.now()}, {"expires_at": None}, 401),
        (User.objects, {"is_active": False}, {"is_active": True}, 401),
        (Membership.objects, {"role": "reader"}, {"role": "editor"}, 403),
    ):
        rows.update(**change)
        assert call("POST", "notes", {"title": "T", "body": "b"}).status_code == status
        rows.update(**undo)
    Membership.objects.all().delete()
    assert call("GET", "notes").status_code == 404


@override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"])
def test_wrong_tokens_and_passwords_are_throttled(lab):
    user = member("editor", name="ada")
    user.set_password("a long passphrase")
    user.save()
    assert [Api("wrong")("GET", "notes").status_code for _ in range(22)] == [401] * 20 + [429] * 2
    assert Api(token_of(user))("GET", "notes").status_code == 200

    def sign_in(password, address="127.0.0.1"):
        return Client().post("/admin/login/", {"username": "ada", "password": password}, REMOTE_ADDR=address)

    assert all("do not match" in sign_in("wrong").text for _ in range(10))
    assert "Too many failed attempts" in sign_in("a long passphrase").text
    assert sign_in("a long passphrase", "127.0.0.2").status_code == 302
    FailedAttempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in("a long passphrase").status_code == 302


def test_an_editor_cannot_undo_a_curators_switches_and_a_vault_keeps_its_last_curator(lab):
    curator = member("curator")
    client = signed_in(curator)
    set_switches(lab.person, {"hidden_folders": "Private"})
    assert (
        signed_in(member("editor")).post(f"/admin/knowledge/operation/{Operation.objects.get().id}/change/").status_code
        == 403
    )
    assert (
        "only curator"
        in client.post("/admin/members/save/", {"user": curator.username, "role": "reader"}, follow=True).text
    )


def test_a_form_goes_to_the_vault_that_it_was_opened_in(lab, browser):
    ensure_vault("other")
    browser.get("/admin/vault/other/")
    browser.post("/admin/knowledge/note/add/", {"title": "T", "body": "b", "in_vault": "default"})
    assert Page.objects.get().vault.slug == "default"


def test_a_token_stays_in_its_vault_when_its_user_joins_another_and_only_a_curators_acts_as_a_person(lab):
    user = member("editor", "other")
    call = Api(token_of(user))
    Membership.objects.create(user=user, vault=ensure_vault("default"), role="editor")
    call("POST", "notes", {"title": "T", "body": "b"})
    assert Page.objects.get().vault.slug == "other"
    assert "Only a curator" in lab.run("create_token", user.username, "--as-person").stderr
