"""The client for an OpenAI-compatible endpoint. Nothing is sent anywhere unless GRAPHIUM_LLM_BASE_URL is set."""

from dataclasses import dataclass
from typing import Any

import openai
from django.conf import settings

from knowledge.actions.jobs import check_model_is_set
from knowledge.embed.openai_client import isolated_client
from knowledge.jobs.runner import TryAgain
from knowledge.messages import coded, say
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

# The client waits between these, for as long as a rate limit's Retry-After asks. Longer waits are the job's.
_QUICK_RETRIES = 2


@dataclass(frozen=True)
class Completion:
    text: str
    is_cut_off: bool


def complete(messages: list[Any], shape: dict[str, Any]) -> Completion:
    """Raises TryAgain for a fault that may pass, and Refusal for one that will not."""
    check_model_is_set()
    address, key = settings.GRAPHIUM_LLM_BASE_URL, settings.GRAPHIUM_LLM_API_KEY
    try:
        with isolated_client(address, key, timeout=settings.GRAPHIUM_LLM_TIMEOUT, retries=_QUICK_RETRIES) as client:
            response = _ask(client, messages, shape)
    except openai.APIConnectionError as error:
        raise TryAgain(coded("MODEL_UNAVAILABLE", error.message)) from error
    except openai.APIStatusError as error:
        answer = say(
            "The model's server answered {status}: {reply}", status=error.status_code, reply=_without_key(error.message)
        )
        if error.status_code in (408, 409, 429) or error.status_code >= 500:
            raise TryAgain(coded("MODEL_UNAVAILABLE", answer)) from error
        raise Refusal("MODEL_REFUSED", say("{answer} Check the GRAPHIUM_LLM_* settings.", answer=answer)) from error
    choices = getattr(response, "choices", None)
    if not choices or not getattr(choices[0], "message", None):
        raise Refusal("MODEL_REFUSED", "The reply is not a chat completion. GRAPHIUM_LLM_BASE_URL usually ends in /v1.")
    return Completion(choices[0].message.content or "", choices[0].finish_reason == "length")


def _ask(client: openai.OpenAI, messages: list[Any], shape: dict[str, Any]) -> Any:
    options: dict[str, Any] = {"model": settings.GRAPHIUM_LLM_MODEL, "messages": messages}
    if settings.GRAPHIUM_LLM_MAX_TOKENS:
        options["max_tokens"] = settings.GRAPHIUM_LLM_MAX_TOKENS
    held_to: Any = {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}
    try:
        return client.chat.completions.create(**options, response_format=held_to)
    except (openai.BadRequestError, openai.UnprocessableEntityError):
        # Not every server takes a schema, and the instructions give the shape too.
        return client.chat.completions.create(**options)


def _without_key(message: str) -> str:
    key = settings.GRAPHIUM_LLM_API_KEY
    return clip(message.replace(key, "…") if key else message, 400)
