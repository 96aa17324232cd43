"""The commands of amsmath, mhchem and siunitx that lab notes use, in the TeX that the formula converter knows."""

import re

_ARGUMENT = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_OPTIONS = r"(?:\[[^\[\]]*\])?"
_ENVIRONMENTS = {
    "aligned": "align*",
    "gathered": "matrix",
    "gather": "matrix",
    "gather*": "matrix",
    "eqnarray": "align*",
}
_SIGNS = {
    "AA": "Å",
    "angstrom": "Å",
    "degree": "°",
    "textdegree": "°",
    "celsius": "°C",
    "degreeCelsius": "°C",
    "micro": "µ",
}
_UNITS = _SIGNS | dict(
    pair.split("=")
    for pair in [
        "femto=f",
        "pico=p",
        "nano=n",
        "milli=m",
        "centi=c",
        "deci=d",
        "kilo=k",
        "mega=M",
        "giga=G",
        "tera=T",
        "metre=m",
        "meter=m",
        "gram=g",
        "kilogram=kg",
        "second=s",
        "minute=min",
        "hour=h",
        "day=d",
        "ampere=A",
        "kelvin=K",
        "mole=mol",
        "molar=M",
        "litre=L",
        "liter=L",
        "hertz=Hz",
        "newton=N",
        "pascal=Pa",
        "bar=bar",
        "joule=J",
        "watt=W",
        "volt=V",
        "ohm=Ω",
        "siemens=S",
        "farad=F",
        "tesla=T",
        "coulomb=C",
        "electronvolt=eV",
        "dalton=Da",
        "percent=%",
        "per=/",
        "squared=²",
        "cubed=³",
    ]
)
_PREFIXES = ("femto", "pico", "nano", "micro", "milli", "centi", "deci", "kilo", "mega", "giga", "tera", "per")
_ARROWS = {"<=>": r"\rightleftharpoons", "<->": r"\leftrightarrow", "->": r"\rightarrow", "<-": r"\leftarrow"}
_IN_A_SPECIES = re.compile(
    r"\^(?P<raised>\{[^{}]*\}|\d*[+-]?)|(?P<lowered>_\{[^{}]*\}|_\w)|(?<=[A-Za-z)\]])(?P<count>\d+(?:\.\d+(?!H2O))?)"
    r"|(?<=[\w)\]])(?P<charge>[+-])(?=$|\()|(?P<dot>[*.])|(?P<command>\\[A-Za-z]+)|(?P<letters>[A-Za-z]+)|\$"
)


def expanded(latex: str) -> str:
    if "\\" not in latex:
        return latex
    latex = re.sub(
        r"\\(begin|end)\{([\w*]+)\}", lambda found: rf"\{found[1]}{{{_ENVIRONMENTS.get(found[2], found[2])}}}", latex
    )
    latex = re.sub(rf"\\ce{_ARGUMENT}", lambda found: "{" + " ".join(map(_species, found[1].split())) + "}", latex)
    latex = re.sub(rf"\\(?:SI|qty){_OPTIONS}{_ARGUMENT}{_ARGUMENT}", r"\\num{\1}\\,\\si{\2}", latex)
    latex = re.sub(rf"\\(?:SI|qty)range{_OPTIONS}{_ARGUMENT * 3}", r"\\num{\1}\\text{–}\\num{\2}\\,\\si{\3}", latex)
    latex = re.sub(r"\\pu\{([^\s{}]+) +((?:[^{}]|\{[^{}]*\})*)\}", r"\\num{\1}\\,\\si{\2}", latex)
    latex = re.sub(rf"\\num{_OPTIONS}{_ARGUMENT}", lambda found: _number(found[1]), latex)
    latex = re.sub(rf"\\(?:si|unit){_OPTIONS}{_ARGUMENT}", lambda found: _unit(found[1]), latex)
    latex = re.sub(rf"\\(?:text|mathrm)\{{\\({'|'.join(_SIGNS)}) *\}}", r"\\\1 ", latex)
    return re.sub(rf"\\({'|'.join(_SIGNS)})(?![A-Za-z])", lambda found: rf"\text{{{_SIGNS[found[1]]}}}", latex)


def _number(written: str) -> str:
    return re.sub(r"(?<=\d)[eE]([-+]?\d+)", r"\\times 10^{\1}", written).replace("+-", r"\pm ")


def _unit(written: str) -> str:
    """A command that is not known stays, so that the formula is shown as it was typed."""

    def symbol(found: re.Match[str]) -> str:
        is_closed = found[1] in _PREFIXES or re.match(r"$|\\(?:per|squared|cubed)|[\^/.]", written[found.end() :])
        return _UNITS.get(found[1], found[0]) + ("" if is_closed else "·")

    parts = re.split(r"(\^(?:\{[^{}]*\}|-?\d))", re.sub(r"\\([A-Za-z]+) *", symbol, written))
    return "".join(
        part if at % 2 else part and rf"\text{{{re.sub('[.~]', '·', part)}}}" for at, part in enumerate(parts)
    )


def _species(word: str) -> str:
    if arrow := re.fullmatch(r"(<=>|<->|->|<-)(?:\[([^\]]*)\])?", word):
        return rf"\overset{{{_species(arrow[2])}}}{{{_ARROWS[arrow[1]]}}}" if arrow[2] else _ARROWS[arrow[1]]

    def written(found: re.Match[str]) -> str:
        part = found[found.lastgroup] if found.lastgroup else ""
        forms = {"raised": f"{{}}^{{{part}}}", "charge": f"{{}}^{{{part}}}", "count": f"_{{{part}}}", "dot": r"\cdot "}
        return (forms | {"letters": rf"\text{{{part}}}", "command": f"{part} "}).get(found.lastgroup or "", part)

    amount = re.match(r"[\d./]*", word)
    assert amount
    return {"^": r"\uparrow", "v": r"\downarrow"}.get(word) or amount[0] + _IN_A_SPECIES.sub(
        written, word[amount.end() :]
    )
