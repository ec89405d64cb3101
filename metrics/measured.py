"""The labels on which a judge may be compared with people. Every such comparison starts here."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotation.errors import counted
from annotation.labels.viewing import note_comparison
from annotation.models import Annotation, Project, Rater, User
from annotation.rubrics.queries import scored_criteria
from judges.models import JudgeVersion
from judges.sealing import taught_groups
from judges.versions.actions import allow_look
from judges.versions.tuned import taught_keys, tuned_raters
from metrics.labels import JudgeLabels, Labels
from metrics.stats.data import ABSENT, Bools, Ints


@dataclass(frozen=True)
class Measured:
    labels: Ints
    tuned: bool  # and so measured on test items only
    # The tuned version, if no lead has asked for that yet. It then has no labels here.
    held: JudgeVersion | None = None


def measured(project: Project, labels: Labels, judge: JudgeLabels, viewer: User | None) -> Measured:
    """Notes that the comparison was made. A command, which has no viewer, asks to see a tuned judge by being run."""
    tuned = judge.rater.pk in tuned_raters(project, labels.version)
    version = project.judge_versions.filter(rater=judge.rater).first()
    if tuned and version and viewer and not version.tested_at:
        return Measured(np.full_like(judge.labels, ABSENT), tuned, version)
    usable = labels.items.in_test if tuned else untaught(labels, [version] if version else [])
    said = np.where(usable, judge.labels, ABSENT)
    tried = said != ABSENT
    if labels.ratings.per_item[tried].any() or (labels.reference()[tried] >= 0).any():
        note_comparison([labels.version])
        if tuned and version and not version.tested_at:
            allow_look(version, viewer)
    return Measured(said, tuned)


def untaught(labels: Labels, judges: list[JudgeVersion]) -> Bools:
    """The items in no group that these judges' examples come from."""
    keys = {key for judge in judges for key in taught_keys(judge, labels.version)}
    taught = list(taught_groups(judges[0].project, keys).values_list("pk", flat=True)) if keys else []
    return ~np.isin(labels.items.ids, taught)


@dataclass(frozen=True)
class Exposure:
    """How much the test items have been used. Each judge that is tried on them makes a lucky pass likelier."""

    judges: int
    tuned: int
    unsealed: bool

    def __str__(self) -> str:
        which = f", {self.tuned} of them tuned" if self.tuned else ""
        seal = "They have been unsealed" if self.unsealed else "They are still sealed"
        judges = f"{counted(self.judges, 'judge')} {'has' if self.judges == 1 else 'have'}"
        return f"{judges} been scored on the test items{which}. {seal}."


def exposure(project: Project) -> Exposure:
    """Each version counts as a judge. One that is held has not been scored."""
    judges = project.raters.filter(kind=Rater.Kind.JUDGE)
    on_test = Annotation.objects.filter(rater=OuterRef("pk"), counts=True, item__split="test")
    tuned = {pk for version in scored_criteria(project) for pk in tuned_raters(project, version)}
    held = Q(pk__in=tuned, judge_version__tested_at=None)
    scored = set(judges.filter(Exists(on_test)).exclude(held).values_list("pk", flat=True))
    return Exposure(len(scored), len(scored & tuned), bool(project.unsealed_at))
