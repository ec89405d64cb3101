import re

import pytest

from annotation.items.search import ItemFilter
from annotation.labels.stamps import restamp
from annotation.models import Annotation, Round
from annotation.rounds.drawing import Strata, by_field, draw_at_random, draw_by_hand, undrawn_items
from annotation.rounds.opening import Terms, open_round
from annotation.rounds.unlabelled import draw_unlabelled
from annotation.rubrics.queries import current_criteria
from tests.support.labelling import Annotator
from tests.support.making import load, make_project
from tests.support.samples import PAIRWISE, json_lines, labels_file
from tests.support.statistics import pass_labels_to_a_tuned_judge, text

# Half of the items pass. The judge passes those, and half of the others.
TRUTH, JUDGE = "2200" * 100, "2220" * 100


@pytest.fixture
def judged(project):
    items = (
        {"id": f"q{n}", "answer": f"Answer {n}", "system": "good" if n % 4 < 2 else "poor", "rare": n % 40 == 2}
        for n in range(400)
    )
    load(project, items=json_lines(items), labels=labels_file(judge=JUDGE), metadata="system,rare")
    return project


def label(project, draw, name="Gold", answered=None):
    """One person gives each drawn item, or so many of them, its true level."""
    round = open_round(project=project, name=name, draw=draw, terms=Terms(overlap=1), actor=None)
    rater, version = project.raters.get_or_create(name="a", kind="human")[0], current_criteria(project)[0]
    Annotation.objects.bulk_create(
        Annotation(
            item=x, version=version, rater=rater, batch=round.batch, state="scored", level=int(TRUTH[int(x.key[1:])])
        )
        for x in project.items.filter(pk__in=draw.items[:answered])
    )
    Round.objects.filter(pk=round.pk).update(done=round.size)
    restamp(project.pk)


def rates(page):
    names = ["Corrected for the judge’s errors", "People alone", "The judge alone, uncorrected"]
    return [found and int(found[1]) for found in (re.search(rf"{name} (\d+)% \d+–\d+% n", page) for name in names)]


def declare(lead, project, method):
    form = {"batch": project.batches.last().pk, "criterion": "accuracy", "judge": project.raters.get(name="judge").pk}
    return lead.post("/p/desk/scores/sampling/", form | {"method": method})


def test_a_random_round_corrects_a_lenient_judge_and_says_what_it_saved(judged, lead):
    label(judged, draw_at_random(judged, 100, seed=1))
    page = text(lead, "scores")
    assert rates(page) == pytest.approx([50, 50, 75], abs=7)
    assert 15 < int(re.search(r"from labelling About (\d+)", page)[1]) < 50
    assert "added after the last draw" not in page
    load(judged, items=json_lines([{"id": "new", "answer": "Later."}]))
    assert "added after the last draw" in text(lead, "scores")


def test_an_enriched_round_is_weighted_back(judged, lead):
    label(judged, draw_at_random(judged, 20, strata=by_field(judged, "rare", equal=True), seed=3))
    passed = Annotation.objects.filter(rater__name="a", level=2).count()
    assert rates(text(lead, "scores"))[1] == pytest.approx(100 * 390 / 400 * passed / 10, abs=0.5)


def test_a_round_drawn_equally_from_a_judges_verdicts_is_weighted_back(judged, lead):
    verdicts = dict(zip(judged.items.order_by("pk").values_list("pk", flat=True), JUDGE, strict=True))
    strata = Strata({"judge": "judge", "criterion": "accuracy"}, verdicts, equal=True)
    label(judged, draw_at_random(judged, 60, strata=strata, seed=1))
    passed = Annotation.objects.filter(rater__name="a", level=2).count()
    assert rates(text(lead, "scores"))[0] == pytest.approx(75 * passed / 30, abs=0.5)


def test_a_tuned_judge_is_corrected_on_test_items_only(judged, lead):
    label(judged, draw_at_random(judged, 100, seed=1))
    assert re.search(r"errors \S+ \S+ n = 100", text(lead, "scores"))
    page = text(lead, "scores", judge=pass_labels_to_a_tuned_judge(judged).pk)
    on_test = Annotation.objects.filter(rater__name="a", item__split="test").count()
    assert re.search(rf"errors \S+ \S+ n = {on_test} ", page)
    assert judged.events.filter(kind="look").count() == 1


