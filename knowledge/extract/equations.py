"""Equations as text: Office's as LaTeX, and a web page's MathML in the marks that prose uses."""

import re

from lxml.etree import _Element as Element

from knowledge.extract.office import attribute, is_on, local_name, value_at
from knowledge.text.scripts import subscript, superscript

_LATEX_SPECIAL = re.compile(r"[{}$%#_\\]")
_OPERATORS = {"∑": r"\sum", "∏": r"\prod", "∫": r"\int", "∬": r"\iint", "∭": r"\iiint", "∮": r"\oint"}
_ACCENTS = {"\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot", "\u0308": "ddot", "\u20d7": "vec"}
_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}",
    "sSup": "{base}^{{{sup}}}",
    "sSub": "{base}_{{{sub}}}",
    "sSubSup": "{base}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{base}",
    "limLow": "{base}_{{{lim}}}",
    "limUpp": "{base}^{{{lim}}}",
    "func": "{fName} {e}",
    "bar": r"\overline{{{e}}}",
}
_PARTS = ("e", "num", "den", "sub", "sup", "lim", "fName", "deg")


def office_latex(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return _LATEX_SPECIAL.sub(
            lambda found: r"\backslash " if found[0] == "\\" else f"\\{found[0]}", element.text or ""
        )
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    if name in ("d", "eqArr", "m", "mr"):
        return _latex_list(element, name)
    if name not in (*_FORMS, "rad", "nary", "acc"):
        text = "".join(map(office_latex, element))
        return rf"\cancel{{{text}}}" if is_on(element.find("{*}rPr/{*}strike")) else text
    parts = dict.fromkeys(_PARTS, "") | {local_name(child): office_latex(child) for child in element}
    if name == "rad":
        return rf"\sqrt[{parts['deg']}]{{{parts['e']}}}" if parts["deg"] else rf"\sqrt{{{parts['e']}}}"
    if name == "f" and value_at(element, "fPr/type") == "noBar":
        return rf"{{{parts['num']} \atop {parts['den']}}}"
    if name == "acc":
        return rf"\{_ACCENTS.get(value_at(element, 'accPr/chr'), 'hat')}{{{parts['e']}}}"
    if name == "nary":
        sign = value_at(element, "naryPr/chr") or "∫"
        limits = "".join(f"{mark}{{{parts[part]}}}" for mark, part in (("_", "sub"), ("^", "sup")) if parts[part])
        return f"{_OPERATORS.get(sign, sign)}{limits} {parts['e']}"
    is_one_thing = parts["e"].isalnum() or [local_name(one) for one in element.iterfind("{*}e/*")] == ["d"]
    return _FORMS[name].format(
        base=parts["e"]
        if is_one_thing
        else rf"\left({parts['e']}\right)"
        if parts["e"].startswith(r"\frac")
        else f"{{{parts['e']}}}",
        **parts,
    )


def _latex_list(element: Element, name: str) -> str:
    items = [office_latex(child) for child in element if local_name(child) in ("e", "mr")]
    if name == "mr":
        return " & ".join(items)
    if name != "d":
        return r"\begin{matrix}" + r" \\ ".join(items) + r"\end{matrix}"

    def sign(kind: str, default: str) -> str:
        given = element.find(f"{{*}}dPr/{{*}}{kind}")
        return default if given is None else _LATEX_SPECIAL.sub(r"\\\g<0>", attribute(given, "val"))

    return sign("begChr", "(") + sign("sepChr", "|").join(items) + sign("endChr", ")")


def mathml_text(element: Element) -> str:
    name = str(element.tag).rpartition(":")[2]
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(element):
        return (
            " "
            if name == "mspace"
            else re.sub("[\u2061-\u2064]", "", element.text or "").strip("\n\t" + " " * (name != "mtext"))
        )
    parts = [mathml_text(child) for child in element]
    first, second, third = [*parts, "", ""][:3]
    forms = {
        "msup": _grouped(first) + superscript(second),
        "msub": first + subscript(second),
        "msubsup": first + subscript(second) + superscript(third),
        "mfrac": f"({_grouped(first)}/{_grouped(second)})",
        "msqrt": f"√({''.join(parts)})",
        "mroot": f"({first}){superscript(f'1/{second}')}",
        "mfenced": f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}",
        "mtable": f"[{'; '.join(parts)}]",
        "mtr": ", ".join(parts),
        "mmultiscripts": _with_many_scripts(element, parts),
    }
    limits = {"mover": "msup", "munder": "msub", "munderover": "msubsup"}
    # Two numbers side by side must not read as one.
    return forms.get(limits.get(name, name)) or re.sub(r"(?<=\d)\0(?=\d)", " ", "\0".join(filter(None, parts))).replace(
        "\0", ""
    )


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*|\([^()]*\)", text) else f"({text})"


def _with_many_scripts(element: Element, parts: list[str]) -> str:
    """As in an isotope: pairs of a lower and an upper script, first those after the base and then those before it."""
    split = next((at for at, child in enumerate(element) if str(child.tag).endswith("mprescripts")), len(parts))
    after, before = (
        "".join(superscript(text) if at % 2 else subscript(text) for at, text in enumerate(scripts))
        for scripts in (parts[1:split], parts[split + 1 :])
    )
    return before + parts[0] + after
