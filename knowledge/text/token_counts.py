"""How much of a model's context a text takes, without knowing the model."""


def tokens_in(text: str) -> int:
    """Four ASCII characters are a token, and any other character is one by itself, as in Japanese."""
    plain = len(text.encode("ascii", errors="ignore"))
    return -(-plain // 4) + len(text) - plain


def prefix_of_tokens(text: str, tokens: int) -> str:
    part = text[: tokens * 4]
    while (excess := tokens_in(part) - tokens) > 0:
        part = part[:-excess]
    return part
