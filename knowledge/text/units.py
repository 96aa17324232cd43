"""Units as people spell them, and conversion between them."""

import re
from collections import Counter
from functools import lru_cache

from knowledge.text.patterns import compile_later
from knowledge.text.si import Scale, dimension_of, size_of
from knowledge.text.tokens import CJK

Unit = tuple[tuple[str, int], ...]
"""pint's names with their powers, sorted."""

LETTER = rf"[^\W\d_{CJK}⁰¹²³⁴-⁹]"
PERCENT: Unit = (("percent", 1),)
CELSIUS: Unit = (("degree_Celsius", 1),)
KELVIN: Unit = (("kelvin", 1),)
DEGREE: Unit = (("degree", 1),)
GRAM: Unit = (("gram", 1),)
HOUR: Unit = (("hour", 1),)
MINUTE: Unit = (("minute", 1),)
SECOND: Unit = (("second", 1),)
RPM: Unit = (("rpm", 1),)
GRAVITY: Unit = (("standard_gravity", 1),)
"""A centrifuge's force. Only the rotor's radius could turn it into rpm, so the two are never compared."""

_PREFIXES = {"f": "femto", "p": "pico", "n": "nano", "μ": "micro", "u": "micro", "m": "milli", "c": "centi"}
_PREFIXES |= {"d": "deci", "h": "hecto", "k": "kilo", "M": "mega", "G": "giga", "T": "tera"}
# Only the prefixes in use are listed: with all of them, words such as `us`, `am` and `has` would be units.
_PREFIXED = {
    "meter": ("m", "pnμumcdk"),
    "gram": ("g", "pnμumk"),
    "second": ("s", "fpnμm"),
    "liter": ("L l", "nμumd"),
    "mole": ("mol", "pnμumk"),
    "molar": ("M", "pnμum"),
    "kelvin": ("K", "μmM"),
    "pascal": ("Pa", "mhkMG"),
    "bar": ("bar", "mk"),
    "torr": ("Torr torr", "m"),
    "volt": ("V", "μumkM"),
    "ampere": ("A", "pnμumk"),
    "watt": ("W", "nμumkMG"),
    "joule": ("J", "μmkM"),
    "calorie": ("cal", "k"),
    "electron_volt": ("eV", "mkMG"),
    "hertz": ("Hz", "mkMGT"),
    "ohm": ("Ω ohm Ohm", "μmkM"),
    "siemens": ("S", "μum"),
    "newton": ("N", "mk"),
    "tesla": ("T", "μm"),
    "farad": ("F", "pnμum"),
    "dalton": ("Da", "k"),
    "ampere_hour": ("Ah", "m"),
    "watt_hour": ("Wh", "mk"),
}
_SYMBOLS = {
    "degree_Celsius": "℃ C oC 度",
    "degree_Fahrenheit": "℉",
    "degree": "° º ˚",
    "second": "秒 秒間",
    "minute": "分 分間",
    "hour": "h 時間",
    "rpm": "回転/分 回転毎分",
    "day": "d 日 日間",
    "week": "週 週間",
    "month": "か月 ヶ月 カ月 ヵ月 ケ月",
    "year": "年間 年",
    "angstrom": "Å Å",
    "microliter": "UL Ul µl ㎕ マイクロリットル",
    "milliliter": "cc mL ML Ml mls mLs ㎖ ミリリットル",
    "liter": "ℓ リットル",
    "gram": "グラム",
    "milligram": "㎎ ミリグラム",
    "kilogram": "Kg ㎏ キログラム",
    "meter": "メートル",
    "centimeter": "㎝ センチメートル センチ",
    "millimeter": "㎜ ミリメートル",
    "micrometer": "㎛ マイクロメートル ミクロン",
    "nanometer": "㎚ ナノメートル",
    "kelvin": "ケルビン",
    "mole": "モル",
    "megapascal": "Mpa",
    "kilopascal": "KPa",
    "kilohertz": "KHz",
    "kilovolt": "KV",
    "standard_atmosphere": "atm 気圧",
    "millimeter_Hg": "mmHg",
    "percent": "% パーセント",
    "weight_percent": "重量% 質量%",
    "atomic_percent": "原子%",
    "mole_percent": "モル%",
    "volume_percent": "体積%",
}
_WORDS = {
    "second": "sec second sekunde sekunden",
    "minute": "min minute minuten",
    "hour": "hr hour stunde stunden heure",
    "day": "day",
    "week": "wk week",
    "month": "month",
    "year": "yr year",
    "kelvin": "kelvin",
    "degree_Celsius": "celsius",
    "degree": "deg degree grad",
    "angstrom": "angstrom",
    "micrometer": "micron",
    "percent": "percent",
    "inch": "inch inches",
    "psi": "psi",
    "ppm": "ppm",
    "ppb": "ppb",
    "rpm": "rpm",
    "standard_gravity": "rcf",
    "sccm": "sccm",
    "molar": "molar",
}
_SPELLED_OUT = "meter metre gram liter litre mole second volt watt joule pascal"
_DEGREES = r"(?:[°º˚◦∘⁰ᵒ]|&deg;|<sup>[o0°]</sup>|\^o|(?i:deg(?:rees?|s|\.)?))[ ]?"
_PERCENT_KINDS = {"weight": "wt|mass|weight", "atomic": "at|atom", "mole": "mol|mole", "volume": "vol|volume"}
_PHRASES = {
    "degree_Celsius": rf"{_DEGREES}(?:[Cc]el[sc]ius|[Cc]entigrade|[CcС])|度C|o C|C°",
    "standard_gravity": r"[x×X*] ?[*_]?[gG](?:[*_](?!\w))?|g[- ]force",
    "rpm": r"r(?:ev)?(?:/| per )min|r\.p\.m\.?|r min-1|U/min",
    "hour": r"Std\.",
    "angstrom": r"˚A",
    "degree_Fahrenheit": rf"{_DEGREES}F(?:ahrenheit)?",
    "kelvin": rf"{_DEGREES}K(?:elvin)?",
    "ampere_hour": r"A[ ·]h",
    "milliampere_hour": r"mA[ ·]h",
    "watt_hour": r"W[ ·]h",
    "percent": r"per cent",
    **{f"{kind}_percent": rf"(?:{short})\.?[ -]?%" for kind, short in _PERCENT_KINDS.items()},
}


