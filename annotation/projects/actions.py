import re

from django.db import IntegrityError, transaction

from annotation.errors import Refusal, quoted
from annotation.models import Project, Role, User
from annotation.projects.writing import log
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.schema import Rubric


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", slug):
        raise Refusal(f"{quoted(slug)} cannot name a project. Use up to 60 letters (a–z), digits, - and _.")


@transaction.atomic
def create_project(*, slug: str, rubric: Rubric, expertise: str, actor: User | None) -> Project:
    check_slug(slug)
    try:
        project = Project.objects.create(slug=slug, expertise=expertise)
    except IntegrityError:
        raise Refusal(f"A project named {slug} already exists.") from None
    set_rubric(project=project, rubric=rubric, actor=actor)
    if actor:
        project.memberships.create(user=actor, role=Role.LEAD)
    return project


@transaction.atomic
def set_expertise(*, project: Project, expertise: str, actor: User) -> None:
    before, project.expertise = project.epsilon, expertise
    if project.epsilon != before:
        project.save(update_fields=["expertise"])
        log(project, actor, "epsilon", f"Changed ε from {before} to {project.epsilon}.")


@transaction.atomic
def set_pace(*, project: Project, sitting_minutes: int, daily_cap: int, time_zone: str, actor: User) -> None:
    pace = {"sitting_minutes": sitting_minutes, "daily_cap": daily_cap, "time_zone": time_zone}
    if Project.objects.filter(pk=project.pk).exclude(**pace).update(**pace):
        sitting = f"{sitting_minutes} minutes" if sitting_minutes else "no limit"
        log(project, actor, "pace", f"Set a sitting to {sitting}, and the daily cap to {daily_cap or 'none'}.")
