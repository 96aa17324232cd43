"""An OpenAI-compatible embeddings endpoint, named as `http://host/v1#model`."""

from collections.abc import Sequence

import numpy as np
import openai

from knowledge.embed.embedder import Embedder, Floats, ModelUnavailable, normalised
from knowledge.embed.openai_client import isolated_client

_BATCH = 32
_SECONDS_FOR_A_QUERY = 5


class EndpointEmbedder(Embedder):
    def __init__(self, address: str, api_key: str) -> None:
        base_url, _, self._model = address.partition("#")
        self._client = isolated_client(base_url, api_key, timeout=120, retries=2)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return np.concatenate([self._ask(self._client, texts[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)])

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self._ask(self._client.with_options(timeout=_SECONDS_FOR_A_QUERY, max_retries=0), [text])[0]
        return vector

    def _ask(self, client: openai.OpenAI, texts: Sequence[str]) -> Floats:
        try:
            answers = client.embeddings.create(
                model=self._model or "default", input=list(texts), encoding_format="float"
            ).data
            vectors = np.array(
                [answer.embedding for answer in sorted(answers, key=lambda answer: answer.index)], dtype=np.float32
            )
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            raise ModelUnavailable(f"the embeddings endpoint gave no vectors ({type(error).__name__})") from error
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise ModelUnavailable("the embeddings endpoint gave the wrong number of vectors")
        return normalised(vectors)
