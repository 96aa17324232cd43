"""Files whose values an earlier reader got wrong without a word."""

import base64
import json
from pathlib import Path

import pytest

from knowledge.extract.result import Cause
from tests.extract.samples import RELATIONSHIP_TYPES, png_bytes, word_package_bytes, zip_bytes
from tests.extract.samples import word_run as run

INPUTS = Path(__file__).parent / "inputs"
RIGHT = {
    "buffer.docx": ["50 μL", "10 kΩ", "37 °C"],
    "anneal.docx": ["~~600~~650 °C", "~~Quench in water.~~"],
    "anneal.html": ["~~2~~3 h at ~~600~~ 650 °C"],
    "eq.docx": [r"\sqrt[3]{V}", r"\sum_{i=1}^{n} m", r"\left(\frac{d}{L}\right)^{2}", "$x=1$ $2y=5$"],
    "yield.docx": ["| B | not measured |  | 73 |", "|  | 0.9 | 4.8 | 64 |"],
    "creep.html": ["1.3×10⁻⁴", "2 March 2026", "|---|\n| A | 0.25 | pores; cracks |", "Figure 1. The strain peaks"],
    "ko.md": ["실험 기록", "분말을 아르곤"],
    "tw.md": ["實驗紀錄", "將粉末在氬氣中"],
    "zh.csv": ["样品,温度,时间"],
    "tex.pdf": ["Schrödinger", "Jiménez"],
    "table.pdf": ["| Sample | Before | After |", "| A |  | 4.2 |", "| B | 3.1 |  |"],
    "power.docx": ["4<sup>n</sup>", "e<sup>-E/kT</sup>", "10⁵ cells"],
    "group.html": ["P2₁/c", "6₃"],
    "sop.docx": ["1. Weigh", "2. Mill", "3. Sieve", "Comment by Reviewer: Use the 45 µm sieve."],
}


@pytest.mark.parametrize("name", RIGHT)
def test_each_value_reads_as_it_is_shown_and_once(read, name):
    text = read((INPUTS / name).read_bytes(), name).pages[0].text
    assert [text.count(part) for part in RIGHT[name]] == [1] * len(RIGHT[name]), text


def test_words_formatting_and_numbers_come_from_styles_too(read):
    styles = (
        '<w:style w:styleId="Greek"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>'
        '<w:style w:styleId="Unit"><w:basedOn w:val="Greek"/></w:style>'
        '<w:style w:styleId="Step"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    )
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/><w:lvlText w:val="%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1%2)"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )

    def step(content, level=0):
        numbered = f'<w:pStyle w:val="Step"/><w:numPr><w:ilvl w:val="{level}"/></w:numPr>'
        return f"<w:p><w:pPr>{numbered}</w:pPr>{content}</w:p>"

    unit, tick = run("m", '<w:rStyle w:val="Unit"/>'), run("ü", '<w:rFonts w:ascii="Wingdings"/>')
    body = step(run("Add 5 ") + unit + run("L")) + step(tick, 1) + step(run("Mix"), 1) + step(run("Wait"))
    content = word_package_bytes(body, parts={"styles": styles, "numbering": numbering})
    assert read(content, "a.docx").pages[0].text == "3. Add 5 μL\n  3a) \ufffd\n  3b) Mix\n4. Wait"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>h</mi></math>", "(1/2)h"),
        ('<span class="katex"><math><msub><mi>T</mi><mi>c</mi></msub></math><i>Tc</i></span>', "T<sub>c</sub>"),
        ('<p>5 <span style="text-decoration: line-through">g</span> <font face="Symbol">m</font>g</p>', "5 ~~g~~ μg"),
        ('<style>.up { vertical-align: super }</style><p>10<span class="up">5</span> cells', "10⁵ cells"),
        ('<p><span style="display:none">0007</span>7.5</p>', "7.5"),
        ('<ol type="a"><li>Mix<li value="3">Wait</ol>', "a. Mix\nc. Wait"),
        ("<del><p>One</p><p>Two</p></del>", "~~One~~\n~~Two~~"),
        (
            '<table><tr><th colspan="2">A<th>B<tr><td rowspan="2">x<td>1<td>2<tr><td>3<td>a|b</table>',
            "| A | | B |\n|---|---|---|\n| x | 1 | 2 |\n| x | 3 | a\\|b |",
        ),
    ],
)
def test_a_web_pages_markup_keeps_its_meaning(read, html, text):
    assert read(html.encode(), "a.html").pages[0].text == text


