"""Random arguments for the memory tools."""

from knowledge.models import Branch, Operation, Relation
from knowledge.queries.graph.view import Scope, View
from tests.memory_basic import generators


class Generators(generators.Generators):
    feeders = ("remember", "create_relations", "add_observations", "create_branch", "switch_branch")
    working_tables = ("knowledge_relationusage",)

    def _branch(self):
        return self.rng.choice(
            ["main", *Branch.objects.filter(state="live").order_by("created_at").values_list("name", flat=True)]
        )

    def _time(self):
        return self.rng.choice(list(Operation.objects.order_by("number"))[-6:]).at.isoformat()

    def _on_main(self):
        """For a read, which must succeed."""
        view = View(Scope(self.lab.person))
        return self.rng.choice(view.entities()).name, str(self.rng.choice(view.edges(None)).relation.id)

    def remember(self):
        return {
            "name": self._new_name(),
            "entity_type": self.rng.choice(["concept", "decision", "project"]),
            "observations": [self._text(), f"Gotcha: {self._text()}"],
            "relations": [{"to": self._name(), "type": "uses"}],
            "force": self.rng.random() < 0.3,
        }

    def create_entities_force(self):
        return self.create_entities()

    def session_end(self):
        return {"summary": self._text()}

    def create_branch(self):
        return {"name": f"try/{self.rng.randint(1, 3)}"}

    def switch_branch(self):
        return {"name": self._branch()}

    def merge_branch(self):
        source = max(self._branch(), self._branch(), key=lambda name: name != "main")
        return {"source": source, "target": self.rng.choice(["main", "main", self._branch()])}

    def delete_branch(self):
        return {"name": self._branch()}

    def merge_entities(self):
        return {"source": self._name(), "target": self._name(), "delete_source": self.rng.random() < 0.8}

    def clear_graph(self):
        count = len(View(Scope(self.lab.person)).entities())
        return {"reason": "A fresh start.", "confirm_token": f"CLEAR_{count}"}

    def rewind(self):
        return {"steps": self.rng.randint(1, 3)}

    def restore_state_at(self):
        return {"timestamp": self._time()}

    def set_relation_importance(self):
        return {"relation_id": str(self.rng.choice(self._live(Relation)).id), "importance": self.rng.random()}

    def recall(self):
        return {"depth": "deep", "focus": [self._on_main()[0], generators.PERSONS], "branch": "main"}

    def read_graph(self):
        return {"branch": self._branch()}

    session_start = get_primer = get_current_branch = list_branches = read_graph
    find_orphans = get_graph_health = reload = get_weak_relations = read_graph

    def find_similar(self):
        return {"name": self._new_name()} | self.read_graph()

    def suggest_relations(self):
        return {"entity": self._on_main()[0], "branch": "main"}

    def get_state_at(self):
        return {"timestamp": self._time()} | self.read_graph()

    def diff_timerange(self):
        return {"start": self._time()} | self.read_graph()

    def get_entity_history(self):
        return {"entity_name": self._on_main()[0], "branch": "main"}

    get_strongest_connections = get_entity_history

    def get_relation_weight(self):
        return {"relation_id": self._on_main()[1], "branch": "main"}
