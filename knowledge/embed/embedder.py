"""What every kind of embedding model offers."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from knowledge.text.model_tokens import estimate_tokens

Floats = NDArray[np.float32]

# Models differ in how alike they find unrelated texts, from about 0 to about 0.8. These show where this one stands.
_UNRELATED = (
    "The ferry leaves the harbour at noon.",
    "Quarterly taxes are due next month.",
    "Fold the egg whites into the batter.",
    "The goalkeeper saved a late penalty.",
    "Mitochondria produce most of a cell's energy.",
    "She tuned the violin before the concert.",
)
_RELATED_SHARE = 0.24


class ModelUnavailable(Exception):
    """The model cannot be loaded or did not answer. Search goes on by words."""


class Embedder:
    most_tokens = 512
    """What the model reads of one passage."""

    def tokens_in(self, passage: str) -> int:
        return estimate_tokens(passage)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        """One vector of unit length for each text."""
        raise NotImplementedError

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self.embed_passages([text])[0]
        return vector

    def reads(self, text: str) -> bool:
        """Whether the text is in a script that the model knows."""
        return True

    def understands(self, query: str) -> bool:
        """Whether the query has words for it. To nonsense it would still give a vector, and something is nearest."""
        return self.reads(query)

    @cached_property
    def baseline(self) -> float:
        vectors = self.embed_passages(_UNRELATED)
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())

    def closeness(self, share: float = _RELATED_SHARE) -> float:
        """The cosine that lies this share of the way from unrelated to identical."""
        return self.baseline + share * (1 - self.baseline)


def prefixes_for(model: str) -> tuple[str, str]:
    """What goes before a query and before a passage. The E5 family was trained with these words in front."""
    return ("query: ", "passage: ") if re.search(r"\be5\b", model.lower()) else ("", "")


def normalised(vectors: NDArray[np.floating]) -> Floats:
    unit: Floats = (vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)).astype(np.float32)
    return unit
