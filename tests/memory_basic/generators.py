"""Random arguments for the official server's tools."""

from knowledge.actions.memory import storing
from knowledge.models import Entity, Observation, Relation
from knowledge.queries.graph.finding import graph_containing, search_entities, similar_entities
from knowledge.queries.graph.view import Scope, View
from knowledge.search.entity_caches import Names, Substrings
from tests.tools import generators

NAMES = ["Furnace", "Mill", "Press", "焼結", "Run 1", "Run 2", "Quartz tube", "Quartz tubes"]
PERSONS = "Curated"


class Generators(generators.Generators):
    feeders = ("create_entities", "create_relations", "add_observations")

    def furnish(self):
        by_person, by_assistant = Scope(self.lab.person), Scope(self.lab.assistant)
        storing.create_entities(by_assistant, [storing.NewEntity(name, "concept", ["quartz"]) for name in NAMES[:4]])
        storing.remember(by_person, storing.NewEntity(PERSONS, "project", ["Mine."]), [("Mill", "uses")])
        storing.add_observations(by_person, [("Press", ["Also mine."])])

    def persons_writing(self):
        shown = View(Scope(self.lab.person)).graph()
        observations = [one for entity in shown.entities for one in shown.observations[entity.id]]
        rows = [*shown.entities, *observations, *(edge.relation for edge in shown.edges)]
        own = [(row.id, row.version) for row in rows if row.by_person]
        assert len(own) == 4
        return own

    def derived(self):
        """The caches that follow the feed are held against new ones, which read everything."""
        vault_id, view = self.lab.person.vault_id, View(Scope(self.lab.person))
        for word in ("quartz", "焼結", "run"):
            assert set(Substrings.of(vault_id).holding(word)) == set(Substrings(vault_id).holding(word))
            assert Names.of(vault_id).like(word, 0.3) == Names(vault_id).like(word, 0.3)
        return [
            (
                {hit.entity.id for hit in search_entities(view, word, limit=500).items},
                graph_containing(view, word).entities,
                similar_entities(view, word, 0.3),
            )
            for word in generators.WORDS
        ]

    def _live(self, model):
        return list(model.objects.filter(state="live").order_by("position"))

    def _name(self):
        return self.rng.choice([PERSONS, *(entity.name for entity in self._live(Entity))])

    def _new_name(self):
        return self.rng.choice([*NAMES, f"Sample {self.rng.randint(1, 99)}"])

    def create_entities(self):
        return {
            "entities": [
                {"name": self._new_name(), "entityType": "concept", "observations": [self._text()]} for _ in range(2)
            ]
        }

    def create_relations(self):
        target = self.rng.choice([self._name(), self._new_name(), f"note:{self._id('note')}"])
        return {"relations": [{"from": self._name(), "to": target, "relationType": self.rng.choice(["uses", "makes"])}]}

    def add_observations(self):
        return {"observations": [{"entityName": self._name(), "contents": [self._text()]}]}

    def delete_entities(self):
        return {"entityNames": [self._name()]}

    def delete_observations(self):
        observation = self.rng.choice(self._live(Observation))
        return {"deletions": [{"entityName": observation.entity.name, "observations": [observation.text]}]}

    def delete_relations(self):
        one = self.rng.choice(self._live(Relation))
        target = f"note:{one.page_id}" if one.page_id else str(one.target or one.loose_target)
        return {"relations": [{"from": str(one.source or one.loose_source), "to": target, "relationType": one.type}]}

    def read_graph(self):
        return {}

    def search_nodes(self):
        return {"query": self.rng.choice(generators.WORDS)}

    def open_nodes(self):
        return {"names": [self._name()]}
