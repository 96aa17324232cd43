"""Finding the actions of a sentence: what it tells the reader to do, or reports as done."""

import re

from knowledge.text.patterns import compile_later
from knowledge.text.prose.verbs import Form, Kind, Verb, japanese_verbs_in, verb_of, verbs_in
from knowledge.text.tokens import COLOUR_CODE

_IS_JAPANESE = compile_later("[ぁ-ヿ一-鿿]")
_ADVERB = r"(?:[a-z]{3,}ly|then|next|now|first|also|again|just|further|afterwards?|always|never|please|well|not|all)"
_LEAD = (
    rf"(?:(?:{_ADVERB}|and|I|we|you|to|should|must|can|will|have|had"
    r"|air|flash|snap|quick|pulse|hot|ball|re|pre)[ ,-]+)"
)
_OPENING = compile_later(rf"[\W\d_]*+{_LEAD}{{0,4}}([a-z]+)(?![\w'’]|\.\w)", re.IGNORECASE)
_LEAD_IN = compile_later(
    r"\W*+(?:(?:after|before|once|when|while|if|for|in|on|at|to|using|with|under|during|from|following|meanwhile|as)\b"
    r"(?:[^,\n]|,\d){0,120},|[^:\n]{1,40}:)",
    re.IGNORECASE,
)
_PASSIVE = compile_later(
    rf"\b(?:(?P<past>was|were)|is|are|be|been) (?:{_ADVERB} ){{0,2}}"
    r"(?:(?:hot|cold|ball|air|freeze|arc|spin|re|pre)[ -])?(?P<verb>[a-z]+)",
    re.IGNORECASE,
)
# After these the opening word was a noun: `Sample 3 was…`, `Filter: 0.2 µm`, `Test results`.
_AFTER_NOUN = compile_later(
    r"[*_]*(?: ?[:=]|(?: \w+)? (?:is|are|was|were|has|had|looks?|seems?|shows?|showed)\b"
    r"| (?:of|results?|size|number)\b)"
)
_BEFORE_COMMAND = compile_later(rf"(?:^|[\n,;:.)*]|\b(?:and|{_ADVERB}|to|or|let|it|them))\W*$", re.IGNORECASE)
_BEFORE_ADJECTIVE = compile_later(r"\b(?:the|an?|of|in|with|as|into|each|[\d.]+ ?[a-zµμ]{1,3})[ -]$", re.IGNORECASE)
_MODIFIER = compile_later(r"\b(?:hot|cold|ball|air|freeze|arc|spin|flash|vacuum)[ -]$", re.IGNORECASE)
_LONGEST_SENTENCE = 2000


def main_action(sentence: str) -> Verb | None:
    """The verb of a command (`Add…`), of a log (`Added…`, `We added…`) or of a method (`… was added`)."""
    sentence = COLOUR_CODE.sub(lambda code: " " * len(code[0]), sentence[:_LONGEST_SENTENCE])
    if sentence.rstrip().endswith(("?", "？")):
        return None
    if _IS_JAPANESE.search(sentence):
        return _most_telling(list(japanese_verbs_in(sentence, 0, len(sentence))))
    lead_in = _LEAD_IN.match(sentence)
    for start in (0, lead_in.end()) if lead_in else (0,):
        opening = _OPENING.match(sentence, start)
        verb = opening and verb_of(opening[1])
        if opening and verb and not _AFTER_NOUN.match(sentence, opening.end()):
            return verb._replace(start=opening.start(1), end=opening.end())
    passives = [
        verb._replace(start=found.start("verb"), end=found.end())
        for found in _PASSIVE.finditer(sentence)
        if (verb := verb_of(found["verb"])) and verb.form in (Form.PAST, Form.EITHER)
        if found["past"] or verb.kind == Kind.BENCH
    ]
    return _most_telling(passives)


def actions_in(text: str, start: int, end: int) -> list[Verb]:
    """All of one sentence's actions, in order. `the dried powder` and `wash buffer` are none."""
    end = min(end, start + _LONGEST_SENTENCE)
    if _IS_JAPANESE.search(text, start, end):
        return list(japanese_verbs_in(text, start, end))
    actions = []
    for verb in verbs_in(text, start, end):
        before = text[max(start, verb.start - 20) : verb.start]
        if modifier := _MODIFIER.search(before):
            verb, before = verb._replace(start=verb.start - len(modifier[0])), before[: modifier.start()]
        is_verb = _BEFORE_COMMAND.search(before) if verb.form == Form.BASE else not _BEFORE_ADJECTIVE.search(before)
        if is_verb and verb.kind != Kind.ERRAND:
            actions.append(verb)
    return actions


def action_at(text: str, actions: list[Verb], offset: int) -> Verb | None:
    """The action that a value at `offset` belongs to. A Japanese verb follows its conditions."""
    before = [verb for verb in actions if verb.start <= offset]
    after = actions[len(before) :]
    if after and (not before or not text[after[0].start].isascii()):
        return after[0]
    return before[-1] if before else None


def _most_telling(verbs: list[Verb]) -> Verb | None:
    return next((verb for verb in verbs if verb.kind == Kind.BENCH), verbs[0] if verbs else None)
