"""The verbs by which a sentence shows that it tells of something done, in English and Japanese."""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from knowledge.text.patterns import compile_later


class Kind(Enum):
    BENCH = "Seldom done outside a lab or a kitchen."
    GENERAL = "Done at a bench, but anywhere else too."
    ERRAND = "The stuff of to-do lists and agendas."


_VERBS = {
    Kind.BENCH: """
        acidify adsorb age agitate aliquot amplify anesthetize anneal anodize aspirate assay autoclave bake bleach
        blend blot boil bubble calcine calibrate carbonize cast centrifuge chill chop coat compact concentrate cool
        crush crystallize culture cure decant degas dehydrate denature deposit desalt dialyze digest dilute dip
        discard dispense disperse dissect dissolve distil dope drain dry electrophorese elute equilibrate etch
        evacuate evaporate extract ferment filter fire flick flush freeze grind grow harvest heat homogenize hybridize
        immerse impregnate incubate inject inoculate invert irradiate knead ligate lyophilize lyse melt mill mince mix
        neutralize nutate oxidize pellet pelletize permeabilize pipet pipette plate polish pour precipitate preheat
        prewarm pulverize purge purify pyrolyze quantify quench ramp react reconstitute recrystallize reflux
        refrigerate regrind reheat rehydrate resuspend rinse seal seed shake shear sieve simmer sinter soak sonicate
        spin spray sputter stain sterilize stir submerge suspend swirl synthesize tare thaw titrate transfect
        triturate trypsinize ultrasonicate vortex warm wash weigh wipe
    """,
    Kind.GENERAL: """
        add adjust align allow analyze apply arrange assemble attach bring calculate cap carry change check choose
        clean clear click clone close collect combine commit configure confirm connect continue convert copy count
        cover create cut delete determine disconnect divide do download drag draw drop edit empty enable ensure enter
        examine export expose feed fill fix flip fold follow gather generate get go hold image import insert inspect
        install introduce keep label launch lay leave let lift load lower maintain make mark measure monitor mount
        move navigate observe obtain open pack pass paste perform photograph pick place plug pool position prepare
        press proceed process pull pump push put raise record recover reduce release remove rename repeat replace
        restart retain retrieve return rotate run sample save scan scrape select separate set slice sort split spread
        start stop store subject switch take tap test tighten transfer treat trim turn type upload use verify
        visualize wait wear withdraw wrap
    """,
    Kind.ERRAND: """
        agree approve ask attend book buy call cancel contact decide discuss email finish invite learn meet order pay
        phone plan present read renew reply review schedule send submit talk think visit watch welcome write
    """,
}
_IRREGULAR = {
    "bring": "brought", "buy": "bought", "choose": "chose chosen", "draw": "drew drawn", "feed": "fed", "do": "did",
    "freeze": "froze frozen", "get": "got", "go": "went", "grind": "ground", "grow": "grew grown", "hold": "held",
    "keep": "kept", "lay": "laid", "leave": "left", "make": "made", "meet": "met", "pay": "paid", "regrind": "reground",
    "run": "ran", "send": "sent", "shake": "shook shaken", "spin": "spun", "take": "took taken", "wear": "wore",
    "withdraw": "withdrew withdrawn", "write": "wrote",
}  # fmt: skip
_SAME_IN_PAST = ("cast", "cut", "let", "put", "read", "run", "set", "split", "spread")
_HOLDING = ("hold", "keep", "maintain", "leave", "let", "allow", "wait", "continue", "保持", "維持", "放置", "静置")
_JAPANESE_BENCH = (
    "加熱|冷却|急冷|徐冷|昇温|降温|乾燥|焼結|焼成|仮焼|粉砕|混合|撹拌|攪拌|溶解|洗浄|遠心|ろ過|濾過|秤量|添加|滴下|希釈|懸濁|培養|抽出|精製"
    "|溶出|濃縮|蒸着|成膜|研磨|成形|封入|還流|凍結|解凍|染色|分注|滅菌|浸漬|脱気|熱処理|アニール|インキュベート|ボルテックス|プレス|反応"
)
_JAPANESE_GENERAL = "保持|維持|放置|静置|測定|回収|除去|保存|調整|調製|作製|観察|設置|セット|確認|投入|塗布|切断|記録"
JAPANESE_ACTIONS = f"{_JAPANESE_BENCH}|{_JAPANESE_GENERAL}"
_JAPANESE = compile_later(
    rf"(?P<bench>(?:{_JAPANESE_BENCH})(?=し|す|さ|を行|後|[。、 (（]|$)"
    r"|混ぜ|溶か|洗[ういっ]|冷や|温め|乾か|量[りるっ]|注[ぐい](?!意))"
    rf"|(?P<general>(?:{_JAPANESE_GENERAL})(?=し|す|さ|を行|後|[。、 (（]|$)"
    r"|加え|入れ|移[しす]|取り[出除]|捨て|置[くいき]|詰め)"
    r"|(?P<errand>買[ういっ]|購入|注文|発注|連絡|相談|予約|提出|議論|報告|メール)"
)
_WORD = compile_later(r"[A-Za-z]{2,}")


class Form(Enum):
    BASE = "add"
    PAST = "added"
    EITHER = "put"
    ING = "adding"


class Verb(NamedTuple):
    lemma: str
    kind: Kind
    form: Form
    start: int = 0
    end: int = 0

    @property
    def is_holding(self) -> bool:
        """It goes on with the conditions of the action before it."""
        return self.lemma in _HOLDING


def verb_of(word: str) -> Verb | None:
    forms, word = _forms(), word.lower()
    return forms.get(word) or (forms.get(word.removeprefix("re").removeprefix("pre")) if len(word) > 5 else None)


def verbs_in(text: str, start: int, end: int) -> Iterator[Verb]:
    """Every word that can be such a verb. Many are nouns as well, which the caller has to judge."""
    forms = _forms()
    for word in _WORD.finditer(text, start, end):
        if verb := forms.get(word[0].lower()):
            yield Verb(verb.lemma, verb.kind, verb.form, *word.span())


def japanese_verbs_in(text: str, start: int, end: int) -> Iterator[Verb]:
    for found in _JAPANESE.finditer(text, start, end):
        yield Verb(found[0], Kind[str(found.lastgroup).upper()], Form.EITHER, *found.span())


@cache
def _forms() -> dict[str, Verb]:
    forms: dict[str, Verb] = {}
    for kind, lemmas in _VERBS.items():
        for lemma in lemmas.split():
            for base in {lemma, lemma.replace("ize", "ise").replace("yze", "yse")}:
                # Spellings that do not exist, such as `mixxed`, cost nothing.
                stems = (base, base.removesuffix("e"), base + base[-1])
                pasts = [*(f"{stem}ed" for stem in stems), base.removesuffix("y") + "ied"]
                forms |= {f"{stem}ing": Verb(lemma, kind, Form.ING) for stem in stems}
                forms |= {past: Verb(lemma, kind, Form.PAST) for past in (*pasts, *_IRREGULAR.get(lemma, "").split())}
                forms[base] = Verb(lemma, kind, Form.EITHER if lemma in _SAME_IN_PAST else Form.BASE)
    return forms
