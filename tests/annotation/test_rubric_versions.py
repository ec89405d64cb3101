import pytest

from annotation.errors import Refusal
from annotation.models import Annotation
from annotation.rubrics.changes import Line
from annotation.rubrics.queries import current_criteria
from tests.support.labelling import words
from tests.support.making import edit_rubric, exported, load, make_project, report, rule, start_round, stored
from tests.support.samples import RUBRIC, items_file, labels_file

REWORDED = RUBRIC.replace("name: Incomplete, anchor: True,", "name: Partial, anchor: Right,")
EDIT = "/p/desk/rubric/edit/"


def labelled_items(project):
    return {key: figures["humans"]["items"] for key, figures in report(project).items()}


@pytest.fixture
def a(project, team):
    """Someone with 20 answers behind them, and the next form open."""
    load(project, items=items_file(22))
    start_round(project, 22, 1)
    a = team[0].open()
    for _ in range(20):
        a.answer(1, 1)
    return a


def test_an_edit_is_never_pooled_without_the_leads_word(project, a):
    with pytest.raises(Refusal, match="Say whether the edit changes the meaning of: accuracy"):
        edit_rubric(project, REWORDED)
    with pytest.raises(Refusal, match="meaning of: accuracy, polite"):
        edit_rubric(project, RUBRIC.replace("Use only", "Use"))
    assert project.rubric_versions.count() == 1


@pytest.mark.parametrize(("same", "counting"), [(True, 22), (False, 1)])
def test_old_labels_and_the_open_form_stay_on_the_old_version(project, a, same, counting):
    edit_rubric(project, REWORDED, accuracy=same)
    a.answer(1, 1)
    assert ("Partial" in a.says, "has changed the rubric" in a.says) == (True, True)
    a.answer(1, 1)
    answers = [label.answer for label in Annotation.objects.filter(version__criterion__key="accuracy").order_by("pk")]
    assert answers == ["1 Incomplete"] * 21 + ["1 Partial"]
    assert labelled_items(project) == {"accuracy": counting, "polite": 22}


def test_a_draft_and_an_earlier_answer_come_back_under_their_own_version(project, a):
    a.draft(a.form(1, revision=1))
    edit_rubric(project, REWORDED.replace("Use only", "Trust only"), accuracy=False, polite=True)
    for path in ("", "back/"):
        assert ("Incomplete" in a.open(path).says, "Use only" in a.says, a.checked[0]) == (True, True, "1")


def test_an_item_that_was_only_looked_at_comes_back_under_the_new_version(project, a):
    edit_rubric(project, REWORDED, accuracy=False)
    a.open().answer(1, 1)
    assert labelled_items(project)["accuracy"] == 1


@pytest.mark.parametrize(
    "text",
    [
        RUBRIC.replace("      - {label: 0, name: Wrong, anchor: Wrong or misleading., fatal: true}\n", ""),
        RUBRIC.replace("ordinal", "interval"),
        RUBRIC.replace("label: 0", "label: 9").replace("label: 2", "label: 0").replace("label: 9", "label: 2"),
        RUBRIC.replace("name: Wrong", "name: X")
        .replace("name: Correct", "name: Wrong")
        .replace("name: X", "name: Correct"),
    ],
    ids=["fewer levels", "another scale", "labels reversed", "names swapped"],
)
def test_labels_are_not_read_on_a_reshaped_scale_whatever_the_lead_says(project, text):
    load(project, labels=labels_file(a="012"))
    edit_rubric(project, text, accuracy=True)
    assert labelled_items(project)["accuracy"] == 0


def test_one_click_opens_a_round_on_the_affected_items_and_criterion(project, a, team, lead):
    a.finish()
    edit_rubric(project, REWORDED, accuracy=False)
    assert "22 items on Accuracy" in words(lead.get("/p/desk/rubric/").text)
    for _ in range(2):
        lead.post("/p/desk/rubric/relabel/")
    assert (project.rounds.count(), "Polite" in a.open().says) == (2, False)
    assert len(a.finish([2])) == 22
    assert labelled_items(project) == {"accuracy": 22, "polite": 22}
    assert "no longer count" not in lead.get("/p/desk/rubric/").text


def test_an_export_across_versions_imports_to_the_same_report_and_history_has_the_rest(project):
    load(project, labels=labels_file(a="0120", b="0122") + "\nq0,polite,a,human,No,")
    renumbered = RUBRIC.replace("label: 2", "label: 3").replace("label: 1", "label: 2").replace("label: 0", "label: 1")
    edit_rubric(project, text := renumbered.replace("Rude.", "Curt."), accuracy=True, polite=False)
    copy = make_project("copy", text)
    load(copy, labels=exported(project))
    assert report(copy) == report(project)
    assert report(copy)["accuracy"]["humans"]["level_counts"] == {"1": 3, "2": 2, "3": 3}
    assert "Imported 0 labels" in load(project, labels=exported(project))
    assert b"q0,polite,a,human,No,scored" in exported(project, "history")


def test_a_criterion_that_a_round_is_asking_for_cannot_be_removed(project):
    load(project, items=items_file(1))
    start_round(project, 1, criteria=["polite"])
    with pytest.raises(Refusal, match=r"The round Gold asks for a criterion.*Close it first"):
        edit_rubric(project, RUBRIC.split("  - key: polite")[0])
    assert len(current_criteria(project)) == 2


def test_the_review_page_shows_the_change_and_asks_for_the_meaning(project, lead):
    load(project, labels=labels_file(a="012"))
    page = lead.post(EDIT, {"yaml": REWORDED, "do": "review"}).text
    assert "<del>Incomplete</del><ins>Partial</ins>" in page
    assert (page.count('name="meaning-accuracy"'), "meaning-polite" in page) == (2, False)
    assert "Say whether" in lead.post(EDIT, {"yaml": REWORDED, "do": "save"}).text
    lead.post(EDIT, {"yaml": REWORDED, "do": "save", "meaning-accuracy": "changed", "note": "Sharper."})
    assert "Sharper. Accuracy Meaning changed" in words(lead.get("/p/desk/rubric/versions/").text)
    assert (len(stored(project)), labelled_items(project)["accuracy"]) == (3, 0)


def test_two_leads_cannot_overwrite_each_others_rubric_unawares(project, lead):
    edit_rubric(project, REWORDED)
    page = lead.post(EDIT, {"yaml": RUBRIC.replace("Rude", "Curt"), "do": "review", "based_on": 1}).text
    assert ("Someone saved version 2" in page, project.rubric_versions.count()) == (True, 2)


def test_a_label_on_an_item_that_has_become_an_example_is_not_blind(project, team, lead):
    load(project, items=items_file(1))
    start_round(project, 1, 1)
    ruling = rule(project, lead, "q0", 0, reason="It is made up.")
    lead.post(f"/p/desk/items/{ruling.item_id}/", {"do": "example", "replaces": ruling.pk})
    assert "Why: It is made up." in team[0].open().says
    team[0].answer(0, 1)
    assert [row[1] for row in stored(project)] == ["polite"]


@pytest.mark.parametrize(
    "texts", [("a b c", "a x c"), ("", "new"), ("回答は正しい", "回答は誤り"), ("a\n" * 3000, "a\nb")], ids=range(4)
)
def test_a_diff_holds_both_texts_whole(texts):
    pieces = list(Line("", *texts).pieces)
    assert tuple("".join(text for kind, text in pieces if kind != other) for other in ("ins", "del")) == texts
