"""Keeping a folder of SKILL.md files in step with the published skills. A file that was edited there is never lost."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from knowledge.actions.reasoning.recording import Recorded
from knowledge.actions.work.skills import capture_skill
from knowledge.actor import Actor, ActorKind
from knowledge.messages import say
from knowledge.models import Publication
from knowledge.queries.work.skills import KeptSkill, kept_skills
from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text
from knowledge.text.skill_files import LARGEST_CONTENT, Skill, SkillFile, as_file, read_skill_file

FILE_NAME = "SKILL.md"


def _read(file: Path) -> SkillFile:
    with file.open("rb") as stream, suppress(NotText):
        return read_skill_file(decode_text(stream.read(4 * LARGEST_CONTENT)).text)
    return SkillFile(Skill("", "", ""))


def pull_skills(actor: Actor, folder: Path) -> Iterator[tuple[str, str]]:
    """Each skill's name, and what became of its file. Agents read the folder, so a hidden skill counts as withdrawn."""
    published = {
        str(one.node.id): one for one in kept_skills(replace(actor, kind=ActorKind.ASSISTANT)) if one.published
    }
    ever = {str(one) for one in Publication.objects.visible_to(actor).values_list("skill", flat=True)}
    for file in sorted(folder.glob(f"*/{FILE_NAME}")):
        local = _read(file)
        current = published[local.uid].published if local.uid in published else None
        if local.uid in ever and (not current or current.name != file.parent.name):
            is_kept = local.is_edited or local.own_keys
            if not is_kept:
                file.unlink()
                with suppress(OSError):
                    file.parent.rmdir()
            yield file.parent.name, "withdrawn, but kept since it was edited here" if is_kept else "removed"
    for kept in published.values():
        yield _pull(kept, folder)


def _pull(kept: KeptSkill, folder: Path) -> tuple[str, str]:
    assert kept.published
    assert kept.publication
    skill, uid = kept.published.checked(), str(kept.node.id)
    file = folder / skill.name / FILE_NAME
    local, conflict = _read(file) if file.exists() else None, file.with_name(f"{FILE_NAME}.conflict")
    text = as_file(skill, uid, kept.publication.version, local.own_keys if local else "").encode()
    is_merging = conflict.exists() and _read(conflict).is_edited
    if local and local.skill.hash == skill.hash and (not local.uid or not local.is_edited):
        return skill.name, "unchanged"
    if local and local.uid == uid and local.pulled_hash == skill.hash:
        return skill.name, "edited here; push it to propose the change"
    if local and local.skill.hash != skill.hash and (local.uid != uid or local.is_edited):
        if is_merging:
            return (
                skill.name,
                f"changed on both sides; {conflict.name} has your edits, so move it away to get the published text",
            )
        conflict.write_bytes(text)
        return skill.name, f"changed on both sides; the published text is in {conflict.name}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text)
    if not is_merging or (local and _read(conflict).skill == local.skill):
        conflict.unlink(missing_ok=True)
    return skill.name, "updated" if local else "written"


def push_skill(actor: Actor, place: Path) -> Recorded:
    """`replaced` tells whether another text was waiting to be published."""
    local = _read(place / FILE_NAME if place.is_dir() else place)
    kept = kept_skills(actor)
    pinned = next((one for one in kept if str(one.node.id) == local.uid), None)
    if pinned and pinned.published and pinned.published.hash not in (local.pulled_hash, local.skill.hash):
        raise Refusal(
            "VERSION_CONFLICT",
            say(
                "Another text of {name} has been published since you pulled it. Pull, and carry your changes over"
                " to SKILL.md.conflict.",
                name=pinned.node.name,
            ),
        )
    pushed = capture_skill(
        actor, local.skill, [], uid=local.uid if pinned else "", file=f"{local.skill.name}/{FILE_NAME}"
    )
    former = pinned or next((one for one in kept if one.node.name == local.skill.name), None)
    return replace(pushed, ids=pushed.ids | {"replaced": bool(former and former.standing in ("candidate", "changed"))})
