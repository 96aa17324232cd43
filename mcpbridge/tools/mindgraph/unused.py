"""Saying which arguments a call did not use. A tool with many actions accepts the arguments of them all."""

from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

from mcpbridge.arguments import PlainStamped
from mcpbridge.registry import Call, Handler, Reply
from mcpbridge.replies import as_json

# Hooks and habit add these to every call.
_ALWAYS_WELCOME = {
    *("agent_id", "invocation_context", "model", "session_id", "idempotency_key", "format", "max_output_chars"),
    *("session_uid", "lease_epoch", "expected_version"),
}
_read: ContextVar[set[str] | None] = ContextVar("read", default=None)


class Watched(PlainStamped):
    """An argument that was never looked at cannot have had an effect."""

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            if (read := _read.get()) is not None:
                read.add(name)
            return object.__getattribute__(self, name)


def telling_of_unused(handler: Handler) -> Handler:
    @wraps(handler)
    def telling(call: Call, args: Any) -> str | Reply:
        before = _read.set(read := set[str]())
        try:
            reply = handler(call, args)
        finally:
            _read.reset(before)
        fields, unread = type(args).model_fields, args.model_fields_set - read - _ALWAYS_WELCOME
        unused = sorted(fields[name].alias or name for name in unread if getattr(args, name) != fields[name].default)
        if not unused or not isinstance(args, Watched):
            return reply
        return replace(reply, text=_told(reply.text, unused)) if isinstance(reply, Reply) else _told(reply, unused)

    return cast(Handler, telling)


def _told(reply: str, unused: list[str]) -> str:
    if reply.startswith('{"'):
        return f'{reply[:-1]},"unused_arguments":{as_json(unused)}}}'
    head, gap, rest = reply.partition("\n")
    return f"{head} Not used by this call: {', '.join(unused)}.{gap}{rest}"
