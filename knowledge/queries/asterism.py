"""Claims and topics as the rows that Asterism maps into its graph. Key names and their order are its contract."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ASTERISM_TYPES, Page, PageKind, SentRecord
from knowledge.queries.addresses import base_address
from knowledge.queries.claims import asterism_type
from knowledge.queries.knowledge import of_kinds
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text.folding import digest
from knowledge.text.graphium_app.values import mapping, text, texts
from knowledge.text.link_keys import id_in

Row = dict[str, Any]

_NAMESPACES = {
    "sosa": "http://www.w3.org/ns/sosa/",
    "prov": "http://www.w3.org/ns/prov#",
    "qudt": "http://qudt.org/schema/qudt/",
    "quantitykind": "http://qudt.org/vocab/quantitykind/",
}
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_FRAMES = ("decision_frame", "rule_frame", "observation_frame")
_REVIEW_STATES = ("inferred", "extracted", "confirmed")


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """An empty value stands for the vault's own setting."""

    claim_base: str = ""
    vocab_base: str = ""
    note_url_base: str = ""
    terms: Mapping[str, str] = field(default_factory=dict)

    def expand(self, term: str) -> str | None:
        prefix, colon, rest = term.partition(":")
        if _WEB_ADDRESS.fullmatch(term):
            return term
        if not colon or prefix == "sv":
            return self.vocab_base + (rest or term)
        return _NAMESPACES[prefix] + rest if prefix in _NAMESPACES else None

    def page_url(self, page: Page) -> str:
        if self.note_url_base:
            return f"{self.note_url_base}#knowledge/{page.kind}/{page.id}"
        return f"{base_address()}/pages/{page.id}/"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Without a `dataset`, a page counts as sent if any dataset has it as it stands."""

    ids: Collection[str] = ()
    untyped: bool = False
    topics: bool = False
    only_unsent: bool = False
    dataset: str = ""
    inferred: bool = False


def sent_basis(page: Page) -> str:
    """Changes with anything that an export of the page rests on."""
    return digest(json.dumps([page.title, page.body, page.source_ids, page.details, page.curated], sort_keys=True))


def export_claims(actor: Actor, selection: Selection, given: Vocabulary) -> tuple[dict[str, list[Row]], list[Row]]:
    """The rows of each file that has any, and what was skipped, with the reason."""
    vocabulary, now = _completed(actor, given), _instant(timezone.now())
    kinds = [PageKind.CLAIM, PageKind.TOPIC] if selection.topics else [PageKind.CLAIM]
    pages = list(of_kinds(actor, kinds).order_by("created_at", "id"))
    eligible = [
        page for page in pages if page.kind == PageKind.CLAIM and not _why_withheld(page, selection, vocabulary)
    ]
    claims = _ClaimIndex(eligible, vocabulary.claim_base)
    wanted = {id_in(page_id): page_id for page_id in selection.ids}
    records = SentRecord.objects.visible_to(actor)
    sent = set(
        (records.filter(dataset=selection.dataset) if selection.dataset else records).values_list("page", "basis")
    )
    files: dict[str, list[Row]] = defaultdict(list)
    known = {page.id for page in pages}
    skipped = [{"id": page_id, "reason": "not-claim"} for identity, page_id in wanted.items() if identity not in known]
    for page in (page for page in pages if not wanted or page.id in wanted):
        if selection.only_unsent and (page.id, sent_basis(page)) in sent:
            skipped.append({"id": str(page.id), "reason": "already-sent"})
        elif reason := _why_withheld(page, selection, vocabulary):
            skipped.append({"id": str(page.id), "reason": reason})
        elif page.kind == PageKind.TOPIC:
            files["topics.json"].append(_topic_row(page, claims, vocabulary, now))
        else:
            for name, row in _claim_rows(page, claims, vocabulary, now):
                files[name].append(row)
    return dict(files), skipped


def _why_withheld(page: Page, selection: Selection, vocabulary: Vocabulary) -> str:
    """A conversation holds people's names and judgements word for word, so nothing drawn from one leaves."""
    if page.details.get("from_conversation") or any(one.startswith("conversation:") for one in page.source_ids):
        return "conversation-source"
    if page.kind != PageKind.CLAIM:
        return ""
    if (kind := _type_of(page, vocabulary)) == "" and not selection.untyped:
        return "untyped"
    if _review_state(page) == "inferred" and not selection.inferred:
        return "inferred"
    return "unknown-type" if kind is None else ""


def _from_the_app(claim: Page) -> Row:
    return mapping(claim.details.get("graphium_app", {}).get("asterism"))


def _type_of(claim: Page, vocabulary: Vocabulary) -> str | None:
    """None for a term of the app's that is none of the vocabulary's four."""
    term = text(_from_the_app(claim).get("typeSlug")).strip()
    if not term or term in ASTERISM_TYPES or claim.curated.get("asterism_type"):
        return asterism_type(claim)
    kinds = ("judgment", "rule", "interpretation", "observation")
    return next((kind for kind in kinds if vocabulary.terms[kind] == term), None)


