import json
import random
import re
from collections import Counter

import pytest

from annotation.errors import Refusal
from metrics.panels.actions import save_panel, viewpoint_named
from tests.support.browsing import PASSWORD
from tests.support.installation import Visitor
from tests.support.labelling import words
from tests.support.making import load, rule
from tests.support.model_server import score
from tests.support.panel_study import set_up_study
from tests.support.samples import items_file, labels_file
from tests.support.statistics import text


@pytest.mark.once
def test_the_patient_and_clinician_study_runs_from_the_starter_to_the_queue(studies, installation, model):
    """The scripted clinician is alarmed by one reply in five that the patient likes, and the reverse for one in ten."""
    asked, kinds = Counter(), {}

    def answer(request):
        who = re.search("# Criterion: (.*)", request.system)[1]
        kinds.setdefault(request.user, len(kinds) % 10)
        asked[who, request.user] += 1
        patient, clinician = {0: (5, 1), 1: (5, 2), 2: (2, 4)}.get(kinds[request.user], (4, 4))
        level = {"As the patient": patient, "As a clinician": clinician, "Blended": 3 if patient == 5 else patient}[who]
        wavers = asked[who, request.user] == 3 and random.Random(who + request.user).random() < 0.2
        return score(str(level - (wavers and level > 1)), f"The reason of {who}.")

    model.answer = answer
    set_up_study(installation, studies, model.url, items=150, more="concurrency: 16\n")
    assert (len(model.requests), set(asked.values())) == (150 * 3 * 3, {3})
    installation.run("user", "add", "lead", "--project", "ask", "--role", "lead", "--password-stdin", stdin=PASSWORD)
    lead = Visitor(installation.serve(worker=False).url).sign_in("lead", PASSWORD)

    page = words(lead.get("/p/ask/panels/1/").text)
    for said in ["Real tension", "a level or more apart on 30%", "With patient 33%", "Between them 67%"]:
        assert said in page
    assert "“One must pass, and another ranks the rest”: 80% pass" in page
    assert re.search(r"Any may veto 70% \S+ n = 150 15 ", page)
    assert all(3 < int(share) < 25 for share in re.findall(r", rerun (\d+)%", page))
    queue = words(lead.get("/p/ask/disagreements/panels/1/").text)
    assert "45 wide gaps" in queue
    assert "clinician is higher on 15; patient is higher on 30" in queue
    assert re.search(r"4 levels apart .*? The reason of As a clinician\. .*? The reason of As the patient\.", queue)
    rows = [
        json.loads(x) for x in installation.run("panel", "verdicts", "ask", "Patient and clinician").stdout.splitlines()
    ]
    assert Counter(row["outcome"] for row in rows) == {"passes": 120, "fails": 30}


@pytest.fixture
def panel(project):
    load(project, items=items_file(6, split="train"), labels=labels_file(judge_a="2210!2", judge_b="201222"))
    viewpoints = [viewpoint_named(project, name, "viewpoint") for name in ["judge_a:accuracy:3", "judge_b"]]
    return save_panel(project=project, name="Two", rule="", viewpoints=viewpoints, actor=None)


def test_without_a_rule_there_is_no_verdict_and_no_mean_unless_it_is_named(lead, panel):
    page = text(lead, url := f"/p/desk/panels/{panel.pk}/")
    for said in ["5 items scored by every viewpoint", "no single verdict", "Noise not measured"]:
        assert said in page
    assert ("Weighted mean" in page.split("Set against")[0].split("Rule One must")[0], "place 1" in page) == (
        False,
        False,
    )
    changes = text(lead, url, rule="veto", other="majority").split("Show ")[-1]
    assert re.findall(r"q\d", changes) == []  # Where the two split, one of them gave the fatal level.
    assert re.findall(r"q\d", text(lead, url, rule="mean", other="").split("Show ")[-1]) == [
        "q0",
        "q5",
        "q2",
        "q1",
        "q3",
    ]


def test_a_gap_leaves_the_queue_with_a_ruling_and_a_labelled_test_item_is_held_back(project, lead, panel):
    url = f"/p/desk/disagreements/panels/{panel.pk}/"
    assert url in lead.get("/p/desk/disagreements/").text
    assert re.findall(r"q\d", text(lead, url)) == ["q1", "q3"]
    assert re.findall(r"q\d", text(lead, url, higher="second")) == ["q3"]
    assert rule(project, lead, "q1", 1).judge_in_view
    project.items.filter(key="q3").update(split="test")
    load(project, labels=labels_file(a="...1"))
    assert "1 test item that people have labelled is held back" in (page := text(lead, url))
    assert (re.findall(r"q\d", page), re.findall(r"q\d", text(lead, url, ruled=1))) == ([], ["q1"])


def test_a_panel_that_would_mislead_is_refused(project, lead, panel):
    load(project, labels="item,criterion,rater,kind,label\nq0,polite,judge_c,judge,Yes")
    for names, rule_name, why in [
        (["judge_a", "judge_c"], "", "Accuracy has 3 levels and Polite has 2"),
        (["judge_a"], "", "from 2 to 8"),
        (["judge_a", "judge_a"], "", "given twice"),
        (["judge_a", "judge_b"], "gate", "one viewpoint that must pass"),
    ]:
        viewpoints = [viewpoint_named(project, name, "viewpoint") for name in names]
        with pytest.raises(Refusal, match=why):
            save_panel(project=project, name="New", rule=rule_name, viewpoints=viewpoints, actor=None)
