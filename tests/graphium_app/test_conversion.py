import pytest

from knowledge.text.graphium_app.catalogue import Catalogue, Target
from knowledge.text.graphium_app.documents import convert
from knowledge.text.labels import label_text
from tests.graphium_app.samples import MELT, PRESS, block, document, link, mention, run, table, wiki


def converted(*blocks, page=None, **fields):
    catalogue = Catalogue()
    catalogue.add("melt", Target(MELT, "Melt [1]"))
    catalogue.add("press", Target(PRESS, "Press"))
    return convert(document("T", *blocks, page=page, **fields), "", catalogue)


def labels_by_step(result):
    steps = result.parsed.steps
    return [
        (
            None if one.step is None else steps[one.step].title,
            one.label.role,
            label_text(one.label.name, one.label.value),
        )
        for one in result.parsed.labels
    ]


def step(block_id, *children):
    return block(block_id, block_id, kind="step", children=children)


TYPED = [
    *("[material:: Cu] (tool:: x) （tool：： y） (tool：： y)", "speed:: 3", "[[Note]] ![[a.png]] [[source:x]]"),
    *("#tag", "# head", "> quote", "- item", "+ item", "1. one", "12) twelve", "[ ] box", "---", "===", "***"),
    *("$5 and $x$", "<b>x</b> &amp; <!-- y", "a*b*c _d_ ~~e~~ `f`", "ends ^abc", "C:\\dir\\", "[a]: http://b", "```"),
    *("a | b\n:-|-:", "a\n===", "a\n\n    b\n2. c", "[^1]: x", "Step: not one", "x\\|y", "-5 °C", "1.5 g"),
]


@pytest.mark.parametrize("typed", TYPED)
@pytest.mark.parametrize("kind", ["paragraph", "bulletListItem", "quote", "table"])
def test_what_a_person_typed_stays_text(typed, kind):
    result = converted(table("b", ["head"], [typed]) if kind == "table" else block("b", typed, kind=kind))
    [only] = result.parsed.blocks
    assert (only.rows[1][0][1] if only.rows else only.marks).plain == " ".join(typed.split())
    assert (result.parsed.labels, result.parsed.links, result.parsed.tags, only.written_id) == ([], [], [], "")
    assert (only.checked, result.spans[0].id) == (None, "b")


def test_marks_do_not_leak_where_runs_meet():
    runs = [
        "Look!",
        mention("Press"),
        " ",
        run("「強い」", bold=True),
        "と",
        run("a", bold=True),
        run("b", italic=True),
    ]
    runs += [" (x:", run(": y)", underline=True, code=False), " H", run("2", subscript=True), run("a`b", code=True)]
    result = converted(block("b", *runs), page={"knowledgeLinks": [link("b", "press")]})
    assert result.parsed.blocks[0].marks.plain == "Look!Press 「強い」とab (x:: y) H<sub>2</sub>a`b"
    assert [one.type for one in result.parsed.links] == ["mentions"]


def test_each_block_keeps_its_id_and_nesting():
    result = converted(
        block("one", "first", kind="numberedListItem", children=[block("todo", "do", kind="checkListItem")]),
        block("two", "second", kind="numberedListItem", children=[block("code", "```\nx", kind="codeBlock")]),
        block("blank"),
        block("cols", kind="columnList", children=[block("c", kind="column", children=[block("in", "left")])]),
        block("math", kind="math", latex="a\n\nb"),
    )
    kinds = [(span.id, one.kind) for span, one in zip(result.spans, result.parsed.blocks, strict=True)]
    assert kinds == [
        *(("one", "item"), ("todo", "item"), ("two", "item")),
        *(("code", "code"), ("in", "paragraph"), ("math", "math")),
    ]
    assert result.body.startswith("1. first\n   - [ ] do\n2. second\n")


@pytest.mark.parametrize("section", ["Procedure", "Notes"])
def test_a_step_holds_its_own_blocks_and_no_others(section):
    def uses(name):
        return block(name, run(name, inlineTool=name))

    outer = step("outer", block("h", "Detail", kind="heading", level=1), uses("a"), step("inner", uses("b")), uses("c"))
    result = converted(block("s", section, kind="heading", level=2), outer, uses("d"), step("next", uses("e")))
    assert [(title, value) for title, _, value in labels_by_step(result)] == [
        *(("outer", "a"), ("inner", "b"), ("outer", "c"), (None, "d"), ("next", "e"))
    ]
    assert [one.title for one in result.parsed.steps] == ["outer", "inner", "next"]


