import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.refusals import Refusal
from knowledge.text.labels import label_text
from knowledge.text.notes import parse_note


def steps(body):
    return [step.title for step in parse_note(body).steps]


def labels(body):
    return [(one.label.role, label_text(one.label.name, one.label.value)) for one in parse_note(body).labels]


def links(body):
    return [(link.type, link.reference.target) for link in parse_note(body).links]


@pytest.mark.parametrize(
    "heading", ["Procedure", "STEPS", "method", "Methods", "Protocol:", "2. Methods", "手順", "実験手順"]
)
def test_numbered_items_under_a_procedure_heading_are_steps(heading):
    assert steps(f"## {heading}\n1. Weigh\n2. Mix\n   1. slowly\n\n- a bullet\n\n## Results\n1. Grey") == [
        "Weigh",
        "Mix",
    ]


def test_subheadings_are_steps_and_own_what_lies_below_them():
    note = parse_note(
        "## Method\n### Melt\n1. [tool:: furnace]\n#### Detail\n[time:: 1 h]\n### Cool\n## End\n[tool:: x]"
    )
    assert [step.title for step in note.steps] == ["Melt", "Cool"]
    assert [label.step for label in note.labels] == [0, 0, None]


def test_step_headings_count_anywhere():
    assert steps("# Step: A\n## Step 3: B\n## 手順３：焼成\n## Stepping stones\n## Step 4:") == [
        "A",
        "B",
        "焼成",
        "Step 4:",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[material:: Li[Co0.5Mn0.5]O2]", [("material", "Li[Co0.5Mn0.5]O2")]),
        ("[material:: A*H2O] and [material:: B*H2O]", [("material", "A*H2O"), ("material", "B*H2O")]),
        ("[Tool::mill](see above)", [("tool", "mill")]),
        ("[condition:: dry] [装置：：炉]", [("attribute", "dry"), ("tool", "炉")]),
        ("[temperature:: 1173 K]", [("attribute", "temperature: 1173 K")]),
        ("mix (tool:: mortar (agate)) well", [("tool", "mortar (agate)")]),
        ("mix\n   tool:: mortar", [("tool", "mortar")]),
        ("[material:: [[Run 1|ingot]]]", [("material", "ingot")]),
        ("[[tool:: a] or b]", [("tool", "a")]),
        ("`[tool:: code]` $[tool:: x]$ \\[tool:: escaped] [tool:: ] (std::vector) [tool:: open", []),
    ],
)
def test_labels_in_a_step(text, expected):
    assert labels(f"## Steps\n1. {text}") == expected


def test_outside_steps_only_label_keys_count():
    assert labels("[material:: Cu] rated [stars:: 5]") == [("material", "Cu")]


def test_a_table_with_a_label_column_gives_entities_and_their_attributes():
    body = "## Step: Weigh\n| Material | Mass (g) | Note |\n|-|-|-|\n| Cu | 1.5 | |\n| Te | 20 mg | dry |"
    assert labels(body) == [
        ("material", "Cu"),
        ("attribute", "Mass: 1.5 g"),
        ("material", "Te"),
        ("attribute", "Mass: 20 mg"),
        ("attribute", "Note: dry"),
    ]
    assert [one.label.subject for one in parse_note(body).labels] == ["", "Cu", "", "Te", "Te"]


def test_a_two_column_table_gives_named_attributes():
    table = "| Condition | Value |\n|-|-|\n| Temperature (K) | 873 |\n| tool | die |"
    assert labels(f"## Step: Press\n{table}") == [("attribute", "Temperature: 873 K"), ("tool", "die")]
    assert labels(table) == []


def test_two_columns_of_numbers_are_two_attributes():
    table = "| Temperature (K) | Time (h) |\n|-|-|\n| 873 | 2 |"
    assert labels(f"## Step: Hold\n{table}") == [("attribute", "Temperature: 873 K"), ("attribute", "Time: 2 h")]


def test_code_is_literal():
    note = parse_note("```\n- [ ] x [[source:n1]] #tag [tool:: t]\n```\n\n    [[a]]\n\n`[[b]] #c`")
    assert (note.links, note.tags, note.labels) == ([], [], [])
    assert all(block.checked is None for block in note.blocks)


def test_math_eats_no_text_and_prices_are_no_math():
    assert parse_note("If $T<T_c$ it *orders*.").blocks[0].marks.plain == "If $T<T_c$ it orders."
    assert labels("$100 for [tool:: a] and $200 for [tool:: b], $50-$75") == [("tool", "a"), ("tool", "b")]
    assert [block.kind for block in parse_note("$$\n# x\n$$\ntext").blocks] == ["math", "paragraph"]


