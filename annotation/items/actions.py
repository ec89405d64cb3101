from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import F

from annotation.bulk import chunks
from annotation.errors import Refusal, quoted
from annotation.items.queries import shown_fields
from annotation.items.word_index import update_index
from annotation.labels.stamps import restamp
from annotation.models import Project, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import current_criteria


@transaction.atomic
def choose_shown_fields(
    *, project: Project, shown: Collection[str], systems: Mapping[str, str], actor: User | None
) -> None:
    """Show these fields, and keep the others as metadata. `systems` has the field whose writer one of those names."""
    lock(project)
    names = [field.name for field in project.fields.all()]
    kept = [name for name in names if name in shown]
    if not kept:
        raise Refusal("Raters need at least one field to read.")
    for criterion in current_criteria(project):
        if hidden := [name for name in criterion.compare if name in names and name not in kept]:
            raise Refusal(f"Raters need to see {hidden[0]}, because the criterion {criterion.key} compares it.")
    for name in names:
        system_of = systems.get(name, "")
        if system_of and (name in kept or system_of not in kept):
            raise Refusal(f"To name the system behind {quoted(system_of)}, {name} must be hidden and that field shown.")
        project.fields.filter(name=name).update(shown=name in kept, system_of=system_of)
    after_choosing_fields(project)
    restamp(project.pk, items=True)
    log(project, actor, "fields", f"Chose the fields that raters see: {', '.join(kept)}.")


def after_choosing_fields(project: Project) -> None:
    """Call this after a change to which fields are shown."""
    shown = set(shown_fields(project))
    stale = [x.pk for x in project.items.iterator(1000) if x.has_text == shown.isdisjoint(x.values)]
    for chunk in chunks(stale, 900):
        project.items.filter(pk__in=chunk).update(has_text=~F("has_text"))
    update_index(project, afresh=True)
