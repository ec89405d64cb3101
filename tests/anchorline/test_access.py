"""Every route, as every kind of visitor. A new route fails here until it has a line in the table."""

import re
from email import message_from_bytes
from html import unescape
from itertools import product

import pytest
from django.test import Client
from django.urls import get_resolver, resolve, reverse

from annotation.files.importing.mapping import Reading
from annotation.files.uploads.actions import receive
from annotation.jobs.queue import work_on
from annotation.models import Annotation, Criterion, Seat, User
from annotation.rounds.calibration import Grade, add_comment, open_calibration, reveal
from annotation.rounds.opening import Terms
from annotation.rubrics.actions import add_example
from annotation.rubrics.queries import current_criteria
from judges.connections.actions import save_connection
from judges.runs.actions import start_run, start_trial, wake
from judges.versions.actions import save_judge
from judges.versions.portable import portable
from judges.versions.schema import LlmSpec
from metrics.models import Approval, Viewpoint
from metrics.panels.actions import save_panel
from tests.support.making import load, make_project, source, start_round
from tests.support.routes import route_names, routes_under
from tests.support.samples import RUBRIC, answer_form, items_file, json_lines
from tests.support.tables import all_rows

ADMIN = {"admin"}
LEADS = ADMIN | {"lead"}
READERS = LEADS | {"viewer"}
LABELLERS = LEADS | {"annotator"}
MEMBERS = READERS | LABELLERS
ACCOUNTS = MEMBERS | {"outsider"}
EVERYONE = ACCOUNTS | {"stranger"}
TABLE = {
    **dict.fromkeys(["healthz", "login", "logout", "link", "api-docs"], EVERYONE),
    **dict.fromkeys(["reset", "sso", "sso-return"], EVERYONE),
    **dict.fromkeys(["status", "accounts", "site-log"], ADMIN),
    **dict.fromkeys(["log", "project-delete"], LEADS),
    **dict.fromkeys(["home", "account", "tokens"], ACCOUNTS),
    **dict.fromkeys(["project-create", "project-from-files"], LEADS | {"outsider"}),  # who leads another project
    "first-upload": {"lead"},  # whose files they are
    "upload": LEADS,
    **dict.fromkeys(["connections", "connection"], ADMIN),
    **dict.fromkeys(["overview", "rubric"], MEMBERS),
    **dict.fromkeys(["label", "label-back", "label-skipped", "label-draft", "own-work"], LABELLERS),
    **dict.fromkeys(["items", "item", "rounds", "disagreements", "report", "report-json", "verdict"], READERS),
    **dict.fromkeys(["judges", "judge", "run", "rubric-versions", "rubric-download", "round"], READERS),
    **dict.fromkeys(["round-agreement", "disagreement-next", "disagreement-summary", "calibration"], READERS),
    **dict.fromkeys(["agreement", "cell", "across", "compare", "plan", "scores", "scores-combined"], READERS),
    **dict.fromkeys(["raters", "plan-open", "scores-sampling"], LEADS),
    "calibration-results": READERS,  # and annotators who have finished it, after the reveal
    "calibration-comment": LEADS,  # and they too
    **dict.fromkeys(["rubric-edit", "relabel", "round-new", "seat-change", "calibration-new"], LEADS),
    **dict.fromkeys(["import", "export", "download", "fields", "settings", "unseal", "round-change"], LEADS),
    **dict.fromkeys(
        ["team", "member", "withdraw", "judge-add", "judge-edit", "run-start", "run-change", "calls"], LEADS
    ),
    **dict.fromkeys(["judge-change", "judge-tune", "judge-improve", "judge-audit", "tuning-round", "trial"], LEADS),
    **dict.fromkeys(
        ["call", "judge-approve", "approval-change", "approval-download", "panel-add", "panel-edit"], LEADS
    ),
    **dict.fromkeys(["judge-history", "panels", "panel", "panel-gaps"], READERS),
}
MARKUP = "<img src=x>"


def calibrate(project, lead, annotator):
    """With markup in a grade, an example, a reason, a flag, a comment and the note on a version."""
    item, terms = project.items.get(key=MARKUP), Terms(people=[annotator.user])
    grades = [Grade(item, current_criteria(project)[1], 0, MARKUP)]
    round = open_calibration(project=project, name=f"{MARKUP}!", items=[item], grades=grades, terms=terms, actor=lead)
    form = answer_form(annotator.get("/p/desk/label/").text, 0, 1, reason=MARKUP)
    annotator.post("/p/desk/label/", form | {"flag": "on", "flag-note": MARKUP})
    reveal(round=round, actor=lead)
    add_comment(round=round, item=item.pk, text=MARKUP, actor=lead)
    add_example(ruling=item.rulings.get(), actor=lead)
    assert MARKUP not in annotator.get("/p/desk/work/").text + annotator.get(f"/p/desk/calibration/{round.pk}/").text
    return round


