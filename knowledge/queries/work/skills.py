"""Skills: each one's latest text, and the text that a person has published."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Entity, Publication, State
from knowledge.models.graph import joined
from knowledge.queries.reasoning.items import Role, view_of
from knowledge.text.skill_files import Skill


@dataclass(frozen=True)
class KeptSkill:
    node: Entity
    latest: Skill
    publication: Publication | None
    """Also one that has been withdrawn."""

    @property
    def published(self) -> Skill | None:
        row = self.publication
        return Skill(row.name, row.description, row.content, row.license) if row and row.state == State.LIVE else None

    @property
    def standing(self) -> str:
        if published := self.published:
            return "published" if published.hash == self.latest.hash else "changed"
        return "withdrawn" if self.publication else "candidate"


def kept_skills(actor: Actor, nodes: Sequence[Entity] | None = None) -> list[KeptSkill]:
    view = view_of(actor)
    nodes = list(view.stored(Entity).filter(type="Skill").order_by("name", "position")) if nodes is None else nodes
    texts = view.observations(nodes)
    publications = {one.skill_id: one for one in Publication.objects.visible_to(actor).filter(skill__type="Skill")}

    def latest(node: Entity) -> Skill:
        description, content = (
            joined(one for one in texts[node.id] if one.role == role) for role in (Role.SUMMARY, Role.CONTENT)
        )
        return Skill(node.name, description, content, str(node.details.get("license", "")))

    return [KeptSkill(node, latest(node), publications.get(node.id)) for node in nodes]
