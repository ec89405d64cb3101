from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

# The Alt-Test's handicap ε, by who the raters are.
EPSILON = {"crowd": 0.1, "skilled": 0.15, "experts": 0.2}


class Project(models.Model):
    class Expertise(models.TextChoices):
        CROWD = "crowd", "Crowd workers, or not sure (ε = 0.1, the strictest)"
        SKILLED = "skilled", "Skilled annotators (ε = 0.15)"
        EXPERTS = "experts", "Domain experts (ε = 0.2)"

    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    guidelines = models.TextField(blank=True)
    rubric = models.PositiveIntegerField(default=0)  # the number of its latest version, which the two above come from
    sitting_minutes = models.PositiveSmallIntegerField(default=45)  # 0: no break is suggested
    daily_cap = models.PositiveIntegerField(default=0)  # answers a person; 0: none
    time_zone = models.CharField(max_length=64, default="UTC")  # where the day of that cap begins
    expertise = models.CharField(max_length=10, choices=Expertise, default=Expertise.CROWD)
    unsealed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def epsilon(self) -> float:
        return EPSILON[self.expertise]


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("The log is only ever added to.")


class AppendOnly(models.QuerySet):
    update = delete = _refuse


class Event(models.Model):
    """A line of a project's log or, with no project, of the site's. With no actor, it came from the command line."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="events")
    actor = models.ForeignKey("annotation.User", models.PROTECT, null=True)
    kind = models.CharField(max_length=30)
    detail = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    objects = AppendOnly.as_manager()
    delete = _refuse

    def save(self, **kwargs: Any) -> None:
        if self.pk:
            _refuse()
        super().save(**kwargs)
