"""Random arguments for the typed reasoning tools. Each call takes one of its tool's actions."""

import json
from contextlib import suppress

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.objects.editing import type_values
from knowledge.actions.objects.types import load_types
from knowledge.actions.reasoning import capturing, deciding
from knowledge.actions.reasoning.placing import NewNode, Tie
from knowledge.actions.time_series import add_points, create_series
from knowledge.actions.vaults import set_switches
from knowledge.actions.work.planning import add_node
from knowledge.actions.work.skills import capture_skill, publish_skill
from knowledge.models import Entity, ObjectType, Observation, Page, Proposal, Relation
from knowledge.queries.reasoning.searching import Search
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.work.tasks import Work
from knowledge.text.skill_files import Skill
from mcpbridge.registry import tools_of
from tests.lab import cite, claim
from tests.mindgraph.mind import drawn
from tests.tools import generators


class Generators(generators.Generators):
    feeders = ("mindgraph_capture", "mindgraph_reason", "mindgraph_commit") * 3 + (
        "mindgraph_ingest",
        "mindgraph_plan",
        "mindgraph_plan",
    )

    def furnish(self):
        person = self.lab.person

        def persons(kind, label, *ties):
            return capturing.capture(person, NewNode(kind, label, "Mine.", details={"salience": 0.9}, ties=ties)).ids[
                "uid"
            ]

        notes = [Tie(str(note.id), "HAS_DOCUMENT") for note in Page.objects.filter(kind="note")]
        self.project = persons("Project", "Firing", *notes)
        self.goal = persons("Goal", "Dense quartz", Tie(self.project, "PART_OF"))
        self.decision = persons("Decision", "Which kiln", Tie(self.goal))
        chosen = [
            deciding.add_to_decision(person, self.decision, NewNode("Option", label)).ids["uid"] for label in "AB"
        ]
        deciding.resolve_decision(person, self.decision, chosen[0])
        for tie in notes:
            task = json.loads(self.lab("mindgraph_ingest", action="document", document_uid=tie.uid))
            nodes = [drawn("Entity", word) for word in ("quartz", "zorbium", "alumina")]
            self.lab("mindgraph_ingest", action="submit", task_id=task["task_id"], output={"nodes": nodes})
        load_types(person, "types: {Sample: {fields: {colour: text, parent: Sample}}}")
        sample = ObjectType.objects.get()
        self.samples = [
            type_values(person, sample, name, {"colour": "grey"}).ids["uid"] for name in ("quartz", "zirconia")
        ]
        set_switches(person, {"assistants_decide_on_objects": True})
        self.series = str(create_series(person, self.samples[0], "Mass", "g").series.id)
        add_points(person, self.series, [0, 10**12], [1.0, 2.0])
        for tie in notes:
            task = json.loads(self.lab("mindgraph_ontology", action="extract", source_uids=[tie.uid]))
            drawn_object = {"type": "Sample", "name": "alumina", "quote": Page.objects.get(id=tie.uid).body[:60]}
            with suppress(ToolRefused):
                self.lab(
                    "mindgraph_ingest", action="submit", task_id=task["task_id"], output={"objects": [drawn_object]}
                )
        self._furnish_work()
        self._retrievals = iter(
            next(one for one in tools_of("mindgraph") if "retrieve" in one.name).schema["properties"]["action"]["enum"]
            * 9
        )

    reads_per_tool = 22

    def persons_writing(self):
        fields = {Entity: ("name", "type"), Observation: ("text",), Relation: ("type", "importance")}
        written = [
            list(model.objects.filter(by_person=True).order_by("position").values_list(*names, "state"))
            for model, names in fields.items()
        ]
        nodes = Entity.objects.filter(by_person=True).order_by("position")
        return written, [(node.status == "superseded", node.details.get("salience")) for node in nodes]

    def derived(self):
        found = (Search(self.lab.person, word, Selection(), pool=1000) for word in generators.WORDS)
        return [{entry.row.id for entry in search.entries} for search in found]

    def _node(self, *types):
        nodes = Entity.objects.filter(space="reasoning", state="live").order_by("position")
        return str(self.rng.choice(list(nodes.filter(type__in=types)) or list(nodes)).id)

    def _fields(self, kind):
        extras = [
            {},
            {"confirm_new": True},
            {"reuse_uid": self._node(kind), "props": {"status": "completed"}},
            {"supersedes_uid": self._node()},
            {"contradicts_uid": self._id("claim")},
            {"idempotency_key": str(self.rng.random())},
            {"links": [{"uid": self.rng.choice([self._node(), self._id("note"), self._material()])}]},
        ]
        return {"label": self._text(), "summary": self._text(), "salience": 0.4} | self.rng.choice(extras)

    def _furnish_work(self):
        person = self.lab.person
        self.tasks = [
            add_node(person, NewNode("Task", f"Fire batch {number}", "Mine.")).ids["uid"] for number in range(3)
        ]
        self.plan = add_node(person, NewNode("Plan", "Firing plan", ties=[Tie(self.tasks[0], "TARGETS")])).ids["uid"]
        self.flow = add_node(person, NewNode("Flow", "Kiln start")).ids["uid"]
        skill = Skill("fire-kiln", "When firing.", "Heat slowly.")
        publish_skill(person, capture_skill(person, skill, [self.goal]).ids["uid"], skill.hash)

    def mindgraph_plan(self):
        [tool] = [one for one in tools_of("mindgraph") if one.name == "mindgraph_plan"]
        action = self.rng.choice([*tool.schema["properties"]["action"]["enum"], *["claim_task"] * 4])
        work = Work(self.lab.person, Entity.objects.get(id=self.rng.choice(self.tasks)))
        return {
            "action": action,
            **dict.fromkeys(("label", "next_action", "reason", "override_reason"), self._text()),
            "task_uid": str(work.task.id),
            "plan_uid": self.plan,
            "flow_uid": self.flow,
            "target_uid": self.rng.choice([self.plan, *self.tasks]),
            "status": "cancelled",
            "lease_epoch": work.lease.epoch if work.lease else 1,
            "expected_version": work.version,
            **({"execution_uid": self._node("Execution")} if action.endswith("_execution") else {}),
        }

    def mindgraph_series_query(self):
        action = self.rng.choice(["list_for_entity", "latest", "window", "aggregate"])
        return {
            "action": action,
            "entity_uid": self.samples[0],
            "series_uid": self.series,
            "bucket": "day",
            "agg": "mean",
        }

    def mindgraph_ontology(self):
        [tool] = [one for one in tools_of("mindgraph") if "ontology" in one.name]
        action = self.rng.choice([*tool.schema["properties"]["action"]["enum"], *["link", "approve", "reject"] * 4])
        proposals = [str(one) for one in Proposal.objects.order_by("created_at").values_list("id", flat=True)]
        return {
            "action": action,
            "schema_id": "lab",
            "query": self.rng.choice(generators.WORDS),
            "uid": self.rng.choice(self.samples),
            "proposal_id": self.rng.choice(proposals or ["none"]),
            "from_uid": self.rng.choice(self.samples),
            "to_uid": self.rng.choice([self._node(), self._id("note")]),
            "relation_type": "RELEVANT_TO",
            "source_uids": [self._id("note")],
        }

    def mindgraph_capture(self):
        action = self.rng.choice(["entity", "observation", "source", "snippet", "concept", "journal", "lesson"])
        quoted = {"source_uid": self._id("note"), "content": "quartz"} if action == "snippet" else {}
        return {"action": action, **quoted, **self._fields(action.capitalize())}

    def mindgraph_reason(self):
        grounds = {"evidence": [{"label": self._text()}], "warrant": {"label": "So"}, "argument": {"label": "Thus"}}
        action = self.rng.choice(["claim", "claim", "question", "hypothesis"])
        return {"action": action, **(grounds if action == "claim" else {}), **self._fields(action.capitalize())}

    def mindgraph_commit(self):
        action = self.rng.choice(
            ["goal", "project", "open_decision", "add_option", "add_constraint", "resolve_decision"]
        )
        decision = {"decision_uid": self._node("Decision"), "chosen_option_uid": self._node("Option")}
        return {"action": action, **decision, **self._fields(action.rpartition("_")[2].capitalize())}

    def mindgraph_ingest(self):
        if self.rng.random() < 0.4:
            return {"action": "document", "content": self._text(), "project_uid": self.project}
        task = json.loads(self.lab("mindgraph_ingest", action="document", document_uid=self._id("note", stray=0)))
        output = {
            "wikis": [claim(self._text(), evidenceSpan="quartz")],
            "nodes": [drawn("Concept", word) for word in generators.WORDS[:4]],
            "links": [{"from": "quartz", "to": "alumina", "type": "RELEVANT_TO"}],
        }
        return {"action": "submit", "task_id": task["task_id"], "output": output}

    def mindgraph_synthesize(self):
        if self.rng.random() < 0.3:
            return {"action": "signals", "project_uid": self.project}
        task = json.loads(self.lab("mindgraph_synthesize", action="run", project_uid=self.project))
        page = {"title": self._text(), "body": f"Quartz. {cite(Page.objects.get(title='Typed'))}"}
        return {"action": "submit", "task_id": task["task_id"], "output": {"pages": [page]}}

    def mindgraph_retrieve(self):
        action = next(self._retrievals)
        own = {"layer": {"layer": "reality"}}.get(action, {})
        own |= {"query": "quartz"} if action in ("context", "text", "semantic", "hybrid") else {}
        return {
            "action": action,
            "start_uid": self.project,
            "end_uid": self.decision,
            "include_provenance": True,
            **own,
        }
