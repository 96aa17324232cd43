from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal

_WHERE = say("A person can turn them on under Switches in the admin.")


def check_claims_on(actor: Actor) -> None:
    if not switches_of(actor).use_claims:
        raise Refusal("CLAIMS_DISABLED", say("Claims are off in this vault. {where}", where=_WHERE))


def check_insights_on(actor: Actor) -> None:
    switches = switches_of(actor)
    if not (switches.use_insights and switches.use_claims):
        raise Refusal(
            "INSIGHTS_DISABLED",
            say("Insights, or the claims that they need, are off in this vault. {where}", where=_WHERE),
        )
