import pytest

from knowledge.text.checks.faults import faults_of
from knowledge.text.checks.polarity import contradicts_comparator

SYNTHESIS = """Zinc nitrate (2.5 g, 8 mmol) was dissolved in 40 mL of ethanol, and 15 mL of DI water was added.
The gel was dried at 90 °C for 12 h and then calcined at 550 °C and held for 3 h under argon. This gave ZnFe2O4.

Sample A reached a density of 95%, while sample B reached 88%. K12 and K14 gave 1.2 V and 1.5 V, respectively.
Longer milling lowered the thermal conductivity. The pellet did not crack during cooling. As in [6], it is 6 K.

| Run | Hardness (GPa) | Grain size (µm) |
|---|---|---|
| Cu | 4.1 | 12 |
| Cu doped | 5.3 | 7.5 |
| Ni | 6.8 | 21 |
"""
JAPANESE = """硝酸亜鉛2.5 gをエタノール40 mLに溶解し、水15 mLを添加した。ゲルを90℃で12時間乾燥し、550℃で3時間焼成した。
試料Aの密度は95%、試料Bの密度は88%だった。粉砕により熱伝導率は低下した。冷却中にペレットの割れは見られなかった。
"""


def kinds(sentence, source):
    return [fault.kind for fault in faults_of(sentence, [("Log", source)])]


@pytest.mark.parametrize(
    ("true", "right", "wrong", "kind", "quoted"),
    [
        ("The gel was calcined at 550 °C.", "550 °C", "90 °C", "figure-misplaced", "calcined at 550"),
        ("The drying temperature was 363 K.", "363 K", "823 K", "figure-misplaced", "dried at 90"),
        ("After drying, calcination took 3 h.", "3 h", "12 h", "figure-misplaced", "held for 3 h"),
        ("It was dried at 90 °C and calcined at 550 °C.", "at 90", "at 550", "figure-misplaced", "dried at 90"),
        ("They used 15 mL of water.", "15", "40", "figure-misplaced", "15 mL of DI water"),
        ("The volume of ethanol is 40 mL.", "40", "15", "figure-misplaced", "40 mL of ethanol"),
        ("Sample B has a density of 88%.", "88", "95", "figure-misplaced", "sample B reached 88"),
        ("K14 gives 1.5 V.", "1.5", "1.2", "figure-misplaced", "respectively"),
        ("Ni has a hardness of 6.8 GPa.", "6.8", "5.3", "figure-misplaced", "Ni, Hardness (GPa): 6.8"),
        ("The grain size of Cu is 12.", "12", "4.1", "figure-misplaced", "Cu, Grain size (µm): 12"),
        ("Cu doped has a hardness of 5.3 GPa.", "5.3", "4.1", "figure-misplaced", "Cu doped, Hardness"),
        ("It is 6 K.", "6 K", "6 °C", "figure-not-found", "it is 6 K"),
        ("The product is ZnFe₂O₄.", "Zn", "Co", "name-not-found", "This gave ZnFe2O4"),
        ("K12 was measured.", "K12", "K13", "name-not-found", "K12 and K14"),
        ("Sample B was dense.", "B", "C", "name-not-found", "Sample A"),
        ("Zinc nitrate was dissolved in EtOH.", "EtOH", "methanol", "name-not-found", "40 mL of ethanol"),
        ("The gel was calcined under Ar.", "Ar", "nitrogen", "name-not-found", "under argon"),
        ("Longer milling reduced the thermal conductivity.", "reduced", "raised", "opposite", "lowered"),
        ("The pellet did not crack on cooling.", "did not crack", "cracked", "opposite", "did not crack"),
        ("ゲルは550℃で焼成した。", "550", "90", "figure-misplaced", "550℃で3時間焼成"),
        ("乾燥時間は12時間だった。", "12", "3", "figure-misplaced", "12時間乾燥"),
        ("15 mLの水を使った。", "15", "40", "figure-misplaced", "水15 mL"),
        ("試料Bの密度は88%である。", "88", "95", "figure-misplaced", "試料Bの密度は88%"),
        ("硝酸亜鉛をエタノールに溶解した。", "エタノール", "メタノール", "name-not-found", "エタノール40 mL"),
        ("粉砕で熱伝導率が減少した。", "減少", "上昇", "opposite", "低下した"),
        ("冷却中にペレットの割れはなかった。", "はなかった", "が見られた", "opposite", "見られなかった"),
    ],
)
def test_a_true_sentence_passes_and_its_twin_is_flagged_with_what_the_source_says(true, right, wrong, kind, quoted):
    source = JAPANESE if true.endswith("。") else SYNTHESIS
    assert kinds(true, source) == []
    [(found, _, detail)] = faults_of(true.replace(right, wrong), [("Log", source)])
    assert (found, quoted in detail) == (kind, True), detail


