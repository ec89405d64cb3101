"""Who may call what. A new operation fails here until it has a line in the table."""

import re

import pytest
from django.test import Client

from annotation.models import Token
from annotation.people.actions import set_open
from tests.support.making import load, make_project, start_round
from tests.support.samples import items_file

LEADS = {"lead"}
READERS = LEADS | {"viewer"}
LABELLERS = LEADS | {"annotator"}
MEMBERS = READERS | LABELLERS
TABLE = {
    **dict.fromkeys(["list_projects", "create_project"], MEMBERS | {"outsider"}),
    **dict.fromkeys(["get_project", "get_rubric"], MEMBERS),
    **dict.fromkeys(["take_task", "answer_task"], LABELLERS),
    **dict.fromkeys(["list_rubric_versions", "list_items", "list_labels", "list_rounds", "get_round"], READERS),
    **dict.fromkeys(["list_rulings", "list_judges", "list_runs", "get_run", "get_report"], READERS),
    **dict.fromkeys(["change_project", "delete_project", "set_rubric", "add_items", "add_labels", "unseal"], LEADS),
    **dict.fromkeys(["list_imports", "start_import", "get_import", "discard_import", "export"], LEADS),
    **dict.fromkeys(["open_round", "change_round", "add_rulings", "save_judge", "look_at_judge"], LEADS),
    **dict.fromkeys(["start_run", "change_run"], LEADS),
}


def test_each_operation_admits_exactly_those_in_the_table(project, program):
    callers = {role: program(role) for role in MEMBERS} | {
        "outsider": program("lead", "outsider", make_project("other"))
    }
    browser, found = Client(), {}
    browser.force_login(callers["lead"].user)
    for path, methods in browser.get("/api/v1/schema.json").json()["paths"].items():
        url = path.format(project="desk", id=0, name="items", ending="csv")
        for method, operation in methods.items():
            replies = {who: caller.send(method.upper(), url) for who, caller in callers.items()}
            turned_away = {
                who for who, x in replies.items() if x.status_code == 403 or b"no such project" in x.getvalue()
            }
            found[operation["operationId"]] = callers.keys() - turned_away
            assert browser.generic(method.upper(), url).status_code == 401, "A sign-in is no token."
    assert found == TABLE


def test_only_a_lead_creates_a_project_and_an_id_opens_nothing_through_another(project, program):
    rubric = "criteria: [{key: k, scale: nominal, levels: [{label: a}, {label: b}]}]"
    assert program("viewer").send("POST", "/projects/", {"slug": "new", "rubric": rubric}).status_code == 403
    load(project, items=items_file(1))
    outsider, round = program("lead", "outsider", make_project("other")), start_round(project, 1)
    assert outsider.send("GET", f"/projects/other/rounds/{round.pk}/").status_code == 404
    assert (
        list(outsider.all("/projects/other/items/"))
        == list(outsider.all(f"/projects/other/items/?round={round.pk}"))
        == []
    )


@pytest.mark.parametrize("ending", ["revoked", "closed"])
def test_a_token_is_shown_once_kept_as_a_hash_and_can_be_ended(lead, ending):
    secret = re.search(r"anchorline_[\w-]+", lead.post("/accounts/tokens/", {"name": "<b>"}).text)[0]

    def status():
        return Client().get("/api/v1/projects/", headers={"Authorization": f"Bearer {secret}"}).status_code

    assert (status(), secret in str(list(Token.objects.values()))) == (200, False)
    page = lead.get("/accounts/tokens/").text
    assert (secret in page, "Never" in page, "&lt;b&gt;" in page) == (False, False, True)
    if ending == "revoked":
        lead.post("/accounts/tokens/", {"revoke": "<b>"})
    else:
        lead.user.memberships.all().delete()
        set_open(user=lead.user, is_open=False, actor=None)
        set_open(user=lead.user, is_open=True, actor=None)
    assert status() == 401


def test_nobody_revokes_anothers_token(api, member, project):
    member(project, "viewer").post("/accounts/tokens/", {"revoke": "tests"})
    assert api("GET", "")["slug"] == "desk"


def test_an_unknown_address_is_answered_in_json(api):
    reply = api.send("POST", "/projects/desk/items")
    assert (reply.status_code, "end in a slash" in reply.json()["detail"]) == (404, True)
