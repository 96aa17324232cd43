import os

import openai


def isolated_client(base_url: str, api_key: str, *, timeout: float, retries: int) -> openai.OpenAI:
    # The client would add another program's keys, organisation and headers from these.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        os.environ.pop(name, None)
    return openai.OpenAI(base_url=base_url, api_key=api_key or "none", timeout=timeout, max_retries=retries)
