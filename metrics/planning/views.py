from functools import cache

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import Refusal, counted
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.projects.writing import lock
from annotation.rounds.opening import DEFAULT_OVERLAP, Terms, open_round, unused_name
from annotation.rounds.unlabelled import draw_unlabelled, unlabelled_items
from annotation.rubrics.queries import scored_criteria
from annotation.web import whole_number
from metrics.labels import JudgeLabels, Labels
from metrics.loading import load_labels
from metrics.measured import measured
from metrics.pages.query import Query, explains_refusals
from metrics.planning.aims import by_width, precision_aims, verdict_aim
from metrics.scores.rates import Scorer
from metrics.scores.sampling import sample_of
from metrics.stats.alt_test import Scoreboard
from metrics.stats.contests import Contests

BAR = 220


@project_page(READERS)
@explains_refusals
def plan(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    [labels] = load_labels(project, [query.criterion()])
    judge = query.judge(_most_promising_first(request, labels))
    power = query.number("power", "Chance of proving it, %", 80, 50, 99) / 100 if judge else 0
    margin = query.number("margin", "Interval, to either side", 0.1, 0.005, 0.5)
    said = measured(project, labels, judge, request.user) if judge else None
    aims = list(precision_aims(labels, said, margin=margin))
    if judge and said:
        aims.insert(0, verdict_aim(labels, said, judge.rater.name, epsilon=project.epsilon, power=power))
    if passes := Scorer.of(project, request.user, labels, judge, sample_of(project, [labels])).pass_rate():
        aims.append(by_width(f"know the pass rate to within ±{margin:g}", passes.corrected, margin))
    longest = max(aim.total for aim in aims) or 1
    # Counted only as far as any aim needs.
    most = max(aim.more or 0 for aim in aims)
    available = cache(lambda on_test: unlabelled_items(project, labels.version, split="test" * on_test)[:most].count())
    rows = []
    for aim in aims:
        on_test = bool(said and said.tuned and aim.of_judge)
        bars = [round(BAR * count / longest) for count in (aim.have, aim.total)]
        rows.append({"aim": aim, "on_test": on_test, "size": min(aim.more or 0, available(on_test)), "bars": bars})
    shared = labels.ratings.per_item[labels.ratings.per_item >= 2]
    context = {
        "query": query,
        "version": labels.version,
        "rows": rows,
        "first": rows[0],
        "overlap": round(shared.mean()) if len(shared) else DEFAULT_OVERLAP,
        "items": int((labels.ratings.per_item > 0).sum()),
    }
    return render(request, "planning/plan.html", context)


def _most_promising_first(request: ProjectRequest, labels: Labels) -> list[JudgeLabels]:
    """Without those that await their test, of whom nothing is known yet."""
    found = [
        (judge, x) for judge in labels.judges if not (x := measured(request.project, labels, judge, request.user)).held
    ]
    if len(found) < 2:
        return [judge for judge, _ in found]
    advantages = Scoreboard.of(
        Contests(labels.ratings), (x.labels for _, x in found), least=1
    ).advantage_probabilities()
    return [found[place][0] for place in (-advantages).argsort(kind="stable")]


@require_POST
@project_page(LEADS)
@explains_refusals
def open_planned_round(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, request.POST
    version = next((each for each in scored_criteria(project) if each.key == form.get("criterion")), None)
    if version is None:
        raise Refusal("The rubric has no such criterion. Open the plan again.")
    with transaction.atomic():
        lock(project)
        draw = draw_unlabelled(project, version, whole_number(form.get("size")), split="test" * ("on_test" in form))
        terms = Terms(overlap=whole_number(form.get("overlap")))
        opened = open_round(
            project=project, name=unused_name(project, "Gold set"), draw=draw, terms=terms, actor=request.user
        )
    messages.success(
        request, f"Opened {opened.name}, with {counted(opened.size, 'item')}. Read the verdict once it is complete."
    )
    return redirect("round", project.slug, opened.pk)
