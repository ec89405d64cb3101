"""The labels on which a judge may be compared with people. Every such comparison starts here."""

from dataclasses import dataclass

import numpy as np

from annotation.labels.viewing import note_comparison
from annotation.models import Project, Rater, User
from annotation.projects.writing import log
from judges.versions.queries import tuned_raters
from metrics.labels import JudgeLabels, Labels
from metrics.stats.data import ABSENT, Ints


@dataclass(frozen=True)
class Measured:
    labels: Ints
    tuned: bool  # and so measured on test items only


def measured(project: Project, labels: Labels, judge: JudgeLabels, viewer: User | None) -> Measured:
    """Notes that the comparison was made, and logs it as a look if the judge is tuned."""
    tuned = judge.rater.pk in tuned_raters(project, labels.version)
    said = np.where(labels.items.in_test, judge.labels, ABSENT) if tuned else judge.labels
    tried = said != ABSENT
    if labels.ratings.per_item[tried].any() or (labels.reference()[tried] >= 0).any():
        note_comparison([labels.version])
        if tuned:
            _log_look(project, judge.rater, viewer)
    return Measured(said, tuned)


def _log_look(project: Project, judge: Rater, viewer: User | None) -> None:
    version = judge.judge_version
    detail = f"Measured version {version.number} of the tuned judge {version.name} on the test items."
    if not project.events.filter(kind="look", detail=detail).exists():
        log(project, viewer, "look", detail)
