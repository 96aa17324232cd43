"""Random arguments for the mind map tools."""

from knowledge.actions.mindmap import links, maps, nodes
from knowledge.actions.mindmap.nodes import Attachment, Content
from knowledge.models import Entity, Observation, Relation
from knowledge.queries.graph.view import View
from knowledge.queries.mindmap.maps import scope_of
from knowledge.queries.mindmap.searching import search_nodes
from tests.tools import generators


class Generators(generators.Generators):
    feeders = ("create_node", "create_edge", "update_node")

    def furnish(self):
        person = self.lab.person
        self.map = maps.create_map(person, "Firing", "A person's map.").map
        content = Content(title="Kiln", summary="Hot.", notes="Mine.", tags=["lab"], questions=["How hot?"])
        self.root = nodes.create_node(person, content, map_reference=self.map.id).node.entity
        nodes.create_node(person, Content(title="Glaze"), attachment=Attachment(self.root.id, "needs"))
        for source in ("https://kilns.invalid/", *(self._id("note", stray=0) for _ in range(8))):
            links.add_source(person, self.root.id, source)
        for title in ("Quartz", "Alumina", "Zirconia"):
            nodes.create_node(self.lab.assistant, Content(title=title), attachment=Attachment(self.root.id))

    def persons_writing(self):
        fields = {Entity: "name", Observation: "text", Relation: "type"}
        return [
            list(model.objects.filter(by_person=True).order_by("position").values_list(field, "state"))
            for model, field in fields.items()
        ]

    def derived(self):
        return [
            {hit.node.entity for hit in search_nodes(self.lab.person, word, limit=500).items}
            for word in generators.WORDS
        ]

    def _node(self):
        return str(self.rng.choice(View(scope_of(self.lab.person, self.map.id)).entities()).id)

    def create_map(self):
        return {"title": f"Map {self.rng.randint(1, 9)}", "description": self._text()}

    def create_node(self):
        place = self.rng.choice([{"map": str(self.map.id)}, {"parent_id": self._node(), "relationship": "has"}])
        return place | {"title": self._text(), "summary": self._text(), "notes": self._text(), "tags": ["a", "b"]}

    def update_node(self):
        changes = {
            "title": self._text(),
            "summary": self._text(),
            "notes": self._text(),
            "tags": ["b", "c"],
            "questions": [],
            "status": "exploring",
            "append_notes": self._text(),
            "add_tags": ["d"],
            "add_questions": [self._text()],
        }
        return {"node_id": self._node(), **dict(self.rng.sample(sorted(changes.items()), 2))}

    def delete_node(self):
        return {"node_id": self._node(), "confirm": self.rng.random() < 0.9}

    def create_edge(self):
        return {"source_node_id": self._node(), "target_node_id": self._node(), "label": "near"}

    def delete_edge(self):
        return {"edge_id": str(self.rng.choice(View(scope_of(self.lab.person)).edges(None)).relation.id)}

    def add_source(self):
        return {
            "node_id": self._node(),
            "url": self.rng.choice(["https://a.invalid/", self._id("note"), self._material()]),
        }

    def list_maps(self):
        return {"include_archived": True}

    def get_map(self):
        return {"map": "firing", "include_notes": True}

    def search_nodes(self):
        return {"query": self.rng.choice(generators.WORDS)}

    def get_node(self):
        return {"node_id": str(self.root.id)}

    def get_branch(self):
        return {"node_id": str(self.root.id), "include_notes": True}

    def get_ai_context(self):
        return {"root_id": str(self.root.id), "format": self.rng.choice(["markdown", "json"])}
