"""What a figure means in a lab's shorthand, where only the words around it can tell.

`55 degrees` is a temperature in a water bath and an angle in a diffractometer. `500 g` is a mass on a balance and a
force in a centrifuge.
"""

import re

from knowledge.text.patterns import compile_later
from knowledge.text.units import CELSIUS, DEGREE, GRAM, GRAVITY, KELVIN, MINUTE, SECOND, Unit

_REACH = 70
_HEAT = compile_later(
    r"incubat|heat|warm|cool|chill|cold|freez|froze|fridge|refrig|stor(?:e|ing|age)|thaw|bath|oven|furnace|temp"
    r"|denatur|anneal|exten[ds]|digest|hold|held|kept|keep|dr(?:y|ied)|bak|sinter|calcin|melt|boil|cycl|pcr|shak|grow"
    r"|cultur|spin|spun|centrifug|overnight|minute|hour|\bmin\b|\bice\b|trockn|glüh|erhitz|加熱|冷|温|保存|培養|焼|乾燥",
    re.IGNORECASE,
)
_ANGLE = compile_later(
    r"angle|θ|theta|tilt|rotat(?:ed?|ion) |\bturn|\bbend|incidence|phase shift|step size|\bscan|latitude|longitude"
    r"|slope|diffract|xrd|peak|azimuth|freedom|角|傾|回転さ",
    re.IGNORECASE,
)
_SPIN = compile_later(r"centrifug|\bsp[iu]n|pellet(?:ed)? (?:at|by|the|cells)|rotor|microfuge|遠心", re.IGNORECASE)
_BATTERY = compile_later(r"\brates?\b|charg|capacity|mAh|充電|放電|レート", re.IGNORECASE)
_ENDS_IN_AT = compile_later(r"(?:\bat|@) ?[~≈]?(?:\d[\d,.]* ?(?:-|to) ?)?$", re.IGNORECASE)
_ENDS_IN_PLACE = compile_later(r"(?:\b(?:at|in|into|to|from|the)|@) ?$", re.IGNORECASE)
_ENDS_IN_FOR = compile_later(r"\bfor (?:~|about |another )?(?:\d+ ?- ?)?$", re.IGNORECASE)
_ENDS_CLAUSE = compile_later(
    r" ?(?:[.,;:)](?!\d)|$|(?:for|overnight|o/n|until|till|with|in|on|and|then|freezer)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_OF_SOMETHING = compile_later(r" of\b")
_SUBSTANCE = compile_later(r" (?!(?:for|at|in|to|and|then|or|with|on|using|spin|rcf|force)\b|centrifug|x )[A-Za-z]{2}")
_ENDS_IN_THING = compile_later(
    r"\b(?:well|room|lane|row|fig\.?|figure|panel|compound|sample|tube|position|building|rack|box)s? $", re.IGNORECASE
)
_ENDS_IN_SPEED = compile_later(r"(?:rpm|rcf|[x×] ?g),? $", re.IGNORECASE)
_NO_KELVIN = compile_later(
    r" ?(?i:MWCO|NMWL|cut-?off|ladder|filter|amicon|resistor|cells|reads|beads|column|pixel|resolution)"
)
_NO_CELSIUS = compile_later(r"[ -]?(?:NMR|MAS|CP|\{|label|isotop|dating|protease|enrich|tracer)|[-/][A-Za-z]")
_TIMES = compile_later(r"目|[洗繰行]|ずつ")
_MARKS = compile_later(r"(?P<celsius>c(?![\w-])|\*C\b)|(?P<seconds>(?:\"|''|″)(?!\w))|(?P<minutes>['′’](?![\w-]))")
_FREEZERS = (-18, -20, -30, -40, -70, -78, -80, -140, -150, -196)
_SIEMENS: Unit = (("siemens", 1),)
_METER: Unit = (("meter", 1),)
_RIBOSOMES = (5, 5.8, 12, 16, 18, 23, 28, 30, 40, 50, 60, 70, 80)
_IN_DOUBT = {DEGREE, GRAM, CELSIUS, KELVIN, _SIEMENS, _METER}


def meant_unit(
    text: str, start: int, digits_end: int, value: float, unit: Unit, end: int, measure: str
) -> tuple[Unit, int]:
    """The unit that the figure from `start` to `end` stands for, and where it ends.

    `unit` is what its letters alone say. `measure` is what a label or a column calls it, if anything.
    """
    if unit and unit not in _IN_DOUBT:
        return unit, end
    around = _Around(text, start, end)
    written = text[digits_end:end]
    if not unit:
        return _for_bare(around, value)
    if unit == DEGREE:
        return (CELSIUS if measure == "temperature" or (not measure and _is_heat(around, value)) else unit), end
    if unit == GRAM and written.strip() == "g":
        return (GRAVITY if measure == "speed" or _is_force(around, value) else unit), end
    if unit == _METER and written.strip() == "m":
        return (MINUTE if measure == "time" or (_ENDS_IN_FOR.search(around.before) and value <= 120) else unit), end
    if unit == CELSIUS and written.strip() == "度" and not measure and _ANGLE.search(around.before[-12:]):
        return DEGREE, end
    return ((), digits_end) if not measure and _is_no_unit(around, value, unit, written) else (unit, end)


class _Around:
    """The words on either side of a figure, as far as its sentence or line goes."""

    __slots__ = ("before", "end", "start", "text")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end
        self.before = text[max(0, start - _REACH) : start].rpartition("\n")[2].rpartition(". ")[2]

    @property
    def words(self) -> str:
        after = self.text[self.end : self.end + _REACH // 2].partition("\n")[0].partition(". ")[0]
        return f"{self.before} {after}"

    def goes_on_with(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.end)


def _for_bare(around: _Around, value: float) -> tuple[Unit, int]:
    if mark := around.goes_on_with(_MARKS):
        if mark["celsius"]:
            if value < 0 or _ENDS_IN_AT.search(around.before) or (value >= 4 and _HEAT.search(around.words)):
                return CELSIUS, mark.end()
        elif _ENDS_IN_FOR.search(around.before) or _ENDS_IN_SPEED.search(around.before):
            return (SECOND if mark["seconds"] else MINUTE), mark.end()
    elif value in _FREEZERS:
        is_place = _ENDS_IN_PLACE.search(around.before) and around.goes_on_with(_ENDS_CLAUSE)
        if (is_place and (value in (-20, -80) or _HEAT.search(around.words))) or "freezer" in around.words:
            return CELSIUS, around.end
    elif 4 <= value <= 100 and _ENDS_IN_AT.search(around.before) and around.goes_on_with(_ENDS_CLAUSE):
        # `Spin at 13` is a dial's setting, and `at 10` may be the time of day.
        before = around.before.lower()
        if any(verb in before for verb in ("incubat", "heat", "stor", "denatur", "anneal", "digest")):
            return CELSIUS, around.end
    return (), around.end


def _is_heat(around: _Around, value: float) -> bool:
    words = around.words
    if _ANGLE.search(words):
        return False
    return value in _FREEZERS or bool(_HEAT.search(words)) or bool(re.search(r"\bfor \d", words))


def _is_force(around: _Around, value: float) -> bool:
    if value < 50 or around.goes_on_with(_OF_SOMETHING):
        return False
    if _ENDS_IN_AT.search(around.before) and around.text.startswith(" for ", around.end):
        return True
    return bool(_SPIN.search(around.words)) and not around.goes_on_with(_SUBSTANCE)


def _is_no_unit(around: _Around, value: float, unit: Unit, written: str) -> bool:
    if unit == _SIEMENS:
        return written == "S" and value in _RIBOSOMES
    if unit == KELVIN:
        is_speed = (
            written in "Kk" and value <= 100 and _SPIN.search(around.before) and _ENDS_IN_AT.search(around.before)
        )
        return bool(is_speed or around.goes_on_with(_NO_KELVIN))
    if written == "度":
        return 0 < value < 10 and bool(around.goes_on_with(_TIMES))
    if written.strip() != "C":
        return False
    is_rate = 0 < value <= 20 and value != 4 and _BATTERY.search(around.words)
    is_isotope = value in (3, 12, 13, 14) and (around.goes_on_with(_NO_CELSIUS) or "abelled with" in around.before)
    return bool(is_rate or is_isotope or (written == "C" and _ENDS_IN_THING.search(around.before)))
