import pytest

from knowledge.extract.mending import mend_pages


@pytest.mark.parametrize(
    ("printed", "mended"),
    [
        ("the ﬁne eﬀect of 10⁵ µm²", "the fine effect of 10⁵ µm²"),
        ("thermo-\nelectric pow-\nder", "thermoelectric powder"),
        ("in-\nter-\nface", "interface"),
        ("con\xad\nductive", "conductive"),
        ("INTRO-\nDUCTION", "INTRODUCTION"),
        ("a high-\ntemperature run, high-\ner still", "a high-temperature run, higher still"),
        ("state-of-\nthe-art", "state-of-the-art"),
        ("X-\nray, n-\ntype, Debye-\nScherrer, DNA-\nbinding", "X-ray, n-type, Debye-Scherrer, DNA-binding"),
        ("300-\n400 K, 12–\n15 h, a 5-\nfold rise", "300-400 K, 12–15 h, a 5-fold rise"),
        ("pre-\nand post-anneal", "pre- and post-anneal"),
        ("the ball and the mill were ball-\nmill parts", "the ball and the mill were ball-mill parts"),
        ("offset -\n5 K", "offset -\n5 K"),
        ("20\x0030 K", "20\ufffd30 K"),
        (
            "試料を真空中で二時間かけて焼\n結した。\n次に粉砕した。",
            "試料を真空中で二時間かけて焼結した。\n次に粉砕した。",
        ),
        (
            "実験の方法と手順\n試料を真空中で二時間かけて焼結した。",
            "実験の方法と手順\n試料を真空中で二時間かけて焼結した。",
        ),
        ("真\n空\n中\nで、\n焼\n結", "真空中で、焼結"),
        ("・原料を秤量して混合する\n・真空中で焼結する", "・原料を秤量して混合する\n・真空中で焼結する"),
        ("⾦属", "金属"),
    ],
)
def test_typesetting_is_undone(printed, mended):
    assert mend_pages([printed]) == [mended]


def test_spelling_on_another_page_decides_a_hyphen():
    assert mend_pages(["co-\nsputtered", "co-sputtered"])[0] == "co-sputtered"
    assert mend_pages(["non-\nlinear", "nonlinear"])[0] == "nonlinear"
