"""Short ways to fill and read a memory graph."""


def remember(memory, name, *observations, kind="concept", links=(), **options):
    relations = [{"to": target, "type": "uses"} for target in links]
    return memory("remember", name=name, entity_type=kind, observations=[*observations], relations=relations, **options)


def observe(memory, name, *texts, **options):
    return memory("add_observations", observations=[{"entityName": name, "contents": [*texts]}], **options)


def relation(source, target, kind="uses"):
    return {"from": source, "to": target, "relationType": kind}


def pages(memory, tool, **arguments):
    replies = [memory(tool, **arguments)]
    while "nextOffset" in replies[-1]:
        replies.append(memory(tool, **arguments, offset=replies[-1]["nextOffset"]))
    return replies


def graph(memory, tool="read_graph", **arguments):
    """Observations by entity name, and relations as (from, to, type)."""
    replies = pages(memory, tool, **arguments)
    entities = [(one["name"], one["observations"]) for reply in replies for one in reply["entities"]]
    assert len(dict(entities)) == len(entities)
    return dict(entities), [(one["from"], one["to"], one["type"]) for reply in replies for one in reply["relations"]]
