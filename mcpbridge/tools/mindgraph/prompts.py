"""The seven prompts."""

from mcpbridge.prompts import Prompt, register

_GROUNDS = (
    " Use only what the tools return, and name the node or document behind each statement. Say when a statement is"
    " only asserted. If a list is empty, say so."
)


def _offer(name: str, description: str, text: str, **arguments: str) -> None:
    register(Prompt(toolset="mindgraph", name=name, description=description, text=text, arguments=arguments))


_offer(
    "graph-summary",
    "What the graph holds, and where it is thin.",
    "Give me a one-page picture of my knowledge graph. Call mindgraph_retrieve with the actions recent, document_index,"
    " active_goals and weak_claims. Group what you find by subject, not by type, and end with the two or three places"
    " where the reasoning has the least behind it." + _GROUNDS,
)
_offer(
    "active-goals",
    "Each active goal, with what stands in its way.",
    "Go through my goals. Call mindgraph_retrieve with the action active_goals, then with neighborhood for each goal"
    " that has edges. For each, tell me its milestones, the decisions and questions that it waits on, and one next"
    " step. Change nothing." + _GROUNDS,
)
_offer(
    "open-questions",
    "The open questions, and which can be answered by now.",
    "Call mindgraph_retrieve with the action open_questions. For each of the first ten, search with the action context"
    " for anything that bears on it. Sort them into those that my notes seem to answer, those with a lead, and those"
    " with nothing yet. Ask me before you mark one as answered." + _GROUNDS,
)
_offer(
    "review-contradictions",
    "Statements that are at odds, with the grounds for each side.",
    "Call mindgraph_retrieve with the action unresolved_contradictions, then with epistemic_support for both sides of"
    " each. Set the grounds side by side, and say whether the two differ in their conditions or really conflict, and"
    " what would settle it. The choice is mine: supersede nothing until I make it." + _GROUNDS,
)
_offer(
    "knowledge-about",
    "All that is known about one topic.",
    "Tell me what I know about the topic below. Call mindgraph_retrieve with the action context, and once more in other"
    " words if little comes back. Use read on any document whose passage is not enough. Give the checked claims first,"
    " then what is only asserted, then what is open or disputed." + _GROUNDS,
    topic="The subject to look up.",
)
_offer(
    "daily-briefing",
    "What is new since yesterday, and what waits.",
    'Brief me for today in at most fifteen lines. Call mindgraph_retrieve with the action recent and since "yesterday",'
    " then with open_decisions, active_goals, pending_approvals and stale_derivations. Begin with whatever waits for my"
    " word." + _GROUNDS,
)
_offer(
    "capture-conversation",
    "Keep what matters from a conversation.",
    "Keep what will still matter in a month from the conversation below. First search with mindgraph_retrieve, so that"
    " you add to nodes that exist. Use mindgraph_capture for entities, observations and lessons, mindgraph_reason for"
    " claims, hypotheses and questions, and mindgraph_commit for goals and decisions. Record only what was said, a"
    " guess as a hypothesis, and a goal only if I took it on. Give each call an idempotency_key. End with a list of"
    " what you saved.",
    conversation="The text of the conversation.",
)
