"""A JSON schema for each task's answer. Small models write valid JSON only when the server holds them to one."""

from collections.abc import Iterable
from typing import Any

from knowledge.actions.tasks import claim_fields, digest, insights, topics
from knowledge.models import Advice, Ruling, Task, TaskKind
from knowledge.queries.claims import CERTAINTIES

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "number"}
_INDEX: Schema = {"type": "integer"}


def _object(required: dict[str, Schema], **optional: Schema) -> Schema:
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _choice(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


_SECTIONS = _list(_object({"heading": _TEXT, "content": _TEXT}))
_TERMS = _list(
    _object(
        {"span": _TEXT, "item": _TEXT},
        comparator=_choice(claim_fields.COMPARATORS),
        value=_TEXT,
        unit=_TEXT,
        itemIri=_TEXT,
    )
)
_PARAMETER = _object({"name": _TEXT, "value": _TEXT}, necessity=_choice(claim_fields.NECESSITIES))
_CLAIM = _object(
    {"title": _TEXT, "sections": _SECTIONS},
    evidenceSpan=_TEXT,
    claimRole=_list(_choice(claim_fields.ROLES)),
    epistemicStatus=_choice(CERTAINTIES),
    statementForm=_choice(claim_fields.FORMS),
    confidence=_NUMBER,
    suggestedAction=_choice(("create", "merge")),
    mergeTargetId=_TEXT,
    level=_choice(claim_fields.LEVELS),
    modalQualifier=_choice(claim_fields.QUALIFIERS),
    rebuttalConditions=_list(_TEXT),
    relatedClaims=_list(_object({"title": _TEXT}, citation=_TEXT)),
    backing=_list(
        _object({"source": _choice(claim_fields.BACKINGS), "citation": _TEXT}, url=_TEXT, internalClaimId=_TEXT)
    ),
    externalReferences=_list(_object({"url": _TEXT}, title=_TEXT)),
    procedureContext=_object(
        {}, keyParameters=_list(_PARAMETER), keyTools=_list(_TEXT), validityRange=_TEXT, protocolFingerprint=_TEXT
    ),
    decisionFrame=_object(
        {"action": _TEXT}, rationale=_TEXT, triggerTitles=_list(_TEXT), rationaleRuleTitles=_list(_TEXT)
    ),
    ruleFrame=_object({"conditions": _TERMS, "consequences": _TERMS}, mechanism=_TEXT),
    observationFrame=_object({"results": _TERMS}, featureOfInterest=_TEXT),
)
_ATOM = _object(
    {"title": _TEXT, "body": _TEXT, "sourceConceptIds": _list(_TEXT)},
    confidence=_NUMBER,
    atomType=_choice(insights.ATOM_TYPES),
    shape=_choice(insights.FAMILY_OF_SHAPE),
    transfer=_object({"field": _TEXT, "example": _TEXT}),
    rebuttalConditions=_list(_TEXT),
)
_PAGE = {
    "anyOf": [
        _object({"title": _TEXT, "topicType": _choice(topics.TOPIC_TYPES), "body": _TEXT}),
        _object({"id": _TEXT, "body": _TEXT}),
    ]
}
_PAIR = _object(
    {"index": _INDEX, "existingId": _TEXT, "verdict": _choice(("same", "contradiction", "different"))}, reason=_TEXT
)
_REVIEW_CHECKS = {
    "transfer": _object({"items": _list(_object({"index": _INDEX, "valid": {"type": "boolean"}}))}),
    "fold": _object({"items": _list(_object({"index": _INDEX, "coherentClaimIds": _list(_TEXT)}, reason=_TEXT))}),
    "relift": _object({"atoms": _list(_object({"index": _INDEX, "title": _TEXT, "body": _TEXT}))}),
    "duplicates": _object({"verdicts": _list(_PAIR)}),
}
_VERDICT = _object({"index": _INDEX, "verdict": _choice(Ruling.values), "quote": _TEXT, "rationale": _TEXT})
_FINDING = _object({"kind": _choice(Advice.KINDS), "pages": _list(_TEXT), "subject": _TEXT, "reason": _TEXT})
_SHAPES: dict[str, Schema] = {
    TaskKind.TOPICS: _object({"pages": _list(_PAGE)}),
    TaskKind.SYNTHESIS: _object({"pages": _list(_PAGE)}),
    TaskKind.CLAIMS: _object({"wikis": _list(_CLAIM)}),
    TaskKind.REWRITE: _object({"sections": _SECTIONS}),
    TaskKind.INSIGHTS: _object({"atoms": _list(_ATOM)}),
    TaskKind.SURVEY: _object({"findings": _list(_FINDING)}),
}


def shape_of(task: Task) -> Schema:
    if task.kind == TaskKind.INSIGHT_REVIEW:
        return _object({check: shape for check, shape in _REVIEW_CHECKS.items() if check in task.data["asked"]})
    if task.kind == TaskKind.SOURCE_CHECK:
        count = len(task.data["sentences"])
        return _object({"verdicts": _list(_VERDICT) | {"minItems": count, "maxItems": count}})
    if task.kind == TaskKind.DIGEST:
        node = _object({"type": _choice(task.data["types"]), "label": _TEXT, "quote": _TEXT}, summary=_TEXT)
        link = _object({"from": _TEXT, "to": _TEXT, "type": _choice(digest.LINK_TYPES)})
        claims = {"wikis": _list(_CLAIM)} if "listed" in task.data else {}
        objects = {}
        if types := task.data.get("objects"):
            fields = _object({}, **{name: _TEXT for names in types.values() for name in names})
            objects["objects"] = _list(
                _object({"type": _choice(types), "name": _TEXT, "fields": fields, "quote": _TEXT})
            )
        return (
            _object(claims | objects | {"nodes": _list(node)}, links=_list(link))
            if task.data["types"]
            else _object(objects)
        )
    return _SHAPES[task.kind]
