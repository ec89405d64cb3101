from typing import Any

from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.items.queries import shown_fields
from annotation.models import Project, Rater, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import scored_criteria
from judges.models import Connection, JudgeVersion
from judges.versions.queries import latest_versions
from judges.versions.schema import JudgeSpec


@transaction.atomic
def save_judge(*, project: Project, spec: JudgeSpec, actor: User | None) -> JudgeVersion:
    """Add a judge, or a new version of one. Concurrency alters no label, so changing it makes no version."""
    lock(project)
    connections = {connection.name: connection for connection in Connection.objects.order_by("name")}
    if spec.connection not in connections:
        known = f"There are: {', '.join(connections)}." if connections else "Add one first."
        raise Refusal(f"There is no connection named {quoted(spec.connection)}. {known}")
    keys = [version.key for version in scored_criteria(project)]
    if unknown := [key for key in spec.criteria if key not in keys]:
        raise Refusal(f"{quoted(unknown[0])} is not a criterion of the rubric, which has: {', '.join(keys)}.")
    config = spec.model_dump(exclude={"name", "connection"})
    config["criteria"] = [key for key in keys if key in spec.criteria or not spec.criteria]
    connection, latest = connections[spec.connection], latest_versions(project).get(spec.name)
    if latest and latest.connection == connection and latest.config | {"concurrency": spec.concurrency} == config:
        latest.config = config
        latest.save(update_fields=["config"])
        return latest
    return _add_version(project, spec.name, connection, config, latest, actor)


def version_to_run(judge: JudgeVersion, actor: User | None) -> JudgeVersion:
    """A judge reads the fields that people see. If those have changed since it first ran, it is a new version."""
    fields = shown_fields(judge.project)
    if judge.fields and judge.fields != fields:
        judge = _add_version(judge.project, judge.name, judge.connection, judge.config, judge, actor)
    judge.fields = fields
    judge.save(update_fields=["fields"])
    return judge


def _add_version(
    project: Project,
    name: str,
    connection: Connection,
    config: dict[str, Any],
    previous: JudgeVersion | None,
    actor: User | None,
) -> JudgeVersion:
    retired = f"{name}@{previous.number}" if previous else name
    if project.raters.filter(name__iexact=retired).exists():
        raise Refusal(f"The project already has a rater named {retired}. Give the judge another name.")
    if previous:
        Rater.objects.filter(pk=previous.rater_id).update(name=retired)
    rater = project.raters.create(name=name, kind=Rater.Kind.JUDGE)
    number = previous.number + 1 if previous else 1
    log(project, actor, "judge", f"Saved version {number} of the judge {name}.")
    return project.judge_versions.create(rater=rater, connection=connection, name=name, number=number, config=config)
