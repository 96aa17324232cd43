"""Recording one node, a quotation, or a claim with its grounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.reasoning.placing import Answer, NewNode, Placer
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actions.tasks.protocol import text_for_task
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.reasoning.items import get_rows
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.quotes import locate_quote


@dataclass(frozen=True)
class Grounds:
    evidence: Sequence[NewNode] = ()
    warrant: NewNode | None = None
    argument: NewNode | None = None


def capture(actor: Actor, new: NewNode, answer: Answer | None = None, retry: Retry | None = None) -> Recorded:
    def write(draft: Draft) -> Ids:
        placer = Placer(draft)
        ids = summed_up(draft, placer.place(new, answer))
        if kept := ", ".join(placer.not_replaced):
            ids["remark"] = f"It was there already, and keeps its {clip(kept, 200)}. Give reuse_uid to replace them."
        return ids

    return record(actor, "capture", write, retry)


def capture_snippet(
    actor: Actor, new: NewNode, source_uid: str, answer: Answer | None = None, retry: Retry | None = None
) -> Recorded:
    """Words said to be from a note or material must be in it. Those from a Source node cannot be looked up."""
    [source] = get_rows(actor, [source_uid])
    words = ""
    if not isinstance(source, Entity):
        text = text_for_task(actor, source).whole()
        words = new.content or new.summary or new.label
        if not locate_quote(text, words):
            raise Refusal(
                "QUOTE_NOT_FOUND",
                say(
                    '"{words}" is not in "{title}". Give 6 or more of its characters, exactly, as content, or'
                    " capture an observation.",
                    words=clip(words, 80),
                    title=clip(source.title, 80),
                ),
            )
        new = replace(new, content=words, origin=source)

    def write(draft: Draft) -> Ids:
        placer = Placer(draft)
        node = placer.place(new, answer)
        placer.relate(node, get_rows(actor, [source_uid])[0], "EXTRACTED_FROM", quote=words)
        return summed_up(draft, node)

    return record(actor, "capture", write, retry)


def assert_claim(
    actor: Actor, claim: NewNode, grounds: Grounds, answer: Answer | None = None, retry: Retry | None = None
) -> Recorded:
    def write(draft: Draft) -> Ids:
        placer = Placer(draft)
        node = placer.place(claim, answer)
        evidence = [placer.attached(node, one) for one in grounds.evidence]
        for one in evidence:
            placer.relate(one, node, "SUPPORTS")
        argument = grounds.argument and placer.attached(node, grounds.argument)
        warrant = grounds.warrant and placer.attached(argument or node, grounds.warrant)
        if warrant:
            placer.relate(argument or node, warrant, "HAS_WARRANT")
        if argument:
            placer.relate(argument, node, "HAS_CONCLUSION")
            for one in evidence:
                placer.relate(argument, one, "HAS_PREMISE")
        return summed_up(draft, node) | {
            "claim_uid": str(node.id),
            "evidence_uids": [str(one.id) for one in evidence],
            "warrant_uid": warrant and str(warrant.id),
            "argument_uid": argument and str(argument.id),
        }

    return record(actor, "assert_claim", write, retry)


def summed_up(draft: Draft, node: Entity) -> Ids:
    names = name_rows([node.name])
    draft.summarise(say("Add to node {names}", names=names) if node.version else say("Add node {names}", names=names))
    return {"uid": str(node.id), "created": not node.version}