def build_on(judge, said):
    """A trial, an approval and a panel."""
    project, criterion = judge.project, said.version
    trial = start_trial(project=project, spec=judge.spec, draft=judge, criterion=None, items=[MARKUP], actor=None)
    work_on(wake(trial).pk)
    frozen = {"portable": portable(judge, criterion), "served": [MARKUP], "frozen": {MARKUP: [0, 0]}}
    approval = Approval.objects.create(judge=judge, criterion=criterion, verdict="not_proven", **frozen)
    load(
        project,
        labels=json_lines(
            [
                {
                    "item": MARKUP,
                    "criterion": "accuracy",
                    "rater": f"{MARKUP}.",
                    "kind": "judge",
                    "label": 0,
                    "rationale": MARKUP,
                }
            ]
        ),
    )
    viewpoints = [Viewpoint(rater=x, criterion=criterion.criterion) for x in project.raters.filter(kind="judge")]
    return trial, approval, save_panel(project=project, name=MARKUP, rule="veto", viewpoints=viewpoints, actor=None)


@pytest.fixture
def site(db, member, model):
    """A project with markup in every text that a user can set, and the arguments of each route into it."""
    project = make_project(rubric=RUBRIC.replace("Help desk", MARKUP).replace("Wrong", MARKUP))
    label = {"item": MARKUP, "criterion": "accuracy", "rationale": MARKUP}
    labels = json_lines([label | {"rater": MARKUP, "label": 0}, label | {"rater": "b", "label": 2}])
    items = json_lines(
        [{"id": MARKUP, MARKUP: MARKUP, "chat": [{"role": MARKUP}], "system": "secret", "split": "train"}]
    )
    load(project, items=items, labels=labels, metadata="system")
    round = start_round(project, 1, 3, MARKUP)
    connection = save_connection(name="local", provider="openai", base_url=model.url, key="sk-very-secret-key")
    judge = save_judge(project=project, spec=LlmSpec(name="j", connection="local", model=MARKUP), actor=None)
    run, job = start_run(judge=judge, actor=None)
    work_on(job.pk)
    load(project, items=items_file(1))
    clients = {role: member(project, role) for role in ["lead", "viewer", "annotator"]}
    calibration = calibrate(project, clients["lead"].user, member(project, "annotator", "calibrated"))
    clients |= {"outsider": member(make_project("other"), "lead", "outsider"), "stranger": Client(), "admin": Client()}
    clients["admin"].force_login(User.objects.create(username="admin", is_superuser=True))
    said = Annotation.objects.get(rater=judge.rater, version__criterion__key="accuracy")
    upload, first = (
        receive(project=to, sources=[source(items, MARKUP)], reading=Reading(), actor=clients["lead"].user)
        for to in (project, None)
    )
    trial, approval, panel = build_on(judge, said)
    ids = {
        "upload": [upload.pk],
        "item": [said.item_id],
        "verdict": [said.version_id, judge.rater_id],
        "member": [project.memberships.first().pk],
        **{name: [round.pk] for name in ["round", "round-change", "round-agreement", "seat-change"]},
        **{name: [calibration.pk] for name in ["calibration-results", "calibration-comment"]},
        "calls": [said.pk],
        **{name: [judge.pk] for name in ["judge", "judge-edit", "run-start", "judge-change", "judge-tune"]},
        **{name: [judge.pk] for name in ["judge-improve", "judge-audit", "judge-history", "judge-approve"]},
        "tuning-round": [judge.pk],
        "call": [said.calls.first().pk],
        "trial": [trial.pk],
        **{name: [approval.pk] for name in ["approval-change", "approval-download"]},
        **{name: [panel.pk] for name in ["panel", "panel-edit", "panel-gaps"]},
        **{name: [run.pk] for name in ["run", "run-change"]},
    }
    others = {"rubric-download": [2], "download": ["labels", "csv"], "link": ["secret"], "connection": [connection.pk]}
    others["first-upload"] = [first.pk]

    def url(name, slug="desk"):
        in_project = "project" in get_resolver().reverse_dict[name][0][0][1]
        return reverse(name, args=[slug] * in_project + (ids | others).get(name, []))

    return clients, url, ids


