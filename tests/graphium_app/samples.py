"""Builders of the Graphium app's JSON, and a small vault made of them."""

import json
import uuid


def uid(name):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


MELT, PRESS, CLAIM, INSIGHT, TOPIC, PAPER = map(uid, ("melt", "press", "claim", "insight", "topic", "paper"))


def run(text, **styles):
    return {"type": "text", "text": text, "styles": styles}


def mention(name):
    return run(f"@{name}", textColor="blue")


def block(block_id, *content, kind="paragraph", children=(), **props):
    runs = [run(one) if isinstance(one, str) else one for one in content]
    return {"id": block_id, "type": kind, "props": props, "content": runs, "children": list(children)}


def table(block_id, *rows):
    cells = [{"cells": [[run(cell)] if isinstance(cell, str) else cell for cell in row]} for row in rows]
    return {"id": block_id, "type": "table", "content": {"type": "tableContent", "rows": cells}}


def link(block_id, target, kind="reference", **more):
    return {"sourceBlockId": block_id, "targetBlockId": "", "targetNoteId": target, "type": kind, **more}


def document(title, *blocks, page=None, **fields):
    return {
        "version": 6,
        "title": title,
        "pages": [{"id": "main", "title": title, "blocks": list(blocks), **(page or {})}],
        "createdAt": "2026-03-02T09:00:00.000Z",
        "modifiedAt": "2026-03-04T09:00:00.000Z",
        **fields,
    }


def wiki(kind, title, *blocks, page=None, log=None, **meta):
    meta = {"kind": kind, "generatedBy": {"model": "small-model"}, **meta}
    return document(title, *blocks, page=page, source="ai", wikiMeta=meta, documentProvenance=log)


def edited_by_person(*block_ids):
    return {
        "agents": [{"id": "a", "type": "human"}],
        "activities": [{"id": "e", "type": "human_edit", "wasAssociatedWith": "a"}],
        "revisions": [{"wasGeneratedBy": "e", "summary": {"addedBlockIds": list(block_ids)}}],
    }


def melt(first="The melt was quiet.", last="The ingot weighs 12 g.", title="Melt 1", folder="Runs/Tellurides"):
    body = block("m-body", run("Cu", inlineMaterial="e1"), " gives an ", run("ingot", inlineOutput="e2"), ".")
    steps = block("m-step", "Melting", kind="step", children=[body])
    return document(title, block("m-first", first), steps, block("m-last", last), noteContexts=[folder])


def topic(sentence="Ingots are heavy."):
    markdown = f"## Key points\n{sentence} [[source:{MELT}|The ingot weighs 12 g.]]\nPressing works. [[source:{PRESS}]]"
    blocks = [
        block("t-head", "Key points", kind="heading", level=2),
        block("t-one", f"{sentence} ", mention("Melt 1")),
        block("t-two", "Pressing works. ", mention("Press 1")),
    ]
    page = {"knowledgeLinks": [link("t-one", MELT), link("t-two", PRESS), link("", INSIGHT, via="title-mention")]}
    return wiki("topic", "Ingots", *blocks, page=page, topicMarkdown=markdown, derivedFromNotes=[MELT, PRESS])


def vault_files():
    pressing = block(
        "p-body", run("ingot", inlineMaterial="e3"), " at ", run("temperature: 823 K", inlineAttribute="e4")
    )
    press = document(
        "Press 1",
        block("p-see", "As in ", mention("the first melt"), "."),
        block("p-file", kind="file", url=f"file-media://{PAPER}", name="paper.csv"),
        block("p-step", "Pressing", kind="step", children=[pressing]),
        page={
            "knowledgeLinks": [link("p-see", MELT)],
            "provLinks": [link("p-step", MELT, "informed_by", targetEntityLabel="ingot")],
        },
    )
    claim = wiki(
        "claim",
        "The ingot is 12 g",
        block("c-body", "It was weighed."),
        block("c-head", "References", kind="heading", level=2),
        block("c-ref", run("Source: ", bold=True), mention("Melt 1"), kind="bulletListItem"),
        page={"knowledgeLinks": [link("c-ref", MELT)]},
        derivedFromNotes=[MELT],
        epistemicStatus="observation",
        statementForm="instance",
        evidenceSpan="The ingot weighs 12 g",
        observationFrame={"featureOfInterest": "ingot", "results": [{"item": "weighs", "value": 12, "unit": "g"}]},
        sourceCheck={"verdict": "supported"},
    )
    media = [
        {"fileId": PAPER, "name": "paper.csv", "type": "data", "noteContexts": ["Papers"], "sourceInfo": {"year": 2020}}
    ]
    return {
        f"notes/{MELT}.json": melt(),
        f"notes/{PRESS}.graphium.json": press,
        f"wiki/{CLAIM}.json": claim,
        f"wiki/{INSIGHT}.json": wiki("atom", "Mass is kept", block("i", "So it is."), derivedFromClaims=[CLAIM]),
        f"wiki/{TOPIC}.json": topic(),
        f"media/{PAPER}.csv": "T,S\n300,120\n",
        "appdata/media-index.json": {"media": media},
        "appdata/note-index.json": {"notes": []},
    }


def write(lab, files):
    lab.write({path: one if isinstance(one, str | bytes) else json.dumps(one) for path, one in files.items()})


def take(lab, files=None, **options):
    write(lab, files or {})
    return lab.import_files(**options)
