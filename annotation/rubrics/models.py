from functools import cached_property

from django.db import models

from annotation.rubrics.levels import Level, level_values


class Criterion(models.Model):
    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="criteria")
    key = models.CharField(max_length=60)
    position = models.PositiveSmallIntegerField()
    # When a judge was first compared with people on it. A prompt written later counts as tuned.
    first_compared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_criterion_per_key")]


class CriterionVersion(models.Model):
    """The wording and levels that labels were given under. It never changes once it has a label."""

    class Scale(models.TextChoices):
        NOMINAL = "nominal"
        ORDINAL = "ordinal"
        INTERVAL = "interval"
        PAIRWISE = "pairwise"

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    name = models.CharField(max_length=200)
    question = models.TextField(blank=True)
    scale = models.CharField(max_length=10, choices=Scale)
    level_specs = models.JSONField()
    compare = models.JSONField(default=list)  # for a pairwise scale, the two fields

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["criterion", "number"], name="one_version_per_number"),
            models.UniqueConstraint(fields=["criterion"], condition=models.Q(current=True), name="one_current_version"),
        ]

    @property
    def key(self) -> str:
        return self.criterion.key

    @cached_property
    def levels(self) -> list[Level]:
        return [Level(position=position, **spec) for position, spec in enumerate(self.level_specs)]

    @property
    def values(self) -> tuple[float, ...]:
        return level_values([level.label for level in self.levels])

    @property
    def ordered(self) -> bool:
        return self.scale in (self.Scale.ORDINAL, self.Scale.INTERVAL)
