"""A vault with something for every screen, and the address of each."""

import io
from dataclasses import dataclass

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.materials import add_material
from knowledge.actions.notes import edit_note, set_state
from knowledge.management.commands.demo import SAMPLE_LAB
from knowledge.models import Material, Operation, Page, Proposal, State
from knowledge.queries.vaults import switches_of
from knowledge.text.labels import entity_id
from tests.extract.samples import pdf_bytes
from tests.lab import cite, claim, marker, markers

PASSAGE = "Tellurium evaporates above 850 K"


@dataclass
class Scene:
    note: Page
    paper: Material
    topic: Page
    twin: Page
    trashed: Page
    addresses: dict


def furnish(lab):
    import_folder(lab.person, SAMPLE_LAB)
    first, second = (Page.objects.get(title=f"CuGaTe2 run {number}") for number in (1, 2))
    pages = ["A fictional review of tellurides.", f"Hot pressing has a narrow window. {PASSAGE} in vacuum.", "The end."]
    paper = add_material(lab.person, io.BytesIO(pdf_bytes(pages)), "Tellurides.pdf", folder="Papers").material
    add_material(lab.person, io.BytesIO(b"%PDF-1.4 cut short"), "Damaged.pdf")
    lab.run_jobs()
    topic = lab.topic(
        "Hot pressing of CuGaTe2",
        f"Pressing at 823 K gave a single-phase pellet. {cite(first, 'The pellet is single-phase by XRD')}"
        f" Hotter pressing loses tellurium. {cite(paper, PASSAGE)}\n\n## Open questions\n\n"
        f"The pellet reached 99% of the theoretical density. {cite(first)}",
    )
    twin = lab.topic("CuGaTe2 hot pressing", f"Longer milling lowered the thermal conductivity. {cite(second)}")
    answer = marker("topicId", lab("save_answer", question="How long to mill?", answer=f"For 6 h. {cite(second)}"))
    drawn = lab.claims(
        second,
        claim("Longer milling lowers the thermal conductivity", evidenceSpan="The thermal conductivity fell to 1.1"),
        claim("Pressing stays below 850 K", claimRole=["decision"], evidenceSpan="keep pressing below 850 K"),
    )
    atom = {
        "title": "Each gain has a window",
        "body": "Pushed too far, it undoes itself.",
        "sourceConceptIds": markers("claimId", drawn),
    }
    review = lab("submit_insights", taskId=marker("taskId", lab("start_insight_task")), output={"atoms": [atom]})
    lab("submit_insight_review", taskId=marker("taskId", review), output={"fold": [], "relift": []})
    edit_note(lab.assistant, first.id, body=first.body.replace("300 rpm", "350 rpm"))
    lab(
        "revise_topic",
        topicId=str(twin.id),
        body=f"Longer milling cut the thermal conductivity at 700 K. {cite(second)}",
    )
    revision = Operation.objects.latest("number")
    trashed = lab.note("An old draft")
    set_state(lab.person, [trashed.id], State.TRASHED)
    mill = entity_id("tool", "planetary ball mill")
    lists = ("note", "topic", "answer", "claim", "insight", "material", "job", "operation", "proposal")
    addresses = {
        "home": "/admin/",
        "search": "/admin/find/?q=tellurium+pressing",
        **{f"{name}s": f"/admin/knowledge/{name}/" for name in lists},
        "notes-found": "/admin/knowledge/note/?q=pellet",
        "note": f"/pages/{first.id}/",
        "note-with-table": f"/pages/{second.id}/?quote=keep+pressing+below+850+K",
        "topic": f"/pages/{topic.id}/",
        "answer": f"/pages/{answer}/",
        "claim": f"/pages/{markers('claimId', drawn)[0]}/",
        "insight": f"/pages/{Page.objects.get(kind='insight').id}/",
        "material": f"/materials/{paper.id}/?quote={PASSAGE}",
        "note-add": "/admin/knowledge/note/add/",
        "note-edit": f"/admin/knowledge/note/{first.id}/change/",
        "material-add": "/admin/knowledge/material/add/",
        "material-edit": f"/admin/knowledge/material/{paper.id}/change/",
        "labelled": "/admin/labelled/",
        "runs": f"/admin/labelled/{mill}/",
        "check": "/admin/check/",
        "merge": f"/admin/merge/?page={topic.id}&page={twin.id}",
        "source-check": "/admin/source-check/",
        "operation": f"/admin/knowledge/operation/{revision.id}/change/",
        "proposal": f"/admin/knowledge/proposal/{Proposal.objects.get().id}/change/",
        "undo-client": "/admin/undo-client/?client=test-client&since=2020-01-01T00:00",
        "trash": "/admin/trash/",
        "tokens": "/admin/tokens/",
        "switches": f"/admin/knowledge/switches/{switches_of(lab.person).id}/change/",
        "members": "/admin/members/",
        "vaults": "/admin/knowledge/vault/",
        "users": "/admin/auth/user/",
    }
    return Scene(first, paper, topic, Page.objects.get(id=twin.id), trashed, addresses)
