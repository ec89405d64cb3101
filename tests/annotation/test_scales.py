"""Pick-several criteria, notes, and pairs among other criteria."""

import pytest

from annotation.errors import Refusal
from annotation.models import Annotation
from tests.support.labelling import words
from tests.support.making import edit_rubric, exported, load, make_project, report, start_round, stored
from tests.support.samples import SEVERAL, items_file, json_lines


@pytest.fixture
def project(db):
    return make_project(rubric=SEVERAL)


def test_several_levels_none_and_a_note_are_stored_changed_and_carried_through_files(project, team):
    load(project, items=items_file(2))
    start_round(project, 2, 2)
    a, b, _ = team
    note = next(f"reason-{x.pk}" for x in project.criteria.get(key="notes").versions.all())
    a.open().send(a.form([0, 2]) | {note: "=odd, “very”"})
    assert (a.open("back/").checked, "=odd" in a.says) == (["0", "2"], True)
    a.open().answer("none")
    b.finish(["na"])
    assert sorted(row[1:] for row in stored(project)) == [
        ("faults", "a", "(none)"),
        ("faults", "a", "false; long"),
        *[("faults", "b", "not_applicable")] * 2,
        ("notes", "a", "note"),
    ]
    for ending in ("csv", "jsonl", "parquet"):
        copy = make_project(f"copy-{ending}", SEVERAL)
        load(copy, labels=exported(project, ending=ending))
        assert stored(copy) == stored(project)
        assert Annotation.objects.get(item__project=copy, state="note").rationale == "=odd, “very”"
    a.open("back/").open("back/", before=a.form()["assignment"]).answer([0, 2])
    assert "notes" not in [row[1] for row in stored(project)]


@pytest.mark.parametrize("choices", [["none", 0], ["na", 1], [3]])
def test_a_contradictory_pick_is_refused(project, team, choices):
    load(project, items=items_file(1))
    start_round(project, 1, 1)
    assert (team[0].open().send(team[0].form(choices)).text, stored(project)) == ("That is not a level of Faults.", [])


def test_a_set_is_the_same_however_a_file_writes_it(project):
    ways = ["false; long", "LONG|false", "long, false", ["false", "long"], "['long', 'false']", "Too long;false;"]
    load(
        project,
        labels=json_lines({"item": 1, "criterion": "faults", "rater": n, "label": x} for n, x in enumerate(ways)),
    )
    load(project, labels=json_lines([{"item": 2, "criterion": "faults", "rater": 0, "label": []}]))
    assert [label for *_, label in stored(project)] == ["false; long"] * len(ways) + ["(none)"]
    with pytest.raises(Refusal, match="row 2: “rude; dull” is not a level of faults"):
        load(project, labels="item,criterion,rater,label\n3,faults,a,rude; dull")


def test_sets_are_compared_adjudicated_and_reported(project, lead):
    said = {"a": ["false", "false|rude", "(none)"], "b": ["false", "false", "rude"]}
    rows = (f"q{n},faults,{rater},{label}" for rater, labels in said.items() for n, label in enumerate(labels))
    load(project, labels="\n".join(["item,criterion,rater,label", *rows, "q0,notes,a,Fine."]))
    figures = report(project)
    assert (list(figures), figures["faults"]["humans"]["raw_agreement"]["value"]) == (["faults"], pytest.approx(1 / 3))
    says = words(lead.get("/p/desk/disagreements/").text)
    assert says.index("Faults q2") < says.index("Faults q1")
    lead.post(f"/p/desk/items/{project.items.get(key='q1').pk}/", {"level": [1, 2], "cause": "rater_slip"})
    assert b"q1,faults,rude; long" in exported(project, "rulings")
    assert lead.get("/p/desk/report/").status_code == 200


def test_a_pair_among_other_criteria_keeps_its_names_but_changes_sides(project, team):
    levels = "[{label: a, anchor: O.}, {label: b, anchor: N.}]"
    edit_rubric(project, SEVERAL + f"  - {{key: winner, scale: pairwise, compare: [old, new], levels: {levels}}}")
    load(project, items=json_lines({"id": n, "old": f"worse {n}", "new": f"better {n}"} for n in range(30)))
    start_round(project, 30, 1)
    a, sides = team[0].open(), []
    while a.item:
        sides.append(int(a.says.index("new better") > a.says.index("old worse")))
        assert f"{sides[-1] + 1} new is better N." in a.says
        a.answer("none", sides[-1])
    labels = Annotation.objects.filter(version__criterion__key="winner").order_by("pk")
    assert ({label.level for label in labels}, set(sides)) == ({1}, {0, 1})
    assert [label.swapped for label in labels] == [side == 0 for side in sides]
