"""Every way in which a project's data leave it. Each is complete, test items included, and so is logged."""

from collections.abc import Iterator

from annotation.bulk import snapshot
from annotation.files.writing import FORMATS
from annotation.labels.exported import LABELS, RULINGS, note_exported
from annotation.labels.viewing import note_comparison
from annotation.models import Annotation, CriterionVersion, Item, Project, User
from annotation.projects.writing import log
from annotation.rubrics.queries import pooled, scored_criteria
from annotation.rulings.queries import standing_rulings
from judges.versions.actions import allow_look
from judges.versions.tuned import tuned_raters
from metrics.transfer.tables import TABLES

LOGGED_AS = {"items": "export", "rulings": RULINGS, "gold": RULINGS}  # All else holds labels, or gives them away.


def export(*, project: Project, table: str, ending: str, actor: User | None) -> Iterator[bytes]:
    note_export(project, actor, f"the table “{table}”", kind=LOGGED_AS.get(table, LABELS))

    def pieces() -> Iterator[bytes]:
        with snapshot():
            yield from FORMATS[ending][0](TABLES[table](project))

    return pieces()


def note_export(project: Project, actor: User | None, what: str, *, kind: str = LABELS) -> None:
    log(project, actor, kind, f"Exported {what}, test items included.")
    if actor and project.raters.filter(user=actor).exists():
        note_exported(project, actor)
    for version in scored_criteria(project) if kind == LABELS else ():
        _note_look(project, version, actor)


def _note_look(project: Project, version: CriterionVersion, actor: User | None) -> None:
    """Whoever has the judges' labels can compare them with people's, on the test items too."""
    labels = Annotation.objects.filter(version__in=list(pooled([version])), counts=True)
    by_people, by_judges = (labels.filter(rater__in=project.raters.filter(kind=kind)) for kind in ("human", "judge"))
    if by_judges.exists() and (by_people.exists() or standing_rulings([version]).exists()):
        note_comparison([version])
        version.criterion.refresh_from_db()
        for judge in project.judge_versions.filter(rater__in=tuned_raters(project, version), tested_at=None):
            if by_judges.filter(rater=judge.rater_id, item__split=Item.Split.TEST).exists():
                allow_look(judge, actor)
