"""A person's writing stays theirs and in sight, and each text and status is credited to who set it."""

from dataclasses import replace

import pytest

from knowledge.actions.graph.editing import edit_entity, edit_observation
from knowledge.actions.proposals import accept_proposal, reject_proposals
from knowledge.actions.reasoning.deciding import resolve_decision
from knowledge.actions.undo import undo_operation
from knowledge.models import Observation, Page, Proposal, State
from knowledge.queries.graph.view import Scope
from tests.admin.test_memory import read, store
from tests.mindgraph.mind import Mind
from tests.mindmap.board import Board
from tests.store.colleagues import append, body_of, colleague, opened, paragraphs, rewrite, swap

WARNING = "Never heat the sealed tube above 900 K."


@pytest.fixture
def topic(lab):
    page = lab.topic("Sealing", "The tube is sealed under vacuum.")
    append(lab.person, page, WARNING)
    return page


def test_archiving_what_a_person_wrote_or_titled_is_only_proposed(lab, topic):
    for page in (lab.topic("Mine", "My words.", by=lab.person), topic):
        assert "proposalId" in lab("archive_page", pageIds=[str(page.id)])
    lab("archive_page", pageIds=[str(lab.topic("Its own", "Text.").id)])
    assert sorted(Page.objects.filter(state=State.LIVE).values_list("title", flat=True)) == ["Mine", "Sealing"]


@pytest.mark.parametrize(
    "cover",
    [
        "<details>\n\n{}\n\n</details>",
        "<del>\n\n{}\n\n</del>",
        "<S>\n\n{}",
        "%%\n\n{}\n\n%%",
        "<div hidden>\n\n{}\n\n</div>",
        '<div style="display: none">\n\n{}\n\n</div>',
        "<!--\n\n{}\n\n-->",
        "<!-- {} -->",
        "~~{}~~",
        "> [!note]- Folded\n> {}",
        "<details>\n\n$$\n</details>\n$$\n\n{}\n\n</details>",
        "[^1]:\n    {}",
        "```\n\n{}\n\n```",
    ],
)
def test_putting_a_persons_words_out_of_sight_is_only_proposed(lab, topic, cover):
    before = body_of(topic)
    assert swap(lab.assistant, topic, WARNING, cover.format(WARNING)).proposal
    assert body_of(topic) == before


def test_folding_away_its_own_words_is_an_assistants_right(lab, topic):
    own = "The tube is sealed under vacuum."
    assert not swap(
        lab.assistant, topic, own, f"<details>\n\n{own}\n\n</details>\n\n%% an aside %% $x<s y> 1$"
    ).proposal


@pytest.mark.parametrize(
    "change",
    [
        lambda first, warning: [first, warning.replace("900 K", "880 K")],
        lambda first, warning: [warning.replace("heat", "ever heat"), first],
        lambda first, warning: [first, warning[:14], warning[15:]],
        lambda first, warning: [
            first,
            f"Tellurium boils off and the pressure inside rises until quartz gives way. {warning}",
        ],
    ],
)
def test_a_paragraph_stays_a_persons_through_a_change_that_they_accept(lab, topic, change):
    first = body_of(topic).split("\n\n")[0]
    blocks = change(first, WARNING)
    accept_proposal(lab.person, rewrite(lab.assistant, topic, lambda _: paragraphs(*blocks, "Its own.")).proposal.id)
    assert [span.by_person for span in Page.objects.get(id=topic.id).spans] == [one != first for one in blocks] + [
        False
    ]
    assert rewrite(lab.assistant, topic, lambda _: first).proposal


def test_a_second_copy_of_a_persons_words_and_the_address_of_their_link_are_theirs(lab, topic):
    append(lab.person, topic, paragraphs("See the [sheet][sds].", WARNING, "[sds]: http://127.0.0.1/sds"))
    assert swap(lab.assistant, topic, f"[sds].\n\n{WARNING}", "[sds].").proposal
    assert swap(lab.assistant, topic, "127.0.0.1/sds", "127.0.0.1/other").proposal
    assert not swap(lab.assistant, topic, "under vacuum", "in argon").proposal


def test_a_changed_type_credits_nobody_with_the_name(lab):
    press = store(Scope(lab.assistant), "Press")
    edit_entity(colleague(lab), press.id, name="Press", kind="machine")
    lab.use("memory")
    assert "(machine) [test-client" in lab("recall", query="Press")


def test_a_merge_in_the_admin_keeps_each_blocks_authorship(lab, browser, topic):
    first = lab.topic("Tubes", paragraphs("Quartz softens late.", "Glass does not."))
    opened(browser, f"/admin/merge/?page={first.id}&page={topic.id}", "body").send()
    [merged] = Page.objects.filter(state=State.LIVE)
    assert [span.by_person for span in merged.spans] == [False, False, False, True]


def test_a_pages_history_names_who_proposed_and_who_decided(lab, browser):
    proposer = replace(lab.assistant, model="model-7")
    for decide, deed in ((accept_proposal, "Accept"), (lambda actor, one: reject_proposals(actor, [one]), "Reject")):
        note = lab.note(f"To {deed}", "One.")
        decide(colleague(lab), swap(proposer, note, "One", "Two").proposal.id)
        listed = browser.get(f"/admin/knowledge/operation/?page={note.id}").text
        told = lab("list_operations", pageId=str(note.id))
        for text in (listed, told):
            assert all(part in text for part in ("Proposed:", "model-7", f"{deed}:", "mika"))
    assert Proposal.objects.count() == 2


def test_a_corrected_observation_is_the_correctors_until_that_is_undone(lab, browser):
    press = store(Scope(lab.assistant), "Press", "It reads 15 K low.")
    corrected = edit_observation(colleague(lab), Observation.objects.get().id, text="It reads 25 K low.")
    lab.use("memory")
    assert "mika" in lab("recall", query="Press")
    assert "Worded by mika" in read(browser.get(f"/admin/memory/{press.id}/"))
    undo_operation(lab.person, corrected.operation.id)
    assert "mika" not in lab("recall", query="Press")


def test_a_decision_that_a_person_settled_says_so(lab):
    lab.use("mindgraph")
    mind = Mind(lab)
    decision = mind.uid("commit", "open_decision", "Which die")
    resolve_decision(lab.person, decision, mind.uid("commit", "add_option", "Graphite", decision_uid=decision))
    assert "set by person" in mind.text("retrieve", "text", query="die")


def test_an_assistants_notes_on_a_persons_node_are_the_assistants(lab):
    board = Board(lab)
    node = board.persons("Tellurium loss")
    board("update_node", node_id=node, append_notes="It begins above 850 K.")
    found = board.node(node)
    assert (found["provenance"], [(one["part"], one["provenance"]) for one in found["set_by_others"]]) == (
        "user",
        [("notes", "ai")],
    )
