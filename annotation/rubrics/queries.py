import yaml

from annotation.models import CriterionVersion, Project


def current_criteria(project: Project) -> list[CriterionVersion]:
    versions = CriterionVersion.objects.filter(criterion__project=project, current=True)
    return sorted(versions.select_related("criterion"), key=lambda version: version.criterion.position)


def is_frozen(project: Project) -> bool:
    return project.batches.exists() or project.raters.exists()


def rubric_as_yaml(project: Project) -> str:
    criteria = [
        {
            "key": version.key,
            "name": version.name,
            "question": version.question,
            "scale": version.scale,
            "compare": version.compare,
            "levels": [{k: v for k, v in vars(level).items() if v and k != "position"} for level in version.levels],
        }
        for version in current_criteria(project)
    ]
    rubric = {
        "title": project.title,
        "guidelines": project.guidelines,
        "criteria": [{key: value for key, value in criterion.items() if value} for criterion in criteria],
    }
    return yaml.safe_dump(rubric, sort_keys=False, allow_unicode=True, width=110)