def is_refusal(response):
    return response.status_code in (403, 404) or "/login/?next=" in response.get("Location", "")


def test_every_route_is_in_the_table(client):
    """Or in the API's schema, each operation of which has to be in the table of `tests/api/test_tokens.py`."""
    assert route_names() == TABLE.keys()
    described = client.get("/api/v1/schema.json").json()["paths"]
    reached = {resolve(re.sub(r"{\w+}", "1", path)).func for path in described}
    others = [x for x in routes_under(get_resolver().namespace_dict["api"][1]) if x.callback not in reached]
    assert [str(x.pattern) for x in others] == ["schema.json", ""]  # The last one answers "not found".


def test_each_route_admits_exactly_those_in_the_table_and_shows_text_as_text(site):
    clients, url, ids = site
    seat = Seat.objects.get(round=ids["round"][0])
    for name in sorted(TABLE, key=lambda name: (name == "logout", name != "label")):
        admitted = set()
        for who, client in clients.items():
            response = client.get(url(name), {"judges": 1})
            response = (
                client.post(url(name), {"seat": seat.pk, "do": "admit"}) if response.status_code == 405 else response
            )
            if not is_refusal(response):
                admitted.add(who)
            if "html" in response["Content-Type"]:
                assert MARKUP not in response.text, name
                assert "very-secret" not in response.text, name
                assert response["Content-Security-Policy"].startswith("default-src 'self';")
                assert "unsafe" not in response["Content-Security-Policy"]
        assert admitted == TABLE[name], name


def test_those_whom_a_route_turns_away_get_no_further_by_another_method(site):
    clients, url, _ = site
    before = all_rows()
    for name, admitted in TABLE.items():
        for who, method in product(clients.keys() - admitted, ["POST", "DELETE"]):
            response = clients[who].generic(method, url(name))
            assert is_refusal(response) or response.status_code == 405, (name, who, method)
    assert all_rows() == before


def test_no_form_that_a_lead_is_shown_works_for_a_viewer(site):
    clients, url, _ = site
    forms = [
        (next(iter(re.findall(r'action="([^"#]+)', tag)), url(name)), body)
        for name in TABLE.keys() - {"logout"}
        if TABLE[name] == READERS
        for tag, body in re.findall(r"(?s)(<form[^>]*post[^>]*>)(.*?)</form>", clients["lead"].get(url(name)).text)
    ]
    assert len(forms) > 10
    for action, body in forms:
        values = dict(re.findall(r'name="([\w-]+)"(?: value="([^"]*)")?', body))
        assert clients["viewer"].post(unescape(action), values).status_code == 403, action


def test_a_name_stays_text_in_a_downloads_header(site):
    clients, url, _ = site
    Criterion.objects.filter(key="accuracy").update(key=(name := 'a"; b=\r\nSet-Cookie: 退'))
    header = message_from_bytes(clients["lead"].get(url("approval-download")).serialize_headers())
    assert (header.get_filename(), "Set-Cookie" in header) == (f"j-{name}.json", False)


def test_a_viewer_can_change_nothing_and_sees_no_metadata(site):
    clients, url, _ = site
    for form in [{"level": "0"}, {"do": "reopen"}, {"do": "resolve"}]:
        assert clients["viewer"].post(url("item"), form).status_code == 403
    for query in [{"text": "secret"}, {"field": "system", "value": "secret"}]:
        assert ["1 item" in clients[who].get(url("items"), query).text for who in ("lead", "viewer")] == [True, False]
    assert "secret" in clients["lead"].get(url("item")).text
    assert "secret" not in "".join(
        clients["viewer"].get(url(name)).text
        for name in ["item", "items", "disagreements", "judge", "agreement", "scores"]
    )


def test_an_id_from_one_project_opens_nothing_through_another(site):
    clients, url, ids = site
    for name in ids:
        assert clients["outsider"].post(url(name, slug="other")).status_code == 404, name


def test_every_page_of_an_empty_project_opens(lead):
    for name in ["overview", "rubric", "items", "rounds", "label", "judges", "judge-add", "report", "disagreements"]:
        assert lead.get(reverse(name, args=["desk"])).status_code == 200
    for name in ["calibration", "calibration-new", "round-new", "own-work", "fields", "disagreement-summary"]:
        assert lead.get(reverse(name, args=["desk"])).status_code == 200
