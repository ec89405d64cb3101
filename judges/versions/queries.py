from annotation.errors import Refusal, quoted
from annotation.models import Annotation, CriterionVersion, Project
from annotation.rubrics.queries import pooled, scored_criteria
from judges.models import JudgeVersion


def latest_versions(project: Project) -> dict[str, JudgeVersion]:
    versions = project.judge_versions.select_related("connection", "rater").order_by("name", "number")
    return {version.name: version for version in versions}


def judge_named(project: Project, name: str) -> JudgeVersion:
    judges = latest_versions(project)
    if name not in judges:
        known = f"Its judges are: {', '.join(judges)}." if judges else "Add one first."
        raise Refusal(f"The project {project.slug} has no judge named {quoted(name)} that it can run. {known}")
    return judges[name]


def criteria_of(judge: JudgeVersion) -> list[CriterionVersion]:
    return [version for version in scored_criteria(judge.project) if version.key in judge.spec.criteria]


def tuned_raters(project: Project, criterion: CriterionVersion) -> set[int]:
    """The judges whose prompt was written, with whichever model, after a judge was first compared with people.

    Whoever wrote such a prompt may have fitted it to the labels, so it is measured on test items alone.
    The rubric is part of the prompt, so that goes for a judge that has run on a later wording of it too.
    """
    compared_at = criterion.criterion.first_compared_at
    if compared_at is None:
        return set()
    versions = list(project.judge_versions.all())
    untuned = {version.config["instructions"] for version in versions if version.created_at <= compared_at}
    reworded = Annotation.objects.filter(
        version__in=pooled([criterion]).filter(created_at__gt=compared_at), counts=True
    )
    return {
        version.rater_id
        for version in versions
        if version.config["instructions"] not in untuned | {""} or reworded.filter(rater=version.rater_id).exists()
    }