@pytest.mark.parametrize(
    "sentence",
    [
        "The gel was heated to 550 °C.",
        "It spent 12 h in the oven.",
        "Zn(NO3)2 was the precursor.",
        "Shorter milling raises the thermal conductivity.",
        "The hardness ranged from 4.1 to 6.8 GPa.",
        "Ni (6.8 GPa) is harder than Cu (4.1 GPa).",
        "The best hardness was 6.8 GPa.",
    ],
)
def test_other_words_for_the_same_are_let_be(sentence):
    assert kinds(sentence, SYNTHESIS) == []


@pytest.mark.parametrize(
    ("source", "is_vouched"),
    [
        ("Table 1\nSample T (K) zT\nA 873 1.2\nB 773 0.9", True),
        ("temperature: 873", True),
        ("It was annealed in air at 873 to [temperature:: 973 K] without a lid.", True),
        ("It was run at 873, 923 and 973 K.", True),
        ("Table 1\nSample d (nm) zT\nA 873 1.2", False),
        ("We counted 873 grains in a picture that was taken at room temperature (K).", False),
    ],
)
def test_a_bare_number_vouches_only_where_its_unit_may_stand_apart(source, is_vouched):
    assert (kinds("It ran at 873 K.", source) == []) == is_vouched


@pytest.mark.parametrize(
    ("source", "true", "false"),
    [
        (
            "No cracks were seen in the pellet.",
            "Cracks were not seen in the pellet.",
            "Cracks were seen in the pellet.",
        ),
        (
            "Sample B had a higher density than sample C.",
            "Sample C had a lower density than sample B.",
            "Sample C had a higher density than sample B.",
        ),
        ("試料Aの密度は試料Bより低い。", "試料Bの密度は試料Aより高い。", "試料Aの密度は試料Bより高い。"),
        ("Blood pressure fell with the drug.", "The drug improved blood pressure.", "The drug raised blood pressure."),
        ("The coated film did not shrink.", "The coated film resisted shrinking.", "The coated film shrinks."),
        ("Grain size increased on firing.", "Grain size was smaller before firing.", "Grain size decreased on firing."),
        (
            "Nausea occurred in 18% on the drug and 6% on placebo.",
            "Nausea occurred in 6% on placebo.",
            "With placebo, 18% had nausea.",
        ),
        (
            "Sample A had 0.9 W/mK, sample B 0.7 W/mK and sample C 0.5 W/mK.",
            "Samples A, B and C had 0.9, 0.7 and 0.5 W/mK, respectively.",
            "Samples A, B and C had 0.7, 0.9 and 0.5 W/mK, respectively.",
        ),
        (
            "It was pressed at 823 K for 1 h. It was annealed at 673 K for 24 h.",
            "After pressing, a 24 h anneal at 673 K followed.",
            "After pressing, a 1 h anneal at 673 K followed.",
        ),
    ],
)
def test_a_paraphrase_passes_where_a_mistake_does_not(source, true, false):
    assert (kinds(true, source), bool(kinds(false, source))) == ([], True)


def test_a_comparator_is_held_against_its_evidence():
    cases = [
        ("increases", "the yield fell"),
        ("lt", "above 850 K"),
        ("present", "no impurity was seen"),
        ("ge", "5 以下"),
    ]
    assert [contradicts_comparator(*case) for case in cases] == [True] * 4
    cases = [("increases", "it rose, then fell"), ("le", "no more than 5"), ("absent", "no impurity"), ("eq", "above")]
    cases += [("present", "free radicals were detected"), ("decreases", "halved at high temperature")]
    cases += [("gt", "at 600 °C or hotter under argon"), ("lt", "smaller than 5 nm over the whole film")]
    assert [contradicts_comparator(*case) for case in cases] == [False] * 8
