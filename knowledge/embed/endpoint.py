"""An OpenAI-compatible embeddings endpoint, named as `http://host/v1#model`."""

from collections.abc import Sequence

import numpy as np
import openai

from knowledge.embed.embedder import Embedder, Floats, ModelUnavailable, normalised, prefixes_for
from knowledge.embed.openai_client import isolated_client, reason_given

_BATCH = 32
_SECONDS_FOR_A_QUERY = 5
_BLAMES_THE_INPUT = (400, 413, 422)
_SHORTEST_PIECE = 200
_HARMLESS = "A short sentence."


class _InputRefused(ModelUnavailable):
    pass


class EndpointEmbedder(Embedder):
    def __init__(self, address: str, api_key: str) -> None:
        base_url, _, self._model = address.partition("#")
        self._client = isolated_client(base_url, api_key, timeout=120, retries=2)
        self._prefixes = prefixes_for(self._model)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return np.concatenate([self._embed(texts[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)])

    def embed_query(self, text: str) -> Floats:
        client = self._client.with_options(timeout=_SECONDS_FOR_A_QUERY, max_retries=0)
        vector: Floats = self._ask(client, [self._prefixes[0] + text])[0]
        return vector

    def _embed(self, texts: Sequence[str]) -> Floats:
        """A refused batch is halved until the text at fault stands alone, and that text is then read in halves."""
        try:
            return self._ask(self._client, [self._prefixes[1] + text for text in texts])
        except _InputRefused:
            # If this is refused too, the fault is not in the texts, and that is what the user must hear.
            nowhere = np.zeros_like(self._ask(self._client, [_HARMLESS]))
        if half := len(texts) // 2:
            return np.concatenate([self._embed(texts[:half]), self._embed(texts[half:])])
        if (half := len(texts[0]) // 2) < _SHORTEST_PIECE // 2:
            return nowhere
        return normalised(self._embed([texts[0][:half], texts[0][half:]]).sum(axis=0, keepdims=True))

    def _ask(self, client: openai.OpenAI, texts: Sequence[str]) -> Floats:
        try:
            answers = client.embeddings.create(
                model=self._model or "default", input=list(texts), encoding_format="float"
            ).data
            vectors = np.array(
                [answer.embedding for answer in sorted(answers, key=lambda answer: answer.index)], dtype=np.float32
            )
        except openai.APIStatusError as error:
            kind = _InputRefused if error.status_code in _BLAMES_THE_INPUT else ModelUnavailable
            raise kind(
                f"the embeddings endpoint answered {error.status_code}: {reason_given(error, client.api_key)}"
            ) from error
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            raise ModelUnavailable(f"the embeddings endpoint gave no vectors ({type(error).__name__})") from error
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise ModelUnavailable("the embeddings endpoint gave the wrong number of vectors")
        return normalised(vectors)
