from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from django.db.models import Q, QuerySet

from annotation.models import CriterionVersion, Project
from annotation.rubrics.schema import Rubric


def current_criteria(project: Project) -> list[CriterionVersion]:
    return _in_order(CriterionVersion.objects.filter(criterion__project=project, until=None))


def scored_criteria(project: Project) -> list[CriterionVersion]:
    """All but the notes. A rubric has at least one."""
    return [version for version in current_criteria(project) if not version.is_note]


def criteria_at(project: Project, rubric: int) -> list[CriterionVersion]:
    """As they were in the rubric version with this number. They are shared between requests, so change none."""
    return _criteria_at(project.pk, project.created_at, rubric)


@lru_cache(maxsize=64)
def _criteria_at(project: int, created_at: datetime, rubric: int) -> list[CriterionVersion]:
    """A saved version never changes. The project's date tells it from an earlier one that had its id."""
    then = Q(until=None) | Q(until__gt=rubric)
    return _in_order(CriterionVersion.objects.filter(then, criterion__project=project, since__lte=rubric))


def pooled(versions: Iterable[CriterionVersion]) -> QuerySet[CriterionVersion]:
    """These versions, and all that mean the same as one of them."""
    return CriterionVersion.objects.filter(pool__in=[version.pool for version in versions])


def rubric_at(project: Project, number: int | None = None) -> Rubric:
    return Rubric.model_validate(project.rubric_versions.get(number=number or project.rubric).document)


def _in_order(versions: QuerySet[CriterionVersion]) -> list[CriterionVersion]:
    return sorted(versions.select_related("criterion"), key=lambda version: version.criterion.position)
