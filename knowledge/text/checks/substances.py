"""The elements, and the reagents that are commonly written in several ways."""

_ELEMENTS = """
    H hydr 水素; He helium ヘリウム; Li lithi リチウム; Be beryll ベリリウム; B bor ホウ; C carb 炭;
    N nitr 窒; O ox 酸; F fluor フッ; Ne neon ネオン; Na sodium ナトリウム; Mg magnes マグネシ;
    Al alumin アルミ; Si silic quartz ケイ シリ; P phosph リン; S sulf sulph thio 硫; Cl chlor 塩;
    Ar argon アルゴン; K potass カリウム; Ca calci カルシウム; Sc scandi; Ti titan anatase rutile チタン;
    V vanad バナジ; Cr chrom クロム; Mn mangan マンガン; Fe iron ferr magnetite hematite 鉄;
    Co cobalt コバルト; Ni nickel ニッケル; Cu copper cupr 銅; Zn zinc 亜鉛; Ga galli ガリウム;
    Ge german ゲルマ; As arsen ヒ; Se selen セレン; Br brom 臭; Kr krypton; Rb rubid;
    Sr stront ストロンチウム; Y yttri イットリ; Zr zircon ジルコ; Nb niob ニオブ; Mo molybd モリブデン;
    Tc technet; Ru ruthen ルテニウム; Rh rhodi ロジウム; Pd pallad パラジウム; Ag silver 銀;
    Cd cadmi カドミウム; In indium インジウム; Sn tinox tinchl tindi stann スズ; Sb antimon アンチモン;
    Te tellur テルル; I iod ヨウ; Xe xenon; Cs cesium caesium セシウム; Ba barium バリウム;
    La lanthan ランタン; Ce ceri セリ; Pr praseodym; Nd neodym ネオジム; Pm prometh; Sm samari; Eu europi;
    Gd gadolin; Tb terbi; Dy dyspros; Ho holmi; Er erbi; Tm thuli; Yb ytterb; Lu luteti; Hf hafni;
    Ta tantal タンタル; W tungst タングステン; Re rheni; Os osmi; Ir iridi イリジウム; Pt platin 白金;
    Au gold auric 金; Hg mercur 水銀; Tl thalli; Pb lead 鉛; Bi bismuth ビスマス; Th thori; U uran ウラン
"""
ELEMENTS = {symbol: stems for symbol, *stems in map(str.split, _ELEMENTS.split(";"))}
"""By symbol, how the names of the element and its compounds begin."""

_REAGENTS = (
    """water, H2O, aqueous, 水; ethanol, EtOH, C2H5OH, alcohol, エタノール; methanol, MeOH, CH3OH, メタノール;
    acetone, アセトン; isopropanol, isopropyl, propanol, IPA, プロパノール, イソプロパノール;
    toluene, トルエン; hexane, hexanes, ヘキサン; chloroform, CHCl3, クロロホルム;
    dichloromethane, DCM, CH2Cl2, methylene chloride, ジクロロメタン;
    acetonitrile, MeCN, CH3CN, ACN, アセトニトリル; dimethylformamide, DMF; dimethyl sulfoxide, DMSO;
    tetrahydrofuran, THF; ethylene glycol, EG, エチレングリコール""",
    """argon, Ar, アルゴン; nitrogen, N2, 窒素; helium, He, ヘリウム; air, ambient, 空気, 大気;
    vacuum, vacuo, evacuated, 真空""",
    """hydrochloric, HCl, 塩酸; nitric acid, HNO3, 硝酸; sulfuric, sulphuric, H2SO4, 硫酸;
    acetic acid, AcOH, CH3COOH, 酢酸; phosphoric, H3PO4, リン酸; hydrofluoric, HF, フッ酸;
    citric, citrate, クエン酸; oxalic, oxalate, H2C2O4, シュウ酸""",
    """sodium hydroxide, NaOH, 水酸化ナトリウム; potassium hydroxide, KOH, 水酸化カリウム;
    lithium hydroxide, LiOH; ammonia, ammonium hydroxide, NH3, NH4OH, アンモニア""",
)
REAGENTS = [[[one.strip() for one in reagent.split(",")] for reagent in kind.split(";")] for kind in _REAGENTS]
"""Solvents, atmospheres, acids and bases, each with its spellings."""
