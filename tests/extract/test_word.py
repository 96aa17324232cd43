import pytest

from knowledge.extract.formats import OLE_SIGNATURE
from knowledge.extract.result import Cause, PageText
from tests.extract.samples import docx_bytes, word_package_bytes, zip_bytes
from tests.extract.samples import word_paragraph as paragraph
from tests.extract.samples import word_run as run


def row(*cells, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(f'<w:tc>{cell}</w:tc>' for cell in cells)}</w:tr>"


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


BOX = f"<w:txbxContent>{paragraph('Toxic vapour')}</w:txbxContent>"
SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
SHOWN = '<w:vanish w:val="0"/>'
BODIES = {
    "table": (
        f"{paragraph('Before')}<w:tbl>{row(paragraph('T'), paragraph('t'))}"
        f"{row(paragraph(''), paragraph('2') + paragraph('h'))}</w:tbl>{paragraph('After')}",
        "Before\n\n| T | t |\n|---|---|\n|  | 2 h |\n\nAfter",
    ),
    "nested table": (
        f"<w:tbl>{row(paragraph('a'), f'<w:tbl>{row(paragraph(chr(98)))}</w:tbl>')}</w:tbl>",
        "| a | b |\n|---|---|",
    ),
    "text box": (
        f"<w:p>{run('Open ')}<w:r><mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>{run('slowly')}</w:p>",
        "Open slowly\nToxic vapour",
    ),
    "tracked changes": (
        f"<w:p><w:moveFrom>{run('Heat ')}</w:moveFrom><w:del><w:r><w:delText>600</w:delText><w:tab/></w:r></w:del>"
        f"<w:ins>{run('650')}</w:ins><w:moveTo>{run(' heat')}</w:moveTo></w:p>"
        f"<w:tbl>{row(paragraph('gone'), properties='<w:del/>')}</w:tbl>",
        "650 heat",
    ),
    "content controls": (
        control(paragraph("Operator"))
        + f"<w:p>{run('Lot ')}{control(run('7'))}{control(run('Click here'), '<w:showingPlcHdr/>')}</w:p>"
        + f"<w:tbl><w:tr><w:tc>{paragraph('a')}</w:tc>{control('<w:tc>' + paragraph('b') + '</w:tc>')}</w:tr></w:tbl>",
        "Operator\nLot 7\n\n| a | b |\n|---|---|",
    ),
    "fields and links": (
        f"<w:p><w:r><w:instrText>REF _x</w:instrText></w:r><w:hyperlink>{run('Table 1')}</w:hyperlink></w:p>",
        "Table 1",
    ),
    "tabs and breaks": (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t>"
        "<w:noBreakHyphen/><w:t>d</w:t></w:r></w:p>",
        "a\tb\nc-d",
    ),
    "exponents and symbols": (
        f'<w:p>{run("10")}{run("-5", SUPERSCRIPT)}{run(" ")}<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>'
        f"{run('m, 2')}{run('nd', SUPERSCRIPT)}</w:p>",
        "10⁻⁵ μm, 2nd",
    ),
    "equation": (
        "<w:p><m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
        "</m:oMath></w:p>",
        r"$\frac{1}{2}$",
    ),
    "hidden text": (f"<w:p>{run('secret', '<w:vanish/>')}{run('shown', SHOWN)}</w:p>", "shown"),
    "ruby": (
        f"<w:p><w:r><w:ruby><w:rt>{run('るつぼ')}</w:rt><w:rubyBase>{run('坩堝')}</w:rubyBase></w:ruby></w:r></w:p>",
        "坩堝",
    ),
}


def test_a_document_is_one_page_without_a_number(read):
    extracted = read(docx_bytes(["Anneal", "焼結"], title="Run 7"), "a.docx")
    assert (extracted.pages, extracted.title) == ((PageText(None, "", "Anneal\n焼結"),), "Run 7")


@pytest.mark.parametrize("strict", [False, True], ids=["transitional", "strict"])
@pytest.mark.parametrize(("body", "text"), BODIES.values(), ids=BODIES)
def test_the_body_is_read_as_it_is_shown(read, body, text, strict):
    assert read(word_package_bytes(body, strict=strict), "a.docx").pages[0].text == text


def test_notes_and_headers_follow_the_body_whatever_the_main_part_is_called(read):
    body = (
        f'<w:p>{run("Dense")}<w:r><w:footnoteReference w:id="8"/><w:endnoteReference w:id="8"/></w:r>'
        '<w:del><w:r><w:footnoteReference w:id="9"/></w:r></w:del></w:p>'
    )
    parts = {
        "footnotes": f'<w:footnote w:id="9">{paragraph("Withdrawn")}</w:footnote>'
        f'<w:footnote w:id="8">{paragraph("By immersion")}</w:footnote>',
        "endnotes": f'<w:endnote w:id="8">{paragraph("See the log")}</w:endnote>',
        "header": paragraph("Batch 12"),
    }
    text = read(word_package_bytes(body, parts=parts, main="text/Main2.xml"), "report").pages[0].text
    assert text == "Dense[^1][^e1]\n\n[^1]: By immersion\n\n[^e1]: See the log\n\nBatch 12"


def test_an_entity_does_not_pull_in_a_local_file(read, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hunter2")
    content = zip_bytes(
        {
            "_rels/.rels": '<Relationships><Relationship Type="x/officeDocument" Target="d.xml"/></Relationships>',
            "d.xml": f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]><document><p><t>a&e;</t></p></document>',
        }
    )
    assert read(content, "a.docx").pages[0].text == "a"


def test_each_kind_of_bad_file_has_its_own_cause(refusal):
    ole_file = OLE_SIGNATURE + bytes(5000)
    assert refusal(ole_file + "EncryptedPackage".encode("utf-16-le"), "a.docx").cause is Cause.LOCKED
    assert refusal(ole_file, "a.docx").cause is Cause.UNSUPPORTED_FORMAT
    assert refusal(zip_bytes({"a.txt": "x"}), "a.docx").cause is Cause.UNSUPPORTED_FORMAT
    assert refusal(docx_bytes([]), "a.docx").cause is Cause.EMPTY
    assert refusal(docx_bytes(["x"])[:9000], "a.docx").cause is Cause.DAMAGED
    assert refusal(word_package_bytes("<w:p>"), "a.docx").cause is Cause.DAMAGED
    assert refusal(word_package_bytes("<w:p><w:r><blip/></w:r></w:p>"), "a.docx").cause is Cause.IMAGE_ONLY