def _spellings() -> tuple[dict[str, str], dict[str, str]]:
    symbols = {
        prefix + symbol: _PREFIXES.get(prefix, "") + name
        for name, (written, prefixes) in _PREFIXED.items()
        for symbol in written.split()
        for prefix in ("", *prefixes)
    }
    symbols |= {symbol: name for name, written in _SYMBOLS.items() for symbol in written.split()}
    words = {word: name for name, written in _WORDS.items() for word in written.split()}
    for word in _SPELLED_OUT.split():
        for prefix in ("", "nano", "micro", "milli", "centi", "kilo", "mega"):
            words[prefix + word] = prefix + word.replace("tre", "ter")
    return symbols, words | {f"{word}s": name for word, name in words.items()}


_NAME_OF_SYMBOL, _NAME_OF_WORD = _spellings()
_SYMBOL_OF_NAME = {name: symbol for symbol, name in reversed(_NAME_OF_SYMBOL.items()) if symbol.isascii()}
_SYMBOL_OF_NAME |= {"degree_Celsius": "°C", "degree_Fahrenheit": "°F", "standard_gravity": "× g", "minute": "min"}
_SIGNS = sorted((symbol for symbol in _NAME_OF_SYMBOL if not re.fullmatch(f"{LETTER}+", symbol)), key=len)[::-1]
_ATOM = compile_later(
    "|".join(rf"(?P<{name}>{phrase})(?!{LETTER})" for name, phrase in _PHRASES.items())
    + f"|{'|'.join(_SIGNS)}|{LETTER}{{1,16}}+"
)
_POWER = compile_later(
    r"(?:\^[{(]?|<sup>)(-?[1-4])(?:[})]|</sup>)?|(⁻?[¹²³⁴])|( ?-[1-3]|[23])(?![\d%°℃]|[.,]\d)" + f"(?!{LETTER})"
)
_PLAIN_POWERS = str.maketrans("⁻¹²³⁴", "-1234")
_JOINT = compile_later(r"(?P<divides> ?/ ?(?P<bracket>\()?| per |毎)|[ ]?[·⋅・*][ ]?|[ .]|")
_MOST_FACTORS = 5
_COMMON_PHRASES = {CELSIUS: ("degrees", "deg", "degC", "ºC"), GRAVITY: ("x g", "xg", "g"), RPM: ("r/min",)}
# W/mK is a thermal conductivity, and never watts per millikelvin.
_AS_MEANT: dict[Unit, Unit] = {(("millikelvin", -1), ("watt", 1)): (("kelvin", -1), ("meter", -1), ("watt", 1))}


