"""A skill, and the SKILL.md that holds one."""

import json
import re
from dataclasses import dataclass

import yaml

from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines
from knowledge.text.folding import digest, one_line
from knowledge.text.front_matter import read_front_matter

LARGEST_CONTENT = 64 * 1024
_NAME = re.compile(r"(?=.{1,64}\Z)(?!.*(?:claude|anthropic))[a-z0-9]+(?:-[a-z0-9]+)*")
_OWN_ENTRY = re.compile(r"(?m)^(?!(?:name|description|license|metadata):)\w[\w-]*:.*\n(?:(?:[ \t]|- ).*\n)*")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    content: str
    license: str = ""

    @property
    def hash(self) -> str:
        return digest(json.dumps([self.name, one_line(self.description), self.content.strip(), self.license]))

    def checked(self) -> "Skill":
        if not _NAME.fullmatch(self.name):
            raise Refusal(
                "INVALID_ARGUMENT",
                'A skill\'s name has 1 to 64 of a-z, 0-9 and inner hyphens, and neither "claude" nor "anthropic".',
            )
        if not 0 < len(self.description.strip()) <= 1024 or re.search(r"</?[A-Za-z][^<>]*>", self.description):
            raise Refusal("INVALID_ARGUMENT", "A skill's description has 1 to 1,024 characters, and no XML tags.")
        if not self.content.strip() or len(self.content.encode()) > LARGEST_CONTENT or len(self.license) > 500:
            raise Refusal("INVALID_ARGUMENT", "A skill needs content of up to 64 KiB, and may have a short licence.")
        return Skill(self.name, one_line(self.description), self.content.strip(), one_line(self.license))


@dataclass(frozen=True)
class SkillFile:
    skill: Skill
    uid: str = ""
    pulled_hash: str = ""
    own_keys: str = ""
    """The entries that its owner has added to the front matter, as written."""

    @property
    def is_edited(self) -> bool:
        return self.skill.hash != self.pulled_hash


def as_file(skill: Skill, uid: str, version: int, own_keys: str = "") -> str:
    """No key that grants a tool or runs a hook comes from the vault."""
    head = {"name": skill.name, "description": skill.description} | (
        {"license": skill.license} if skill.license else {}
    )
    metadata = {"graphium-uid": uid, "graphium-version": str(version), "graphium-content-hash": skill.hash}
    written = yaml.safe_dump({**head, "metadata": metadata}, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{written}{own_keys}---\n\n{skill.content}\n"


def read_skill_file(text: str) -> SkillFile:
    head = read_front_matter(text)
    pinned = dict(re.findall(r"""(?m)^\s+graphium-([\w-]+): *['"]?([\w-]+)""", text[: head.end]))
    skill = Skill(head.first("name"), head.first("description"), text[head.end :].strip(), head.first("license"))
    own_keys = "".join(_OWN_ENTRY.findall(unify_newlines(text[: head.end])))
    return SkillFile(skill, pinned.get("uid", ""), pinned.get("content-hash", ""), own_keys)
