"""The Symbol font, which draws Greek letters and signs at the codes of other characters."""

_LOWER_HALF = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_UPPER_HALF = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"

SYMBOLS = dict(enumerate(_LOWER_HALF, 0x20)) | dict(enumerate(_UPPER_HALF, 0xA0)) | {0xF1: "⟩", 0xF2: "∫"}
"""By code."""
PRIVATE_CODES = range(0xF020, 0xF100)
"""Windows moves the codes of every symbol font here."""


def as_drawn(text: str) -> str:
    """What the font shows for this text. A character outside its codes is drawn from another font, as itself."""
    return "".join(
        SYMBOLS.get(code & 0xFF, "\ufffd") if code in PRIVATE_CODES or 0x20 <= code <= 0xFF else chr(code)
        for code in map(ord, text)
    )
