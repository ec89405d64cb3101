import re

import pytest

from annotation.models import Ruling
from annotation.rubrics.queries import current_criteria
from metrics.disagreements.filters import Filters
from metrics.disagreements.queue import disagreements
from tests.support.labelling import Annotator, words
from tests.support.making import edit_rubric, exported, load, report, rule, start_round, stored
from tests.support.samples import RUBRIC, json_lines, labels_file


def keys(project, cells):
    return [project.items.get(pk=item).key for item, _ in cells]


def queue(project, with_judges=False):
    return disagreements(project, Filters(current_criteria(project), judges=with_judges))


def address(project, key, query=""):
    return f"/p/desk/items/{project.items.get(key=key).pk}/?on=accuracy{query}"


@pytest.fixture
def project(project):
    items = json_lines({"id": f"q{n}", "answer": n, "split": "test" if n == 5 else "train"} for n in range(6))
    load(project, items=items, labels=labels_file(a="22x012", b="212012", c="222222", d="..2.2.", judge_x="022220"))
    return project


def test_the_widest_gap_comes_first_and_judges_are_left_out(project, lead):
    assert keys(project, queue(project).open) == ["q3", "q1", "q4", "q2"]
    assert "judge_x" not in lead.get("/p/desk/disagreements/").text + lead.get(address(project, "q3")).text


def test_a_ruling_leaves_the_labels_and_leads_on_to_the_next(project, lead):
    before = stored(project)
    response = lead.post(
        address(project, "q3"), {"level": "0", "cause": "rater_slip", "reason": "See line 2.", "next": ""}
    )
    assert response.url == address(project, "q1")
    assert (stored(project), keys(project, queue(project).ruled)) == (before, ["q3"])
    assert b"q3,accuracy,0,rater_slip,See line 2.,lead" in b"".join(
        lead.get("/p/desk/export/rulings.csv").streaming_content
    )


def test_two_leads_cannot_overrule_each_other_unawares(project, lead, member):
    other = member(project, "lead", "other")
    lead.post(address(project, "q3"), {"level": "0"})
    page = other.post(address(project, "q3"), {"level": "2", "reason": "My words."}).text
    assert "while you were reading" in page
    assert "My words." in page
    other.post(address(project, "q3"), {"level": "2", "replaces": Ruling.objects.get().pk})
    assert [ruling.level for ruling in Ruling.objects.order_by("pk")] == [0, 2]


def test_a_ruling_made_with_a_judge_in_view_cannot_flatter_it(project, lead):
    before = report(project)["accuracy"]["judges"]
    lead.get(address(project, "q3", "&judges=1"))
    lead.post(address(project, "q3"), {"level": "2"})
    assert Ruling.objects.get().judge_in_view
    assert report(project)["accuracy"]["judges"] == before


def test_a_judges_label_on_a_test_item_is_held_back_until_unsealed(project, lead):
    sealed = queue(project, with_judges=True)
    assert ("q0" in keys(project, sealed.open), "q5" in keys(project, sealed.open), sealed.held_back) == (
        True,
        False,
        1,
    )
    assert "judge_x" not in lead.get(address(project, "q5", "&judges=1")).text
    lead.post("/p/desk/unseal/")
    assert "judge_x" in lead.get(address(project, "q5", "&judges=1")).text
    assert project.events.get(kind="unseal").actor == lead.user


def listed(client, **query):
    return re.findall(r"</h2><small>(q\d)</small>", client.get("/p/desk/disagreements/", query).text)


@pytest.mark.parametrize(
    ("query", "items"),
    [
        ({"gap": "full"}, ["q3"]),
        ({"gap": "wide"}, ["q3"]),
        ({"gap": "near"}, ["q1", "q4", "q2"]),
        ({"levels": "1-2"}, ["q1", "q4"]),
        ({"levels": "1-7"}, []),
        ({"criterion": "polite"}, []),
        ({"judges": 1}, ["q3", "q0", "q4"]),
    ],
    ids=str,
)
def test_the_queue_can_be_narrowed(lead, query, items):
    assert listed(lead, **query) == items


def test_a_filter_that_names_nothing_is_refused(lead):
    assert lead.get("/p/desk/disagreements/", {"round": 999}).status_code == 400


