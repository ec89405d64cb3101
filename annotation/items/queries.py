from collections.abc import Sequence

from django.db.models import QuerySet

from annotation.errors import Refusal, quoted
from annotation.models import CriterionVersion, Field, Flag, Item, Project
from annotation.prepared import prepared


def shown_fields(project: Project) -> list[str]:
    return _shown_fields(project.pk)


@prepared
def _shown_fields(project: int) -> QuerySet[Field, str]:
    return Field.objects.filter(project=project, shown=True).values_list("name", flat=True)


def items_with_text(project: Project) -> QuerySet[Item]:
    """The items that have something to show to a rater. Those that came from a file of labels alone do not."""
    return project.items.filter(has_text=True)


def count_flagged(project: Project) -> int:
    """The items with a flag that no lead has dealt with."""
    return Flag.objects.filter(item__project=project, resolved_by=None).values("item").distinct().count()


def check_ready_to_rate(project: Project, criteria: Sequence[CriterionVersion]) -> None:
    if not items_with_text(project).exists():
        raise Refusal("There is no item text for a rater to read. Import items first.")
    check_pairs(project, criteria)


def check_pairs(project: Project, criteria: Sequence[CriterionVersion]) -> None:
    shown = shown_fields(project)
    for criterion in criteria:
        if missing := [name for name in criterion.compare if name not in shown]:
            raise Refusal(
                f"The criterion {criterion.key} compares the field {quoted(missing[0])}, "
                f"but the fields that raters see are: {', '.join(shown)}."
            )
