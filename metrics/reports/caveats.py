"""What limits every verdict of a project, whatever its figures say."""

from django.db.models import Min
from django.utils.text import get_text_list

from annotation.errors import quoted
from annotation.models import Annotation, Project
from annotation.rubrics.queries import scored_criteria
from metrics.scores.sampling import uneven_sources


def caveats(project: Project) -> list[str]:
    found = []
    if names := uneven_sources(project):
        sources = get_text_list([quoted(name) for name in names], "and")
        found.append(
            f"The items of {sources} are not a plain random sample. Verdicts, and every figure on "
            "a judge, hold for the labelled items only: on others it may do better or worse."
        )
    first = project.criteria.aggregate(first=Min("first_compared_at"))["first"]
    if first and project.events.filter(kind="epsilon", created_at__gt=first).exists():
        found.append("ε was changed after a judge had been compared with people, so it was not fixed beforehand.")
    if keys := _lost_imports(project):
        found.append(
            f"The imported labels on {get_text_list(keys, 'and')} stopped counting when the rubric changed. "
            "If they still mean the same, as when levels were only put in order, import their file again."
        )
    return found


def _lost_imports(project: Project) -> list[str]:
    """The criteria that had imported labels, and have none now."""
    if project.rubric == 1:
        return []
    imported = Annotation.objects.filter(rater__imported=True, counts=True)
    return [
        x.key
        for x in scored_criteria(project)
        if imported.filter(version__in=x.criterion.versions.exclude(pool=x.pool)).exists()
        and not imported.filter(version__in=x.criterion.versions.filter(pool=x.pool)).exists()
    ]
