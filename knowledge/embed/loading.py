"""From the setting to a model: an endpoint, a folder, or a name on the Hugging Face hub."""

import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from knowledge.embed.embedder import Embedder, ModelUnavailable
from knowledge.embed.freeing import release_freed_memory

_WEIGHTS: tuple[str, ...] = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    "model.safetensors",
)
# The same network as the default model's, for machines that cannot run that one's ONNX weights.
_WITHOUT_ONNX = {"Xenova/all-MiniLM-L6-v2": "sentence-transformers/all-MiniLM-L6-v2"}
Finder = Callable[[str], Path | None]


def load_embedder(name: str, api_key: str = "") -> Embedder:
    # ONNX Runtime reports to Microsoft, and the hub's client to Hugging Face, unless these are set before they load.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    try:
        if name.startswith(("http://", "https://")):
            from knowledge.embed.endpoint import EndpointEmbedder

            embedder: Embedder = EndpointEmbedder(name, api_key)
        else:
            embedder = _local(name)
        embedder.closeness()
    except ModelUnavailable:
        raise
    except Exception as error:  # The runtime and the tokenizer raise bare Exceptions for damaged files.
        raise ModelUnavailable(f"{name} could not be loaded: {error}") from error
    release_freed_memory()
    return embedder


def has_onnx_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def _local(name: str) -> Embedder:
    from knowledge.embed.local import LocalEmbedder

    usable = _WEIGHTS
    if not has_onnx_runtime():
        name, usable = _WITHOUT_ONNX.get(name, name), ("model.safetensors",)
    folder = Path(name).expanduser()
    if folder.is_dir():
        finders: list[Finder] = [lambda file: folder / file if (folder / file).is_file() else None]
    else:
        # What is in the hub's cache is used without asking the network.
        finders = [lambda file: _cached(name, file), lambda file: _downloaded(name, file)]
    for find in finders:
        if (tokenizer := find("tokenizer.json")) and (weights := next(filter(None, map(find, usable)), None)):
            config = find("config.json") if weights.suffix == ".safetensors" else None
            if config or weights.suffix == ".onnx":
                pooling, limits = find("1_Pooling/config.json"), find("sentence_bert_config.json")
                return LocalEmbedder(name, tokenizer, weights, config, pooling, limits=limits)
    raise ModelUnavailable(
        f"{name} is no folder or hub model with tokenizer.json and weights, or the hub is out of reach"
        + ("" if has_onnx_runtime() else ". ONNX weights need onnxruntime, which is not installed")
    )


def _cached(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, file)
    return Path(found) if isinstance(found, str) else None


def _downloaded(name: str, file: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(name, file))
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, OSError):
        return None
