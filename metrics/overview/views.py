"""A project's home page: where it stands on the way from a rubric to a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import get_text_list

from annotation.errors import counted
from annotation.items.queries import count_flagged
from annotation.models import Annotation, Project, Rater, Role, Round
from annotation.projects.access import MEMBERS, ProjectRequest, project_page
from annotation.rounds.marks import below_the_mark
from annotation.rounds.relabelling import outdated_criteria
from annotation.rubrics.queries import current_criteria, pooled
from annotation.rulings.queries import standing_rulings


@dataclass(frozen=True)
class Step:
    name: str
    status: str
    done: bool
    action: str
    page: str
    for_leads: bool = False
    passed_over: bool = False  # The project has gone on without it.


@project_page(MEMBERS)
def overview(request: ProjectRequest) -> HttpResponse:
    if request.role == Role.ANNOTATOR:
        return redirect("label", request.project.slug)
    steps = _steps(request.project)
    context = {
        "steps": steps,
        "next": next(step for step in steps if not (step.done or step.passed_over)),
        "alerts": list(_alerts(request.project)) if request.role == Role.LEAD else [],
    }
    return render(request, "projects/overview.html", context)


def _alerts(project: Project) -> Iterator[tuple[str, str, str]]:
    """What waits for a lead, each with the text and the address of a link."""
    if flagged := count_flagged(project):
        url = reverse("disagreements", args=[project.slug], query={"flagged": 1})
        yield f"Annotators have flagged {counted(flagged, 'item')}.", "Look at them", url
    for round in project.rounds.exclude(state=Round.State.CLOSED).select_related("batch"):
        url = reverse("round", args=[project.slug, round.pk])
        if below := below_the_mark(round):
            who = get_text_list([rater.name for rater in project.raters.filter(pk__in=below)], "and")
            yield f"{who} fell below the pass mark on hidden checks in {round.name}.", "See the round", url
        if round.is_calibration and round.complete and not round.revealed_at:
            yield f"Everyone has finished {round.name}.", "Go and reveal it", url
    if outdated := outdated_criteria(project):
        names = get_text_list([version.name for version in outdated], "and")
        yield (
            f"Since the rubric changed, items lack labels on {names}.",
            "Relabel",
            reverse("rubric", args=[project.slug]),
        )


def _steps(project: Project) -> list[Step]:
    criteria, items = current_criteria(project), project.items.count()
    labelled = Exists(Annotation.objects.filter(version__in=pooled(criteria), rater=OuterRef("pk"), counts=True))
    kinds = list(project.raters.filter(labelled).values_list("kind", flat=True))
    people, judges = kinds.count(Rater.Kind.HUMAN), kinds.count(Rater.Kind.JUDGE)
    annotators = project.memberships.filter(role=Role.ANNOTATOR).count()
    rounds = list(project.rounds.filter(purpose=Round.Purpose.GOLD))
    calibrations = list(project.rounds.filter(purpose=Round.Purpose.CALIBRATION, repeats=None))
    revealed = sum(bool(round.revealed_at) for round in calibrations)
    rulings = standing_rulings(criteria).count()

    labels = f"Labels from {counted(people, 'rater')}." if people else "People label a random sample, blind."
    if rounds:
        labels += f" {sum(r.done for r in rounds):,} of {sum(r.needed for r in rounds):,} answers are in."
    has_gold = people > 0 and (not rounds or any(r.complete or r.is_closed for r in rounds))
    return [
        Step("Rubric", f"{', '.join(version.name for version in criteria)}.", True, "See the rubric", "rubric"),
        Step(
            "Items",
            f"{counted(items, 'item')}." if items else "The answers to score, or labels that you already have.",
            items > 0,
            *(("See the items", "items", False) if items else ("Import files", "import", True)),
        ),
        Step(
            "Team",
            f"{counted(annotators, 'annotator')}." if annotators else "Three annotators make for a sound verdict.",
            annotators > 0 or people > 0 or bool(rounds),
            "Invite annotators",
            "team",
            for_leads=True,
        ),
        Step(
            "Calibration",
            f"{counted(len(calibrations), 'round')}, {revealed} revealed."
            if calibrations
            else "Everyone scores the same few items, and then talks over where they differ.",
            revealed > 0,
            "See the calibration" if calibrations else "Calibrate the team",
            "calibration",
            passed_over=people > 0 or bool(rounds),
        ),
        Step("Gold set", labels, has_gold, "See the rounds" if rounds else "Open a round", "rounds"),
        Step(
            "Judges",
            f"Labels from {counted(judges, 'judge')}."
            if judges
            else "A model scores the same items by the same rubric.",
            judges > 0,
            "See the judges" if judges else "Run a judge",
            "judges",
        ),
        Step(
            "Verdict",
            "Whether your people agree, and whether a judge can stand in.",
            False,
            "Read the verdict",
            "report",
        ),
        Step(
            "Disagreements",
            f"{counted(rulings, 'ruling')} so far. A ruling becomes the reference for its item.",
            False,
            "Adjudicate",
            "disagreements",
        ),
    ]
