"""A process keeps what it has worked out, and must never show it once it is stale."""

import random
import re

import numpy as np

from annotation import kept
from annotation.items.actions import choose_shown_fields
from annotation.labels.viewing import unseal
from annotation.models import Project
from judges.versions.actions import allow_look
from metrics.calibration.proposal import known_answers, propose
from metrics.reports import build
from metrics.stats.data import Estimate
from tests.support.making import edit_rubric, load, report, rule, start_round
from tests.support.model_server import score
from tests.support.samples import RUBRIC, answer_form, items_file, json_lines, labels_file


def test_after_any_change_the_report_is_that_of_a_new_process(project, lead, member, model, add_judge, run):
    rng, annotator = random.Random(0), member(project, "annotator")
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


PAGES = [
    *("report/", "report.json", "report/across/", "agreement/?by=field:model", "agreement/?by=split", "raters/"),
    *("scores/?by=model", "scores/combined/", "plan/", "disagreements/", "disagreements/?judges=1"),
    *("disagreements/?round={round}", "rounds/{round}/agreement/", "calibration/new/", "compare/"),
    *("judges/{judge}/", "judges/{judge}/history/", "judges/{judge}/tune/", "judges/{judge}/audit/"),
]


def test_each_kind_of_write_refreshes_what_depends_on_it(project, lead, team, add_judge, run):
    def items(numbers, model):
        return json_lines({"id": f"q{n}", "answer": f"Answer {n}.", "model": model} for n in numbers)

    rng = random.Random(0)
    labels = labels_file(**{name: "".join(rng.choices("012", k=30)) for name in "xyz"})
    load(project, items=items(range(36), "old"), labels=labels, metadata=["model"])
    gold, judge = start_round(project, 2, 2), add_judge(project, criteria=["accuracy", "polite"])
    run(judge)
    team[0].open().answer(0, 0).answer(0, 0)

    def pages():
        found = {x: lead.get("/p/desk/" + x.format(round=gold.pk, judge=judge.pk)) for x in PAGES}
        assert {page.status_code for page in found.values()} == {200}
        return {x: re.sub(r'csrf\S+ value="\w+"|"\w{64}"', "", page.text) for x, page in found.items()}

    def settings():
        Project.objects.update(expertise="experts")

    def tuned():
        run(add_judge(project, name="later", instructions="Written after a look."))

    writes = [  # each with a page that it must change
        (lambda: team[1].open().answer(2, 1), "rounds/{round}/agreement/"),
        (lambda: rule(project, lead, "q33", 2), "report.json"),
        (lambda: load(project, items=items(range(36, 44), "new")), "scores/?by=model"),
        (tuned, "report.json"),
        (lambda: allow_look(project.judge_versions.get(name="later"), None), "report/"),
        (settings, "report.json"),
        (lambda: unseal(project=project, actor=lead.user), "disagreements/?judges=1"),
        (lambda: edit_rubric(project, RUBRIC.replace("misleading", "off"), accuracy=False), "raters/"),
    ]
    pages()  # The first look at a judge is itself a write.
    before = pages()
    for write, changes in writes:
        write()
        project.refresh_from_db()
        found = pages()
        kept.forget()
        after = pages()
        assert found == after, changes
        assert before[changes] != after[changes], changes
        before = after


def test_a_choice_of_fields_refreshes_which_items_have_text(project):
    load(project, items=json_lines([{"id": "both", "answer": "A", "note": "N"}, {"id": "half", "answer": "B"}]))
    assert proposed(project) == 2
    choose_shown_fields(project=project, shown=["note"], systems={}, actor=None)
    assert proposed(project) == 1


def proposed(project):
    return len(propose(project, known_answers(project), 5, 0, fresh=False))


def test_an_unchanged_report_is_not_worked_out_again(project, lead, monkeypatch):
    load(project, labels=labels_file(a="0120", b="0121", judge="0122"))
    first = lead.get("/p/desk/report.json").json()
    for name in ["alpha", "decide", "classify", "pairwise_kappas", "fleiss_and_gwet"]:
        monkeypatch.setattr(build, name, None)
    monkeypatch.setattr("metrics.loading.fetch_ints", None)
    assert lead.get("/p/desk/report.json").json() == first


def test_what_is_kept_stays_within_its_bound_and_the_longest_unused_goes_first(monkeypatch):
    monkeypatch.setattr(kept, "MOST_BYTES", 3_500_000)
    kept.forget()
    shelf = kept.Shelf(("project",), (1,))
    for key in "abc":
        shelf.put(key, Estimate(np.zeros((2, 62_500))[0], None, None, 0))  # a view, of a megabyte
    shelf.find("a")
    shelf.put("d", [[0.5 * x for x in range(15_000)] for _ in "ab"])  # as much, in Python's own objects
    shelf.put("too large", np.zeros(500_000))
    assert [key for key in [*"abcd", "too large"] if shelf.find(key) is not None] == ["a", "c", "d"]
