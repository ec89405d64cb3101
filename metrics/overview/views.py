"""A project's home page: where it stands on the way from a rubric to a verdict."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.errors import counted
from annotation.models import Annotation, Project, Rater, Role, Ruling
from annotation.projects.access import MEMBERS, ProjectRequest, project_page
from annotation.rubrics.queries import current_criteria


@dataclass(frozen=True)
class Step:
    name: str
    status: str
    done: bool
    action: str
    page: str
    for_leads: bool = False


@project_page(MEMBERS)
def overview(request: ProjectRequest) -> HttpResponse:
    if request.role == Role.ANNOTATOR:
        return redirect("label", request.project.slug)
    steps = _steps(request.project)
    return render(request, "projects/overview.html", {"steps": steps, "next": next(s for s in steps if not s.done)})


def _steps(project: Project) -> list[Step]:
    criteria, items = current_criteria(project), project.items.count()
    labelled = Exists(Annotation.objects.filter(version__in=criteria, rater=OuterRef("pk"), current=True))
    kinds = list(project.raters.filter(labelled).values_list("kind", flat=True))
    people, judges = kinds.count(Rater.Kind.HUMAN), kinds.count(Rater.Kind.JUDGE)
    annotators, rounds = project.memberships.filter(role=Role.ANNOTATOR).count(), list(project.rounds.all())
    rulings = Ruling.objects.filter(version__in=criteria).count()

    labels = f"Labels from {counted(people, 'rater')}." if people else "People label a random sample, blind."
    if rounds:
        labels += f" {sum(r.done for r in rounds):,} of {sum(r.needed for r in rounds):,} answers are in."
    has_gold = people > 0 and (not rounds or any(r.complete or r.closed_at for r in rounds))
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
