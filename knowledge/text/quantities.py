"""Numbers with their units, read from text as people type them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from knowledge.text.number_styles import NumberStyle, has_both_readings, style_of
from knowledge.text.number_words import numbers_in_words
from knowledge.text.patterns import compile_later
from knowledge.text.sentences import CITATION
from knowledge.text.shorthand import meant_unit
from knowledge.text.units import CELSIUS, GRAVITY, HOUR, KELVIN, LETTER, MINUTE, RPM, SECOND, Unit, read_unit

# Each character becomes one character, so that offsets hold. NFKC would not do: it makes 105 of 10⁵.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "‐‑‒–−〜µΩ₀₁₂₃₄₅₆₇₈₉\u3000\u00a0\u2009\u202f\t", "-----~μΩ0123456789     "
)
_PLAIN_POWERS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_DIGITS_ONLY = str.maketrans("", "", ",\\")
_NOT_FIGURES = compile_later(
    # The first test turns most positions away at once.
    r"(?:^|(?=[\[\]!&^(#*$\\図表手])|(?<![A-Za-z0-9])(?=[A-Za-z0-9]))(?:"
    rf"{CITATION}|\[\[[^\[\]|\n]{{1,300}}+\||!\[\[[^\[\]\n]{{1,300}}+\]\]"
    r"|(?:https?://|www\.|\b10\.\d{4,9}/)[!-;=?-Z^-{]++|\]\([^()\s]{1,500}+\)|&#\d+;"
    r"|\[(?:\d{1,3}(?: ?[,-] ?\d{1,3}){0,30}|\^[\w-]{1,30})\]|(?<!\S)\^[A-Za-z0-9-]{1,64}(?=[ ]*\r?$)"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:note|memo|source|pdf|file|id|arXiv|PMID): ?[\w.-]++"
    r"|^[ >#]*+(?:\d{1,2}[.)]|\(\d{1,2}\))(?= )|(?<![\w)])\(\d\)|(?<![\w&])#\w++|\b\d+(?:\.\d+){2,}+"
    r"|(?:\b(?:[Ff]ig(?:ure)?s?|Tables?|[Ee]q(?:uation|n)?s?|[Rr]efs?|[Ss]tep|Section|Scheme|No)\.?|(?<![代発])[図表]|手順)"
    r" ?\d{1,3}(?:\.\d{1,2})?(?![\d.]* ?(?:[%°℃]|(?:[mμ]?[LlgM]|h|min|K)\b))(?!\d)"
    r"|\*\*|(?<=\d)(?:\]\]?|\$|\\[,; ])|(?<=\})\$|&nbsp;|\\(?=[%~*-])"
    r"|\\(?:mathrm|text)\{)",
    re.MULTILINE,
)
_THIN_THOUSANDS = compile_later(r"[\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_MICRO = compile_later(r"\$?\\mu\$? ?|&(?:micro|mu);")
_MINUS_IN_WORDS = compile_later(
    r"(?:(?<!or )\bminus |マイナス|氷点下|零下|(?<![ァ-ヿ])ー|(?:(?<= to )|(?<= at ))- )(?=[\d.]+ ?(?:[°℃度]|deg|C\b))"
)
_DIGIT = compile_later("[0-9]")
_FRACTIONS = {"1/2": 1 / 2, "½": 1 / 2, "1/4": 1 / 4, "¼": 1 / 4, "3/4": 3 / 4, "¾": 3 / 4, "1/3": 1 / 3, "2/3": 2 / 3}
_SPIN_UNIT = r" ?(?i:rpm|rcf|[x×] ?g)\b"
_TIME_UNIT = r" ?(?:h|hours?|hrs?|days?|mins?|minutes?)\b"
_REST_OF_NUMBER = compile_later(
    # `2 500 mL flasks` are two flasks, so only round thousands and a centrifuge's are joined.
    rf"(?P<k> ?[kK](?={_SPIN_UNIT}))|,? (?P<thousands>000(?!\d)|\d00(?={_SPIN_UNIT}))"
    r"|(?P<part> (?:1/[234]|3/4|2/3)(?![\d/])| ?[½¼¾])"
    rf"|/(?P<divisor>[2-4])(?={_TIME_UNIT})|:(?P<sixtieths>[0-5]\d)(?={_TIME_UNIT})"
)
_REST_OF_HOUR = compile_later(r"(?<=\dh)([0-5]\d)(?:m|(?! ?(?:min|sec)))(?![\w°%]|[.,]\d)")
_TIME_OF_DAY = compile_later(r"(?:\b(?:at|à|um|from|until|till|by)|@) ?$", re.IGNORECASE)
_DATE = compile_later(r"(?<=\d月)\d\d?日|\d{4}年|(?<=[令平昭][和成])\d\d?年|(?<=\d時)\d\d?分")
_NO_UNIT = compile_later(r"(?<=(?:19|20)\d0)s|分の[0-9]|[日週]目")
_LATEX_DEGREE = compile_later(r"\^\{?\\circ\}?\$? *")
_SUBSCRIPT = compile_later(r"<sub>([^<>\n]{1,30})</sub>|_\{([^{}\n]{1,30})\}")
_EXPONENT = r"(?:\^[{(]?[-+]?\d{1,3}[})]?|<sup>[-+]?\d{1,3}</sup>|[⁺⁻]?[⁰¹²³⁴-⁹]{1,3})"
_TOKEN = compile_later(
    # A name is matched in order to step over its digits.
    rf"(?<!{LETTER})(?!pH\d|x(?<![^\d ]x)\d){LETTER}++(?:[)\]]{{1,2}}|[-_^]|\^-|<sup>-?)?[0-9]"
    rf"(?:{LETTER}|[0-9_]|[-.+)\]](?=[0-9]))*+"
    r"|(?P<sign>(?<![^\s(\[=:,;~<>≈≤≥|、。ぁ-ヿ一-鿿])[-+])?"
    # Copying from a PDF flattens 10⁻³ M to 10-3 M, and ranges seldom run downwards.
    rf"(?:10(?P<power>{_EXPONENT}|-[1-9](?= {LETTER}))"
    r"|(?P<digits>[1-9][0-9]{0,2}(?:,[0-9]{3})++(?![0-9])(?:\.[0-9]+)?|[0-9]++(?:\\?\.[0-9]+)?|(?<![\w.)\]])\.[0-9]+)"
    r"(?P<comma>,[0-9]++(?![.,][0-9]))?"
    rf"(?:[eE](?P<e>[-+]?[0-9]{{1,3}})(?!{LETTER}|\d)"
    rf"| ?(?:[×x*·]|\\times) ?10(?P<times>{_EXPONENT}|-[0-9]{{1,2}}(?![0-9])))?)"
    r"(?P<large>[万億千]| (?:thousand|million|billion)\b)?"
)
_LARGE = {"千": 3, "万": 4, "億": 8, "thousand": 3, "million": 6, "billion": 9}
_GAP = compile_later(r" {0,20}(?:\r?\n {0,4})?")
# In the last digits, as crystallographers write it: 4.0327(1) Å.
_UNCERTAINTY = compile_later(r"\(\d{1,2}\)")
_REST_OF_NAME = compile_later(
    rf"(?:,[0-9]{{1,2}}'?){{0,8}}+(?!-?(?:fold|times?|x|X|steps?|cycles?|points?|to|and|or)(?!{LETTER}))-?{LETTER}"
    rf"(?:{LETTER}|[0-9]|[-.](?=[0-9]))*+"
)
# 500bp and 96-well are figures whose unit is unknown. 2-propanol and 3rd are not.
_COUNTED = compile_later(r"(?:(?<=\d\d)-|(?!st\b|nd\b|rd\b|th\b))(?:[A-Za-z][a-z]++|s)(?![A-Za-z0-9(])")
_AND_A_HALF = " and a half"
_LONGEST_NUMBER = 40
_RANGE = re.compile(r" {0,2}(?:-{1,2}|~|±|\+/?-|to|から) ?").fullmatch
_TOLERANCE = re.compile(r" ?(?:±|\+/?-) ?").fullmatch
_SIXTIETHS: dict[Unit, Unit] = {HOUR: MINUTE, MINUTE: SECOND}
_SERIES = re.compile(r",? (?:and|or) |, ?|、| ?/ ?|と|および|または").fullmatch
_TIMES = re.compile(r" ?[×x] ?").fullmatch
_HEADER_UNIT = compile_later(r"(?:[(\[]|/ ?|, )([^()\[\]:;|\n]{1,24}?)[)\]]?\**$")
_BEFORE_VALUE = compile_later(r"(?:[(\[]([^()\[\]:;|\n]{1,24})[)\]]| / ([^()\[\]:;|\n]{1,24}?)) ?(?:::?|=) *[~<>≈]?$")
_TABLE = compile_later(r"^([^\n|]*+\|[^\n]*+)\n[ >]*+[-:|][-:| ]*+\r?\n((?:[^\n|]*+\|[^\n]*+\n?)++)", re.MULTILINE)
_CELL = compile_later(r"((?:\\\||[^|\n])*+)(?:\||$)")


@dataclass(slots=True)
class Quantity:
    """`start` and `end` take in the unit, and the whole of a range such as `2–3 h`, which is two quantities."""

    value: float
    precision: float
    """The place value of the last digit written."""
    unit: Unit
    start: int
    end: int
    unit_is_implied: bool = False
    """Taken from the end of a series, as in `600, 700 and 800 °C`, where it may not apply."""
    is_tolerance: bool = False
    """The 5 of `600 ± 5 °C`, which is 5 K and not 278 K."""
    is_unclear: bool = False
    """`1.200 °C`, where nothing shows whether the point parts thousands. No condition is met by it."""
    other: "Quantity | None" = None
    """How its characters could also be read: 1.2 beside 1200, or an angle beside a temperature."""


def read_quantities(text: str, style: NumberStyle | None = None, measure: str = "") -> list[Quantity]:
    """Every figure of a plain or Markdown text. Digits in names, formulas, addresses and citations are none.

    For part of a note, `style` is the whole note's. `measure` is what the text is known to give, such as `speed`.
    """
    style = style_of(text) if style is None else style
    text = _without_distractions(text)
    quantities = _with_parts_joined(text, _scan(text, style, measure))
    for at in range(len(quantities) - 2, -1, -1):
        _share_unit(text, quantities[at], quantities[at + 1])
    _add_header_units(text, [quantity for quantity in quantities if not quantity.unit])
    return quantities


def is_range(text: str, first: Quantity, second: Quantity) -> bool:
    """`2–3 h`, `2 h to 3 h` or `between 2 and 3 h`. A ramp `from 25 °C to 900 °C` names two temperatures."""
    if second.start - first.end > 6 or first.unit != second.unit:
        return False
    before = text[max(0, first.start - 9) : first.start].lower()
    if first.start == second.start:
        return not before.endswith("from ")
    gap = narrowed(text[first.end : second.start])
    if gap == " and ":
        return before.endswith("between ")
    return bool(_RANGE(gap)) and first.value < second.value and not before.endswith("from ") and gap != " - "


def quantities_in_words(text: str, first: int = 0, last: int | None = None) -> Iterator[Quantity]:
    """`two hours`, `三回`. Such words are often no figures, so they vouch for a sentence but are never asked for."""
    for value, start, end in numbers_in_words(text, first, last):
        unit, end = _unit_after(text, end)
        if unit and text.startswith(_AND_A_HALF, end):
            value, end = value + 0.5, end + len(_AND_A_HALF)
        yield Quantity(value, 1, unit, start, end)


def split_number_and_unit(text: str) -> tuple[float, str] | None:
    """The number, and the unit as written, of a text that holds just that. Ranges and approximations give None."""
    text = text.strip()
    narrow = text.translate(_NARROW)
    number = _TOKEN.match(narrow)
    quantity = next(_scan(narrow, NumberStyle.POINT, ""), None)
    if not number or not quantity or not quantity.unit or (quantity.start, quantity.end) != (0, len(text)):
        return None
    return quantity.value, text[number.end() :].lstrip(" -\u3000\u00a0\u2009\u202f\t\r\n")


def narrowed(text: str) -> str:
    """With ASCII for full-width characters, dashes and spaces, each at its old offset."""
    return text if text.isascii() and "\t" not in text else text.translate(_NARROW)


def interrupts_tables(lines: str) -> bool:
    """Whether one of these whole lines has no cells, so that no header above it gives its units to figures below."""
    return any("|" not in line for line in _without_distractions(lines).split("\n")[:-1])


def _without_distractions(text: str) -> str:
    text = text if text.isascii() else _THIN_THOUSANDS.sub(",", text)
    text = _NOT_FIGURES.sub(lambda found: " " * len(found[0]), narrowed(text))
    if "minus" in text or " - " in text or not text.isascii():
        text = _MINUS_IN_WORDS.sub(lambda found: "-".rjust(len(found[0])), text)
    text = _MICRO.sub(lambda found: "μ".rjust(len(found[0])), text) if "mu" in text or "&m" in text else text
    text = _LATEX_DEGREE.sub(lambda found: "°".rjust(len(found[0]) - 1) + " ", text) if "^" in text else text
    # Letters keep `Bi<sub>2</sub>Te<sub>3</sub>` one name.
    return _SUBSCRIPT.sub(lambda found: "q" * len(found[0]), text) if "<sub>" in text or "_{" in text else text


def _scan(text: str, style: NumberStyle, measure: str) -> Iterator[Quantity]:
    position = 0
    while token := _next_token(text, position):
        position = token.end()
        if not (token["digits"] or token["power"]) or len(token[0]) > _LONGEST_NUMBER:
            continue
        value, precision = _value_of(token)
        quantity = Quantity(value, precision, (), token.start(), position)
        _take_rest_of_number(text, quantity)
        digits_end = quantity.end
        written, end = _unit_after(text, digits_end)
        if written and _DATE.match(text, quantity.start):
            written, end = (), digits_end
        signed = -quantity.value if token["sign"] == "-" else quantity.value
        quantity.unit, quantity.end = meant_unit(text, quantity.start, digits_end, signed, written, end, measure)
        if not (quantity.unit or _COUNTED.match(text, digits_end)) and (name := _REST_OF_NAME.match(text, digits_end)):
            position = name.end()
            continue
        if token["comma"] and not _has_decimal_comma(token, quantity, style):
            value, precision = _decimal(token["digits"].translate(_DIGITS_ONLY), 0)
            quantity = Quantity(value, precision, (), token.start(), token.end("digits"))
        elif token["digits"] and has_both_readings(text, token.start("digits"), digits_end):
            _choose_reading(quantity, token["digits"], style)
        _take_rest_of_hour(text, quantity)
        position = quantity.end
        if token["sign"] == "-":
            quantity.value = -quantity.value
            quantity.other = quantity.other and replace(quantity.other, value=-quantity.other.value)
        if quantity.unit != written and not quantity.other:
            quantity.other = replace(quantity, unit=written)
        if math.isfinite(quantity.value):
            yield quantity


def _next_token(text: str, position: int) -> re.Match[str] | None:
    """Most of a text has no digits, and stepping to the next one is far quicker than trying every word."""
    digit = _DIGIT.search(text, position)
    return digit and _TOKEN.search(text, max(position, text.rfind(" ", position, digit.start())))


def _has_decimal_comma(token: re.Match[str], quantity: Quantity, style: NumberStyle) -> bool:
    """Without a unit or a leading zero, `1,5` is more often two numbers than one."""
    if not token["digits"].isdigit():
        return style == NumberStyle.COMMA and "." in token["digits"] and bool(has_both_readings(token["digits"]))
    return bool(quantity.unit or token["times"]) or token["digits"] == "0" or style == NumberStyle.COMMA


def _take_rest_of_number(text: str, quantity: Quantity) -> None:
    """`13k rpm`, `10 000`, `1 1/2` and `1:30 h` go on after their first digits."""
    rest = _REST_OF_NUMBER.match(text, quantity.end)
    if not rest or (quantity.precision != 1 and not rest["k"]):
        return
    if rest["k"]:
        quantity.value, quantity.precision = quantity.value * 1000, quantity.precision * 1000
    elif rest["thousands"] and quantity.value < 1000:
        quantity.value = quantity.value * 1000 + int(rest["thousands"])
    elif rest["part"]:
        quantity.value, quantity.precision = quantity.value + _FRACTIONS[rest["part"].strip()], 0.01
    elif rest["divisor"] and quantity.value < int(rest["divisor"]):
        quantity.value, quantity.precision = quantity.value / int(rest["divisor"]), 0.01
    elif rest["sixtieths"] and not _TIME_OF_DAY.search(text, max(0, quantity.start - 8), quantity.start):
        quantity.value, quantity.precision = quantity.value + int(rest["sixtieths"]) / 60, 1 / 60
    else:
        return
    quantity.end = rest.end()


def _take_rest_of_hour(text: str, quantity: Quantity) -> None:
    """`1h30` is ninety minutes, but `at 14h30` is a time of day."""
    if quantity.unit in _SIXTIETHS and (rest := _REST_OF_HOUR.match(text, quantity.end)):
        quantity.end = rest.end()
        if _TIME_OF_DAY.search(text, max(0, quantity.start - 8), quantity.start):
            quantity.unit = ()
        else:
            quantity.value, quantity.unit = quantity.value * 60 + int(rest[1]), _SIXTIETHS[quantity.unit]


def _choose_reading(quantity: Quantity, digits: str, style: NumberStyle) -> None:
    """For one separator before three digits."""
    whole = float(digits.replace(",", "").replace(".", ""))
    is_decimal = ("," in digits) == (style == NumberStyle.COMMA)
    readings = [(whole / 1000, 0.001), (whole, 1.0)]
    (quantity.value, quantity.precision), (value, precision) = readings if is_decimal else readings[::-1]
    # Nobody sets a centrifuge or a furnace to a thousandth.
    is_unlikely = quantity.unit in (RPM, GRAVITY) or (quantity.unit in (CELSIUS, KELVIN) and digits.endswith("00"))
    quantity.is_unclear = style == NumberStyle.UNSHOWN or (is_decimal and is_unlikely)
    if quantity.is_unclear or style == NumberStyle.COMMA:
        quantity.other = replace(quantity, value=value, precision=precision)


def _with_parts_joined(text: str, quantities: Iterator[Quantity]) -> list[Quantity]:
    """`1 h 30 min`, `1時間半` and `1万2000` are one figure each."""
    joined: list[Quantity] = []
    for part in quantities:
        if text.startswith("半", part.end) and part.unit in _SIXTIETHS:
            part.value, part.precision, part.end = part.value + 0.5, 0.1, part.end + 1
        if joined and (parts_in_one := _parts_in_one(text, joined[-1], part)):
            whole = joined.pop()
            part.value, part.start = whole.value * parts_in_one + part.value, whole.start
        joined.append(part)
    return joined


def _parts_in_one(text: str, whole: Quantity, part: Quantity) -> int:
    """How many of the part's unit make one of the whole's, or zero if they are separate figures."""
    if (
        text[whole.end : part.start] in ("", " ", " and ")
        and _SIXTIETHS.get(whole.unit) == part.unit
        and 0 < part.value < 60
    ):
        return 60
    return int(whole.end == part.start and text[whole.end - 1] in _LARGE and part.value < whole.value)


def _unit_after(text: str, number_end: int) -> tuple[Unit, int]:
    uncertainty = _UNCERTAINTY.match(text, number_end)
    gap = _GAP.match(text, uncertainty.end() if uncertainty else number_end)
    start = gap.end() if gap else number_end
    # As in `a 100-mL flask`.
    unit, end = read_unit(text, start + text.startswith("-", number_end))
    # The 1990s are no seconds, nor is 3分の1 three minutes.
    return (unit, end) if unit and not _NO_UNIT.match(text, number_end) else ((), number_end)


def _value_of(token: re.Match[str]) -> tuple[float, float]:
    written_exponent = (token["power"] or token["times"] or token["e"] or "0").translate(_PLAIN_POWERS)
    exponent = int(written_exponent.strip("^{}()<>/sup")) + _LARGE.get((token["large"] or "").strip(), 0)
    digits = (token["digits"] or "1").translate(_DIGITS_ONLY)
    if token["comma"]:
        digits = digits.replace(".", "") + token["comma"].replace(",", ".")
    return _decimal(digits, exponent)


def _decimal(digits: str, exponent: int) -> tuple[float, float]:
    return float(f"{digits}e{exponent}"), float(f"1e{exponent - len(digits.partition('.')[2])}")


def _share_unit(text: str, first: Quantity, second: Quantity) -> None:
    if first.unit or not second.unit or second.start - first.end > 6:
        return
    if _RANGE(text, first.end, second.start):
        first.unit, first.unit_is_implied = second.unit, second.unit_is_implied
        first.other = first.other or (second.other and replace(first, unit=second.other.unit))
        second.is_tolerance = bool(_TOLERANCE(text, first.end, second.start))
        first.end, second.start = second.end, first.start
    elif _TIMES(text, first.end, second.start):
        # `5 × 5 mm` gives two lengths, but `3 × 10 min` a count and a time.
        if len(second.unit) == 1 and second.unit[0][0].endswith(("meter", "inch")):
            first.unit, first.unit_is_implied = second.unit, True
    elif _SERIES(text, first.end, second.start) and "=" not in text[max(0, first.start - 2) : first.start]:
        first.unit, first.unit_is_implied = second.unit, True


def _add_header_units(text: str, bare: list[Quantity]) -> None:
    """Units named ahead of their numbers: in a table's header, or as in `Temperature (K): 873`."""
    cells = _cells_with_units(text) if "|" in text else iter(())
    cell = next(cells, None)
    previous = None
    for quantity in bare:
        while cell and cell[1] <= quantity.start:
            cell = next(cells, None)
        if cell and cell[0] <= quantity.start:
            quantity.unit = cell[2]
        elif label := _BEFORE_VALUE.search(text, max(0, quantity.start - 32), quantity.start):
            quantity.unit = whole_unit(label[1] or label[2])
        elif previous and previous.unit and _RANGE(text, previous.end, quantity.start):
            quantity.unit = previous.unit
        previous = quantity


def _cells_with_units(text: str) -> Iterator[tuple[int, int, Unit]]:
    for table in _TABLE.finditer(text):
        headers = (_HEADER_UNIT.search(cell[1].strip()[-40:]) for cell in _CELL.finditer(table[1]))
        units = [whole_unit(header[1]) if header else () for header in headers]
        start = table.start(2)
        for row in table[2].split("\n"):
            for unit, cell in zip(units, _CELL.finditer(text, start, start + len(row)), strict=False):
                if unit:
                    yield cell.start(), cell.end(), unit
            start += len(row) + 1


def whole_unit(written: str) -> Unit:
    """The unit, if that is all that is written."""
    written = narrowed(written)
    unit, end = read_unit(written.strip(), 0)
    return unit if end == len(written.strip()) else ()
