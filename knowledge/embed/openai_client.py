import os

import openai

from knowledge.text.folding import clip

_NO_KEY = "none"


def isolated_client(base_url: str, api_key: str, *, timeout: float, retries: int) -> openai.OpenAI:
    # The client would add another program's keys, organisation and headers from these.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        os.environ.pop(name, None)
    return openai.OpenAI(base_url=base_url, api_key=api_key or _NO_KEY, timeout=timeout, max_retries=retries)


def reason_given(error: openai.APIStatusError, api_key: str) -> str:
    """The server's own words. Some servers repeat the key in them."""
    said = str(error.body.get("message") or error.message) if isinstance(error.body, dict) else error.message
    return clip(said if api_key in ("", _NO_KEY) else said.replace(api_key, "…"), 400)
