"""What limits every verdict of a project, whatever its figures say."""

from django.db.models import Min
from django.utils.text import get_text_list

from annotation.errors import quoted
from annotation.models import Project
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
    return found
