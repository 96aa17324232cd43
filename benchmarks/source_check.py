"""How often the source check flags a changed figure, and how often its passages hold the labelled evidence.

Figures are picked, changed and converted by the patterns and factors below, which share nothing with the product.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from benchmarks.scratch import read_lines
from benchmarks.statement_checks import measure, share
from knowledge.text.evidence import best_passages
from knowledge.text.figures import missing_figures
from knowledge.text.notes import parse_note
from knowledge.text.statements import statements_of

ABSTRACTS_PER_SOURCE = 20
MOST_PASSAGES = 5
MOST_CHARACTERS = 2000

_ITEM = re.compile(r"^\d+\. (.+)$", re.MULTILINE)
_LABEL = re.compile(r"\[[\w ]+:: ((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_ANY_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# A number that opens a word and is not the start of a name such as 2-propanol or 3D.
_FIGURE = re.compile(r"(?<![^\s(~])\d+(?:\.\d+)?(?=[\s)%]|[.,;](?:\s|$)|$|-\d|(?:deg|°|h\b|min\b|m[Llg]\b|[gKM]\b))")
_REFERENCES = re.compile(r"\[[\d,\s–-]+\]|\b(?:Fig|Figure|Table|Refs?|refs?|Eq|Scheme|[Ss]tep|No)\.? ?\d+|\(\d\)")
# Each unit as the notes spell it: another unit, its factor and its offset.
_CONVERSIONS = {
    "degC": ("K", "1", "273.15"),
    "°C": ("K", "1", "273.15"),
    "K": ("°C", "1", "-273.15"),
    "h": ("min", "60", "0"),
    "hours": ("min", "60", "0"),
    "min": ("s", "60", "0"),
    "days": ("h", "24", "0"),
    "g": ("mg", "1000", "0"),
    "mg": ("g", "0.001", "0"),
    "mL": ("L", "0.001", "0"),
    "ml": ("cm³", "1", "0"),
    "mmol": ("mol", "0.001", "0"),
    "M": ("mmol/L", "1000", "0"),
    "nm": ("Å", "10", "0"),
    "mm": ("cm", "0.1", "0"),
    "MPa": ("bar", "10", "0"),
}
# Rates, ranges and series are left alone: converting one part of them would make the sentence false.
_CONVERTIBLE = re.compile(
    r"(?<![^\s(])(?<!\d, )(?<!\d and )(?<!\d or )(?<!\d to )(?<!\d [x~-] )(?<!\+/- )(?<!\+- )(?<!± )"
    rf"(\d+(?:\.\d+)?) ?({'|'.join(_CONVERSIONS)})(?=[\s),;.]|$)(?! ?/| per |[ .]\w+ ?-\d| -\d)"
)


def changed(sentence: str, note: str, chance: random.Random) -> str | None:
    """The sentence with one figure changed to a value whose digits stand nowhere in the note."""
    figures = list(_FIGURE.finditer(_REFERENCES.sub(lambda found: "_" * len(found[0]), sentence)))
    if not figures:
        return None
    figure = chance.choice(figures)
    taken = {Decimal(number) for number in _ANY_NUMBER.findall(note)}
    value = original = Decimal(figure[0])
    last_digit = Decimal(1).scaleb(-len(figure[0].partition(".")[2]))
    reach = max(3, int(original / last_digit / 2))
    while value in taken or value <= 0:
        value = original + chance.randint(-reach, reach) * last_digit
        reach += 1
    return f"{sentence[: figure.start()]}{value:f}{sentence[figure.end() :]}"


def converted(sentence: str) -> str | None:
    """The sentence with every simple quantity in another unit, temperatures rounded to the digits they had."""

    def in_other_unit(quantity: re.Match[str]) -> str:
        unit, factor, offset = _CONVERSIONS[quantity[2]]
        value = Decimal(quantity[1]) * Decimal(factor) + Decimal(offset)
        return f"{value.quantize(Decimal(quantity[1])) if Decimal(offset) else value.normalize():f} {unit}"

    result, count = _CONVERTIBLE.subn(in_other_unit, sentence)
    return result if count else None


def is_flagged(sentence: str, note: str) -> bool:
    """Each note is the only source there is, so whatever the page says is checked against it."""
    page = f"{sentence} [[source:note]]"
    return any(missing_figures(statement.text, [note]) for statement in statements_of(page, parse_note(page)))


def figure_trials(vault: Path, chance: random.Random) -> Iterator[tuple[str, str, bool]]:
    for file in sorted(vault.rglob("*.md")):
        note = file.read_text(encoding="utf-8")
        for item in _ITEM.findall(note):
            sentence = _LABEL.sub(r"\1", item)
            variants = {
                "changed": changed(sentence, note, chance),
                "unchanged": sentence if _ANY_NUMBER.search(sentence) else None,
                "converted": converted(sentence),
            }
            yield from ((kind, text, is_flagged(text, note)) for kind, text in variants.items() if text)


def evidence_trials(folder: Path, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """For each supported or contradicted claim, its split and whether a whole evidence sentence was handed over."""
    abstracts = list(read_lines(folder / "corpus.jsonl"))
    chance.shuffle(abstracts)
    source_of: dict[str, str] = {}
    span_of: dict[tuple[str, int], tuple[int, int]] = {}
    for first in range(0, len(abstracts), ABSTRACTS_PER_SOURCE):
        group, source = abstracts[first : first + ABSTRACTS_PER_SOURCE], ""
        for abstract in group:
            for position, sentence in enumerate(map(str.strip, abstract["sentences"])):
                span_of[abstract["_id"], position] = (len(source), len(source) + len(sentence))
                source += f"{sentence} "
            source += "\n\n"
        source_of |= {abstract["_id"]: source for abstract in group}
    for claim in read_lines(folder / "claims.jsonl"):
        if claim["label"] in ("supported", "contradicted"):
            sources = [source_of[claim["doc_id"]]]
            passages = best_passages(claim["claim"], sources, most=MOST_PASSAGES, characters=MOST_CHARACTERS)
            if len(passages) > MOST_PASSAGES or sum(one.end - one.start for one in passages) > MOST_CHARACTERS:
                raise SystemExit(f"The passages for claim {claim['id']} exceed the allowance.")
            evidence = [span_of[claim["doc_id"], position] for group in claim["evidence"] for position in group]
            yield claim["split"], any(one.start <= a and b <= one.end for one in passages for a, b in evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lab-vault and scifact-claims")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errors", action="store_true", help="print the sentences that were wrongly flagged or passed")
    parser.add_argument("--half", choices=("first", "second", "both"), default="second", help="the first was built on")
    parser.add_argument("--against", type=Path, help="another checkout, to time a save beside")
    options = parser.parse_args()
    vault, claims = options.data / "lab-vault" / "vault", options.data / "scifact-claims"
    if not vault.is_dir() or not claims.is_dir():
        parser.error(f"{options.data} must hold lab-vault/vault and scifact-claims")
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for kind, sentence, flagged in figure_trials(vault, random.Random(options.seed)):
        outcomes[kind].append(flagged)
        if options.errors and flagged != (kind == "changed"):
            print(f"{kind}: {sentence}")
    for kind, target in (("changed", "at least 98%"), ("unchanged", "at most 1%"), ("converted", "at most 1%")):
        print(f"lab-vault, {kind} sentences flagged: {share(outcomes[kind])}, target {target}")
    trials = list(evidence_trials(claims, random.Random(options.seed)))
    for split in ("train", "dev", "all"):
        found = [hit for own_split, hit in trials if split in (own_split, "all")]
        print(f"scifact-claims, {split}, evidence among the passages: {share(found)}, target at least 90%")
    for line in measure(options.data, options.half, options.against):
        print(line, flush=True)


if __name__ == "__main__":
    main()
