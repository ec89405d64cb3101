"""Which judges may have been fitted to people's labels, and so are measured on test items alone."""

from datetime import datetime
from typing import Any

from annotation.labels.counting import has_labels
from annotation.models import CriterionVersion, Project, Rater
from annotation.rubrics.queries import pooled
from judges.models import JudgeVersion
from judges.versions.queries import stages_of
from judges.versions.schema import Lesson, LlmSpec


def tuned_raters(project: Project, criterion: CriterionVersion) -> set[int]:
    """The judges whose prompt or rules, on whichever model, were written after the first comparison with people.

    The rubric is part of the prompt, so that goes for a judge that has run on a later wording of it too.
    """
    compared_at = criterion.criterion.first_compared_at
    if compared_at is None:
        return set()
    versions = list(project.judge_versions.select_related("connection"))
    written = {version.pk: _written(version, criterion.key) for version in versions}
    earlier = [None, *(written[version.pk] for version in versions if version.created_at <= compared_at)]
    on_later_wording = _ran_on_later_wording(project, criterion, compared_at)
    return {
        version.rater_id
        for version in versions
        if written[version.pk] not in earlier
        or any(each.kind == "similarity" for each in [version, *stages_of(version)])
        or version.rater_id in on_later_wording
    }


def taught_keys(judge: JudgeVersion, criterion: CriterionVersion) -> set[str]:
    """The ids of the items whose answers the judge was given."""
    specs = (each.spec for each in [judge, *stages_of(judge)])
    return {key for spec in specs if isinstance(spec, LlmSpec) for key in spec.lesson(criterion.key).items}


def _written(judge: JudgeVersion, key: str) -> Any:
    """What its author chose about this criterion. None for a model with the rubric alone."""
    if not isinstance(spec := judge.spec, LlmSpec):
        return judge.config
    chosen = (spec.instructions, spec.lesson(key))
    return None if chosen == ("", Lesson(criterion=key)) else chosen


def _ran_on_later_wording(project: Project, criterion: CriterionVersion, compared_at: datetime) -> set[int]:
    if not (later := list(pooled([criterion]).filter(created_at__gt=compared_at))):
        return set()
    return set(project.raters.filter(has_labels(later), kind=Rater.Kind.JUDGE).values_list("pk", flat=True))
