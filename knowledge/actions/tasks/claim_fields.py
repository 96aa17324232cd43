"""A claim's vocabulary, and its frames, which stand only if the source has their words."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from knowledge.actions.tasks.answers import Item
from knowledge.queries.claims import CERTAINTIES
from knowledge.text.figures import missing_figures
from knowledge.text.folding import clip, fold_name
from knowledge.text.quantities import read_quantities, split_number_and_unit
from knowledge.text.quotes import locate_quote

ROLES = ("finding", "decision", "anomaly", "question", "setup", "interpretation", "issue")
LEVELS = ("finding", "principle", "bridge")
FORMS = ("instance", "general")
QUALIFIERS = ("necessarily", "probably", "possibly", "rarely")
BACKINGS = ("textbook", "external-paper", "internal-claim")
COMPARATORS = ("eq", "lt", "gt", "le", "ge", "increases", "decreases", "present", "absent")
NECESSITIES = ("critical", "important", "incidental")
# fmt: off
FIELDS = (
    "title", "sections", "kind", "suggestedAction", "mergeTargetId", "confidence", "level", "evidenceSpan", "claimRole",
    "epistemicStatus", "modalQualifier", "statementForm", "rebuttalConditions", "backing", "decisionFrame", "ruleFrame",
    "observationFrame", "procedureContext", "relatedClaims", "externalReferences",
)
# fmt: on
NOT_IN_SOURCE = "it is not in the source word for word (at least 6 characters)"

Details = dict[str, Any]


def claim_details(item: Item, source_id: str, text: str) -> Details:
    """All that survives the checks. Other claims are still named by title."""
    details: Details = {
        "claim_role": item.choices("claimRole", ROLES),
        "epistemic_status": item.choice("epistemicStatus", CERTAINTIES),
        "statement_form": item.choice("statementForm", FORMS),
        "modal_qualifier": item.choice("modalQualifier", QUALIFIERS),
        "level": item.choice("level", LEVELS) or "finding",
        "confidence": 0.7 if (confidence := item.number("confidence", 0, 1)) is None else confidence,
        "rebuttal_conditions": item.texts("rebuttalConditions"),
        "backing": list(_backing(item, text)),
        "external_references": list(_external_references(item, text)),
        "procedure_context": _procedure_context(item.child("procedureContext"), text),
        "related_claims": [
            compact({"title": one.text("title"), "citation": one.text("citation")})
            for one in item.children("relatedClaims")
        ],
    }
    if span := _quoted(item, "evidenceSpan", text):
        details["evidence"] = [{"source": source_id, "span": span}]
    elif details["level"] == "principle":
        item.drop("level principle", "it takes an evidenceSpan, so this is a finding")
        details["level"] = "finding"
    details["decision_frame"] = _decision_frame(item, details, text)
    details["rule_frame"] = _rule_frame(item, details, text)
    details["observation_frame"] = _observation_frame(item, details, text)
    return compact(details)


def compact(values: Details) -> Details:
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


def frame_problem(name: str, details: Details) -> str:
    """Why a claim with these details cannot have the frame of this name; empty if it can."""
    form, status = details.get("statement_form"), details.get("epistemic_status")
    if name == "decision_frame" and "decision" not in details.get("claim_role", ()):
        return "it takes the claimRole decision"
    if name == "rule_frame" and form != "general":
        return "it takes the statementForm general"
    if name == "observation_frame" and (form, status) != ("instance", "observation"):
        return "it takes the statementForm instance and the epistemicStatus observation"
    return ""


def _quoted(item: Item, key: str, text: str, *, least: int = 6) -> str:
    quote = item.text(key)
    if quote and not locate_quote(text, quote, least=least):
        item.drop(f'{key} "{clip(quote, 60)}"', NOT_IN_SOURCE if least > 1 else "it is not in the source")
        return ""
    return quote


def _decision_frame(item: Item, details: Details, text: str) -> Details:
    if not (frame := item.child("decisionFrame")):
        return {}
    if problem := frame_problem("decision_frame", details):
        frame.drop("", problem)
        return {}
    action = frame.text("action")
    if not locate_quote(text, action):
        frame.drop("", f"its action is missing or {NOT_IN_SOURCE.removeprefix('it is ')}")
        return {}
    rationale = _quoted(frame, "rationale", text)
    if rationale and fold_name(rationale) in fold_name(action):
        frame.drop("rationale", "it only repeats the action")
        rationale = ""
    titles = {"triggers": frame.texts("triggerTitles"), "rationale_rules": frame.texts("rationaleRuleTitles")}
    return compact({"action": action, "rationale": rationale, **titles})


def _rule_frame(item: Item, details: Details, text: str) -> Details:
    if not (frame := item.child("ruleFrame")):
        return {}
    if problem := frame_problem("rule_frame", details):
        frame.drop("", problem)
        return {}
    terms = compact({side: list(_terms(frame, side, text)) for side in ("conditions", "consequences")})
    if not terms:
        frame.drop("", "none of its terms is left")
        return {}
    return compact({**terms, "mechanism": _quoted(frame, "mechanism", text)})


def _observation_frame(item: Item, details: Details, text: str) -> Details:
    if not (frame := item.child("observationFrame")):
        return {}
    if problem := frame_problem("observation_frame", details):
        frame.drop("", problem)
        return {}
    if not (results := list(_terms(frame, "results", text))):
        frame.drop("", "none of its terms is left")
        return {}
    return compact({"results": results, "feature_of_interest": _quoted(frame, "featureOfInterest", text, least=1)})


def _terms(frame: Item, key: str, text: str) -> Iterator[Details]:
    for term in frame.children(key):
        name, span, written, unit = (term.text(part) for part in ("item", "span", "value", "unit"))
        if isinstance(term.fields.get("value"), float):
            written = written.removesuffix(".0")
        if problem := _term_problem(text, span, name, written, unit):
            term.drop(f'the term "{clip(name, 40)}"', problem)
            continue
        value: float | str = written
        if re.fullmatch(r"[-+]?\d{1,15}(?:\.\d+)?(?:e[-+]?\d\d?)?", written):
            value = float(written)
        elif not unit and (quantity := split_number_and_unit(written)):
            value, unit = quantity
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        comparator = term.choice("comparator", COMPARATORS)
        yield compact(
            {
                "item": name,
                "span": span,
                "comparator": comparator,
                "value": value,
                "unit": unit,
                "item_iri": term.text("itemIri"),
            }
        )


def _term_problem(text: str, span: str, name: str, value: str, unit: str) -> str:
    if not locate_quote(text, span):
        return f"its span is missing or {NOT_IN_SOURCE.removeprefix('it is ')}"
    if not name or fold_name(name) not in fold_name(span):
        return "its item is not in its span"
    if value and not _holds_value(span, value):
        return "its value is not in its span"
    if unit and not _holds_unit(span, unit):
        return "its unit is not in its span, in the same case"
    return ""


def _holds_value(span: str, value: str) -> bool:
    """As written, or as the same number written another way: 1200 for `1,200`, 1.5 for `1.50`."""
    if locate_quote(span, value, least=1):
        return True
    numbers = re.findall(r"(?<![\d.])[-−]?\d[\d,]*(?:\.\d+)?", unicodedata.normalize("NFKC", span))
    try:
        return float(value) in {float(number.replace(",", "").replace("−", "-")) for number in numbers}
    except ValueError:
        return False


def _holds_unit(span: str, unit: str) -> bool:
    span, unit = (
        "".join(re.split(r"</?su[bp]>", unicodedata.normalize("NFKC", part))).replace("−", "-") for part in (span, unit)
    )
    return re.search(rf"(?<![A-Za-z]){re.escape(unit)}(?![A-Za-z])", span) is not None


def _backing(item: Item, text: str) -> Iterator[Details]:
    for backing in item.children("backing"):
        if (source := backing.choice("source", BACKINGS)) and (citation := backing.text("citation")):
            if (url := backing.text("url")) and not _gives_address(text, url):
                backing.drop("url", "it is not a web address that the source gives")
                url = ""
            yield compact(
                {
                    "source": source,
                    "citation": citation,
                    "url": url,
                    "internal_claim_id": backing.text("internalClaimId"),
                }
            )
        else:
            backing.drop("", "it takes a source and a citation")


def _external_references(item: Item, text: str) -> Iterator[Details]:
    for reference in item.children("externalReferences"):
        url = reference.text("url")
        if _gives_address(text, url):
            yield compact({"url": url, "title": reference.text("title"), "citation": reference.text("citation")})
        else:
            reference.drop("", "its url is not a web address that the source gives")


def _gives_address(text: str, url: str) -> bool:
    address = url.partition("//")[2]
    return url.startswith(("http://", "https://")) and bool(address) and address in text


def _procedure_context(context: Item | None, text: str) -> Details:
    if not context:
        return {}
    tools = []
    for tool in context.texts("keyTools"):
        if locate_quote(text, tool, least=1):
            tools.append(tool)
        else:
            context.drop(f'keyTools "{clip(tool, 60)}"', "it is not in the source")
    return compact(
        {
            "protocol_fingerprint": _with_known_figures(context, "protocolFingerprint", text),
            "key_parameters": list(_key_parameters(context, text)),
            "key_tools": tools,
            "validity_range": _with_known_figures(context, "validityRange", text),
        }
    )


def _key_parameters(context: Item, text: str) -> Iterator[Details]:
    for parameter in context.children("keyParameters"):
        name, value = parameter.text("name"), parameter.text("value")
        if locate_quote(text, value, least=1) or (read_quantities(value) and not missing_figures(value, [text])):
            yield {"name": name, "value": value, "necessity": parameter.choice("necessity", NECESSITIES) or "important"}
        else:
            parameter.drop(f'"{clip(name, 40)}: {clip(value, 60)}"', "its value is missing or not in the source")


def _with_known_figures(item: Item, key: str, text: str) -> str:
    wording = item.text(key)
    if missing := missing_figures(wording, [text]):
        item.drop(key, f"the source does not have {', '.join(missing[:10])}")
        return ""
    return wording