def test_a_hand_picked_round_is_refused_and_does_not_skew_a_later_random_one(judged, lead):
    label(judged, draw_by_hand(judged, [f"q{n}" for n in range(2, 400, 4)]), "Picked")
    page = text(lead, "scores")
    assert "No score for Accuracy yet" in page
    assert "picked by hand" in page
    label(judged, draw_at_random(judged, 60, seed=1))
    assert rates(text(lead, "scores"))[0] == 50


@pytest.mark.parametrize(
    ("method", "chosen", "expected"),
    [
        ("random", range(40), [50, 50, 75]),
        ("verdict", [*range(40), *range(43, 400, 4)], [50, 50, 75]),
        ("class", [*range(40), *range(42, 200, 4), *range(43, 200, 4)], [50, None, 75]),
        ("hand", range(40), [None, None, 75]),
    ],
)
def test_imported_labels_count_only_as_a_lead_says_they_were_sampled(method, chosen, expected, judged, lead):
    load(judged, labels=labels_file(a="".join(x if n in chosen else "." for n, x in enumerate(TRUTH))))
    assert rates(text(lead, "scores")) == [None, None, 75]
    assert declare(lead, judged, "guess").status_code == 400
    assert declare(lead, judged, method).status_code == 302
    assert rates(text(lead, "scores")) == expected


def test_a_planned_round_leaves_imported_items_out_and_they_stand_for_themselves(judged, lead):
    load(judged, labels=labels_file(b="..0." * 100))
    label(judged, draw_unlabelled(judged, current_criteria(judged)[0], 60))
    assert rates(text(lead, "scores"))[0] == 50
    assert "added after the last draw" not in text(lead, "scores")


def test_a_judge_that_scored_only_the_sample_corrects_nothing(judged, lead):
    load(judged, labels=labels_file(a=TRUTH[:40], judge2=JUDGE[:40]))
    declare(lead, judged, "random")
    page = text(lead, "scores", judge=judged.raters.get(name="judge2").pk)
    assert (rates(page), "has not tried enough" in page) == ([None, 50, 75], True)


def test_each_system_is_corrected_on_its_own_and_only_leads_see_them(judged, lead, member):
    label(judged, draw_at_random(judged, 60, seed=1))
    judged.fields.filter(name="system").update(system_of="answer")
    assert re.search(r"good 100% .* poor 0% \S+ n = \d+ 0% \S+ n = \d+ 50%", text(lead, "scores"))
    viewer = member(judged, "viewer")
    assert not re.search("good|poor [^j]", text(viewer, "scores") + text(viewer, "scores/combined"))
    assert viewer.get("/p/desk/scores/?by=system").status_code == 400


def test_a_fatal_level_zeroes_the_combined_score_even_at_no_weight(project, lead):
    load(project, labels=labels_file(a="2210" * 10))
    load(
        project,
        labels=json_lines({"item": f"q{n}", "criterion": "polite", "rater": "a", "label": "Yes"} for n in range(40)),
    )
    assert "about 0.69 out of 1, and about 25% fail outright" in text(lead, "scores/combined")
    assert "about 0.75 out of 1" in text(lead, "scores/combined", **{"weight-accuracy": 0})
    assert lead.get("/p/desk/scores/combined/?weight-accuracy=0&weight-polite=0").status_code == 400


def test_the_combined_score_is_corrected_too_and_given_by_system(judged, lead):
    polite = [{"item": f"q{n}", "criterion": "polite", "label": "Yes"} for n in range(400)]
    load(judged, labels=json_lines(row | {"rater": "judge", "kind": "judge"} for row in polite))
    accuracy = [{"item": f"q{n}", "criterion": "accuracy", "label": level} for n, level in enumerate(TRUTH[:40])]
    load(judged, labels=json_lines(row | {"rater": "a"} for row in polite[:40] + accuracy))
    declare(lead, judged, "random")
    page = text(lead, "scores/combined", by="system")
    assert re.search(r"errors 0\.50 .* uncorrected 0\.75 .* good 1\.00 .* poor 0\.00", page)
    assert rates(page) == [50, 50, 25]


