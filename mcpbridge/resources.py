"""The registry of MCP resources. A request carries all that it needs, so any process can answer any page."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mcp.shared.uri_template import UriTemplate

from knowledge.actor import Actor
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

PAGE_SIZE = 200


@dataclass(frozen=True)
class Listed:
    """One resource in a listing. The next page is asked for as what comes after its `position`."""

    uri: str
    name: str
    position: str
    title: str = ""


@dataclass(frozen=True, kw_only=True)
class ResourceKind:
    """Resources that share an RFC 6570 template. A template without variables is a single resource."""

    toolset: str
    name: str
    uri_template: str
    description: str
    mime_type: str
    read: Callable[..., str]
    """Takes the actor, and the template's variables by name."""
    list_after: Callable[[Actor, str, int], Sequence[Listed]] = lambda actor, position, limit: ()
    """Takes the actor, a position (empty at first) and the most to give."""

    @property
    def has_variables(self) -> bool:
        return UriTemplate.is_template(self.uri_template)


_registered: list[ResourceKind] = []


def register(kind: ResourceKind) -> None:
    """Call this from a module of the toolset's package."""
    _registered.append(kind)


def resources_of(toolsets: Iterable[str]) -> list[ResourceKind]:
    """Choosing a toolset's tools imports its modules, which registers its resources."""
    chosen = set(toolsets)
    return sorted((kind for kind in _registered if kind.toolset in chosen), key=lambda kind: kind.uri_template)


def list_resources(
    kinds: Sequence[ResourceKind], actor: Actor, cursor: str | None
) -> tuple[list[tuple[ResourceKind, Listed]], str | None]:
    """One page, and the cursor of the next if there is one."""
    first, position = _read_cursor(kinds, cursor) if cursor else (0, "")
    found: list[tuple[ResourceKind, Listed]] = []
    for kind in kinds[first:]:
        if kind.has_variables:
            found += [(kind, one) for one in kind.list_after(actor, position, PAGE_SIZE + 1 - len(found))]
        elif not position:
            found.append((kind, Listed(kind.uri_template, kind.name, position=kind.name)))
        if len(found) > PAGE_SIZE:
            kind, last = found[PAGE_SIZE - 1]
            return found[:PAGE_SIZE], base64.urlsafe_b64encode(f"{kind.uri_template} {last.position}".encode()).decode()
        position = ""
    return found, None


def read_resource(kinds: Sequence[ResourceKind], actor: Actor, uri: str) -> tuple[ResourceKind, str]:
    uri = storable(uri)
    for kind in kinds:
        if (variables := UriTemplate.parse(kind.uri_template).match(uri)) is not None:
            return kind, kind.read(actor, **{name: storable(str(value)) for name, value in variables.items()})
    known = ", ".join(kind.uri_template for kind in kinds)
    raise Refusal("NOT_FOUND", f"There is no resource {clip(uri, 200)!r}. Their addresses have the form {known}.")


def _read_cursor(kinds: Sequence[ResourceKind], cursor: str) -> tuple[int, str]:
    try:
        template, _, position = base64.urlsafe_b64decode(cursor).decode().partition(" ")
        return [kind.uri_template for kind in kinds].index(template), storable(position)
    except ValueError:
        raise Refusal("INVALID_ARGUMENT", "That cursor is not one of ours. List again without a cursor.") from None
