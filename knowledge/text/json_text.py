"""JSON as clients and models send it."""

import json
import re
from typing import Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

_NESTING = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_OPENING = re.compile(r"[\[{]")
_FENCE = re.compile(r"^```(?:json)?[ \t]*$", re.MULTILINE | re.IGNORECASE)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*[\]}])', re.DOTALL)


def read_json(text: str, what: str) -> Any:
    """Raises ValueError if it is not JSON."""
    _check_nesting(text, what)
    return json.loads(text)


def read_answer(text: str) -> Any:
    """The JSON in a model's reply, which may come in a code fence, among remarks, or with trailing commas."""
    _check_nesting(text, "The answer")
    text = re.sub(r"\A\s*<think>.*?</think>", "", text, flags=re.DOTALL)
    fence = None if _OPENING.match(text.lstrip()) else _FENCE.search(text)
    opening = _OPENING.search(text, fence.end() if fence else 0)
    if not opening:
        raise ValueError("it holds no JSON object")
    source = _TRAILING_COMMA.sub(lambda match: match[1] or "", text[opening.start() :])
    value, _ = json.JSONDecoder(strict=False, parse_constant=lambda name: None).raw_decode(source)
    return _storable(value)


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def _check_nesting(text: str, what: str) -> None:
    depth = 0
    for token in _NESTING.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > limits.NESTING:
            raise Refusal(
                "TOO_DEEP",
                say("{what} nests deeper than {nesting} levels. Flatten it.", what=what, nesting=limits.NESTING),
            )
