from collections.abc import Collection

from django.db import transaction
from django.db.models import F

from annotation.bulk import chunks
from annotation.errors import Refusal
from annotation.items.queries import shown_fields
from annotation.models import Project, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import current_criteria


@transaction.atomic
def choose_shown_fields(*, project: Project, shown: Collection[str], actor: User) -> None:
    """Show these fields to raters, and keep the others as metadata."""
    lock(project)
    names = [field.name for field in project.fields.all()]
    kept = [name for name in names if name in shown]
    if not kept:
        raise Refusal("Raters need at least one field to read.")
    for criterion in current_criteria(project):
        if hidden := [name for name in criterion.compare if name in names and name not in kept]:
            raise Refusal(f"Raters need to see {hidden[0]}, because the criterion {criterion.key} compares it.")
    project.fields.update(shown=False)
    project.fields.filter(name__in=kept).update(shown=True)
    refresh_has_text(project)
    log(project, actor, "fields", f"Chose the fields that raters see: {', '.join(kept)}.")


def refresh_has_text(project: Project) -> None:
    """Call this after a change to which fields are shown."""
    shown = set(shown_fields(project))
    stale = [x.pk for x in project.items.iterator(1000) if x.has_text == shown.isdisjoint(x.values)]
    for chunk in chunks(stale, 900):
        project.items.filter(pk__in=chunk).update(has_text=~F("has_text"))
