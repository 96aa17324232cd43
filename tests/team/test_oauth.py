"""OAuth against a real `serve`. tests/browser has the SDK's client and the consent in Chromium."""

import base64
import hashlib
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken

from knowledge.actions.access import set_member
from knowledge.actions.vaults import ensure_vault
from knowledge.models import FailedAttempt, Membership, Page, Token
from tests.served import Caller, origin_in, served
from tests.team.members import member, signed_in, token_of

BACK = "http://127.0.0.1:9/back"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


class Flow:
    def __init__(self, http, origin, user):
        self.http, self.origin, self.user, self.browser = http, origin, user, signed_in(user)
        self.client_id = self.register().json()["client_id"]

    def register(self, **given):
        client = {"client_name": "Helper", "redirect_uris": [BACK], "token_endpoint_auth_method": "none"}
        return self.http.post(f"{self.origin}/oauth/register", json=client | given)

    def ask(self, **given):
        query = {"response_type": "code", "client_id": self.client_id, "redirect_uri": BACK, "state": "s"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "resource": f"{self.origin}/mcp"}
        query = {name: value for name, value in (query | given).items() if value}
        return self.browser.get("/oauth/authorize", query, headers={"host": urlsplit(self.origin).netloc})

    def consent(self, asked=None, **chosen):
        form = self.ask(**(asked or {})).context["form"]
        given = {name: value for name, value in form.initial.items() if value} | {"allow": "true"} | chosen
        reply = self.browser.post("/oauth/authorize", given, headers={"host": urlsplit(self.origin).netloc})
        return returned(reply)

    def token(self, **given):
        return self.http.post(f"{self.origin}/oauth/token", data={"client_id": self.client_id} | given)

    def exchange(self, code, **given):
        usual = {"grant_type": "authorization_code", "code": code, "redirect_uri": BACK, "code_verifier": VERIFIER}
        return self.token(**usual | given)

    def sign_in(self, asked=None, **chosen):
        return self.exchange(self.consent(asked, **chosen)["code"]).json()

    def refresh(self, tokens):
        return self.token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], scope="read write x")

    def caller(self, tokens):
        return Caller(self.http, self.origin, tokens["access_token"])

    def status(self, tokens):
        return self.caller(tokens).mcp("tools/list").status_code


def returned(reply):
    return dict(parse_qsl(urlsplit(reply.headers.get("Location", "")).query))


@pytest.fixture
def flow(lab):
    member("curator")
    with served(lab, "--no-jobs") as printed, httpx2.Client(trust_env=False, timeout=90) as http:
        yield Flow(http, origin_in(printed), member("editor"))


def test_a_client_finds_its_way_from_the_challenge_and_acts_as_an_assistant_in_the_chosen_vault(lab, flow):
    challenge = flow.http.post(f"{flow.origin}/mcp?vault=x", json={}).headers["WWW-Authenticate"]
    resource = flow.http.get(re.fullmatch(r'Bearer resource_metadata="(.*)"', challenge)[1]).json()
    server = flow.http.get(f"{resource['authorization_servers'][0]}/.well-known/oauth-authorization-server").json()
    assert (resource["resource"], server["code_challenge_methods_supported"]) == (f"{flow.origin}/mcp", ["S256"])
    Membership.objects.create(user=flow.user, vault=(second := ensure_vault("second")), role="editor")
    tokens = flow.sign_in({"scope": "offline_access", "resource": ""}, vault=second.id)
    flow.caller(tokens).tool("create_note", title="Run", body="Text.")
    note = Page.objects.get()
    assert (note.vault, note.author["kind"], note.author["client"]) == (second, "assistant", "Helper (OAuth)")
    assert flow.caller(tokens).request("POST", "/mcp?vault=default", {}).status_code == 404
    assert flow.caller(tokens).request("GET", "/api/v1/notes").status_code == 401
    assert not AccessToken.objects.filter(token=tokens["access_token"]).exists()
    assert flow.status({"access_token": token_of(flow.user)}) == 200
    for reading in (flow.sign_in(read_only="on"), flow.sign_in({"scope": "read"}, read_only="")):
        refreshed = flow.refresh(reading).json()
        assert flow.caller(refreshed).tool("create_note", title="No", body="x").startswith("READ_ONLY")
    Membership.objects.filter(user=flow.user).update(role="reader")
    assert flow.caller(tokens).tool("create_note", title="No", body="x").startswith("READ_ONLY")


def test_what_is_not_the_consented_request_is_refused(flow):
    for wrong in ({"code_verifier": "w" * 50}, {"redirect_uri": f"{BACK}2"}, {"resource": "https://other.invalid/mcp"}):
        assert flow.exchange(flow.consent()["code"], **wrong).status_code == 400
    code = flow.consent()["code"]
    assert [flow.exchange(code).status_code for _ in range(2)] == [200, 400]
    assert flow.ask(redirect_uri="https://other.invalid/").status_code == 400
    assert returned(flow.ask(resource="https://other.invalid/mcp"))["error"] == "invalid_target"
    assert returned(flow.ask(code_challenge=""))["error"] == "invalid_request"
    assert flow.consent({"code_challenge_method": "plain"})["error"] == "invalid_request"
    assert flow.consent(allow="")["error"] == "access_denied"
    assert flow.consent(vault=ensure_vault("closed").id) == {}
    assert flow.ask(approval_prompt="auto").status_code == 200
    assert flow.token(grant_type="client_credentials").json()["error"] == "unsupported_grant_type"
    for bad in ({"redirect_uris": ["http://other.invalid/"]}, {"redirect_uris": ["javascript:x"]}, {"grant_types": []}):
        assert flow.register(**bad).status_code == 400
    assert Token.objects.count() == 1
    tokens = flow.sign_in()
    AccessToken.objects.update(resource=["https://other.invalid/mcp"])
    assert flow.status(tokens) == 401


def test_a_grant_is_refreshed_until_it_is_revoked_or_its_member_leaves(lab, flow):
    first = flow.sign_in()
    AccessToken.objects.update(expires=timezone.now() - timedelta(seconds=1))
    attempts = FailedAttempt.objects.count()
    assert (flow.status(first), FailedAttempt.objects.count()) == (401, attempts)
    second = flow.refresh(first).json()
    assert flow.status(second) == 200
    assert (flow.refresh(first).status_code, flow.status(second)) == (400, 401)

    def by_the_client(tokens):
        flow.http.post(
            f"{flow.origin}/oauth/revoke", data={"client_id": flow.client_id, "token": tokens["refresh_token"]}
        )

    def under_tokens(tokens):
        assert "Helper (OAuth)" in flow.browser.get("/admin/tokens/").text
        flow.browser.post(f"/admin/tokens/{Token.objects.latest('id').id}/revoke/")

    def by_leaving(tokens):
        code = flow.consent()["code"]
        set_member(lab.person, flow.user, None)
        assert flow.exchange(code).status_code == 400

    for end in (by_the_client, under_tokens, by_leaving):
        tokens = flow.sign_in()
        assert flow.status(tokens) == 200
        end(tokens)
        assert (flow.status(tokens), flow.refresh(tokens).status_code) == (401, 400)
        assert not Token.objects.filter(revoked_at=None).exists()