def read_unit(text: str, start: int) -> tuple[Unit, int]:
    """The unit that begins at `start` and where it ends. Without one, no unit and `start`."""
    factors: list[tuple[str, int]] = []
    unit, end, position = 0, start, start
    divides = in_brackets = False
    while len(factors) < _MOST_FACTORS and (factor := _read_factor(text, position)):
        name, power, position = factor
        factors.append((name, -abs(power) if divides else power))
        if in_brackets and text.startswith(")", position):
            position, in_brackets = position + 1, False
        # In `5 g S` the sulfur is no siemens: a product counts only once it has a denominator, or is a resistivity.
        if len(factors) == 1 or factors[-1][1] < 0 or (factors[0][0].endswith("ohm") and name.endswith("meter")):
            unit, end = len(factors), position
        joint = _JOINT.match(text, position)
        assert joint
        if divides and joint[0] in (" ", ".") and not in_brackets and not text.startswith("K", joint.end()):
            break
        divides = divides or bool(joint["divides"])
        in_brackets = in_brackets or bool(joint["bracket"])
        position = joint.end()
    read = tuple(sorted(factors[:unit]))
    return _AS_MEANT.get(read, read), end


def _read_factor(text: str, start: int) -> tuple[str, int, int] | None:
    atom = _ATOM.match(text, start)
    name = atom and (atom.lastgroup or _NAME_OF_SYMBOL.get(atom[0]) or _NAME_OF_WORD.get(atom[0].lower()))
    if not atom or not name:
        return None
    end = atom.end()
    written = _POWER.match(text, end)
    # `1 h-2 h` is a range, and `N2` a gas.
    if written and not text[written.end() : written.end() + 20].lstrip().startswith(atom[0]):
        power = int(written[written.lastindex or 0].translate(_PLAIN_POWERS))
        if power < 0 or name.endswith(("meter", "second", "angstrom")) or not written[3]:
            return name, power, written.end()
    is_formula = atom[0][-1].isupper() and atom[0].isascii() and len(atom[0]) == 1 and text[end : end + 1].isdigit()
    return None if is_formula else (name, 1, end)


def spellings_of(unit: Unit) -> list[str]:
    """The common ones. A compound unit, such as mg/ml, has too many to list."""
    if len(unit) != 1 or unit[0][1] != 1:
        return []
    named = (*_NAME_OF_SYMBOL.items(), *_NAME_OF_WORD.items())
    return [*(written for written, name in named if name == unit[0][0]), *_COMMON_PHRASES.get(unit, ())]


def symbol_of(unit: Unit) -> str:
    return " ".join(_SYMBOL_OF_NAME.get(name, name) + ("" if power == 1 else f"^{power}") for name, power in unit)


@lru_cache(maxsize=4096)
def scale_of(unit: Unit) -> Scale:
    factor = 1.0
    powers: Counter[str] = Counter()
    for name, power in unit:
        size = size_of(name)
        factor *= size.factor**power
        powers.update({base: exponent * power for base, exponent in size.powers.items()})
    # In a rate such as °C/min a degree is a difference, with no offset.
    is_alone = len(unit) == 1 and unit[0][1] == 1
    return Scale(dimension_of(powers), factor, size_of(unit[0][0]).offset if is_alone else 0.0)
