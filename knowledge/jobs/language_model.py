"""The client for an OpenAI-compatible endpoint. Nothing is sent anywhere unless GRAPHIUM_LLM_BASE_URL is set."""

from dataclasses import dataclass
from typing import Any

import openai
from django.conf import settings

from knowledge.actions.jobs import check_model_is_set
from knowledge.embed.openai_client import isolated_client, reason_given
from knowledge.jobs.runner import TryAgain
from knowledge.messages import coded, say
from knowledge.refusals import Refusal
from knowledge.text.model_tokens import estimate_tokens

# The client waits between these, for as long as a rate limit's Retry-After asks. Longer waits are the job's.
_QUICK_RETRIES = 2
_TOKENS_AROUND_A_MESSAGE = 8
_SMALLEST_CONTEXT = 512
_PADDING = " and so on" * 20


@dataclass(frozen=True)
class Completion:
    text: str
    is_cut_off: bool


def request_tokens() -> int:
    """The context, less what is kept free for the answer."""
    context: int = settings.GRAPHIUM_LLM_CONTEXT_TOKENS
    return context - min(int(settings.GRAPHIUM_LLM_MAX_TOKENS) or context // 4, context // 2)


def tokens_of(messages: list[Any]) -> int:
    return sum(estimate_tokens(message["content"]) + _TOKENS_AROUND_A_MESSAGE for message in messages)


def complete(messages: list[Any], shape: dict[str, Any]) -> Completion:
    """Raises TryAgain for a fault that may pass, and Refusal for one that will not."""
    check_model_is_set()
    address, key = settings.GRAPHIUM_LLM_BASE_URL, settings.GRAPHIUM_LLM_API_KEY
    try:
        with isolated_client(address, key, timeout=settings.GRAPHIUM_LLM_TIMEOUT, retries=_QUICK_RETRIES) as client:
            response = _ask(client, messages, shape, settings.GRAPHIUM_LLM_MAX_TOKENS)
            _check_all_was_read(client, messages, shape, _tokens_read(response))
    except openai.APIConnectionError as error:
        raise TryAgain(coded("MODEL_UNAVAILABLE", error.message)) from error
    except openai.APIStatusError as error:
        answer = say(
            "The model's server answered {status}: {reply}", status=error.status_code, reply=reason_given(error, key)
        )
        if error.status_code in (408, 409, 429) or error.status_code >= 500:
            raise TryAgain(coded("MODEL_UNAVAILABLE", answer)) from error
        raise Refusal("MODEL_REFUSED", say("{answer} Check the GRAPHIUM_LLM_* settings.", answer=answer)) from error
    choices = getattr(response, "choices", None)
    if not choices or not getattr(choices[0], "message", None):
        raise Refusal("MODEL_REFUSED", "The reply is not a chat completion. GRAPHIUM_LLM_BASE_URL usually ends in /v1.")
    return Completion(choices[0].message.content or "", choices[0].finish_reason == "length")


def _ask(client: openai.OpenAI, messages: list[Any], shape: dict[str, Any], most_tokens: int) -> Any:
    options: dict[str, Any] = {
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}
    }
    if most_tokens:
        options["max_tokens"] = most_tokens
    while True:
        try:
            return client.chat.completions.create(model=settings.GRAPHIUM_LLM_MODEL, messages=messages, **options)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # OpenAI's reasoning models refuse the old name. Local servers would pass over the new one in silence.
            if "max_tokens" in options and "max_completion_tokens" in error.message:
                options["max_completion_tokens"] = options.pop("max_tokens")
            # Not every server takes a schema, and the instructions give the shape too.
            elif not options.pop("response_format", None):
                raise


def _tokens_read(response: Any) -> int:
    count = getattr(getattr(response, "usage", None), "prompt_tokens", None)
    return count if isinstance(count, int) else 0


def _check_all_was_read(client: openai.OpenAI, messages: list[Any], shape: dict[str, Any], read: int) -> None:
    """Ollama drops what does not fit, and says nothing. If a longer request counts no more, that has happened."""
    sent = tokens_of(messages)
    is_round = (read + 16) % _SMALLEST_CONTEXT < 32
    if read < _SMALLEST_CONTEXT - 16 or not (is_round or read < 0.45 * sent):
        return
    longer = [*messages[:-1], messages[-1] | {"content": messages[-1]["content"] + _PADDING}]
    if _tokens_read(_ask(client, longer, shape, 16)) <= read:
        raise Refusal(
            "MODEL_CONTEXT",
            say(
                "The model read only {read} of about {sent} tokens, so its answer was not used. Give it a larger"
                " context, or set GRAPHIUM_LLM_CONTEXT_TOKENS to the one that it has.",
                read=read,
                sent=sent,
            ),
        )
