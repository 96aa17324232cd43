"""A knowledge page's own fields, under our names and with our ids."""

import re

from knowledge.models.pages import ASTERISM_TYPES
from knowledge.queries.claims import CERTAINTIES
from knowledge.text.graphium_app.catalogue import Catalogue
from knowledge.text.graphium_app.values import Json, compact, mapping, mappings, text, texts

LEFT_OVER = "graphium_app"
_WORDS = ("statementForm", "modalQualifier", "level", "atomType", "shape", "shapeFamily", "topicType")
# Read elsewhere, worked out afresh here, or the app's own bookkeeping.
_NOT_DETAILS = (
    *("kind", "topicMarkdown", "editedSections", "generatedBy", "generatedAt", "lastIngestedAt", "language"),
    *("derivedFromNotes", "derivedFromClaims", "derivedFromConcepts", "derivedFromChats"),
    *("status", "topicIds", "skillsUsed", "passageContexts"),
)


def details_of(wiki_meta: Json, first_source: str, catalogue: Catalogue) -> Json:
    """Each field is taken out as it is read. What remains has no counterpart, and stays together as it was."""
    meta = {name: value for name, value in wiki_meta.items() if name not in _NOT_DETAILS}

    def ids(value: object) -> list[str]:
        return [catalogue.source_id(one) for one in texts(value)]

    details: Json = {_snake_case(name): text(meta.pop(name, "")) for name in _WORDS}
    details["claim_role"] = texts(meta.pop("claimRole", None) or meta.pop("conceptRole", None))
    details["rebuttal_conditions"] = texts(meta.pop("rebuttalConditions", None))
    details["conflicts_with"] = ids(meta.pop("conflictsWith", None))
    if meta.get("epistemicStatus") in CERTAINTIES:
        details["epistemic_status"] = meta.pop("epistemicStatus")
    if isinstance(meta.get("confidence"), int | float):
        details["confidence"] = meta.pop("confidence")
    if first_source and (span := text(meta.pop("evidenceSpan", ""))):
        details["evidence"] = [{"source": first_source, "span": span}]
    details["transfer"] = _renamed(meta.pop("transfer", None))
    details["external_references"] = [_renamed(one) for one in mappings(meta.pop("externalReferences", None))]
    details["backing"] = [
        compact(_renamed(one) | {"internal_claim_id": "".join(ids(one.get("internalClaimId")))})
        for one in mappings(meta.pop("backing", None))
    ]
    context = _renamed(meta.pop("procedureContext", None))
    details["procedure_context"] = compact(
        context
        | {
            "derived_from_notes": None,
            "key_tools": texts(context.get("key_tools")),
            "key_parameters": mappings(context.get("key_parameters")),
        }
    )
    decision = _renamed(meta.pop("decisionFrame", None))
    named = {"triggers": "trigger_claim_ids", "rationale_rules": "rationale_rule_ids", "outcomes": "outcome_claim_ids"}
    linked = {ours: ids(decision.pop(theirs, None)) for ours, theirs in named.items()}
    details["decision_frame"] = compact(decision | linked)
    for name, sides in (("ruleFrame", ("conditions", "consequences")), ("observationFrame", ("results",))):
        frame = _renamed(meta.pop(name, None))
        details[_snake_case(name)] = compact(frame | {side: _terms(frame.get(side)) for side in sides})
    if any(one.startswith("conversation:") for one in texts(wiki_meta.get("derivedFromNotes"))):
        details["from_conversation"] = True
    return compact(details | {LEFT_OVER: compact(meta)})


def curated_of(wiki_meta: Json) -> Json:
    """A type that the app worked out is worked out again here. Only a person's choice is kept as one."""
    typed = mapping(wiki_meta.get("asterism"))
    is_chosen = typed.get("typeSlug") in ASTERISM_TYPES and "human" in typed.values()
    return {"asterism_type": typed["typeSlug"]} if is_chosen else {}


def _terms(value: object) -> list[Json]:
    terms = map(_renamed, mappings(value))
    return [
        compact(term | {"item_iri": text(term.get("item_iri"))}) | {"item": text(term.get("item"))} for term in terms
    ]


def _renamed(value: object) -> Json:
    return compact({_snake_case(name): item for name, item in mapping(value).items()})


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])[A-Z]", r"_\g<0>", name).lower()
