"""Joining the details that a further source gives to those that a claim has."""

from knowledge.actions.tasks.answers import Item
from knowledge.actions.tasks.claim_fields import Details, frame_problem
from knowledge.models import Page
from knowledge.queries.claims import CERTAINTIES, certainty_of, field_name


def merged_details(item: Item, claim: Page, added: Details) -> Details:
    """The claim keeps its own values, and gains list entries and what it lacked. Its certainty can only fall."""
    merged = dict(claim.details)
    if status := added.get("epistemic_status"):
        merged |= _certainty(item, certainty_of(claim), status)
    # Frames come last, since whether one fits depends on the other fields.
    for name in sorted(added.keys() - {"epistemic_status"}, key=lambda name: (name.endswith("_frame"), name)):
        value, own = added[name], merged.get(name)
        if isinstance(value, list):
            merged[name] = [*(own or ()), *(entry for entry in value if entry not in (own or ()))]
        elif own is None and (problem := frame_problem(name, merged)):
            item.drop(field_name(name), f"{problem}, which the claim that it is added to does not have")
        elif own is None:
            merged[name] = value
        elif own != value and field_name(name) in item.fields:
            item.drop(field_name(name), "the claim that it is added to keeps its own")
    return merged


def _certainty(item: Item, own: str, added: str) -> Details:
    if CERTAINTIES.index(added) > CERTAINTIES.index(own):
        item.drop(f"epistemicStatus {added}", f"a claim is as certain as its weakest part, so it stays {own}")
        return {}
    if added != own:
        item.remarks.append(f"Lowered the claim from {own} to {added}, the epistemicStatus of {item.name}.")
    return {"epistemic_status": added}
