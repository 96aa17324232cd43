"""Capturing a skill as a candidate, and a person's publishing or withdrawing it."""

from collections.abc import Sequence

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.graph.texts import rewrite, set_parts
from knowledge.actions.operation import operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actions.reasoning.capturing import summed_up
from knowledge.actions.reasoning.placing import NewNode, Placer, Tie
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Publication, State
from knowledge.queries.reasoning.items import Role, get_node
from knowledge.queries.work.skills import kept_skills
from knowledge.refusals import Refusal
from knowledge.text.skill_files import Skill


def capture_skill(
    actor: Actor, skill: Skill, provenance: Sequence[str], *, uid: str = "", file: str = "", retry: Retry | None = None
) -> Recorded:
    """A skill of this uid or name gets the new text. `provenance` has uids, and `file` names one that was pushed."""
    skill, ties = skill.checked(), [Tie(one, "DERIVED_FROM") for one in provenance]
    if not (ties or file):
        raise Refusal(
            "INVALID_ARGUMENT",
            "Say what the skill was learned from, in source_uid, work_uid, execution_uid or summarizes_uids.",
        )
    details = {"license": skill.license} | ({"pushed_from": file} if file else {})

    def write(draft: Draft) -> Ids:
        placer, namesake = Placer(draft), draft.view.stored(Entity).filter(type="Skill", name=skill.name).first()
        node = get_node(actor, uid, "Skill") if uid else namesake
        if namesake and namesake != node:
            raise Refusal("ALREADY_EXISTS", "Another skill has that name.")
        if node:
            texts = draft.view.observations([node])[node.id]
            rewrite(draft, node, "name", skill.name)
            for role, text in ((Role.SUMMARY, skill.description), (Role.CONTENT, skill.content)):
                set_parts(draft, node, role, [one for one in texts if one.role == role], text)
            draft.change(node, details=node.details | details)
            placer.tie(node, ties)
        else:
            node = placer.add(
                NewNode("Skill", skill.name, skill.description, skill.content, details=details, ties=ties)
            )
        return summed_up(draft, node) | {
            "standing": "candidate: this text reaches no agent until a person publishes it"
        }

    return record(actor, "capture", write, retry)


def publish_skill(actor: Actor, uid: str, seen_hash: str) -> Outcome:
    """`seen_hash` is of the text that the person read."""
    with operation(actor, "publish_skill") as recorder:
        [kept] = kept_skills(actor, [get_node(actor, uid, "Skill")])
        if kept.latest.hash != seen_hash:
            raise Refusal("VERSION_CONFLICT", "The skill has changed since you opened it. Read it again.")
        skill, row = kept.latest.checked(), kept.publication or Publication(skill=kept.node)
        others = Publication.objects.visible_to(actor).filter(
            name=skill.name, state=State.LIVE, skill__state=State.LIVE
        )
        if others.exclude(skill=kept.node).exists():
            raise Refusal("ALREADY_EXISTS", "Another skill has that name.")
        vars(row).update(vars(skill), state=State.LIVE)
        recorder.operation.summary = say("Publish the skill {names}", names=name_rows([skill.name]))
        recorder.save(row)
    return outcome_of(recorder)


def withdraw_skill(actor: Actor, uid: str) -> Outcome:
    with operation(actor, "withdraw_skill") as recorder:
        [kept] = kept_skills(actor, [get_node(actor, uid, "Skill")])
        if row := kept.publication:
            row.state, recorder.operation.summary = (
                State.ARCHIVED,
                say("Withdraw the skill {names}", names=name_rows([row.name])),
            )
            recorder.save(row)
    return outcome_of(recorder)
