"""How much of a model's context a text takes, where the model's own tokenizer is out of reach."""

import re

from knowledge.text.tokens import CJK

# A short Latin word, two letters of another alphabet, or one of anything else. Most tokenizers need a little less.
_PIECE = re.compile(rf"[A-Za-z]{{1,6}}|[{CJK}]|[^\W\d_A-Za-z{CJK}]{{1,2}}|\S")


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text))
