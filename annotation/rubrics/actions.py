from django.db import transaction

from annotation.errors import Refusal
from annotation.models import Criterion, CriterionVersion, Project, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import is_frozen
from annotation.rubrics.schema import Rubric


@transaction.atomic
def set_rubric(*, project: Project, rubric: Rubric, actor: User | None) -> None:
    lock(project)
    if is_frozen(project):
        raise Refusal("This rubric is in use by a round, a judge or imported labels, so it can no longer be replaced.")
    project.criteria.all().delete()
    for position, spec in enumerate(rubric.criteria):
        words = spec.key.replace("_", " ")
        CriterionVersion.objects.create(
            criterion=Criterion.objects.create(project=project, key=spec.key, position=position),
            name=spec.name or words[0].upper() + words[1:],
            question=spec.question,
            scale=spec.scale,
            level_specs=[level.model_dump(exclude_defaults=True) for level in spec.levels],
            compare=spec.compare,
        )
    project.title, project.guidelines = rubric.title or project.slug, rubric.guidelines
    project.save(update_fields=["title", "guidelines"])
    log(project, actor, "rubric", f"Set the rubric: {', '.join(spec.key for spec in rubric.criteria)}.")
