"""What a figure in prose is said of: an action, a material or a sample."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.text.checks.names import names_in
from knowledge.text.checks.reading import Reading, Span
from knowledge.text.checks.words import SMALL_WORDS, is_japanese, words_of
from knowledge.text.patterns import compile_later
from knowledge.text.prose.verbs import JAPANESE_ACTIONS, Form, verb_of
from knowledge.text.quantities import Quantity
from knowledge.text.tokens import terms
from knowledge.text.units import scale_of


class Tie(NamedTuple):
    """`own` is what the figure stands beside. `shared` adds what it may hold for as well."""

    own: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()


class _Mention(NamedTuple):
    start: int
    end: int
    words: frozenset[str]


def _stems(words: str) -> frozenset[str]:
    return frozenset(terms(words))


HOLDING = _stems("hold keep maintain leave let allow stand continue remain dwell") | {"保持", "維持", "放置", "静置"}
# These say that something was done, and not what.
_NO_ACTIONS = _stems(
    """
    using used carried performed conducted done do took take lasted lasting set resulting resulted following followed
    containing obtained according reported described involved required needed chosen applied flowing corresponding
    solution suspension composition concentration condition preparation duration ran run go get make made said stated
    noted specified employed sample being during morning evening listed given recorded labelled labeled called named
    proceeded occurred happened underwent subjected starting desired lined based speed seed ambient experiment
    equipment environment segment section fraction portion station position operation procedure process type
    """
)
_NOUNS = {"growth": "grow", "treatment": "treat", "reaction": "react", "hydrolysis": "hydrolyze", "addition": "add"}
_NOUNS |= {"pyrolysis": "pyrolyze", "reduction": "reduce", "ageing": "age", "dissolution": "dissolve"}
_WORD = compile_later(r"[A-Za-z]{3,}")
_ACTION_ENDING = compile_later(r"(?:[a-z]{2}ed|[a-z]{2}ing|ation|ition)$")
_BEFORE_ADJECTIVE = compile_later(r"\b(?:the|an?|of|in|with|as|into|each|this|these)[ -]$", re.IGNORECASE)
_STEP_NOUN = compile_later(r"\W{0,2}(?:step|stage|temp|time|duration|for\b|at\b|process|period)", re.IGNORECASE)
# As in `then stir` and `Hot-press`, and in `a 24 h anneal`.
_BEFORE_COMMAND_OR_NOUN = compile_later(r"(?:^|[,;:.)*\]]|\b(?:and|then|to|h|min))\W*(?:[A-Za-z]{3,6}-)?$")
_ACCOMPANYING = compile_later(r"\b(?:under|with|while|by|upon)(?: [a-z]+){0,2} $", re.IGNORECASE)
_JAPANESE_ACTION = compile_later(JAPANESE_ACTIONS)
_OF_ACTION = compile_later(r"(?: of)?(?: [a-z]+)? ")

_OPENING = compile_later(r"[(\[][^()\[\]]{0,80}$")
_TOKEN = compile_later(r"(?:[^\s,;:()]|[,:](?=\S)|(?<=[^\s(])\([^()\s]*\)|\([^()\s]*\)(?=[^\s,.;)]))+|\S")
_JAPANESE_AFTER = compile_later(r"\)? ?の([^、。をとにでがはへ]{1,24})")
_JAPANESE_BEFORE = compile_later(r"([^、。をとにでがはへ]{1,24})[をは( ]{0,2}$")
_CONTENTS = compile_later(r"[^#,.;]{0,40}?\b(?:solution|solvent|mixture|suspension) (?:containing|of)\b(.{0,120})")
_GROUP_AFTER = compile_later(
    r"\)? (?:with|in|on|for|among) ((?:(?!and |versus |vs|compared |than |but )[^\s,;(]+ ?){1,4})"
)
_LINKS = frozenset(["of", "the", "a", "an", "its"])
_COPULAS = frozenset(
    [
        "was",
        "were",
        "is",
        "are",
        "used",
        "added",
        "weighed",
        "amounted",
        "totalled",
        "to",
        "=",
        ":",
        "about",
        "approximately",
    ]
)
_LONGEST_NAME = 7


def action_tie(reading: Reading, figure: Quantity) -> Tie:
    sentence = reading.sentence_at(figure.start)
    actions = list(_actions(reading.text, sentence))
    if (own := _action_at(reading.text, actions, figure)) is None:
        return Tie()
    dimension = scale_of(figure.unit).dimension
    alike = (one for one in reading.figures_in(sentence) if one.unit and scale_of(one.unit).dimension == dimension)
    taken = {_action_at(reading.text, actions, one) for one in alike}
    taken |= {at - 1 for at in taken if at and actions[at].words <= HOLDING}
    words, at = set(actions[own].words), own
    # `sintered at 900 °C and held for 2 h`, and `dried under stirring at 80 °C`, are about the first verb too.
    while at and (
        actions[at].words <= HOLDING
        or _ACCOMPANYING.search(reading.text, max(0, actions[at].start - 40), actions[at].start)
    ):
        at -= 1
        words |= actions[at].words if at not in taken or actions[own].words <= HOLDING else set()
    shared = words.union(*(action.words for at, action in enumerate(actions) if at not in taken))
    if words <= HOLDING and sentence[0]:
        shared = shared.union(
            *(one.words for one in _actions(reading.text, reading.sentence_at(max(0, sentence[0] - 3))))
        )
    return Tie(frozenset(words), frozenset(shared))


def _actions(text: str, span: Span) -> Iterator[_Mention]:
    if is_japanese(text[span[0] : span[1]]):
        yield from (_Mention(*found.span(), frozenset([found[0]])) for found in _JAPANESE_ACTION.finditer(text, *span))
        return
    for found in _WORD.finditer(text, *span):
        word = found[0].lower()
        verb = verb_of(word)
        if not (verb or word in _NOUNS or _ACTION_ENDING.search(word)):
            continue
        before = text[max(span[0], found.start() - 12) : found.start()]
        may_be_no_verb = word.endswith("ed") or (verb and verb.form != Form.ING)
        if may_be_no_verb and _BEFORE_ADJECTIVE.search(before) and not _STEP_NOUN.match(text, found.end()):
            continue
        if verb and verb.form == Form.BASE and not _BEFORE_COMMAND_OR_NOUN.search(before):
            continue
        stems = _stems(_NOUNS.get(word) or (verb.lemma if verb else word))
        if not stems & _NO_ACTIONS and not text.startswith(" rate", found.end()):
            yield _Mention(*found.span(), stems)


def _action_at(text: str, actions: list[_Mention], figure: Quantity) -> int | None:
    """A Japanese verb follows its conditions, and so does the noun in `2 h of stirring`."""
    before = sum(action.start < figure.start for action in actions)
    if before == len(actions):
        return before - 1 if actions else None
    following = actions[before]
    if not text[following.start].isascii():
        return before - 1 if before and text.startswith(("温度", "時間", "は"), actions[before - 1].end) else before
    is_its_noun = following.start == figure.end + 1 or (
        text.startswith(" of ", figure.end) and _OF_ACTION.fullmatch(text, figure.end, following.start)
    )
    return before if is_its_noun or not before else before - 1


def material_tie(reading: Reading, figure: Quantity) -> Tie:
    start, end = reading.sentence_at(figure.start)
    others = [one for one in reading.figures_in((start, end)) if one.unit]
    text = reading.text[start:end]
    for one in others:
        text = text[: one.start - start] + "#" * (one.end - one.start) + text[one.end - start :]
    before, after = text[: figure.start - start], text[figure.end - start :]
    if is_japanese(text):
        found = _JAPANESE_AFTER.match(after) or _JAPANESE_BEFORE.search(before)
        own = words_of(found[1]) if found else frozenset()
    elif opening := _OPENING.search(before):
        own = _name_after(after) if after[:1] == " " else frozenset()
        own = own | _name_before(before[: opening.start()]) | _name_before(before[opening.start() + 1 :])
        own = own or _name_after(re.split(r"[)\]]", after, maxsplit=1)[-1])
    else:
        own = _name_after(after) or _name_before(before)
        # The volume of a solution holds for what is dissolved in it.
        if contents := _CONTENTS.match(after):
            return Tie(own, own | words_of(contents[1]))
    shared = words_of(text) if "respectively" in text or "それぞれ" in text or " each" in text else own
    return Tie(own, shared)


def _name_after(text: str) -> frozenset[str]:
    """`of dry ethanol`, past other figures and remarks in brackets."""
    words: list[str] = []
    depth = 0
    for token in _TOKEN.findall(text[:200]):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth < 0 or len(words) == _LONGEST_NAME or (not depth and _ends_name(token, words)):
            break
        if token not in _LINKS and "#" not in token and (words or not depth):
            words.append(token)
    return words_of(" ".join(words))


def _name_before(text: str) -> frozenset[str]:
    words: list[str] = []
    depth = 0
    for token in reversed(_TOKEN.findall(text[-200:])):
        depth += {")": 1, "(": -1}.get(token, 0)
        if not words and token in _COPULAS:
            continue
        if depth < 0 or len(words) == _LONGEST_NAME or (not depth and ("#" in token or _ends_name(token, []))):
            break
        words += [token] if token not in "()" else []
    return words_of(" ".join(reversed(words)))


def _ends_name(token: str, words: list[str]) -> bool:
    word = token.lower().rstrip(".")
    if word in _LINKS or token == "A" or (word == "containing" and bool(words)):
        return word == "containing"
    verb = verb_of(word)
    return (
        token in ",;:"
        or word in SMALL_WORDS
        or bool(verb and (verb.form == Form.ING or (words and verb.form == Form.PAST)))
    )


def group_tie(reading: Reading, figure: Quantity) -> Tie:
    """The words that follow it, as in `1.4% with the drug and 0.2% with placebo`."""
    found = _GROUP_AFTER.match(reading.text, figure.end, reading.sentence_at(figure.start)[1])
    words = words_of(found[1]) - {"group", "arm", "patient"} if found else frozenset()
    return Tie(words, words)


def sample_tie(reading: Reading, figure: Quantity) -> Tie:
    """The nearest name before it. In `A and B gave 1 and 2, respectively`, the one in its place."""
    sentence = reading.sentence_at(figure.start)
    names = list(names_in(reading.text, *sentence))
    alike = [one for one in reading.figures_in(sentence) if one.unit == figure.unit and not one.is_tolerance]
    every = frozenset(name.key for name in names)
    if re.search("respectively|それぞれ", reading.text[slice(*sentence)]):
        own = frozenset([names[alike.index(figure)].key]) if len(names) == len(alike) and figure in alike else every
        return Tie(own if own != every or len(every) == 1 else frozenset(), own)
    if not names:
        heading = reading.text.rfind("\n#", 0, figure.start)
        line_end = reading.text.find("\n", heading + 1)
        own = frozenset(name.key for name in names_in(reading.text, heading, line_end)) if heading >= 0 else every
        return Tie(own, own)

    def nearest(one: Quantity) -> str:
        after = next((name for name in names if name.start >= one.end), None)
        if after and re.fullmatch(r"\)? (?:for|in) (?:the )?", reading.text[one.end : after.start]):
            return after.key
        return next((name.key for name in reversed(names) if name.start < one.start), names[0].key)

    own = frozenset([nearest(figure)])
    return Tie(own, own | every - {nearest(one) for one in alike})
