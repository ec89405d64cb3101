"""A process keeps what it has worked out, and must never show it once it is stale."""

import random

import pytest

from annotation import kept
from metrics.reports import build
from tests.support.making import edit_rubric, load, report, rule, start_round
from tests.support.model_server import score
from tests.support.samples import RUBRIC, answer_form, items_file, labels_file


@pytest.mark.parametrize("seed", range(2))
def test_after_any_change_the_report_is_that_of_a_new_process(project, lead, member, model, add_judge, run, seed):
    rng, annotator = random.Random(seed), member(project, "annotator")
    load(project, items=items_file(8), labels=labels_file(a="01201201", b="01201100"))
    start_round(project, 8, 1)
    model.answer = lambda request: score(rng.choice("012"))

    def answer(path):
        annotator.post("/p/desk/label/", answer_form(annotator.get(f"/p/desk/label/{path}").text, rng.randrange(3), 0))

    changes = [
        lambda n: answer(""),
        lambda n: answer("back/"),
        lambda n: load(project, labels=labels_file(**{f"p{n}": "".join(rng.choices("012", k=8))})),
        lambda n: load(project, items=items_file(8 + n)),
        lambda n: rule(
            project,
            lead,
            f"q{n % 8}",
            rng.randrange(3),
            replaces=next(
                iter(project.items.get(key=f"q{n % 8}").rulings.order_by("-pk").values_list("pk", flat=True)), None
            ),
        ),
        lambda n: run(add_judge(project, model=f"m{n}")),
        lambda n: add_judge(project, model=f"unused{n}"),
        lambda n: edit_rubric(project, RUBRIC.replace("misleading", f"off by {n}"), accuracy=True),
    ]
    for n, change in enumerate(rng.sample(changes * 2, 2 * len(changes))):
        report(project)
        change(n)
        project.refresh_from_db()
        found = report(project)
        kept.forget()
        assert found == report(project), n


def test_an_unchanged_report_is_not_worked_out_again(project, lead, monkeypatch):
    load(project, labels=labels_file(a="0120", b="0121", judge="0122"))
    first = lead.get("/p/desk/report.json").json()
    for name in ["alpha", "decide", "classify"]:
        monkeypatch.setattr(build, name, None)
    monkeypatch.setattr("metrics.loading.fetch_ints", None)
    assert lead.get("/p/desk/report.json").json() == first
