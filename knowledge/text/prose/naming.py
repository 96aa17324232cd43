"""Whether a value in the text is what a condition names: a `sintering temperature`, and not just any."""

from knowledge.text.amounts import BARE_NUMBER
from knowledge.text.conditions import Condition
from knowledge.text.prose.owners import ReadValue, kind_of
from knowledge.text.prose.verbs import Kind, japanese_verbs_in, verb_of
from knowledge.text.query import read_query
from knowledge.text.tokens import pieces, terms

# The unit says as much as these names do, so the text need not have them.
_GENERAL_NAMES = {
    "temperature": "temp 温度",
    "time": "duration period 時間",
    "pressure": "圧力",
    "speed": "rpm rcf force g rotation relative centrifugal centrifugation centrifuge spin 回転数 回転速度 遠心力",
    "mass": "weight amount 質量 重量 重さ 量",
    "volume": "amount 体積 容量 液量 量",
    "amount": "moles 物質量 量",
    "concentration": "molarity conc 濃度",
    "share": "concentration conc percentage percent 濃度 割合",
    "length": "size distance 長さ",
    "voltage": "potential 電圧",
    "current": "電流",
    "power": "出力 電力",
    "frequency": "周波数",
    "rate": "ramp heating speed 昇温速度",
    "flow": "rate 流量",
}


def qualifiers_of(condition: Condition) -> frozenset[str]:
    """The search terms of what the condition's name says beyond the kind of its unit."""
    name, kind = condition.qualified_name or condition.measure, kind_of(condition.dimension)
    general = [kind, *_GENERAL_NAMES.get(kind, "").split()] if condition.dimension != BARE_NUMBER.dimension else []
    for word in general:
        name = name if word.isascii() else name.replace(word, " ")
    words = " ".join(piece for piece in pieces(name) if piece not in general)
    return frozenset(read_query(words).words) if words else frozenset()


def is_called(value: ReadValue, qualifiers: frozenset[str], *, is_bare: bool) -> bool:
    """An action must be the value's own. Any other word may stand anywhere in its sentence."""
    wanted = qualifiers - set(terms(value.kind))
    if not wanted or is_bare:
        return not wanted
    if value.action and any(map(_is_action, wanted)):
        return wanted <= set(terms(value.action))
    return wanted <= set(terms(value.context))


def _is_action(term: str) -> bool:
    """A term is a stem, so it is tried with the endings that a stemmer takes off."""
    verbs = (verb_of(term + ending) for ending in ("ed", "ated", "ized"))
    return any(verb and verb.kind == Kind.BENCH for verb in verbs) or any(japanese_verbs_in(term, 0, len(term)))
