"""Every way in which a project's data leave it. Each is complete, test items included, and so is logged."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q

from annotation.bulk import snapshot
from annotation.files.writing import FORMATS
from annotation.labels.viewing import note_comparison
from annotation.models import Annotation, CriterionVersion, Project, Rater, Ruling, User
from annotation.projects.writing import log
from metrics.transfer.tables import TABLES

WITH_JUDGES = ("labels", "history", "calls")


def export(*, project: Project, table: str, ending: str, actor: User | None) -> Iterator[bytes]:
    note_export(project, actor, f"the table “{table}”", with_judges=table in WITH_JUDGES)

    def pieces() -> Iterator[bytes]:
        with snapshot():
            yield from FORMATS[ending][0](TABLES[table](project))

    return pieces()


def note_export(project: Project, actor: User | None, what: str, *, with_judges: bool = True) -> None:
    """Whoever has the judges' labels can compare them with people's, so a prompt written afterwards counts as tuned."""
    log(project, actor, "export", f"Exported {what}, test items included.")
    if with_judges:
        on_it = Q(version__criterion=OuterRef("criterion"))
        by_people, by_judges = (
            Exists(Annotation.objects.filter(on_it, counts=True, rater__in=project.raters.filter(kind=kind)))
            for kind in (Rater.Kind.HUMAN, Rater.Kind.JUDGE)
        )
        uncompared = CriterionVersion.objects.filter(criterion__project=project, criterion__first_compared_at=None)
        note_comparison(uncompared.filter(by_judges, by_people | Exists(Ruling.objects.filter(on_it))))
