"""Checks, similarity and cascades."""

import json
import math
import random
import re
from itertools import product

import pytest

from annotation.errors import Refusal
from annotation.models import Annotation
from judges.methods.thresholds import fit_thresholds
from judges.models import Route
from judges.versions.schema import read_judge
from tests.support.judging import BINARY, is_good, labelled_project, number_of, truth
from tests.support.making import load, make_project, report, source, stored
from tests.support.model_server import Reply, score
from tests.support.samples import json_lines
from tests.support.statistics import text

OUTLINE = [{"heading": "Summary", "starts_with": ["In short"]}, "Next steps"]
SCHEMA = '{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}'


@pytest.mark.parametrize(
    ("checks", "good", "bad"),
    [
        ({"equals": "Paris"}, [" paris\n", "PARIS"], ["Paris.", "Parisian"]),
        ({"equals": "Paris", "ignore": []}, ["Paris "], ["paris"]),
        ({"equals": "the café", "ignore": ["accents", "articles", "punctuation"]}, ["cafe!", "cafe\u0301"], ["Cafe"]),
        ({"equals": "-1.5", "ignore": "punctuation"}, ["-1.5."], ["15", "1.5"]),
        ({"equals_field": "reference"}, ["yes"], ["no"]),
        (
            {"required": ["see a doctor", "don't"]},
            ["Don’t wait. See a\ndoctor."],
            ["See a doctor.", "don't see a doctors"],
        ),
        ({"forbidden": ["cure", "保证"]}, ["It is secure."], ["A cure!", "我们保证有效"]),
        ({"must_match": r"\d{3}", "must_not_match": "(?i)sorry"}, ["Call 112"], ["Call 11", "SORRY, 112"]),
        ({"must_match": "^(a+)+$"}, ["aaa"], ["a" * 100_000 + "!"]),
        (
            {"headings": OUTLINE},
            ["# Summary\nIn short, yes.\n\n## Aside\n\n# **Next steps:**\nGo."],
            [
                "# Next steps\n# Summary\nIn short, no.",
                "# Summary\nWell.\n# Next steps",
                "```\n# Summary\nIn short\n# Next steps\n```",
            ],
        ),
        (
            {"json_schema": SCHEMA},
            ['{"n": 1}', '```json\n{"n": 2}\n```'],
            ['{"n": "1"}', "{n: 1}", '{"n": NaN}', "[" * 9999],
        ),
    ],
)
@pytest.mark.once
def test_checks(add_judge, run, model, checks, good, bad):
    project = make_project(rubric=BINARY)
    rows = [{"id": f"{n:02}", "answer": answer, "reference": "Yes"} for n, answer in enumerate(good + bad)]
    load(project, items=json_lines(rows), metadata="reference")
    run(add_judge(project, kind="checks", field="answer", **checks))
    assert [label for *_, label in stored(project)] == ["good"] * len(good) + ["bad"] * len(bad)
    assert model.requests == []


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("must_match: '(?<=a)b'", "line 4.*no lookaround"),
        ("json_schema: '{\"type\": 7}'", "line 4.*not valid"),
        ('json_schema: \'{"$ref": "other.json"}\'', "line 4.*not valid"),
        ("ignore: colour", "line 4.*ignore"),
        ("if_passed: good", "at least one check"),
        ("model: m", "“model” is not a key here"),
    ],
)
def test_a_bad_file_of_checks_is_refused_with_its_cause(file, cause):
    with pytest.raises(Refusal, match=cause):
        read_judge(source(f"name: c\nkind: checks\nfield: answer\n{file}", "judge.yaml"))


@pytest.mark.parametrize("seed", range(20))
def test_thresholds_get_as_many_right_as_any_could(seed):
    rng = random.Random(seed)
    points = [(rng.randrange(7) / 7, rng.randrange(3)) for _ in range(12)]
    fit, steps = fit_thresholds(points, ordered=True, precision=0.9), sorted({at for at, _ in points})
    monotone = (x for x in product(range(3), repeat=len(steps)) if list(x) in (sorted(x), sorted(x, reverse=True)))
    assert fit.right == max(sum(levels[steps.index(at)] == level for at, level in points) for levels in monotone)


def by_angle(request):
    """A good answer is near its reference and a bad one far, but every fifth lies in the middle, mixed."""
    number = int(re.search(r"Answer (\d+)", request.body["input"][0])[1])
    cosine = 0.45 + number * 7 % 30 / 300 if number % 5 == 0 else (0.8 if is_good(number) else 0.1) + number / 1000
    return Reply(vectors=[[cosine, math.sqrt(1 - cosine**2)], [1, 0]])


NEAR = {"kind": "similarity", "field": "answer", "reference": "gold", "connection": "local", "model": "e"}