def test_pairs_rank_their_systems(db, member):
    project, games = make_project(rubric=PAIRWISE), ["xy", "zy", "zx"] * 12
    items = json_lines(
        {"id": f"q{n}", "old": f"{n}", "new": "text", "left": a, "right": b} for n, (a, b) in enumerate(games)
    )
    load(project, items=items, labels=labels_file("winner", a="abb" * 12), metadata="left,right")
    page = text(member(project, "lead"), "scores", first="left", second="right")
    assert "x ranks first on Winner according to your people" in page
    assert re.search(r"Strength x \d.* y 0\.00 .* z −", page)


def passed(round_name):
    labels = Annotation.objects.filter(batch__name=round_name)
    return labels.filter(level=2).count() / labels.count()


def test_an_item_is_in_a_rounds_sample_only_if_that_round_answered_it(judged, lead):
    load(judged, labels=labels_file(b="..00" * 100))
    declare(lead, judged, "hand")
    label(judged, draw_at_random(judged, 300, seed=1), answered=20)
    assert re.search(rf"People alone {100 * passed('Gold'):.0f}% \S+ n = 20 ", text(lead, "scores"))


@pytest.mark.parametrize(("before", "after"), [(20, 120), (120, 3)])
def test_picked_items_between_two_random_rounds_skew_neither(judged, lead, before, after):
    label(judged, draw_at_random(judged, before, seed=1), "Before")
    left = undrawn_items(judged).values_list("key", flat=True)
    failing = [key for key in left if int(key[1:]) % 4 == 2]
    label(judged, draw_by_hand(judged, failing), "Picked")
    label(judged, draw_at_random(judged, after, seed=1), "After")
    later = (before * passed("Before") + (400 - before - len(failing)) * passed("After")) / 400
    assert rates(text(lead, "scores"))[1] == pytest.approx(
        100 * (later if after > before else passed("Before")), abs=0.5
    )


def test_one_split_stands_for_all_items_only_if_chance_made_the_splits(judged, lead):
    on_test = ItemFilter(split="test")
    label(judged, draw_at_random(judged, 60, where=on_test, seed=1))
    assert rates(text(lead, "scores"))[1] == round(100 * passed("Gold"))
    judged.items.filter(round_entries=None).update(split="train")
    restamp(judged.pk, items=True)
    assert rates(text(lead, "scores")) == [None, None, 75]


def test_fatal_items_are_not_the_only_ones_known_while_a_criterion_is_unlabelled(judged, lead):
    label(judged, draw_at_random(judged, 100, seed=1))
    assert "No combined score yet" in text(lead, "scores/combined")


def test_a_ranking_weighs_an_enriched_sample_back(db, member):
    project = make_project(rubric=PAIRWISE)
    rows = ({"id": f"q{n}", "old": n, "new": "text", "left": "x", "right": "y", "rare": n < 40} for n in range(400))
    load(project, items=json_lines(rows), metadata="left,right,rare")
    draw = draw_at_random(project, 80, strata=by_field(project, "rare", equal=True), seed=1)
    open_round(project=project, name="Gold", draw=draw, terms=Terms(overlap=1), actor=None)
    a = Annotator(member(project, "annotator")).open()
    while a.item:
        number = int(a.item[1:])
        a.answer(int((number < 40 or number % 5 == 0) != ("A text" in a.says)))
    assert Annotation.objects.filter(level=1).count() > 40
    assert "x ranks first" in text(member(project, "lead"), "scores", first="left", second="right")


def test_the_verdict_says_when_its_items_were_picked_or_epsilon_moved(judged, lead):
    label(judged, draw_at_random(judged, 40, seed=1))
    assert lead.get("/p/desk/report.json").json()["caveats"] == []
    label(judged, draw_by_hand(judged, [undrawn_items(judged).first().key]), "Picked")
    lead.post("/p/desk/settings/", {"expertise": "experts"})
    assert re.search("items of “Picked” are not a plain random sample.*not fixed beforehand", text(lead, "report"))
