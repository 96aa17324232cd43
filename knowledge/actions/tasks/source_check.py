"""The judged stage of source check: each sentence beside its sources' best passages."""

from collections.abc import Sequence
from itertools import islice
from typing import Any
from uuid import UUID

from knowledge.actions.operation import Recorder
from knowledge.actions.tasks.answers import Item, by_index, items_of
from knowledge.actions.tasks.excerpts import Excerpt, distinct
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, submit
from knowledge.actor import Actor
from knowledge.messages import aside, join, say, term
from knowledge.models import Ruling, Task, TaskKind, Verdict
from knowledge.queries.knowledge import CitedText
from knowledge.queries.pages import get_pages
from knowledge.queries.source_check import CHECKED, CitedSources, Sentence, abstracts_read, check_pages, sentence_flags
from knowledge.refusals import Refusal
from knowledge.text.evidence import best_passages
from knowledge.text.folding import clip
from knowledge.text.language import language_of
from knowledge.text.quotes import locate_quote


def start_source_check(
    actor: Actor, page_ids: Sequence[str] = (), *, limit: int = 20, language: str = "", again: bool = False
) -> Task:
    """Up to `limit` sentences that have no verdict in force, from these pages or from any."""
    pages = get_pages(actor, page_ids) if page_ids else None
    if wrong := [page for page in pages or () if page.kind not in CHECKED]:
        raise Refusal(
            "NOT_KNOWLEDGE_PAGE",
            say("Claims, topics and Q&A pages are checked, not a {kind}.", kind=term(wrong[0].kind)),
        )
    waiting = (
        sentence
        for check in check_pages(actor, pages)
        if (sentences := [*check.unjudged, *(sentence for sentence, _ in check.verdicts if again)])
        for sources in [CitedSources(actor, [check.page])]
        for sentence in sentences
        if any(map(sources.text, sentence.source_ids))
    )
    chosen = list(islice(waiting, limit))
    if not chosen:
        raise Refusal(
            "NOTHING_TO_CHECK", "Every sentence that cites a readable source has a verdict. See list_source_check."
        )
    checked = list(dict.fromkeys(sentence.page for sentence in chosen))
    sources = CitedSources(actor, checked)
    data = [
        {
            "id": str(one.verdict_id),
            "page": str(one.page.id),
            "text": one.text,
            "sources": one.source_ids,
            "basis": sources.basis(one.source_ids),
            "flags": _flags(one, sources),
        }
        for one in chosen
    ]
    return open_task(
        actor,
        TaskKind.SOURCE_CHECK,
        _material(chosen, sources),
        language=language or language_of(" ".join(one.text for one in chosen)),
        rests_on=[*checked, *(cited.source for one in chosen for cited in _texts(sources, one.source_ids))],
        data={"sentences": data},
    )


def _texts(sources: CitedSources, source_ids: Sequence[str]) -> list[CitedText]:
    return [cited for source_id in source_ids if (cited := sources.text(source_id))]


def _flags(sentence: Sentence, sources: CitedSources) -> str:
    return " ".join(flag.detail for flag in sentence_flags(sentence, sources))


def _material(sentences: Sequence[Sentence], sources: CitedSources) -> str:
    best = [_best_excerpts(sentence, sources) for sentence in sentences]
    listed = list(enumerate(distinct([excerpt for excerpts in best for excerpt in excerpts]), start=1))
    lines = ["## Passages", *(f"P{number}. {excerpt}" for number, excerpt in listed)] if listed else []
    for index, (sentence, own) in enumerate(zip(sentences, best, strict=True), start=1):
        names = dict.fromkeys(f"P{number}" for one in own for number, excerpt in listed if excerpt.overlaps(one))
        lines += [
            f'\n## index {index}, from the {sentence.page.kind} "{clip(sentence.page.title, 100)}"',
            f"Sentence: {sentence.text}",
            f"Its passages, best first: {', '.join(names)}"
            if own
            else "No passage of its sources shares a word with it.",
        ]
        lines += abstracts_read(sources, sentence.source_ids)
        if flags := _flags(sentence, sources):
            lines.append(f"Flagged: {flags}")
    return "\n".join(lines).lstrip()