def test_a_table_in_an_article_stands_once_in_its_place(read):
    prose = "<p>" + "The pellets were pressed and then weighed on the balance. " * 8 + "</p>"
    html = f"<article>{prose}<table><tr><th>S<th>V<tr><td>A<td>7.5</table>{prose.replace('pellets', 'rods')}</article>"
    before, after = read(html.encode(), "a.html").pages[0].text.split("| S | V |\n|---|---|\n| A | 7.5 |")
    assert ("pellets" in before, "rods" in after, "7.5" in before + after) == (True, True, False)


def notebook_bytes():
    picture = {"image/png": base64.b64encode(png_bytes()).decode(), "text/plain": "<Figure>"}
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[31myield 0.82\x1b[0m\n"]},
        {"output_type": "display_data", "data": picture},
        {"output_type": "error", "ename": "KeyError", "evalue": "'T'", "traceback": ["long"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fit\n", f"![gel](data:image/png;base64,{picture['image/png']})"]},
        {"cell_type": "code", "source": "open('ran', 'w')", "outputs": outputs},
    ]
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}).encode()


def test_a_notebook_gives_text_code_and_outputs_without_base64(read, refusal):
    assert read(notebook_bytes(), "fit.ipynb").pages[0].text == (
        "# Fit\n[Picture 1] gel\n\n```python\nopen('ran', 'w')\n```\n\n```output\n100%\nyield"
        " 0.82\n```\n\n[Picture 2]\n\n"
        "```output\nKeyError: 'T'\n```"
    )
    assert "line 1" in refusal(notebook_bytes()[:-9], "fit.ipynb").message
    assert refusal(b"[1]", "fit.ipynb").cause is Cause.DAMAGED


def slides_bytes():
    def related(**targets):
        rows = (
            f'<Relationship Id="{key}" Type="{RELATIONSHIP_TYPES}/{kind}" Target="{to}"/>'
            for key, (kind, to) in targets.items()
        )
        return f"<Relationships>{''.join(rows)}</Relationships>"

    def shape(runs, role="body"):
        return f'<sp><nvPr><ph type="{role}"/></nvPr><txBody><p>{runs}</p></txBody></sp>'

    text = '<r><t>10</t></r><r><rPr baseline="30000"/><t>5</t></r><r><rPr strike="sngStrike"/><t> Pa</t></r>'
    order = '<sldId id="9" r:id="b"/><sldId id="8" r:id="a"/>'
    return zip_bytes(
        {
            "ppt/presentation.xml": f'<presentation xmlns:r="r"><sldIdLst>{order}</sldIdLst></presentation>',
            "_rels/.rels": related(main=("officeDocument", "ppt/presentation.xml")),
            "ppt/_rels/presentation.xml.rels": related(a=("slide", "one.xml"), b=("slide", "two.xml")),
            "ppt/one.xml": f'<sld xmlns:r="r">{shape(text)}<pic><blip r:embed="p"/></pic></sld>',
            "ppt/_rels/one.xml.rels": related(n=("notesSlide", "notes.xml"), p=("image", "gel.png")),
            "ppt/two.xml": f"<sld>{shape('<r><t>Pressing</t></r>', 'title')}{shape('<r><t>7</t></r>', 'sldNum')}</sld>",
            "ppt/notes.xml": f"<notes>{shape('<r><t>Say that it cracked.</t></r>')}</notes>",
            "ppt/gel.png": png_bytes(),
        }
    )


def test_slides_are_pages_in_the_order_of_the_show_with_their_notes(read):
    assert [page.text for page in read(slides_bytes(), "talk.pptx").pages] == [
        "# Pressing",
        "10⁵ ~~Pa~~\n\n[Picture 1]\n\nSpeaker's notes: Say that it cracked.",
    ]
