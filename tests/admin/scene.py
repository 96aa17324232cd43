"""A vault with something for every screen, and the address of each."""

import io
from dataclasses import dataclass

from knowledge.actions.graph.branches import create_branch
from knowledge.actions.graph.editing import set_row_state
from knowledge.actions.importing.folder import import_folder
from knowledge.actions.materials import add_material
from knowledge.actions.memory.storing import NewEntity, add_observations, remember
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.reasoning.capturing import capture
from knowledge.actions.reasoning.deciding import add_to_decision
from knowledge.actions.reasoning.placing import NewNode, Tie
from knowledge.actions.work.leases import claim_task
from knowledge.actions.work.planning import add_node
from knowledge.actions.work.skills import capture_skill
from knowledge.management.commands.demo import SAMPLE_LAB
from knowledge.management.sample_map import add_sample_map
from knowledge.management.sample_objects import add_sample_objects
from knowledge.models import Entity, Material, ObjectType, Observation, Operation, Page, Proposal, State, TimeSeries
from knowledge.queries.graph.view import Scope, page_reference
from knowledge.queries.vaults import switches_of
from knowledge.queries.work.tasks import Worker
from knowledge.text.labels import entity_id
from knowledge.text.skill_files import Skill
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
    entity: Entity
    forgotten: Entity


def fill_memory(lab, note):
    """Returns an entity with something of everything, one in the trash, and the operation that made the first."""
    scope = Scope(lab.assistant)

    def store(name, kind, observations=(), links=(), scope=scope):
        return remember(scope, NewEntity(name, kind, observations), links, force=True)

    store("Hot press", "equipment", ["Gotcha: its thermocouple reads 15 K low."])
    store("Tellurium loss", "concept", ["It begins above 850 K in vacuum."])
    links = [("Hot press", "uses"), ("Tellurium loss", "limited_by"), (page_reference(note.id), "recorded_in")]
    project = store("CuGaTe2 project", "project", ["The aim is a dense, single-phase pellet.", "Mill for 3 h."], links)
    store("Press at 823 K", "decision", ["Hotter pressing loses tellurium."], [("CuGaTe2 project", "decided_for")])
    add_observations(Scope(lab.person), [("CuGaTe2 project", ["The report is due in March."])])
    set_row_state(lab.person, Observation, Observation.objects.get(text="Mill for 3 h.").id, State.TRASHED)
    forgotten = store("Old furnace", "equipment").created[0]
    set_row_state(lab.person, Entity, forgotten.id, State.TRASHED)
    on_branch = Scope(lab.assistant, branch=create_branch(scope, "sps-trial")[0])
    store("Spark plasma sintering", "concept", links=[("Hot press", "replaces")], scope=on_branch)
    return project.created[0], forgotten, project.outcome.operation


def fill_reasoning(lab, note):
    """Returns a decision with options and grounds."""

    def store(kind, label, *ties, **fields):
        return capture(lab.assistant, NewNode(kind, label, ties=ties, **fields)).ids["uid"]

    goal = store("Goal", "Reach zT 1.0 at 873 K", summary="By the March report.", details={"salience": 0.9})
    store("OpenQuestion", "Why does longer milling stop helping?", Tie(goal))
    ties = Tie(goal, "PART_OF"), Tie(str(note.id), "INFORMED_BY")
    decision = store("Decision", "Which die for the next run", *ties, summary="Graphite wears.", details={"due": "May"})
    for label in ("Graphite again", "Tungsten carbide"):
        add_to_decision(lab.assistant, decision, NewNode("Option", label))
    return decision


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
    entity, forgotten, remembering = fill_memory(lab, first)
    on_map = add_sample_map(lab.person)
    decision = fill_reasoning(lab, first)
    node_added = Operation.objects.get(summary='Add node "Tellurium loss"')
    task = add_node(lab.assistant, NewNode("Task", "Fit the Seebeck curve")).ids["uid"]
    claim_task(Worker(lab.assistant, "default", "s"), task)
    skill = capture_skill(lab.assistant, Skill("fit-curves", "When fitting.", "Weigh the points."), [task]).ids["uid"]
    add_sample_objects(lab.person)
    data, series = Material.objects.get(name__endswith="transport.csv"), TimeSeries.objects.get()
    sample_type = ObjectType.objects.get().id
    mill = entity_id("tool", "planetary ball mill")
    lists = ("note", "topic", "answer", "claim", "insight", "material", "job", "operation", "proposal")
    addresses = {
        "home": "/admin/",
        "export": "/admin/export/",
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
        "material-reference": f"/materials/{paper.id}/reference/",
        "table": f"/tables/{data.id}/?sort=-%232&where=T+>+50+°C",
        "table-layout": f"/tables/{data.id}/layout/",
        "table-series": f"/tables/{data.id}/1/series/",
        "series": f"/admin/series/{series.id}/",
        "tasks": "/admin/tasks/",
        "skills": "/admin/skills/",
        "skill": f"/admin/skills/{skill}/",
        "objects": "/admin/objects/",
        "object": f"/admin/objects/{series.entity_id}/",
        "object-edit": f"/admin/objects/edit/{sample_type}/?name=CGT-2",
        "object-types": "/admin/knowledge/objecttype/",
        "object-type": f"/admin/knowledge/objecttype/{sample_type}/change/",
        "note-add": "/admin/knowledge/note/add/",
        "note-edit": f"/admin/knowledge/note/{first.id}/change/",
        "material-add": "/admin/knowledge/material/add/",
        "material-edit": f"/admin/knowledge/material/{paper.id}/change/",
        "start": "/admin/start/",
        "folders": "/admin/notes/folders/",
        "material-found": f"/materials/{paper.id}/?find=tellurium+tellurides",
        "memory-merge": f"/admin/memory/{entity.id}/merge/?into=Hot+press",
        "memory-branches": "/admin/memory/branches/",
        "labelled": "/admin/labelled/",
        "runs": f"/admin/labelled/{mill}/",
        "runs-by-words": "/admin/runs/?q=pellet",
        "memory": "/admin/memory/",
        "memory-found": "/admin/memory/?q=tellurium&branch=sps-trial",
        "memory-trash": "/admin/memory/trash/",
        "memory-graph": "/admin/memory/graph/",
        "memory-entity": f"/admin/memory/{entity.id}/",
        "memory-history": f"/admin/memory/{entity.id}/history/",
        "memory-add": "/admin/memory/new/",
        "memory-edit": f"/admin/memory/entity/{entity.id}/edit/",
        "memory-operation": f"/admin/knowledge/operation/{remembering.id}/change/",
        "maps": "/admin/maps/",
        "map": f"/admin/maps/{on_map.id}/",
        "map-edit": f"/admin/maps/{on_map.id}/edit/",
        "map-operation": f"/admin/knowledge/operation/{node_added.id}/change/",
        "goals": "/admin/reasoning/",
        "decisions": "/admin/reasoning/?tab=decisions",
        "reasoning-search": "/admin/reasoning/?tab=all&q=milling",
        "reasoning-node": f"/admin/reasoning/{decision}/",
        "reasoning-edit": f"/admin/reasoning/{decision}/edit/",
        "check": "/admin/check/",
        "merge": f"/admin/merge/?page={topic.id}&page={twin.id}",
        "source-check": "/admin/source-check/",
        "check-text": "/admin/check-text/",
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
    return Scene(first, paper, topic, Page.objects.get(id=twin.id), trashed, addresses, entity, forgotten)
