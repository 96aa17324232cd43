"""Patterns that are compiled when first used. One with a class of CJK letters takes up to 40 ms of a server's start."""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that each later use is a plain lookup.
        value = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
        return value


def compile_later(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Deferred(source, flags))
