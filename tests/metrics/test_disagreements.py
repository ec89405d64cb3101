import pytest

from annotation.models import Ruling
from annotation.rubrics.queries import current_criteria
from metrics.disagreements.filters import Filters
from metrics.disagreements.queue import disagreements
from tests.support.making import load, report, stored
from tests.support.samples import json_lines, labels_file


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
