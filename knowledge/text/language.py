"""Which language a task's answer is to be written in."""

import re

from knowledge.text import tokens

NAMES = {"en": "English", "ja": "Japanese", "ko": "Korean", "": "the language of the material"}
_SCRIPTS = {"ja": re.compile("[ぁ-ヿ]"), "ko": re.compile("[가-힣]")}
_SAMPLE = 20_000


def language_of(text: str) -> str:
    """A key of `NAMES`. The empty one leaves the choice to the model."""
    sample = text[:_SAMPLE]
    words = re.findall(r"[A-Za-z]+", sample.lower())
    for code, script in _SCRIPTS.items():
        if len(script.findall(sample)) > len(words) / 2:
            return code
    return "en" if sum(word in tokens.STOP_WORDS and len(word) > 2 for word in words) * 20 > len(words) else ""
