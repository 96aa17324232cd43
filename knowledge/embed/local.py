"""A sentence model that runs in this process."""

import json
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from knowledge.embed.embedder import Embedder, Floats, normalised, prefixes_for
from knowledge.text.tokens import CJK

Network = Callable[[NDArray[np.int64]], Floats]
"""From one text's token ids to a vector for each token."""

_USUAL_TOKENS = 256
_JAPANESE = "試料を焼結した"
_CJK = re.compile(f"[{CJK}]")
_LATIN_WORD = re.compile(r"(?<![\w.])[A-Za-z][a-z]{2,}(?!\w)")
# A tokenizer that has never seen a word cuts it into pieces of one or two letters.
_LETTERS_PER_PIECE = 2.6
_THREADS = max(1, min(4, os.cpu_count() or 1))


class LocalEmbedder(Embedder):
    def __init__(
        self,
        name: str,
        tokenizer: Path,
        weights: Path,
        config: Path | None,
        pooling: Path | None,
        *,
        limits: Path | None = None,
    ) -> None:
        stated = json.loads(limits.read_text("utf-8")).get("max_seq_length") if limits else None
        self.most_tokens = stated or _USUAL_TOKENS
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, None
        self._tokenizer = settings.compile()
        if config:
            from knowledge.embed.bert import Bert

            self._network: Network = Bert(weights, json.loads(config.read_text(encoding="utf-8")))
        else:
            self._network = _onnx_network(weights)
        self._takes_first_token = bool(pooling and json.loads(pooling.read_text("utf-8")).get("pooling_mode_cls_token"))
        self._prefixes = prefixes_for(name)
        self._reads_japanese = _JAPANESE in self._tokenizer.decode(self._tokenizer.encode(_JAPANESE).ids).replace(
            " ", ""
        )

    def tokens_in(self, passage: str) -> int:
        return len(self._tokenizer.encode(self._prefixes[1] + passage))

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        # One text a run: padding would waste time, and in an int8 model would change the others' vectors.
        with ThreadPoolExecutor(_THREADS, thread_name_prefix="embed") as threads:
            return np.stack(list(threads.map(self._embed, (self._prefixes[1] + text for text in texts))))

    def embed_query(self, text: str) -> Floats:
        return self._embed(self._prefixes[0] + text)

    def reads(self, text: str) -> bool:
        return self._reads_japanese or len(_CJK.findall(text)) * 20 <= len(text)

    def understands(self, query: str) -> bool:
        if _CJK.search(query):
            return self._reads_japanese
        if not (words := _LATIN_WORD.findall(query)):
            # A formula or a number means just itself, and another script is the model's business.
            return self._reads_japanese and sum(letter.isalpha() and not letter.isascii() for letter in query) > 2
        pieces = self._tokenizer.encode(" ".join(words), add_special_tokens=False).ids
        return sum(map(len, words)) >= _LETTERS_PER_PIECE * len(pieces)

    def _embed(self, text: str) -> Floats:
        ids = list(self._tokenizer.encode(text).ids)
        # Only a query can be too long. It keeps the mark that ends a text.
        del ids[self.most_tokens - 1 : -1]
        states = self._network(np.array(ids, dtype=np.int64))
        return normalised(states[0] if self._takes_first_token else states.mean(axis=0))


def _onnx_network(weights: Path) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # The arena never gives back what the longest passage took.
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]
    output = [session.get_outputs()[0].name]

    def run(ids: NDArray[np.int64]) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Floats = session.run(output, {name: inputs[name][None] for name in wanted})[0]
        return states.reshape(-1, states.shape[-1])

    return run
