"""Merges, members, decisions and maps: each control does what it says."""

import json

from django.contrib.auth.models import User

from knowledge.actions.graph.branches import create_branch
from knowledge.actions.memory.storing import NewEntity, remember
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Branch, Entity, Membership, Observation, Operation, Page, Token
from knowledge.queries.graph.view import Scope
from tests.admin.scene import fill_reasoning
from tests.lab import cite
from tests.team.members import member, signed_in, token_of


def test_merged_points_stay_under_their_headings_and_citations_follow(lab, browser):
    kept, gone = (
        lab.topic(name, f"## Key points\n\n{name} works.\n\n## Open questions\n\nWhy {name}?") for name in "AB"
    )
    citing = lab.topic("C", f"B works. {cite(gone, 'B works')}", by=lab.person)
    query = f"?page={kept.id}&page={gone.id}"
    body = browser.get(f"/admin/merge/{query}").context["body"]
    assert body == "## Key points\n\nA works.\n\nB works.\n\n## Open questions\n\nWhy A?\n\nWhy B?\n"
    browser.post(f"/admin/merge/save/{query}", {"body": body, f"version-{kept.id}": 1, f"version-{gone.id}": 1})
    now = Page.objects.get(id=citing.id)
    assert (now.body, now.source_ids, now.spans[0].by_person) == (
        f"B works. {cite(kept, 'B works')}",
        [kept.source_id],
        True,
    )


def test_the_only_superuser_stays_one(browser):
    user = User.objects.get()
    assert (
        "only superuser"
        in browser.post(f"/admin/auth/user/{user.id}/change/", {"username": "curator", "is_active": "on"}).text
    )
    assert User.objects.get().is_superuser


def test_members_and_tokens_say_what_they_do(lab):
    curator, reader = signed_in(member("curator")), member("reader", name="ada")
    token_of(reader, "everywhere")
    token_of(reader, "here", vault=ensure_vault("default"))
    page = curator.get("/admin/tokens/").text
    assert ("everywhere" in page, page.count(">Read-only</span>"), page.count(">Revoke<")) == (True, 2, 1)
    given = {"user": "ada", "role": "curator"}
    assert "member already" in curator.post("/admin/members/save/", given | {"add": ""}, follow=True).text
    assert Membership.objects.get(user=reader).role == "reader"
    User.objects.filter(id=reader.id).update(is_active=False)
    assert "Account deactivated" in curator.get("/admin/tokens/").text
    assert "no longer a member" in curator.post("/admin/members/save/", given | {"remove": ""}, follow=True).text
    assert not Token.objects.filter(revoked_at=None).exists()


def test_undoing_a_client_names_the_zone_and_offers_the_clients(lab, browser):
    lab("create_note", title="Run", body="x")
    page = browser.get("/admin/undo-client/").text
    assert ("time zone, " in page, '<option value="test-client">' in page) == (True, True)
    assert "valid choice" in browser.get("/admin/undo-client/?client=tset&since=2020-01-01T00:00").text


def test_the_wording_is_plain_and_true(lab, browser):
    assert "yielded" not in browser.get("/admin/knowledge/note/").text
    lab.import_files({"a.csv": "1,2"})
    jobs = browser.get("/admin/knowledge/job/")
    assert "1 job<" in jobs.text
    retry = {"action": "retry", "_selected_action": [jobs.context["cl"].result_list[0].id]}
    assert "None of these has failed" in browser.post("/admin/knowledge/job/", retry, follow=True).text
    form = browser.get("/admin/knowledge/switches/", follow=True)
    saved = browser.post(form.request["PATH_INFO"], form.context["adminform"].form.initial, follow=True)
    assert [str(one) for one in saved.context["messages"]] == ["Saved."]
    User.objects.update(password="pbkdf2_sha256$1$a$b")
    assert "with your password" in browser.get("/sign-in/1/used/", follow=True).text
    lab.note("Run")
    summaries = [
        undo_operation(lab.person, Operation.objects.latest("number").id).outcome.operation.summary for _ in range(3)
    ]
    assert summaries == [f'{verb}: Create note "Run"' for verb in ("Undo", "Redo", "Undo")]


def test_entities_and_branches_are_merged_and_the_trash_lists_what_went(lab, browser):
    scope = Scope(lab.assistant)
    kept, gone = (
        remember(scope, NewEntity(name, "tool", [name]), force=True).created[0]
        for name in ("Tube furnace", "tube-furnace")
    )
    assert f"{gone.id}/merge/?into=Tube%20furnace" in browser.get("/admin/memory/alike/").text
    browser.post(f"/admin/memory/{gone.id}/merge/{kept.id}/")
    assert (Observation.objects.filter(entity=kept).count(), "tube-furnace" in browser.get("/admin/trash/").text) == (
        2,
        True,
    )
    for name, button in (("merged", {}), ("dropped", {"delete": ""})):
        remember(Scope(lab.assistant, branch=create_branch(scope, name)[0]), NewEntity(name, "idea"))
        browser.post("/admin/memory/branches/save/", {"name": name, **button})
    assert (Entity.objects.get(name="merged").branch, Branch.objects.get(name="dropped").state) == (None, "trashed")


def test_a_question_takes_its_answer_and_a_chosen_option_warns_before_it_goes(lab, browser):
    decision = f"/admin/reasoning/{fill_reasoning(lab, lab.note('Run'))}/"
    question, option = Entity.objects.get(type="OpenQuestion"), Entity.objects.get(name="Graphite again")
    assert 'value="answered"' not in browser.get("/admin/reasoning/?tab=questions").text
    browser.post(f"/admin/reasoning/{question.id}/settle/", {"answer": "The grains weld."})
    assert (Entity.objects.get(id=question.id).status, Observation.objects.get(entity=question).text) == (
        "answered",
        "The grains weld.",
    )
    browser.post(
        f"/admin/reasoning/{option.id}/save/", {"label": option.name, "summary": "It is cheap.", "expected_version": 1}
    )
    assert "It is cheap." in browser.get(decision).text
    browser.post(f"{decision}settle/", {"chosen": option.id})
    assert "is open again" in browser.post(f"/admin/reasoning/{option.id}/state/", {"trashed": ""}).text
    browser.post(f"/admin/reasoning/{option.id}/state/", {"trashed": "", "confirm": ""})
    assert (Entity.objects.get(type="Decision").status, Entity.objects.get(id=option.id).state) == ("open", "trashed")
    browser.post("/admin/reasoning/new/", {"type": "Hypothesis", "label": "Welding"})
    assert [one.node.name for one in browser.get("/admin/reasoning/?tab=hypotheses").context["cards"]] == ["Welding"]


def test_a_node_that_is_sent_again_is_made_once(lab, browser):
    address = f"/admin/maps/{create_map(lab.person, 'Plan').map.id}/do/add_node/"
    arguments = {"arguments": json.dumps({"title": "Mill", "at": [0, 0], "once": "a"})}
    first, second = (browser.post(address, arguments).json() for _ in range(2))
    assert (first == second, Entity.objects.filter(name="Mill").count()) == (True, 1)


def test_the_sidebar_folds_away_the_spaces_that_are_not_in_use(lab, browser):
    def in_sight():
        groups = browser.get("/admin/").context["sidebar_navigation"]
        return [item["title"] for group in groups if not group["collapsible"] for item in group["items"]]

    before = in_sight()
    create_map(lab.person, "Plan")
    assert (len(before), in_sight()) == (10, [*before, "Mind maps"])
