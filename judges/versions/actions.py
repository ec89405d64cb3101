from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from annotation.errors import Refusal
from annotation.items.queries import shown_fields
from annotation.labels.viewing import note_seen
from annotation.models import Project, Rater, User
from annotation.projects.writing import lock, log
from judges.models import JudgeVersion
from judges.versions.queries import criteria_of, latest_versions
from judges.versions.resolving import draft
from judges.versions.schema import JudgeSpec, LlmSpec

ALTERS_NO_LABEL = ("concurrency", "timeout", "reviewers")


@transaction.atomic
def save_judge(
    *, project: Project, spec: JudgeSpec, actor: User | None, parent: JudgeVersion | None = None
) -> JudgeVersion:
    """Add a judge, or a new version of one. A change that can alter no label makes no version."""
    lock(project)
    new, latest = draft(project, spec), latest_versions(project).get(spec.name)
    harmless = {key: value for key, value in new.config.items() if key in ALTERS_NO_LABEL}
    if latest and latest.connection == new.connection and latest.config | harmless == new.config:
        JudgeVersion.objects.filter(pk=latest.pk).update(config=new.config)
        return project.judge_versions.get(pk=latest.pk)
    new.parent = parent or latest
    return add_version(new, actor)


@transaction.atomic
def add_version(new: JudgeVersion, actor: User | None) -> JudgeVersion:
    """Save a draft as its judge's latest version."""
    project, name = new.project, new.name
    lock(project)
    previous = latest_versions(project).get(name)
    retired = f"{name}@{previous.number}" if previous else name
    if project.raters.filter(name__iexact=retired).exists():
        raise Refusal(f"The project already has a rater named {retired}. Give the judge another name.")
    if previous:
        Rater.objects.filter(pk=previous.rater_id).update(name=retired)
    new.rater = project.raters.create(name=name, kind=Rater.Kind.JUDGE)
    new.number = previous.number + 1 if previous else 1
    new.save()
    log(project, actor, "judge", f"Saved version {new.number} of the judge {name}.")
    return new


def renew(judge: JudgeVersion, actor: User | None, *, afresh: bool = False) -> JudgeVersion:
    """A new version with the same configuration, which has yet to fix its fields and its thresholds."""
    same = {name: getattr(judge, name) for name in ("project", "name", "connection", "config")}
    return add_version(JudgeVersion(**same, parent=judge, afresh=afresh), actor)


@transaction.atomic
def allow_look(judge: JudgeVersion, actor: User | None) -> None:
    """From now on, reports show how this version does on the test items. Each version counts as one look."""
    if JudgeVersion.objects.filter(pk=judge.pk, tested_at=None).update(tested_at=timezone.now()):
        log(
            judge.project,
            actor,
            "look",
            f"Measured version {judge.number} of the judge {judge.name} on the test items.",
        )


def note_lessons_seen(viewer: User, judges: Iterable[JudgeVersion]) -> None:
    """A judge's examples hold what people said of those items."""
    for judge in judges:
        lessons = judge.spec.lessons if isinstance(judge.spec, LlmSpec) else []
        if keys := {example.item for lesson in lessons for example in lesson.examples + lesson.memory}:
            note_seen(viewer, list(judge.project.items.filter(key__in=keys).values_list("pk", flat=True)))


def is_outdated(judge: JudgeVersion) -> bool:
    """Whether the fields that people see, or the meaning of the levels that it was fitted to, have changed."""
    if judge.fitted_on:
        return judge.fitted_on.pool not in [version.pool for version in criteria_of(judge)]
    return judge.kind in ("llm", "cascade") and judge.fields not in ([], shown_fields(judge.project))


def version_to_run(judge: JudgeVersion, actor: User | None) -> JudgeVersion:
    if is_outdated(judge):
        if judge != latest_versions(judge.project)[judge.name]:
            raise Refusal(f"The fields or the levels have changed since version {judge.number} ran. Use the latest.")
        judge = renew(judge, actor)
    judge.fields = shown_fields(judge.project)
    judge.save(update_fields=["fields"])
    return judge