def test_tags():
    body = "---\ntags: [a, '#b c']\n---\n#nested/tag #熱電 #A #123 x#no http://e.org/#no\n# Heading"
    assert parse_note(body).tags == ["a", "b", "c", "nested/tag", "熱電"]


def test_wikilinks_in_prose_only_mention_while_front_matter_records_lineage():
    body = "---\nderived_from: [[Run 1]]\nsource:\n  - paper.pdf\n  - https://e.org/p\n---\n"
    body += "[[A#h|x]] ![[b.png]] [c](c%20d.md)"
    assert links(body) == [
        ("derived_from", "Run 1"),
        ("derived_from", "paper.pdf"),
        ("derived_from", "https://e.org/p"),
        ("mentions", "A"),
        ("embeds", "b.png"),
        ("mentions", "c d.md"),
    ]


def test_footnotes_are_read():
    assert links("Text.[^1]\n\n[^1]: See [[Paper]].") == [("mentions", "Paper")]


@pytest.mark.parametrize(
    "front",
    [
        '---\ntitle: "Run: 7"\ntags: [a, b]\n---\n',
        "---\ntitle: Run: 7\ntags: [a, b]\n---\n",
        '---\ntitle: "Run: 7\ntags: [a, b\n---\n',
        '---\ntitle: "Run: 7"\ntags:\n\t- a\n\t- b\n---\n',
        '\n--- \nTitle: "Run: 7"\ntags: a, b\n...\n',
        '---\ntitle: "Run: 7"\ntags: [a, b]\n\n',
    ],
)
def test_broken_front_matter_reads_like_clean(front):
    note = parse_note(f"{front}## Steps\n1. Mix\n\n---\n")
    assert (note.title, note.tags, [step.title for step in note.steps]) == ("Run: 7", ["a", "b"], ["Mix"])


def test_a_leading_rule_is_not_front_matter():
    assert [block.kind for block in parse_note("---\nFoo\n---\nBar").blocks] == ["rule", "heading", "paragraph"]


def test_the_title_is_a_heading_only_if_it_leads():
    assert parse_note("# *Run* 7\ntext").title == "Run 7"
    assert parse_note("text\n# Later").title == ""


@pytest.mark.parametrize(
    "body",
    [">" * 101 + " x", "---\na: " + "[" * 101 + "]" * 101 + "\n---\n", "x" * (10 * 2**20 + 1)],
    ids=["quotes", "yaml", "size"],
)
def test_limits_are_refused(body):
    with pytest.raises(Refusal, match=r"TOO_DEEP|TOO_LARGE"):
        parse_note(body)


def test_nesting_up_to_the_limit_is_read():
    assert labels("".join(f"{'  ' * depth}- x\n" for depth in range(99)) + f"{'  ' * 99}- [tool:: t]") == [
        ("tool", "t")
    ]


PIECES = [
    "[",
    "]",
    "[[",
    "]]",
    "::",
    "tool",
    "# Steps",
    "1. ",
    "- [ ] ",
    "\n",
    "\r\n",
    "\r",
    "|",
    "-",
    "---",
    "$",
    "`",
    "^a",
    " ",
    ">",
    "[^1]:",
    "焼",
    "\x0c",
    "\u2028",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_blocks_lie_in_order_inside_any_text(body):
    edges = [edge for block in parse_note(body).blocks for edge in (block.start, block.end)]
    assert [0, *edges, len(body)] == sorted([0, *edges, len(body)])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("## Steps\n1. [material:: Cu]: 5g", [("material", "Cu")]),
        ("## Steps\n1.\u00a0At [time:: 1 h]", [("attribute", "time: 1 h")]),
        ("$$\nE\n$$ (1)\n## Steps\n1. [time:: 1 h]\n$$x$$", [("attribute", "time: 1 h")]),
        ("cost $5 [material:: Cu] and US$ x", [("material", "Cu")]),
        ("## Step: A\n| Parameter | Value |\n|-|-|\n| 2θ | 20° |", [("attribute", "2θ: 20°")]),
        ("## Step: A\n| Gas | Jar |\n|-|-|\n| Ar | WC |", [("attribute", "Gas: Ar"), ("attribute", "Jar: WC")]),
        ("## Step: A\n| Material | g |\n|-|-|\n| [[Run|ingot]] | 2 |", [("material", "ingot"), ("attribute", "g: 2")]),
    ],
)
def test_notes_as_people_type_them(body, expected):
    assert labels(body) == expected


def test_a_hash_in_a_title_or_tag_is_no_comment():
    note = parse_note("---\ntitle: Run #7 anneal\ntags: #a #b\n---\n")
    assert (note.title, note.tags) == ("Run #7 anneal", ["a", "b"])


def test_quotes_that_would_take_quadratic_time_are_refused():
    with pytest.raises(Refusal, match="blank line"):
        parse_note("> # a\nb\n" * 5000)