def _review_state(claim: Page) -> str | None:
    """That of its least certain frame. One that was drawn here has been checked against its source's words."""
    states = [claim.details[frame].get("review_state", "extracted") for frame in _FRAMES if claim.details.get(frame)]
    return next((state for state in _REVIEW_STATES if state in states), None)


class _ClaimIndex:
    """The claims that can be exported. Rows refer only to these, so that no reference dangles."""

    def __init__(self, claims: list[Page], base: str) -> None:
        self.base = base
        self.ids = {str(claim.id) for claim in claims}
        self.by_source: dict[str, list[str]] = defaultdict(list)
        for claim in claims:
            for source_id in claim.source_ids:
                self.by_source[source_id].append(str(claim.id))

    def iris(self, ids: Collection[str]) -> list[str]:
        return [self.base + claim_id for claim_id in dict.fromkeys(ids) if claim_id in self.ids]


def _claim_rows(claim: Page, claims: _ClaimIndex, vocabulary: Vocabulary, now: str) -> Iterator[tuple[str, Row]]:
    details, kind = claim.details, _type_of(claim, vocabulary) or ""
    decision, rule, observation = (details.get(frame, {}) for frame in _FRAMES)
    claim_id, iri, term = str(claim.id), f"{vocabulary.claim_base}{claim.id}", vocabulary.terms.get(kind)
    row = {
        "id": claim_id,
        "iri": iri,
        "source_url": vocabulary.page_url(claim),
        "type": vocabulary.expand(term) if term else None,
        "type_term": term,
        "title": claim.title,
        "statement_form": details.get("statement_form"),
        "claim_role": details.get("claim_role", []),
        "epistemic_status": details.get("epistemic_status"),
        "trigger_iri": claims.iris(decision.get("triggers", ())),
        "action": decision.get("action"),
        "rationale": decision.get("rationale"),
        "rationale_rule_iri": claims.iris(decision.get("rationale_rules", ())),
        "outcome_iri": claims.iris(decision.get("outcomes") or texts(decision.get("outcome_claim_ids"))),
        "outcome_assessment": decision.get("outcome_assessment"),
        "feature_of_interest": observation.get("feature_of_interest"),
        "evidence": list(filter(_WEB_ADDRESS.fullmatch, texts(_from_the_app(claim).get("evidenceIris")))),
        "review_state": _review_state(claim),
        "source_note": claim.source_ids,
        "generated_at": _instant(claim.created_at),
        "exported_at": now,
    }
    yield f"{kind}s.json" if kind else "untyped.json", row
    # A term's row points at a row of rules.json or observations.json, which a claim of another type does not have.
    for role in ("condition", "consequence") if kind == "rule" else ():
        for term_row in _term_rows(rule.get(f"{role}s", ()), vocabulary):
            yield "rule_terms.json", {"rule_id": claim_id, "rule_iri": iri, "role": role, **term_row}
    for term_row in _term_rows(observation.get("results", ()) if kind == "observation" else (), vocabulary):
        yield "observation_terms.json", {"observation_id": claim_id, "observation_iri": iri, **term_row}


def _term_rows(terms: Collection[Row], vocabulary: Vocabulary) -> Iterator[Row]:
    for position, term in enumerate(terms):
        value, item_iri = term.get("value"), term.get("item_iri")
        yield {
            "position": position,
            "item": term["item"],
            "item_iri": (vocabulary.expand(item_iri) or item_iri) if item_iri and ":" in item_iri else item_iri,
            "comparator": term.get("comparator"),
            "value_number": None if isinstance(value, str) else value,
            "value_text": value if isinstance(value, str) else None,
            "unit": term.get("unit"),
        }


def _topic_row(topic: Page, claims: _ClaimIndex, vocabulary: Vocabulary, now: str) -> Row:
    drawn = [
        claim_id for source_id in topic.source_ids for claim_id in (source_id, *claims.by_source.get(source_id, ()))
    ]
    return {
        "id": str(topic.id),
        "iri": f"{vocabulary.claim_base}{topic.id}",
        "source_url": vocabulary.page_url(topic),
        "title": topic.title,
        "topic_type": topic.details.get("topic_type"),
        "claim_iri": claims.iris(drawn),
        "source_note": [source_id for source_id in topic.source_ids if source_id not in claims.ids],
        "generated_at": _instant(topic.created_at),
        "exported_at": now,
    }


def _completed(actor: Actor, given: Vocabulary) -> Vocabulary:
    switches = switches_of(actor)
    return replace(
        given,
        claim_base=_base("claimBaseIri", given.claim_base or switches.claim_base_iri or f"{base_address()}/pages/"),
        vocab_base=_base("vocabBaseIri", given.vocab_base or switches.vocab_base_iri),
        note_url_base=given.note_url_base and _base("noteUrlBase", given.note_url_base).removesuffix("#"),
        terms={kind: given.terms.get(kind) or getattr(switches, f"{kind}_term") for kind in ASTERISM_TYPES},
    )


def _base(name: str, address: str) -> str:
    if not _WEB_ADDRESS.fullmatch(address := address.strip()):
        raise Refusal("INVALID_ARGUMENT", say("{name} must be an http or https address without spaces.", name=name))
    return address if address.endswith(("/", "#")) else f"{address}/"


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
