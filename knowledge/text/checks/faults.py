"""All that can be seen to be wrong with one sentence, given the texts that it rests on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge.messages import say
from knowledge.text.checks.names import unknown_names
from knowledge.text.checks.placement import figure_instead, misplaced_figures
from knowledge.text.checks.polarity import opposites
from knowledge.text.checks.reading import LONGEST_SOURCE, Doubt
from knowledge.text.figures import missing_figures
from knowledge.text.folding import clip

_MOST_OF_A_KIND = 3
_LONGEST_READ_CLOSELY = 2000


class Fault(NamedTuple):
    kind: str
    detail: str
    evidence: str = ""
    """What the source says at the place that the sentence seems to speak of."""


def faults_of(sentence: str, sources: Sequence[tuple[str, str]], *, cites: bool = True) -> Iterator[Fault]:
    """`sources` gives titles and texts."""
    titles, texts = zip(*sources, strict=True)

    is_read_closely = max(map(len, texts)) <= LONGEST_SOURCE

    def told(kind: str, detail: str, doubt: Doubt) -> Fault:
        return Fault(kind, detail, doubt.quote and source_says(titles[doubt.source], doubt.quote))

    def lacking(what: str, otherwise: str) -> str:
        return otherwise if cites else say("The likeliest source does not have {what}.", what=what)

    if missing := missing_figures(sentence, [*texts, *titles]):
        figures = ", ".join(missing[:10])
        fault = (
            say("{figures} are in none of the sources that it cites.", figures=figures)
            if missing[1:]
            else say("{figure} is in none of the sources that it cites.", figure=figures)
        )
        yield told(
            "figure-not-found",
            lacking(figures, fault),
            figure_instead(sentence, missing[0], texts) if is_read_closely else Doubt("", ""),
        )
    if len(sentence) > _LONGEST_READ_CLOSELY or not is_read_closely:
        return
    for doubt in [one for one in misplaced_figures(sentence, texts) if one.subject not in missing][:_MOST_OF_A_KIND]:
        fault = say("{figure} is in the source, but belongs to something else there.", figure=doubt.subject)
        yield told("figure-misplaced", fault, doubt)
    titled = [f"{text}\n\n{title}" for title, text in sources]
    for doubt in unknown_names(sentence, titled)[:_MOST_OF_A_KIND]:
        fault = say("{name} is named in none of the sources that it cites.", name=clip(doubt.subject, 60))
        yield told("name-not-found", lacking(clip(doubt.subject, 60), fault), doubt)
    for doubt in opposites(sentence, texts):
        yield told("opposite", say('It seems to say the opposite ("{word}").', word=doubt.subject), doubt)


def source_says(title: str, quote: str) -> str:
    return say('"{title}" says: "{quote}"', title=clip(title, 60), quote=quote)
