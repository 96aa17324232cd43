"""Sentences that say the opposite of their source: another direction, or a negation more or less."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge.text.checks.reading import Doubt, Reading, Span, reading_of
from knowledge.text.checks.words import is_japanese, words_of
from knowledge.text.patterns import compile_later

# These turn a direction round, and are none by themselves.
_LACKING = r"loss|lack\w*|deficien\w+|deletion|depletion|knock-?(?:out|down)|ablation|silencing|absence"
_OPPOSITES = (
    (
        r"increas\w*|rises?|rose|risen|rising|rais\w+|higher|highest|greater|larger|more|elevat\w+|enhanc\w+"
        r"|promot(?:es?|ed|ing|ion)|boost\w*|up-?regulat\w+|augment\w*|stimulat\w+|activat(?:es|ed)|accelerat\w+|faster"
        r"|stronger|longer|prolong\w*|gain(?:s|ed)?|grew|grows|induc(?:es|ed)|facilitat\w+|positively|high"
        r"|増加|増大|上昇|促進|増え|上が|上げ|高(?=[いくかま])|大き[いくか]|強(?=[いくかま])|速[いくか]|長[いくか]",
        r"decreas\w*|falls?|fell|fallen|falling|lower\w*|lowest|less|fewer|smaller|reduc\w+|diminish\w*|declin\w+"
        r"|drop(?:s|ped)|impair\w*|inhibit(?:s|ed|ing|ion)?|suppress(?:es|ed|ing|ion)?|down-?regulat\w+"
        r"|attenuat\w+|slow\w*"
        r"|weak(?:er|en\w*)|shorte\w+|prevent\w*|block(?:s|ed)|repress(?:es|ed)"
        rf"|abolish\w*|abrogat\w+|negatively|low|{_LACKING}"
        r"|減少|低下|低減|抑制|阻害|減[っるりら]|下が|下げ|低(?=[いくかま])|小さ[いくか]|弱(?=[いくかま])|遅[いくか]|短[いくか]",
    ),
    (r"above|over(?= \d)|exceed\w*|以上", r"below|under(?= \d)|以下|未満"),
    # Whether more is better depends on what is measured.
    (r"improv\w+|better|改善|向上", r"wors\w+|deteriorat\w+|悪化|劣化"),
    (r"stable|安定", r"unstable|不安定"),
    (r"soluble|可溶", r"insoluble|不溶"),
    (r"dependent", r"independent"),
    (r"present", r"absent"),
    (r"effective", r"ineffective"),
    (r"n-type|n型", r"p-type|p型"),
    (r"endothermic|吸熱", r"exothermic|発熱"),
    (r"hydrophilic|親水", r"hydrophobic|疎水"),
)
_DIRECTION = compile_later(
    "(?<![A-Za-z])(?:"
    + "|".join(f"(?P<up{at}>{up})|(?P<down{at}>{down})" for at, (up, down) in enumerate(_OPPOSITES))
    + ")(?![A-Za-z])",
    re.IGNORECASE,
)
_NEGATION = compile_later(
    r"\b(?:[Nn]ot(?! only)|[Nn]o(?!\. ?\d)|[Nn]ever|[Nn]either|cannot|[Nn]one|fail(?:s|ed)? to"
    r"|unable to|unrelated|unaffected|unchanged)\b"
    r"|n['’]t\b|(?<!少)な(?:い|かった)|ません|(?<=[せれら])ず"
)
_CLAUSE_BREAK = compile_later(r"[;:] |,? (?:but|whereas|while|although|though|however|yet)\b|が、|一方")
_QUESTION = compile_later(
    r"\b(?:[Ww]hether|hypothes\w+|[Ii]f|[Ee]ffects? of .* in|[Tt]o (?:test|assess|determine))\b|\?|かどうか"
)
_THAN = compile_later(
    r"\b(?:than|[Cc]ompared (?:with|to)|relative to|versus)\b([^,;]*)|([^、はが]+)(?:より|に比べ)(?<!により)"
)
# A sentence with one of these may deny without a negation, or speak of the other end of a change.
_SAMENESS = compile_later(
    r"\b(?:similar|same|comparable|equal|constant|stable|resist|prevent|avoid|without|free|absen|lack|intact|remain|stay)"
    r"|同じ|同等|同程度|一定"
)
_BASELINE = compile_later(
    r"\b(?:before|without|un[a-z]{3,}ed|[Cc]ontrols?|placebo|pristine|initial|baseline)\b|前|無添加|未処理"
)
_BEFORE_QUOTATION = compile_later(
    r"\b(?:[Nn]o|[Nn]ot|[Nn]ever|[Nn]either|nor|cannot|[Ww]ithout|[a-z]+n['’]t)[*_]*\s+[*_]*$"
)
_AFTER_QUOTATION = compile_later(
    r"(?:され|でき|られ|[しれ]|[はがも](?:見|認め|観察さ|検出さ)ら?れ|で[はも]?|[はがも])?(?:ない|なかった|ず|せず|ません)"
)
_LEAST_SHARE = 0.5
_LEAST_WORDS = 2


class _Stance(NamedTuple):
    words: frozenset[str]
    directions: dict[int, list[tuple[bool, str]]]
    """By pair of opposites: whether each is the first of its pair, and how it is written."""
    negation: str
    denied: frozenset[str]
    """The words that the negation is about."""
    than: frozenset[str]
    rest: frozenset[str]
    """Its words outside what it compares with."""
    says_sameness: bool
    baselines: frozenset[str]


def _stance(text: str) -> _Stance:
    directions: dict[int, list[tuple[bool, str]]] = {}
    for found in _DIRECTION.finditer(text):
        group = str(found.lastgroup)
        directions.setdefault(int(group.lstrip("updown")), []).append((group.startswith("up"), found[0]))
    if all(re.fullmatch(_LACKING, word.lower()) for _, word in directions.get(0, ())):
        directions.pop(0, None)
    negation, than = _NEGATION.search(text), _THAN.search(text)
    denied = ""
    if negation and is_japanese(text):
        denied = re.split("[、がはもを](?=.*[一-鿿])", text[: negation.start()])[-1]
    elif negation:
        following = re.sub(r"\b(?:\w+ly|significant|detectable|visible|clear)\b", "", text[negation.end() :]).split()
        denied = next((word for word in following if words_of(word)), "")
    return _Stance(
        words_of(_NEGATION.sub(" ", _DIRECTION.sub(" ", text))),
        directions,
        negation[0] if negation else "",
        words_of(denied),
        words_of(than[1] or than[2] or "") if than else frozenset(),
        words_of(_THAN.sub(" ", text)),
        bool(_SAMENESS.search(text)),
        frozenset(_BASELINE.findall(_THAN.sub(" ", text).lower())),
    )


def opposites(sentence: str, sources: Sequence[str]) -> list[Doubt]:
    """At most one: where the places that match the sentence best all say the opposite."""
    said = _stance(sentence)
    if _CLAUSE_BREAK.search(sentence) or len(said.words) < _LEAST_WORDS:
        return []
    spoken = words_of(sentence)
    matches = [
        (len(said.words & theirs.words), position, reading, span, theirs)
        for position, reading in enumerate(map(reading_of, sources))
        for span, theirs in _clauses(reading, said.words)
    ]
    best = max((match[0] for match in matches), default=0)
    doubts = []
    for shared, position, reading, span, theirs in sorted(matches, key=lambda match: -match[0]):
        if shared < best - 1:
            break
        if subject := _opposed(said, spoken, theirs, words_of(reading.text[slice(*span)])):
            doubts += [Doubt(subject, reading.quote(span[0]), position, span[0])] if shared == best else []
        elif said.directions.keys() <= theirs.directions.keys() and (
            shared == best or said.directions or said.negation
        ):
            return []
    return doubts[:1]


def _clauses(reading: Reading, words: frozenset[str]) -> Iterator[tuple[Span, _Stance]]:
    """Those that have most of these words."""
    least = max(_LEAST_WORDS, _LEAST_SHARE * len(words))
    for (start, end), theirs in zip(reading.sentences, reading.sentence_words, strict=True):
        if len(words & theirs) >= least and end - start < 1000 and not _QUESTION.search(reading.text, start, end):
            breaks = [found.start() for found in _CLAUSE_BREAK.finditer(reading.text, start, end)]
            for span in zip([start, *breaks], [*breaks, end], strict=True):
                if len(words & (stance := _stance(reading.text[slice(*span)])).words) >= least:
                    yield span, stance


def _opposed(said: _Stance, spoken: frozenset[str], theirs: _Stance, written: frozenset[str]) -> str:
    """The word of the sentence, or the negation, in which it differs. Empty if it does not, or if that is unclear."""
    own, other = theirs.rest - theirs.than, theirs.than - theirs.rest
    if said.rest & other or said.than & own - said.rest:
        # It is about what the source compares with, so the same direction would be the wrong one.
        is_mirrored = said.rest & other and said.than & own and not (said.negation or theirs.negation)
        first, second = said.directions.get(0, []), theirs.directions.get(0, [])
        return first[0][1] if is_mirrored and len(first) == len(second) == 1 and first[0][0] == second[0][0] else ""
    if (said.than and theirs.than and not said.than & theirs.than) or said.baselines - theirs.baselines:
        return ""
    turned = [
        ours[-1][1]
        for pair, ours in said.directions.items()
        if (others := theirs.directions.get(pair))
        and _sign(ours) != _sign(others)
        # With more such words on one side, which of them answers to which is a guess.
        and (len(ours) == len(others) or {up for up, _ in ours}.isdisjoint(up for up, _ in others))
    ]
    if bool(said.negation) == bool(theirs.negation):
        return turned[0] if turned and not said.negation else ""
    is_about_it = said.denied & written if said.negation else theirs.denied & spoken
    is_same_way = all(pair in theirs.directions for pair in said.directions) and not turned
    return (
        (said.negation or theirs.negation)
        if is_about_it and is_same_way and not (theirs if said.negation else said).says_sameness
        else ""
    )


def _sign(directions: list[tuple[bool, str]]) -> bool:
    """Less of one thing giving less of another says what more of it giving more does."""
    return sum(not is_up for is_up, _ in directions) % 2 == 0


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text) or re.search(r"\b(?:without|absent|free|lacks?)\b", text))


def cut_negation(source: str, span: Span) -> str:
    """The sentence, if a quotation at `span` leaves out the negation that stands right beside it."""
    before = _BEFORE_QUOTATION.search(source, max(0, span[0] - 16), span[0])
    return reading_of(source).quote(span[0]) if before or _AFTER_QUOTATION.match(source, span[1]) else ""


# A frame's evidence is a few words, so only the plainest of them count.
_AGAINST = {
    "increases": (
        r"decreas|\bfell\b|\bfalls?\b|lower(?:ed|s)|reduc|declin|dropp|低下|減少",
        r"increas|\bro?i?se|rais|higher|上昇|増",
    ),
    "present": (r"\b(?:[Nn]o|not|absent|absence)\b|な(?:い|かった)", r"\b(?:but|only)\b"),
    "absent": (r"\b(?:present|detected|observed|seen)\b|検出された", r"\b(?:[Nn]o|not|never|none|without|free|lack)"),
    "gt": (
        r"(?:[<≤≦]|\b(?:below|under|less than|lower than|smaller than|at most|up to|no more than)) ?[-−~]?\d|以下|未満",
        r"(?:[>≥≧]|\b(?:above|over|(?<!no )more than|greater than|higher than|exceed\w*|at least)) ?[-−~]?\d|以上|超",
    ),
}
"""For a comparator, the words that speak against it and those that speak for it."""
_AGAINST |= {"decreases": _AGAINST["increases"][::-1], "ge": _AGAINST["gt"]}
_AGAINST |= dict.fromkeys(("lt", "le"), _AGAINST["gt"][::-1])


def contradicts_comparator(comparator: str, evidence: str) -> bool:
    """Whether a frame's quoted evidence has only the opposite of its comparator."""
    if comparator not in _AGAINST or (
        comparator not in ("present", "absent") and re.search(r"\bnot\b|no less", evidence)
    ):
        return False
    against, in_favour = (re.search(pattern, evidence) for pattern in _AGAINST[comparator])
    return bool(against and not in_favour)