def test_thresholds_are_fitted_on_training_items_alone_and_the_verdict_is_on_test_items(add_judge, run, model, member):
    project, model.answer = labelled_project(60, 10, 40, gold=lambda n: "The reference."), by_angle
    judge = add_judge(project, concurrency=1, **NEAR)
    assert run(judge).sent == 110
    judge.refresh_from_db()
    assert len(judge.fit["points"]) == 60
    assert all("train-text" in request.body["input"][0] for request in model.requests[:60])
    assert 0.15 < judge.fit["sure_below"] < 0.48 < 0.51 < judge.fit["sure_above"] < 0.81
    assert "Fitted on 60 training items" in text(member(project, "lead"), f"/p/desk/judges/{judge.pk}/")
    found = report(project)["accuracy"]["judges"]["judge"]
    assert (found["tuning"], found["accuracy"]["n"], found["accuracy"]["value"] >= 0.8) == ("tuned", 40, True)


def test_similarity_says_what_it_lacks_before_any_call(add_judge, run, model):
    with pytest.raises(Refusal, match="That takes 10"):
        run(add_judge(labelled_project(4, 0, 40, gold=lambda n: "The reference."), **NEAR))
    assert model.requests == []


@pytest.mark.once
def test_minilm_tells_paraphrases_from_other_answers(add_judge, run):
    pairs = [
        ("The shop opens at nine.", "You can visit the store from 9 am."),
        ("Take the tablets with food.", "Swallow the pills during a meal."),
        ("Your refund takes five days.", "The money will be back within a week."),
        ("Dogs are not allowed.", "You may not bring a pet."),
        ("The train is delayed.", "The railway service is running late."),
        ("Reset your password by e-mail.", "We mail you a link to choose new login details."),
        ("It will rain tomorrow.", "Expect wet weather the next day."),
        ("The flat has two bedrooms.", "There are a couple of rooms to sleep in at the apartment."),
        ("Bake it for an hour.", "Leave it in the oven for sixty minutes."),
        ("The film starts at eight.", "The movie begins at 8 pm."),
        ("Children travel free.", "Kids need no ticket for the trip."),
        ("The battery lasts all day.", "One charge keeps it powered from morning to night."),
    ]
    project, items = make_project(rubric=BINARY), []
    for (n, (gold, _)), (label, shift) in product(enumerate(pairs), [("good", 0), ("bad", 3)]):
        items.append(
            {
                "id": f"{label}{n}",
                "gold": gold,
                "answer": pairs[n // 6 * 6 + (n + shift) % 6][1],
                "split": "train" if n < 6 else "test",
            }
        )
    labels = [
        {"item": x["id"], "criterion": "accuracy", "rater": "a", "label": x["id"].rstrip("0123456789")} for x in items
    ]
    load(project, items=json_lines(items), labels=json_lines(labels), metadata="gold")
    assert run(add_judge(project, kind="similarity", field="answer", reference="gold")).message == ""
    found = report(project)["accuracy"]["judges"]["judge"]["accuracy"]
    assert (found["n"], found["value"] >= 11 / 12) == (12, True)


def test_a_cascade_asks_each_stage_only_what_is_left_and_sends_the_rest_to_people(add_judge, run, model, member):
    project, asked = labelled_project(60, 10, 40, gold=lambda n: "The reference."), []

    def answer(request):
        if "input" in request.body:
            return by_angle(request)
        asked.append(number := number_of(request))
        return (
            Reply("No.")
            if number == 75
            else score(["good", "bad"][asked.count(80) % 2] if number == 80 else truth(number))
        )

    model.answer = answer
    add_judge(project, name="rules", kind="checks", field="answer", must_not_match=r"Answer 10\d")
    add_judge(project, name="near", **NEAR)
    add_judge(project, name="llm", replications=2)
    cascade = add_judge(project, kind="cascade", stages=["rules", "near", "llm"], reviewers=2)
    assert "Review for judge 1" in run(cascade).message
    stage_of = {int(x.label.item.key.split("-")[-1]): x.stage for x in Route.objects.all()}
    assert [n for n, stage in sorted(stage_of.items()) if stage == 0] == list(range(100, 110))
    assert not re.search(r"Answer 10\d", json.dumps([request.body for request in model.requests]))
    assert set(asked) == {n for n, stage in stage_of.items() if stage in (2, None)}
    assert {number % 5 for number in asked} == {0}
    review = project.rounds.get()
    assert (review.purpose, review.overlap) == ("review", 2)
    assert sorted(review.entries.values_list("item__key", flat=True)) == ["test-id-75", "test-id-80"]
    page = text(member(project, "lead"), f"/p/desk/judges/{cascade.pk}/")
    assert ("1 It failed." in page, "1 Its replicates differ." in page, "Checks, version 1 110 10" in page) == (
        True,
    ) * 3
    assert report(project)["accuracy"]["judges"]["judge"]["accuracy"]["n"] == 40
    assert (run(cascade), Annotation.objects.filter(rater__kind="judge").count()) == (None, 110)
    with pytest.raises(Refusal, match="cheapest first"):
        add_judge(project, name="backwards", kind="cascade", stages=["llm", "rules"])
