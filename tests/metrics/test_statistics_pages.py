"""The Agreement, Compare, Plan and Raters pages, and the further forms of the verdict."""

import html
import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from annotation.labels.stamps import restamp
from annotation.labels.viewing import unseal
from annotation.models import Annotation, Batch
from annotation.rubrics.queries import current_criteria
from annotation.rulings.actions import record_ruling
from benchmarks.simulated import guessers
from tests.support.making import edit_rubric, load, make_project, report
from tests.support.samples import PAIRWISE, RUBRIC, items_file, json_lines, labels_file
from tests.support.statistics import pass_labels_to_a_tuned_judge, text

PAGES = [
    "report",
    "report/across",
    "agreement",
    "agreement/items",
    "raters",
    "compare",
    "plan",
    "scores",
    "scores/combined",
]
MULTI = "criteria: [{key: faults, scale: multi, levels: [{label: p}, {label: q}, {label: r}]}]"


def simulated(names, items, seed=0, skill=0.8):
    rows = guessers(np.random.default_rng(seed), raters=len(names), items=items, levels=3, skill=skill)
    return {name: "".join(map(str, row)) for name, row in zip(names, rows, strict=True)}


def verdict_url(project, judge="judge"):
    return f"/p/desk/report/{current_criteria(project)[0].pk}/{project.raters.get(name=judge).pk}/"


@pytest.mark.parametrize(
    ("rubric", "key", "answers"),
    [(RUBRIC, "accuracy", "012"), (PAIRWISE, "winner", ["a", "b", "tie"]), (MULTI, "faults", ["p", "p; q", "r"])],
)
def test_every_page_opens_on_every_scale_from_empty_to_full(rubric, key, answers, db, member):
    project = make_project(rubric=rubric)
    lead, said = member(project, "lead"), simulated(["a", "b", "c", "judge", "judge2"], 40)
    for items, names in [(0, []), (3, ["judge"]), (3, ["a"]), (40, said)]:
        rows = [
            {
                "item": f"q{n}",
                "criterion": key,
                "rater": name,
                "kind": "judge" if "judge" in name else "human",
                "label": answers[int(said[name][n])],
            }
            for name in names
            for n in range(items)
        ]
        if rows:
            load(project, labels=json_lines(rows))
        pages = [text(lead, page) for page in ([*PAGES, verdict_url(project)] if rows else PAGES)]
        if names == ["a"]:
            assert all(
                re.search(r"Log People have labelled only 3 items", page)
                for page in pages[:3] + pages[4:5] + pages[6:8]
            )
        assert not re.search(r"\bnan\b|\binf\b|None of(?! these)", " ".join(pages))
        assert report(project)[key]["humans"]["items"] == (items if "a" in names else 0)


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("agreement", "criterion=nope"),
        ("agreement", "by=field:nope"),
        ("agreement/items", "row=9"),
        ("compare", "first=999999999999999999999"),
        ("plan", "margin=0"),
        ("plan", "power=nan"),
        ("raters", "check=x"),
        ("scores", "judge=1%00"),
        ("scores/combined", "weight-polite=-1"),
    ],
)
def test_a_bad_address_is_told_which_parameter_is_wrong(page, query, project, lead):
    load(project, labels=labels_file(**simulated(["a", "b", "judge", "judge2"], 5)))
    response = lead.get(f"/p/desk/{page}/?{query}")
    assert (response.status_code, f"for “{query.split('=')[0]}”" in response.text) == (400, True)


def test_one_level_only_and_one_dissent_are_explained_on_the_agreement_page(project, lead):
    load(project, labels=labels_file(a="2" * 10, b="2" * 10))
    page = text(lead, "agreement")
    assert "undefined: only one level was used" in page
    assert "Raw agreement 100% 72–100% n = 10" in page
    load(project, labels=labels_file(c="2" * 9 + "0"))
    assert "When a level is this rare" in text(lead, "agreement")


def test_agreement_is_sliced_by_metadata_for_leads_only_and_by_file_split_and_version(project, lead, member):
    items = [
        {"id": f"q{n}", "text": str(n), "topic": ["easy", "hard"][n >= 12], "split": ["train", "test"][n >= 12]}
        for n in range(24)
    ]
    load(project, items=json_lines(items), labels=labels_file(a="012" * 8, b="012" * 4 + "120" * 4), metadata="topic")
    assert re.search(r"easy 1\.00 .* hard −0\.44", text(lead, "agreement", by="field:topic"))
    assert re.search(r"Train 1\.00 .* Test −0\.44", text(lead, "agreement", by="split"))
    assert "labels.csv 0.27" in text(lead, "agreement", by="round")
    viewer = member(project, "viewer")
    assert "topic" not in text(viewer, "agreement")
    assert viewer.get("/p/desk/agreement/?by=field:topic").status_code == 400
    edit_rubric(project, RUBRIC.replace("Wrong or misleading.", "Untrue."), accuracy=False)
    assert "Version 1, earlier meaning 0.27" in text(lead, "agreement", by="version")


