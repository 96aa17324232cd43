"""BERT's forward pass in numpy, for models that are published without ONNX weights. The alternative is torch."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from knowledge.embed.embedder import Floats, ModelUnavailable


class Bert:
    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise ModelUnavailable(f"a model of type {config.get('model_type')} needs ONNX weights")
        self._config = config
        self._weights = {
            name.removeprefix("bert."): values.astype(np.float32, copy=False)
            for name, values in load_file(weights).items()
        }

    def __call__(self, ids: NDArray[np.int64]) -> Floats:
        word, position, segment = (
            self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        states = self._norm("embeddings", word[ids] + position[: len(ids)] + segment[0])
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._dense(
                f"{layer}.attention.output.dense", self._attention(f"{layer}.attention.self", states)
            )
            states = self._norm(f"{layer}.attention.output", states + attended)
            widened = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._norm(f"{layer}.output", states + self._dense(f"{layer}.output.dense", widened))
        return states

    def _attention(self, name: str, states: Floats) -> Any:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            self._dense(f"{name}.{role}", states).reshape(len(states), heads, -1).transpose(1, 0, 2)
            for role in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 2, 1) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return (shares / shares.sum(axis=-1, keepdims=True) @ value).transpose(1, 0, 2).reshape(len(states), -1)

    def _dense(self, name: str, states: Floats) -> Any:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, states: Floats) -> Floats:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled = (states - states.mean(axis=-1, keepdims=True)) / spread
        result: Floats = scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return result


def _gelu(values: Floats) -> Any:
    """The usual tanh form, since numpy has no erf."""
    return 0.5 * values * (1 + np.tanh(0.7978845608 * (values + 0.044715 * values * values * values)))
