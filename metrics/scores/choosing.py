"""Whose labels a score leans on, unless someone picks."""

import numpy as np

from annotation.models import Project
from judges.versions.queries import latest_versions
from judges.versions.tuned import tuned_raters
from metrics.labels import JudgeLabels, Labels
from metrics.stats.data import ABSENT


def best_first(project: Project, labels: Labels) -> list[JudgeLabels]:
    """By the items covered, then a judge's latest version that has a verdict, then by age.

    Choosing on agreement with the sample would flatter the correction.
    """
    latest = {judge.rater_id for judge in latest_versions(project).values()}
    tested = dict(project.judge_versions.values_list("rater", "tested_at"))
    held = {rater for rater in tuned_raters(project, labels.version) if not tested[rater]}

    def rank(judge: JudgeLabels) -> tuple[float, bool, bool, int]:
        pk = judge.rater.pk
        return round(float(np.mean(judge.labels == ABSENT)), 1), pk in held, pk in tested and pk not in latest, pk

    return sorted(labels.judges, key=rank)
