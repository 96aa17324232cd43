"""The judged stage of source check: each sentence beside its sources' best passages."""

from collections.abc import Sequence
from itertools import islice
from typing import Any
from uuid import UUID

from knowledge.actions.operation import Recorder
from knowledge.actions.tasks.answers import Item, by_index, items_of
from knowledge.actions.tasks.protocol import Report, Saving, invalid, open_task, submit
from knowledge.actor import Actor
from knowledge.models import Ruling, Task, TaskKind, Verdict
from knowledge.queries.knowledge import CitedText
from knowledge.queries.pages import get_pages
from knowledge.queries.source_check import CHECKED, CitedSources, Sentence, check_pages
from knowledge.refusals import Refusal
from knowledge.text.evidence import best_passages
from knowledge.text.folding import clip, one_line
from knowledge.text.language import language_of
from knowledge.text.quotes import locate_quote


def start_source_check(
    actor: Actor, page_ids: Sequence[str] = (), *, limit: int = 20, language: str = "", again: bool = False
) -> Task:
    """Up to `limit` sentences that have no verdict in force, from these pages or from any."""
    pages = get_pages(actor, page_ids) if page_ids else None
    if wrong := [page for page in pages or () if page.kind not in CHECKED]:
        raise Refusal("NOT_KNOWLEDGE_PAGE", f"Claims, topics and Q&A pages are checked, not a {wrong[0].kind}.")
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
    material = "\n\n".join(_section(index, sentence, sources) for index, sentence in enumerate(chosen, start=1))
    data = [
        {
            "id": str(one.verdict_id),
            "page": str(one.page.id),
            "text": one.text,
            "sources": one.source_ids,
            "basis": sources.basis(one.source_ids),
        }
        for one in chosen
    ]
    return open_task(
        actor,
        TaskKind.SOURCE_CHECK,
        material,
        language=language or language_of(" ".join(one.text for one in chosen)),
        rests_on=[*checked, *(cited.source for one in chosen for cited in _texts(sources, one.source_ids))],
        data={"sentences": data},
    )


def _texts(sources: CitedSources, source_ids: Sequence[str]) -> list[CitedText]:
    return [cited for source_id in source_ids if (cited := sources.text(source_id))]


def _section(index: int, sentence: Sentence, sources: CitedSources) -> str:
    texts = _texts(sources, sentence.source_ids)
    # The passage that the writer quoted is the best lead, also where the source is in another language.
    leads = [cited.passage for cited in sentence.citations]
    leads += [evidence["span"] for evidence in sentence.page.details.get("evidence", ())]
    lines = [
        f'## index {index}, from the {sentence.page.kind} "{clip(sentence.page.title, 100)}"',
        f"Sentence: {sentence.text}",
    ]
    for passage in best_passages(" ".join([sentence.text, *leads]), [cited.whole for cited in texts]):
        cited = texts[passage.source]
        where = f'"{clip(cited.source.title, 60)}" (id: {cited.source.source_id}, {cited.text.describe(passage.start)})'
        lines.append(f"- In {where}: {one_line(cited.whole[passage.start : passage.end])}")
    return "\n".join(lines if lines[2:] else [*lines, "No passage of its sources shares a word with it."])


def submit_source_check(actor: Actor, task_id: str | UUID, output: str) -> Report:
    return submit(actor, task_id, TaskKind.SOURCE_CHECK, output, _check)


def _check(actor: Actor, task: Task, answer: Any, report: Report) -> Saving:
    sentences = task.data["sentences"]
    sources = CitedSources(actor, get_pages(actor, (one["page"] for one in sentences)))
    answers = by_index(items_of(answer, "verdicts", "verdict", report.remarks), len(sentences))
    judged = (_verdict(items[0], sentences[index], sources) for index, items in sorted(answers.items()))
    verdicts = [verdict for verdict in judged if verdict]
    if not verdicts:
        raise invalid(*report.remarks, "No sentence got a verdict.")

    def save(recorder: Recorder, report: Report) -> None:
        earlier = Verdict.objects.visible_to(actor).in_bulk([verdict.id for verdict in verdicts])
        for verdict in verdicts:
            verdict.version = earlier[verdict.id].version if verdict.id in earlier else 0
        recorder.operation.summary = f"Judge {len(verdicts)} sentence(s) against their sources"
        recorder.save(*verdicts)
        counts = [
            f"{count} {ruling}" for ruling in Ruling.values if (count := sum(one.ruling == ruling for one in verdicts))
        ]
        report.lines.append(f"Saved {len(verdicts)} of {len(sentences)} verdicts: {', '.join(counts)}.")
        report.lines += [
            f'{one.ruling}: "{clip(one.statement, 120)}" [noteId: {one.page_id}]'
            for one in verdicts
            if one.ruling != Ruling.SUPPORTED
        ]

    return save


def _verdict(item: Item, sentence: dict[str, Any], sources: CitedSources) -> Verdict | None:
    if not (ruling := item.choice("verdict", Ruling.values)):
        item.drop("", "it gives no verdict")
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
            return verdict
    if ruling in (Ruling.SUPPORTED, Ruling.CONTRADICTED):
        item.remarks.append(
            f"Lowered {item.name} from {ruling} to unclear: its quote is not in a source that the sentence cites."
        )
        verdict.ruling = Ruling.UNCLEAR
    return verdict