def test_labels_come_from_styles_highlights_tables_and_media():
    formula = [
        run("Bi", inlineMaterial="e"),
        run("2", inlineMaterial="e", subscript=True),
        run("] ", inlineMaterial="e"),
    ]
    children = [
        block("p", *formula, "in a die ", run("time: 2 h", inlineAttribute="f@activity")),
        table("things", ["Name", "Mass (g)"], ["Cu", "2"]),
        table("stages", ["stage", "gas"], ["one", "Ar"], ["two", "air"]),
        block("photo", kind="image", url="https://example.org/a b.png", name="pellet"),
    ]
    page = {
        "labels": {"things": "material", "stages": "attribute", "free": "tool"},
        "highlights": [{"blockId": "p", "text": "die", "label": "tool", "from": 0, "to": 3}],
        "mediaInlineLabels": {"photo": {"label": "output"}},
    }
    result = converted(step("s", *children), table("free", ["Name"], ["mill"]), page=page)
    assert [f"{role} {value}" for _, role, value in labels_by_step(result)] == [
        *("material Bi2]", "tool die", "attribute time: 2 h", "material Cu", "attribute Mass: 2 g"),
        *("attribute stage: one", "attribute gas: Ar", "attribute stage: two", "attribute gas: air"),
        *("output pellet", "tool mill"),
    ]


def test_merged_cells_leave_their_neighbours_in_their_columns():
    tall = {"type": "tableCell", "content": [run("A")], "props": {"rowspan": 2}}
    assert converted(table("t", ["x", "y"], [tall, "1"], ["2"])).body.endswith("| A | 1 |\n|  | 2 |\n")


def test_older_formats_give_the_same_steps_and_labels():
    blocks = [block("h", "Mix", kind="heading", level=2), block("m", "Zn"), block("o", "paste")]
    blocks += [block("end", "Outlook", kind="heading", level=2), block("f", "fine")]
    page = {
        "labels": {"h": "[手順]", "m": "[試薬]", "o": "result", "f": "free.観察"},
        "links": [link("m", "melt", "used")],
    }
    result = converted(*blocks, page=page, version=1)
    assert labels_by_step(result) == [("Mix", "material", "Zn"), ("Mix", "output", "paste")]
    assert [(one.type, one.reference.target) for one in result.parsed.links] == [("derived_from", MELT)]
    assert "Label: 観察" in result.body
    assert labels_by_step(converted(*blocks, page=page, version=5)) == [("Mix", "material", "Zn")]


def test_only_the_derived_note_gives_a_link_a_direction():
    fields = {"noteLinks": [link("b", "press", "derived_from")], "derivedFromNoteId": "melt", "derivedFromBlockId": "x"}
    links = converted(block("b", "text"), **fields).parsed.links
    assert [(one.type, one.reference.target, one.reference.anchor) for one in links] == [
        ("derived_from", MELT, "^x"),
        ("mentions", PRESS, ""),
    ]


def test_what_has_no_counterpart_is_kept_and_counted():
    links = [{"sourceBlockId": one, "targetBlockId": "a", "type": "informed_by"} for one in "bc"]
    result = converted(
        block("calc", kind="calc", source="x = 2 g", textColor="red"),
        block("gone", kind="image", url="file-media://nowhere", name="sem.png"),
        *map(step, "abc"),
        page={"provLinks": links},
        noteContexts=["One", "Two"],
    )
    assert result.kept == {
        "calc block": 1,
        "file that is not in the vault": 1,
        "further folder": 1,
    }
    assert all(kept in result.body for kept in ("x = 2 g", "sem.png", "Step: c\n\n[after step:: a]", '["Two"]'))


def test_a_topic_built_from_claims_cites_them():
    catalogue = Catalogue()
    catalogue.add("c1", Target(MELT, "Hot is dense"))
    catalogue.add("c2", Target(PRESS, "Cold is not"))
    old = wiki(
        "topic",
        "Density",
        block("b", "Heat helps. ", mention("🤖 Hot is dense")),
        page={"knowledgeLinks": [link("b", "c1")]},
        derivedFromClaims=["c1"],
    )
    result = convert(old, "topic", catalogue, ["c2"])
    assert (result.body, result.sources) == (f"Heat helps. [[source:{MELT}]]\n", [MELT, PRESS])
