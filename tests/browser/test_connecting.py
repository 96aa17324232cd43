import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth.models import User
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from knowledge.actions.vaults import ensure_vault
from knowledge.models import Token
from tests.lab import wait_until


def test_the_sdks_client_goes_from_a_401_through_sign_in_and_consent_to_a_tool_call(lab, chromium, shared_server):
    lab.enter_vault(ensure_vault("second", "Second lab"))
    lab.note("Run 7", "Sintered at 900 °C.")
    User.objects.create_superuser("ada", password="a long password")
    origin, opened = shared_server(lab), []

    async def open_url(url):
        opened.append(url)

    async def ask():
        http = httpx2.AsyncClient(auth=BrowserAuth("<b>Helper</b>", open_url=open_url), trust_env=False, timeout=60)
        with anyio.fail_after(90):
            async with Client(streamable_http_client(f"{origin}/mcp", http_client=http)) as client:
                return await client.list_tools(), await client.call_tool("search_notes", {"query": "sintered"})

    with start_blocking_portal() as portal, chromium.new_context() as context:
        answer, tab = portal.start_task_soon(ask), context.new_page()
        tab.goto(wait_until(lambda: opened or (answer.done() and answer.result()))[0])
        tab.locator("[name=username]").fill("ada")
        tab.locator("[name=password]").fill("a long password")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("heading", name='Let "<b>Helper</b>" work')).to_be_visible()
        assert [
            one["id"] for one in Axe().run(tab).response["violations"] if one["impact"] in ("serious", "critical")
        ] == []
        tab.get_by_label("Vault", exact=True).select_option(label="Second lab")
        tab.get_by_label("Read-only").check()
        tab.get_by_role("button", name="Allow").click()
        tools, found = answer.result(90)
    assert ("1. Run 7" in found.content[0].text, "create_note" in [one.name for one in tools.tools]) == (True, False)
    assert Token.objects.values_list("vault__slug", "read_only").get() == ("second", True)