def test_each_cell_opens_as_many_items_as_it_counts_less_the_sealed_ones(project, lead):
    items = json_lines({"id": f"q{n}", "text": str(n), "split": "test" if n < 6 else "train"} for n in range(12))
    load(project, items=items, labels=labels_file(a="001122" * 2, b="001121" * 2, judge="01!122" * 2))
    pair = "first={}&second={}".format(*project.raters.filter(kind="human").values_list("pk", flat=True))

    def opened(url):
        cells = re.findall(r'<a href="([^"]*agreement/items/[^"]*)">(\d+)</a>', lead.get(url).text)
        pages = [lead.get(html.unescape(link)).text for link, _ in cells]
        return sum(int(count) for _, count in cells), sum(page.count("<article") for page in pages), "".join(pages)

    assert opened("/p/desk/agreement/")[:2] == (14, 14)
    assert opened(f"/p/desk/agreement/?{pair}")[:2] == (12, 12)
    counted, shown, pages = opened(verdict_url(project))
    assert (counted, shown, pages.count("1 test item is held back")) == (10, 5, 5)
    assert not re.search(r"<h2>q[0-5]</h2>", pages)
    unseal(project=project, actor=lead.user)
    assert opened(verdict_url(project))[:2] == (10, 10)


def test_the_verdict_has_a_small_sample_form_and_a_single_expert_form(project, lead):
    load(project, labels=labels_file(**simulated("abc", 25, skill=0.5), judge="." * 25))
    load(project, labels=labels_file(judge=simulated("abc", 25, skill=0.5)["a"]))
    page = text(lead, verdict_url(project))
    assert page.index("labelled only 25 items") < page.index("alpha")
    assert "Not enough evidence" in page
    expert = text(lead, verdict_url(project), small=1, expert=project.raters.get(name="a").pk)
    assert "Can stand in Provisional It is shown to do as well as 2 of 2 people" in expert


def test_two_judges_are_better_worse_or_undecided(project, lead):
    said = simulated(["a", "b", "c", "judge"], 80)
    load(project, labels=labels_file(**said, judge2=said["judge"][::-1], judge3=said["judge"], judge4="." * 80 + "0"))
    good, poor, twin, apart = (project.raters.get(name=f"judge{n}").pk for n in ["", 2, 3, 4])
    assert "judge is better than judge2 on Accuracy" in text(lead, "compare", first=good, second=poor)
    assert "judge2 is worse than judge on Accuracy" in text(lead, "compare", first=poor, second=good)
    assert "no items in common" in text(lead, "compare", first=good, second=apart)
    pages = [text(lead, "compare", first=good, second=twin, margin=margin) for margin in (0.1, 10)]
    assert [("Undecided: these items" in page, "✓ No worse" in page) for page in pages] == [(True, False), (True, True)]


@pytest.mark.parametrize("tuned", [False, True])
def test_the_plans_button_opens_that_round_on_test_items_for_a_tuned_judge(tuned, project, lead):
    load(project, items=items_file(900), labels=labels_file(**simulated(["a", "b", "c", "judge"], 80, seed=1)))
    judge = pass_labels_to_a_tuned_judge(project) if tuned else project.raters.get(name="judge")
    page = lead.get("/p/desk/plan/", {"judge": judge.pk}).text
    assert tuned or f"Label about {report(project)['accuracy']['judges']['judge']['more_items']} more" in page
    more = int(re.search(r"<h1>Label about (\d+) more", page)[1])
    form = dict(re.findall(r'name="(size|overlap|on_test|criterion)" value="(\w+)"', page.split("</header>")[1]))
    assert lead.post("/p/desk/plan/open/", form).status_code == 302
    opened = project.rounds.get()
    assert (opened.size, opened.overlap, opened.draw["method"]) == (more, 3, "random")
    assert not opened.entries.filter(item__annotations__isnull=False).exists()
    assert (set(opened.entries.values_list("item__split", flat=True)) == {"test"}) == tuned
    assert "Cannot draw 5,000 items" in lead.post("/p/desk/plan/open/", form | {"size": 5000}).text


