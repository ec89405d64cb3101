"""The way from a rubric to an evidence pack, and how far a project has come."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse
from django.utils import timezone

from annotation.errors import counted
from annotation.labels.counting import has_labels
from annotation.models import CriterionVersion, Project, Rater, Role, Round
from annotation.rubrics.queries import current_criteria, pooled
from annotation.rulings.queries import standing_rulings
from judges.versions.queries import latest_versions


@dataclass(frozen=True)
class Step:
    name: str
    status: str
    done: bool
    action: str
    url: str
    for_leads: bool = False
    can_wait: bool = False  # It is optional, or the project has gone on without it.


def steps_of(project: Project) -> list[Step]:
    criteria = current_criteria(project)
    labelled = has_labels(pooled(criteria))
    kinds = list(project.raters.filter(labelled).values_list("kind", flat=True))
    people, judges = kinds.count(Rater.Kind.HUMAN), kinds.count(Rater.Kind.JUDGE)
    return [*_with_people(project, criteria, people), *_with_judges(project, criteria, judges)]


def _url(project: Project, page: str, *args: int) -> str:
    return reverse(page, args=[project.slug, *args])


def _with_people(project: Project, criteria: list[CriterionVersion], people: int) -> Iterator[Step]:
    rounds = list(project.rounds.filter(purpose=Round.Purpose.GOLD))
    calibrations = list(project.rounds.filter(purpose=Round.Purpose.CALIBRATION, repeats=None))
    under_way = people > 0 or bool(rounds)

    status = f"{', '.join(version.name for version in criteria)}."
    if project.rubric == 1 and not (under_way or calibrations):
        status += " Make its questions fit your items before anyone labels."
    yield Step("Rubric", status, True, "See the rubric", _url(project, "rubric"))

    if items := project.items.count():
        yield Step("Items", f"{counted(items, 'item')}.", True, "See the items", _url(project, "items"))
    else:
        status = "The answers to score, or labels that you already have."
        yield Step("Items", status, False, "Import files", _url(project, "import"), for_leads=True)

    annotators = project.memberships.filter(role=Role.ANNOTATOR).count()
    invited = project.links.filter(role=Role.ANNOTATOR, expires_at__gt=timezone.now()).count()
    status = f"{counted(annotators, 'annotator')}." if annotators else "Three annotators make for a sound verdict."
    if invited:
        status += f" {counted(invited, 'invitation')} not used yet."
    team = _url(project, "team")
    yield Step("Team", status, annotators > 0, "Invite annotators", team, True, can_wait=under_way or invited > 0)

    revealed = sum(bool(round.revealed_at) for round in calibrations)
    status, action = "Everyone scores the same few items, and then talks over where they differ.", "Calibrate the team"
    if calibrations:
        status, action = f"{counted(len(calibrations), 'round')}, {revealed} revealed.", "See the calibration"
    yield Step("Calibration", status, revealed > 0, action, _url(project, "calibration"), can_wait=under_way)

    status = f"Labels from {counted(people, 'rater')}."
    if not people:
        status = "People label a random sample, each unaware of the others’ answers. Judges are measured against it."
    if rounds:
        status += f" {sum(r.done for r in rounds):,} of {sum(r.needed for r in rounds):,} answers are in."
    done = people > 0 and (not rounds or any(r.complete or r.is_closed for r in rounds))
    yield Step("Gold set", status, done, "See the rounds" if rounds else "Open a round", _url(project, "rounds"))

    rulings = standing_rulings(criteria).count()
    status = "Optional. Where people differ, your ruling settles it. Rule before you look at a judge’s labels."
    if rulings:
        status = f"{counted(rulings, 'ruling')}, gold answers included."
    yield Step("Disagreements", status, rulings > 0, "Adjudicate", _url(project, "disagreements"), can_wait=True)


def _with_judges(project: Project, criteria: list[CriterionVersion], judges: int) -> Iterator[Step]:
    status = (
        f"Labels from {counted(judges, 'judge')}." if judges else "A model scores the same items by the same rubric."
    )
    yield Step("Judges", status, judges > 0, "See the judges" if judges else "Run a judge", _url(project, "judges"))

    compared = judges > 0 and any(version.criterion.first_compared_at for version in criteria)
    status = "Whether your people agree, and whether a judge can stand in for them."
    yield Step("Verdict", status, compared, "Read the verdict", _url(project, "report"))

    llms = sorted((x for x in latest_versions(project).values() if x.kind == "llm"), key=lambda judge: judge.pk)
    tuned = next((judge for judge in reversed(llms) if judge.made_by_id), None)
    if tuned:
        tested = tuned.tested_at is not None
        status = f"Version {tuned.number} of {tuned.name} is tuned, and {'' if tested else 'not yet '}tested."
        yield Step("Tuning", status, tested, "See its versions", _url(project, "judge-history", tuned.pk))
    else:
        status = "Optional. If a judge falls short, teach it from your people’s labels."
        page = _url(project, "judge-tune", llms[0].pk) if len(llms) == 1 else _url(project, "judges")
        yield Step("Tuning", status, False, "Tune a judge", page, for_leads=True, can_wait=True)

    packs = project.events.filter(kind="evidence").count()
    status = "How all the items do, with the judge’s errors corrected by your people’s labels."
    yield Step("Scores", status, packs > 0 and judges > 0, "See the scores", _url(project, "scores"))
    status = f"{counted(packs, 'pack')} made." if packs else "A report and its data, which an auditor can check."
    yield Step("Evidence", status, packs > 0, "Export the evidence", _url(project, "export"), for_leads=True)