def _best_excerpts(sentence: Sentence, sources: CitedSources) -> list[Excerpt]:
    texts = _texts(sources, sentence.source_ids)
    # The passage that the writer quoted is the best lead, also where the source is in another language.
    leads = [cited.passage for cited in sentence.citations]
    leads += [evidence["span"] for evidence in sentence.page.details.get("evidence", ())]
    passages = best_passages(" ".join([sentence.text, *leads]), [cited.whole for cited in texts])
    return [Excerpt(texts[passage.source], passage.start, passage.end) for passage in passages]


def submit_source_check(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.SOURCE_CHECK, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    sentences = task.data["sentences"]
    sources = CitedSources(actor, get_pages(actor, (one["page"] for one in sentences)))
    answers = by_index(items_of(answer, "verdicts", "verdict", report.remarks), len(sentences))
    for repeat in (item for items in answers.values() for item in items[1:]):
        repeat.drop("", "an earlier verdict has its index")
    judged = (_verdict(items[0], sentences[index], sources) for index, items in sorted(answers.items()))
    verdicts = [verdict for verdict in judged if verdict]
    if not verdicts:
        raise invalid(*report.remarks, say("No sentence got a verdict."))

    def save(recorder: Recorder, report: Report) -> None:
        earlier = Verdict.objects.visible_to(actor).in_bulk([verdict.id for verdict in verdicts])
        for verdict in verdicts:
            verdict.version = earlier[verdict.id].version if verdict.id in earlier else 0
        recorder.operation.summary = say("Judge {count} sentence(s) against their sources", count=len(verdicts))
        recorder.save(*verdicts)
        counts = [
            say("{count} {ruling}", count=count, ruling=term(ruling))
            for ruling in Ruling.values
            if (count := sum(one.ruling == ruling for one in verdicts))
        ]
        report.lines.append(
            say(
                "Saved {saved} of {total} verdicts: {counts}.",
                saved=len(verdicts),
                total=len(sentences),
                counts=join(", ", counts),
            )
        )
        report.lines += [
            say(
                '{ruling}: "{sentence}"{id}',
                ruling=term(one.ruling),
                sentence=clip(one.statement, 120),
                id=aside(f" [noteId: {one.page_id}]"),
            )
            for one in verdicts
            if one.ruling != Ruling.SUPPORTED
        ]

    return save


def _verdict(item: Item, sentence: dict[str, Any], sources: CitedSources) -> Verdict | None:
    if not item.fields.get("verdict"):
        item.drop("", "it gives no verdict")
    if not (ruling := item.choice("verdict", Ruling.values)):
        return None
    verdict = Verdict(
        id=UUID(sentence["id"]), page_id=UUID(sentence["page"]), statement=sentence["text"], basis=sentence["basis"]
    )
    verdict.ruling, verdict.rationale = ruling, clip(item.text("rationale"), 1000)
    quote = item.text("quote")
    for cited in _texts(sources, sentence["sources"]):
        if span := locate_quote(cited.whole, quote):
            verdict.source_id, verdict.place = cited.source.source_id, cited.text.describe(span[0])
            verdict.quote = clip(cited.whole[span[0] : span[1]], 2000)
            break
    if not verdict.quote and ruling in (Ruling.SUPPORTED, Ruling.CONTRADICTED):
        why = "its quote is not in a source that the sentence cites" if quote else "it quotes nothing"
        item.remarks.append(f"Lowered {item.name} from {ruling} to unclear: {why}.")
        verdict.ruling = Ruling.UNCLEAR
        verdict.rationale = _with_notice(f"Lowered from {ruling}: {why}.", verdict.rationale)
    elif ruling == Ruling.SUPPORTED and sentence["flags"]:
        # It stands, because a figure that the writer calculated is flagged too.
        item.remarks.append(f"Saved {item.name} as supported, but its sentence stays flagged: {sentence['flags']}")
        verdict.rationale = _with_notice(f"Flagged all the same: {sentence['flags']}", verdict.rationale)
    return verdict


def _with_notice(notice: str, rationale: str) -> str:
    return f"{notice} The judge said: {rationale}" if rationale else notice
