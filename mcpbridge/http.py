"""MCP over streamable HTTP. Each request carries its token and its choices, so any web process can answer it."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.http.request import split_domain_port, validate_host
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from knowledge import limits
from knowledge.actions.throttle import authenticate
from knowledge.actor import Actor
from knowledge.api.errors import DATABASE_AWAY, error_body, headers_for, status_of
from knowledge.queries.access import token_actor
from knowledge.refusals import Refusal
from mcpbridge.management.options import toolsets_in
from mcpbridge.registry import choose_tools
from mcpbridge.server import build_server
from mcpbridge.threads import in_thread

# A file travels as base64, which some clients wrap into lines or escape.
_LARGEST_REQUEST = limits.TOOL_FILE_BYTES * 3 // 2
_OPTIONS = ("tools", "vault", "read_only")


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope)
    try:
        _check_host_and_origin(request)
        actor, server = await in_thread(lambda: _admit(request))
    except (Refusal, DatabaseError) as error:
        refusal = error if isinstance(error, Refusal) else DATABASE_AWAY
        await JSONResponse(error_body(refusal), status_of(refusal), headers_for(refusal))(scope, receive, send)
        return
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=_LARGEST_REQUEST
    )
    async with manager.run():
        await manager.handle_request({**scope, "actor": actor}, receive, send)


def _check_host_and_origin(request: Request) -> None:
    if not validate_host(split_domain_port(request.headers.get("host", ""))[0], settings.ALLOWED_HOSTS):
        raise Refusal("WRONG_HOST", "This server does not answer to that host. See GRAPHIUM_ALLOWED_HOSTS.")
    if origin := request.headers.get("origin"):
        named = [host for host in settings.ALLOWED_HOSTS if host != "*"]
        if not validate_host(split_domain_port(origin.partition("://")[2])[0], named):
            raise Refusal("FORBIDDEN", "Pages of that origin may not call this server. See GRAPHIUM_ALLOWED_HOSTS.")


def _admit(request: Request) -> tuple[Actor, Server[Any]]:
    token = authenticate(request.headers.get("authorization", ""), request.client.host if request.client else "")
    if token.acts_as_person:
        raise Refusal("FORBIDDEN", "That token acts as a person, which an assistant must not. Make an ordinary one.")
    options = request.query_params
    if options.keys() - _OPTIONS:
        raise Refusal("INVALID_ARGUMENT", f"The address takes only these options: {', '.join(_OPTIONS)}.")
    actor = token_actor(token, options.get("vault", ""))
    if options.get("read_only", "0").lower() not in ("0", "false", "no"):
        actor = replace(actor, read_only=True)
    return actor, _server(tuple(toolsets_in(options.get("tools", ""))), actor.read_only)


@lru_cache(maxsize=64)
def _server(toolsets: tuple[str, ...], read_only: bool) -> Server[Any]:
    def actor_for(context: Any) -> Actor:
        actor: Actor = context.request.scope["actor"]
        return actor

    return build_server(choose_tools(toolsets, read_only=read_only), actor_for)
