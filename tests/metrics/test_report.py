import pytest

from annotation.rubrics.queries import current_criteria
from annotation.rulings.actions import record_ruling
from tests.support.making import load, report
from tests.support.samples import labels_file


def test_one_level_only_is_undefined_beside_full_raw_agreement(project, lead):
    load(project, labels=labels_file(a="2" * 10, b="2" * 10))
    people = report(project)["accuracy"]["humans"]
    assert people["alpha"] == {"value": None, "low": None, "high": None, "n": 10, "reason": "only one level was used"}
    assert people["raw_agreement"]["value"] == 1
    page = lead.get("/p/desk/report/").text
    assert page.index("labelled only 10 items") < page.index("only one level was used")


def test_one_dissent_gives_alpha_zero_and_the_page_says_why(project, lead):
    load(project, labels=labels_file(a="2" * 10, b="2" * 10, c="2" * 9 + "0"))
    assert report(project)["accuracy"]["humans"]["alpha"]["value"] == pytest.approx(0, abs=1e-12)
    assert "When a level is this rare" in lead.get("/p/desk/report/").text


def test_a_judge_with_no_items_in_common_gets_no_number(project):
    load(project, labels=labels_file(a="012", b="011", judge="...012"))
    judge = report(project)["accuracy"]["judges"]["judge"]
    assert [judge["alt_test"][key] for key in ["winning_rate", "advantage_probability", "passed"]] == [None] * 3
    assert {judge[key]["reason"] for key in ["alt_test", "accuracy", "kappa", "tpr"]} == {"no items in common"}


def test_does_not_apply_is_no_rating_and_no_excuse_for_a_judge(project):
    load(project, labels=labels_file(a="22x", b="22x", c="221", judge="2x1"))
    found = report(project)["accuracy"]
    judge = found["judges"]["judge"]
    assert (found["humans"]["not_applicable"], found["humans"]["raw_agreement"]["n"]) == (2, 2)
    assert (judge["scored"], judge["failed"], judge["not_applicable"], judge["without_reference"]) == (2, 0, 1, 1)
    assert judge["accuracy"]["value"] == 0.5


def test_a_ruling_changes_the_reference_but_not_agreement(project, lead):
    load(project, labels=labels_file(a="0002", b="0102", judge="1112"))
    before = report(project)["accuracy"]
    for key, level in [("q1", 1), ("q2", None)]:
        record_ruling(
            item=project.items.get(key=key), version=current_criteria(project)[0], level=level, actor=lead.user
        )
    after = report(project)["accuracy"]
    assert after["humans"] == before["humans"]
    assert [x["judges"]["judge"]["accuracy"]["value"] for x in (before, after)] == pytest.approx([1 / 3, 2 / 3])


def test_the_page_states_the_verdict_and_links_to_its_evidence(project, lead):
    load(
        project, labels=labels_file(a="0122" * 25, b="0121" * 25, c="1122" * 25, judge="0122" * 25, judge2="2200" * 25)
    )
    page = lead.get("/p/desk/report/").text
    assert "A judge can stand in for your people on 1 of 2 criteria" in page
    link = f"/p/desk/report/{current_criteria(project)[0].pk}/{project.raters.get(name='judge2').pk}/"
    assert link in page
    assert "as well as 0 of 3 people" in lead.get(link).text