def test_an_item_can_be_passed_over_and_the_filter_goes_along(project, lead):
    def after(key):
        query = {"after": project.items.get(key=key).pk, "on": "accuracy", "gap": "near"}
        return lead.get("/p/desk/disagreements/next/", query).url

    assert [after("q1"), after("q2")] == [address(project, x).replace("?", "?gap=near&") for x in ("q4", "q1")]


def test_with_names_hidden_no_label_or_flag_says_whose_it_is(project, lead, member):
    start_round(project, 6, 1)
    Annotator(member(project, "annotator", "namesake")).finish(flag="on")
    for path in ["/p/desk/disagreements/?judges=1", address(project, "q3", "&judges=1")]:
        named, hidden = (re.sub("<option.*", "", lead.get(path + more).text) for more in ("", "&anonymous=1"))
        assert [name in page for page in (named, hidden) for name in ("namesake", "judge_x")] == [1, 1, 0, 0]


def test_a_flagged_item_waits_until_a_lead_deals_with_the_flags_that_they_saw(project, lead, team):
    round = start_round(project, 1, 3)
    item = round.entries.get().item
    team[0].finish(flag="on", flag_note="Cut off.")
    assert listed(lead, flagged=1, round=round.pk) == [item.key]
    seen = {"do": "resolve", "last_flag": item.flags.get().pk}
    team[1].finish(flag="on")
    lead.post(address(project, item.key), seen)
    assert listed(lead, flagged=1) == [item.key]
    lead.post(address(project, item.key), seen | {"last_flag": item.flags.latest("pk").pk})
    assert (listed(lead, flagged=1), listed(lead, flagged=1, ruled=1)) == ([], [item.key])


def test_a_reopened_ruling_returns_to_the_queue_and_leaves_the_reference(project, lead, member):
    def accuracy():
        return report(project)["accuracy"]["judges"]["judge_x"]["accuracy"]["value"]

    before, ruling = accuracy(), rule(project, lead, "q3", 2)
    assert accuracy() > before
    assert (
        "ruled “2 Correct” while"
        in member(project, "lead", "other").post(address(project, "q3"), {"do": "reopen"}, follow=True).text
    )
    lead.post(address(project, "q3"), {"do": "reopen", "replaces": ruling.pk})
    assert (accuracy(), "q3" in listed(lead), Ruling.objects.count()) == (before, True, 2)


def test_a_ruling_joins_the_gold_set_and_leaves_it_when_it_is_overruled(project, lead):
    ruling = rule(project, lead, "q3", 0)
    lead.post(address(project, "q3"), {"do": "gold", "replaces": ruling.pk})
    assert b"q3,accuracy,0" in exported(project, "gold")
    assert (
        "cannot be a gold answer"
        in lead.post(address(project, "q3"), {"level": "open", "gold": 1, "replaces": ruling.pk}).text
    )
    lead.post(address(project, "q3"), {"level": "open", "replaces": ruling.pk})
    assert b"q3" not in exported(project, "gold")


def test_a_ruling_is_not_filed_under_a_meaning_that_the_lead_has_not_read(project, lead):
    pool = current_criteria(project)[0].pool
    edit_rubric(project, RUBRIC.replace("Wrong or", "False or"), accuracy=False)
    assert "has changed while you were reading" in lead.post(address(project, "q3"), {"level": 0, "pool": pool}).text
    assert not Ruling.objects.exists()


def test_the_summary_names_the_levels_and_causes_behind_the_disagreement(project, lead):
    rule(project, lead, "q1", 2, cause="unclear_criterion")
    says = words(lead.get("/p/desk/disagreements/summary/").text)
    assert "Accuracy divides people most, between “Incomplete” and “Correct”" in says
    assert re.findall(r"4 of 6 items disputed|\d items?\b(?! d)|Unclear criterion 1", says) == [
        "4 of 6 items disputed",
        *["2 items", "1 item", "1 item"],
        "Unclear criterion 1",
    ]


def test_an_items_page_has_every_label_change_ruling_and_flag(project, lead, team):
    item = start_round(project, 1, 1).entries.get().item.key
    team[0].open().answer(0, 1, reason="First thought.").open("back/").answer(2, 1, flag="on", flag_note="Odd.")
    rule(project, lead, item, 1, reason="Second.", replaces=rule(project, lead, item, 0, reason="First.").pk)
    history = words(lead.get(address(project, item)).text).split("Everything on this item")[1]
    for part in ["0 Wrong changed later First thought.", "Flagged Odd.", "Ruled 0 Wrong First.", "Incomplete Second."]:
        assert part in history
