"""Which addresses a fetch may connect to."""

import os
import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address

from knowledge.messages import say

Resolver = Callable[[str, int], Sequence[str]]
"""From a host and a port to IP addresses. Raises OSError for an unknown host."""

# `is_global` passes some of these, depending on the patch release of Python.
_SPECIAL_IPV4 = (IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"))
# Mapped, compatible and NAT64 forms of IPv4 addresses all lie outside this range.
_GLOBAL_IPV6 = IPv6Network("2000::/3")
_ISATAP_MARKS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


FETCH_VALUES = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}
NOT_FETCHED_MESSAGE = say(
    'The page was not fetched, because fetching was off. To fetch it, choose "Read the text again" under Materials'
    " in the admin of a server without GRAPHIUM_FETCH=off."
)


def fetching_is_on() -> bool:
    """Whether GRAPHIUM_FETCH lets this process fetch web pages at all."""
    return FETCH_VALUES.get(os.environ.get("GRAPHIUM_FETCH", "").strip().lower() or "on", False)


def system_resolver(host: str, port: int) -> list[str]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(address: str) -> bool:
    """IPv4 wrapped in IPv6 never counts as public: a gateway could unwrap it into the private network."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if not parsed.is_global or parsed.is_multicast:
        return False
    if isinstance(parsed, IPv4Address):
        return not any(parsed in network for network in _SPECIAL_IPV4)
    return parsed in _GLOBAL_IPV6 and not (parsed.sixtofour or parsed.teredo or parsed.packed[8:12] in _ISATAP_MARKS)