@pytest.mark.parametrize(("repeats", "says"), [(3, "may be chance"), (60, "More labels would not prove this judge")])
def test_a_judge_is_called_out_of_reach_only_when_chance_cannot_explain_it(repeats, says, project, lead):
    people = dict.fromkeys("abc", "0120120120" * repeats)
    load(project, labels=labels_file(**people, judge="0120120111" * repeats))
    assert says in text(lead, "plan")


def test_the_raters_page_names_a_harsh_person_and_one_who_drifted(project, lead):
    said = simulated("abcdef", 200, skill=0.9)
    load(project, labels=labels_file(**said))
    assert "No habit was detected in your 6 people" in text(lead, "raters")
    late = said["b"][:100] + said["b"][100:].replace("0", "1").replace("1", "2")
    load(project, labels=labels_file(harsh=said["a"].replace("1", "0").replace("2", "1"), late=late))
    assert "harsh Scores lower than the others on Accuracy" in text(lead, "raters")
    assert "Drift in level" not in text(lead, "raters")  # A file's labels have no times.
    given = list(Annotation.objects.filter(rater__name="late").order_by("item"))
    for minute, label in enumerate(given):
        label.created_at = timezone.now() + timedelta(minutes=minute)
    Annotation.objects.bulk_update(given, ["created_at"])
    Batch.objects.filter(pk=given[0].batch_id).update(kind=Batch.Kind.ROUND)
    restamp(project.pk)
    assert re.search(r"Has come to score higher on Accuracy, from about label (9|10)\d", text(lead, "raters"))


def test_with_many_people_the_raters_page_charts_the_two_ends_and_folds_the_tables(project, lead):
    said = simulated([f"p{n}" for n in range(30)], 60, skill=0.9)
    load(project, labels=labels_file(**said, severe=said["p0"].replace("1", "0").replace("2", "1")))
    page = lead.get("/p/desk/raters/").text
    charted = re.findall(r'<g class="\w+">\s*<text[^>]*>(\w+)', page)
    assert (len(charted), charted[0]) == (16, "severe")
    assert "<details><summary>All 31 as a table" in page


def test_the_raters_page_finds_a_favoured_side_and_a_pull_to_long_answers(db, member):
    project, rng = make_project(rubric=PAIRWISE), np.random.default_rng(0)
    better, longer, swapped = rng.integers(2, size=(3, 150))
    items = (
        {"id": f"q{n}", "old": f"{n:03}" * (4 - 3 * x), "new": f"{n:03}" * (1 + 3 * x)} for n, x in enumerate(longer)
    )
    said = {"a": better, "b": better, "c": better, "wordy": longer, "lefty": swapped}
    said = {name: "".join("ab"[x] for x in row ^ (rng.random(150) < 0.05)) for name, row in said.items()}
    load(project, items=json_lines(items), labels=labels_file("winner", **said))
    project.batches.update(kind=Batch.Kind.ROUND)
    Annotation.objects.filter(item__key__in=[f"q{n}" for n in np.flatnonzero(swapped)]).update(swapped=True)
    found = text(member(project, "lead"), "raters").split("The surest first.")[1].split("Long answers")[0]
    assert re.search(r"wordy Favours long answers .* lefty Favours the side shown first", found)
    assert found.count("Favours the side") == 1


def test_accuracy_on_gold_counts_hidden_checks_but_not_the_labels_behind_the_ruling(project, lead):
    load(project, labels=labels_file(a="2" * 30, b="2" * 29 + "1", c="201" * 10, author="2" * 30))
    Annotation.objects.exclude(rater__name="author").update(standing="check", counts=False)
    for item in project.items.all():
        record_ruling(item=item, version=current_criteria(project)[0], level=2, actor=lead.user, gold=True)
    page = text(lead, "raters")
    assert "c Gives the gold answer less often than the others" in page
    assert re.search(r"c 33% \S+ n = 30 .* b 97% .* a 100%", page)
    assert "author" not in page


def test_a_judge_that_passes_each_criterion_passes_them_together_and_pooled(project, lead):
    said = simulated("abc", 120)
    polite = {name: ["No" if x == "0" else "Yes" for x in row] for name, row in said.items()}
    for key, rows in [("accuracy", said), ("polite", polite)]:
        judge = [sorted(column)[1] for column in zip(*rows.values(), strict=True)]
        load(project, labels=labels_file(key, **rows, judge=judge, judge2=judge[::-1]))
    assert re.search(r"judge ✓ Can stand in .* 2 of 2 .* judge2 – Not proven .* 0 of 2", text(lead, "report/across"))
