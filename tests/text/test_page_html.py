import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html as lxml_html

from knowledge.text.block_ids import assign_ids
from knowledge.text.inline_html import Target
from knowledge.text.notes import parse_note
from knowledge.text.page_html import page_html, with_highlight
from knowledge.text.spreadsheets import as_csv

PICTURE = f"/materials/{'0' * 36}/view/"
TARGETS = {
    "Run": Target("/run/", "Run"),
    "a.png": Target("/a/", "a.png", PICTURE),
    "x1": Target("/x/", "Paper", number=2),
}


def html(body):
    spans = assign_ids(body, parse_note(body).blocks, seed="", by_person=True)
    return page_html(body, spans, resolve=lambda names: TARGETS, entity_url=lambda role, text: f"/{role}/")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[[Run#Results|it]]", 'href="/run/?heading=Results"'),
        ("[[Run#^ab]]", 'href="/run/?block=ab"'),
        ("[text](Run)", 'href="/run/"'),
        ("[[Nowhere]]", '<a class="g-text-broken"'),
        ("![[a.png|200]]", f'<img src="{PICTURE}" alt="a.png" width="200">'),
        ("![plot](https://pictures.invalid/a.png)", ">plot</a>"),
        ("Said. [[source:x1|a & b]]", 'href="/x/?quote=a+%26+b&amp;about=Said."'),
        ("## Steps\n1. [time:: 2 h]", 'data-key="time">2 h</span>'),
        ("[material:: Bi<sub>2</sub>*O]", "Bi<sub>2</sub>*O</a>"),
        ("$a<b$ costs $5 and $6", "</math> costs $5 and $6"),
        ("$\\def\\a{\\a}\\a$", "<code>\\def"),
        ("Keep T<p and the rate>5", "T&lt;p and the rate&gt;5"),
        ("the <a> axis is <b>long</b>", "the &lt;a&gt; axis is <b>long</b>"),
        ("$\\text{if a<b}$", "a&lt;b</mtext>"),
        ("$a<b$", "<mo>&lt;</mo>"),
        ("$\\ce{H2O}$", "<msub><mtext>H</mtext>"),
        ("---\na: {b: deep}\n---\n", "deep"),
        ("along <100> and <foo>", "along &lt;100&gt; and &lt;foo&gt;"),
        ("- [x] done ^ab", 'id="block-ab" class="g-text-todo g-text-done">\ndone\n'),
        ("a[^1]\n\n[^1]: note", 'id="note-1"'),
        ("| a |\n|--:|\n| 1 |", '<td align="right">1'),
        ("`[[Run]]`", "<code>[[Run]]</code>"),
    ],
)
def test_the_notation(body, expected):
    assert expected in html(body)


def test_every_block_carries_its_id():
    body = "---\ntags: a\n---\n# H\n\ntext\n\n- a\n  - b\n\n> q\n\n"
    body += "```\nc\n```\n\n$$\nx\n$$\n\n| a |\n|---|\n\n<div>d</div>\n\n***\n"
    spans = assign_ids(body, parse_note(body).blocks, seed="", by_person=True)
    assert re.findall(r'id="block-(\w+)"', html(body)) == [span.id for span in spans]


PIECES = [
    *(
        "<script>",
        "<img src=//e.invalid/a onerror=x>",
        "<a href=javascript:x>",
        "<b x-init=x style=x class=g-button id=content>",
    ),
    *(
        "<form>",
        "<svg>",
        "<math>",
        "<a href=data:text/html,x>",
        "[a](javascript:x)",
        "![a](//e.invalid)",
        "$\\href{javascript:x}{a}$",
    ),
    *("$\\text{", "}$", "[tool:: ", "[[", "[[source:", "]]", "]", "|", '"', ">", "\n\n", "`", "[^", " "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_runs_loads_or_styles_anything(body):
    for element in lxml_html.fromstring(f"<div>{html(body)}</div>").iter():
        assert element.tag not in ("script", "form", "svg", "style", "iframe")
        assert not {"onerror", "x-init", "style", "src"} & set(element.attrib)
        assert not element.get("href", "").startswith(("javascript:", "data:"))
        assert (element.get("class"), element.get("id")) != ("g-button", "content")


def test_a_highlight_runs_across_tags_and_stays_text():
    marked = with_highlight(html("Held *at* [tool:: a<b] for long."), "at a<b for")
    assert re.findall("<mark>(.*?)</mark>", marked) == ["at", " ", "a&lt;b", " for"]
    assert with_highlight(html("Held."), "other") is None


def test_no_cell_becomes_a_formula():
    assert as_csv([["=1+1", " @a", "-x", -20.5, 'a"b', None]]) == '\ufeff"\'=1+1","\' @a","\'-x",-20.5,"a""b",""\r\n'
