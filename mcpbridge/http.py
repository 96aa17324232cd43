"""MCP over streamable HTTP. Each request carries its token and its choices, so any web process can answer it."""

import asyncio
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
from starlette.types import Message, Receive, Scope, Send

from knowledge import limits
from knowledge.actions.grants import find_grant
from knowledge.actions.throttle import authenticate, secret_in
from knowledge.actor import Actor, Role
from knowledge.api.errors import database_refusal, error_body, headers_for, status_of
from knowledge.models import Token, Vault
from knowledge.queries.access import find_access, roles_with, token_actor
from knowledge.refusals import Refusal
from mcpbridge.management.options import toolsets_in
from mcpbridge.registry import choose_tools
from mcpbridge.server import build_server
from mcpbridge.threads import in_refusing_thread, in_thread

# A file travels as base64, which some clients wrap into lines or escape.
_LARGEST_REQUEST = limits.TOOL_FILE_BYTES * 3 // 2
_OPTIONS = ("tools", "vault", "read_only")
_MOST_SERVERS = 64

_managers: dict[tuple[Server[Any], bool], tuple[asyncio.Task[None], asyncio.Future[StreamableHTTPSessionManager]]] = {}


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope)
    try:
        _check_host_and_origin(request)
        admitted = await in_thread(lambda: _admit(request))
        actor, server = admitted or await in_refusing_thread(lambda: _refuse(request))
    except (Refusal, DatabaseError) as error:
        refusal = error if isinstance(error, Refusal) else database_refusal(error)
        headers = headers_for(refusal)
        if "WWW-Authenticate" in headers:
            # This is how an OAuth client finds out where to sign in.
            metadata = request.url.replace(path="/.well-known/oauth-protected-resource/mcp", query="")
            headers["WWW-Authenticate"] += f' resource_metadata="{metadata}"'
        await JSONResponse(error_body(refusal), status_of(refusal), headers)(scope, receive, send)
        return
    scope = {**scope, "actor": actor}
    streams, receive = await _asks_for_progress(request, receive)
    if (server, streams) in _managers or len(_managers) < _MOST_SERVERS:
        await (await _running_manager(server, streams)).handle_request(scope, receive, send)
        return
    # Toolsets can be named in thousands of orders, and a manager that is kept is kept for good.
    async with (manager := _new_manager(server, streams)).run():
        await manager.handle_request(scope, receive, send)


async def _asks_for_progress(request: Request, receive: Receive) -> tuple[bool, Receive]:
    """Progress needs a stream of events, which costs more than plain JSON. The body that was read is handed on."""
    if request.method != "POST" or "text/event-stream" not in request.headers.get("accept", ""):
        return False, receive
    read = [await receive()]
    size = len(read[0].get("body", b""))
    while read[-1].get("more_body") and size <= _LARGEST_REQUEST:
        read.append(await receive())
        size += len(read[-1].get("body", b""))

    async def replay() -> Message:
        return read.pop(0) if read else await receive()

    return b'"progressToken"' in b"".join(one.get("body", b"") for one in read), replay


def _new_manager(server: Server[Any], streams: bool) -> StreamableHTTPSessionManager:
    return StreamableHTTPSessionManager(
        server, json_response=not streams, stateless=True, max_request_body_size=_LARGEST_REQUEST
    )


async def _running_manager(server: Server[Any], streams: bool) -> StreamableHTTPSessionManager:
    """It runs in a task of its own until the event loop ends, since it must outlive the request that started it."""

    async def keep_running(started: asyncio.Future[StreamableHTTPSessionManager]) -> None:
        async with (manager := _new_manager(server, streams)).run():
            started.set_result(manager)
            await asyncio.Event().wait()

    loop, known = asyncio.get_running_loop(), _managers.get((server, streams))
    if not known or known[0].done() or known[0].get_loop() is not loop:
        started = loop.create_future()
        known = _managers[server, streams] = (loop.create_task(keep_running(started)), started)
    return await asyncio.shield(known[1])


def _check_host_and_origin(request: Request) -> None:
    if not validate_host(split_domain_port(request.headers.get("host", ""))[0], settings.ALLOWED_HOSTS):
        raise Refusal("WRONG_HOST", "This server does not answer to that host. See GRAPHIUM_ALLOWED_HOSTS.")
    if origin := request.headers.get("origin"):
        named = [host for host in settings.ALLOWED_HOSTS if host != "*"]
        if not validate_host(split_domain_port(origin.partition("://")[2])[0], named):
            raise Refusal("FORBIDDEN", "Pages of that origin may not call this server. See GRAPHIUM_ALLOWED_HOSTS.")


def _admit(request: Request) -> tuple[Actor, Server[Any]] | None:
    """None for a bad token. Nothing of this is kept between requests, so a revocation holds at once."""
    if access := find_access(secret := secret_in(request.headers.get("authorization", ""))):
        return _choices(request, *access)
    grant = find_grant(secret, request.url.netloc)
    return _choices(request, grant, roles_with(grant)) if grant else None


def _refuse(request: Request) -> tuple[Actor, Server[Any]]:
    """Counts the bad token and raises, unless it has become good meanwhile."""
    token = authenticate(request.headers.get("authorization", ""), request.client.host if request.client else "")
    return _choices(request, token, roles_with(token))


def _choices(request: Request, token: Token, roles: dict[Vault, Role]) -> tuple[Actor, Server[Any]]:
    if token.acts_as_person:
        raise Refusal("FORBIDDEN", "That token acts as a person, which an assistant must not. Make an ordinary one.")
    options = request.query_params
    if options.keys() - _OPTIONS:
        raise Refusal("INVALID_ARGUMENT", f"The address takes only these options: {', '.join(_OPTIONS)}.")
    actor = token_actor(token, options.get("vault", ""), roles)
    if options.get("read_only", "0").lower() not in ("0", "false", "no"):
        actor = replace(actor, read_only=True)
    return actor, _server(tuple(toolsets_in(options.get("tools", ""))), actor.read_only)


@lru_cache(maxsize=_MOST_SERVERS)
def _server(toolsets: tuple[str, ...], read_only: bool) -> Server[Any]:
    def actor_for(context: Any) -> Actor:
        actor: Actor = context.request.scope["actor"]
        return actor

    return build_server(choose_tools(toolsets, read_only=read_only), actor_for)
