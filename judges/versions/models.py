from functools import cached_property

from django.db import models

from judges.versions.schema import JudgeSpec


class JudgeVersion(models.Model):
    """A judge's frozen configuration. Its rater has the judge's name, or `name@number` once there is a later one."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="judge_versions")
    rater = models.OneToOneField("annotation.Rater", models.CASCADE, related_name="judge_version")
    connection = models.ForeignKey("judges.Connection", models.PROTECT)
    name = models.CharField(max_length=60)
    number = models.PositiveIntegerField()
    config = models.JSONField()
    fields = models.JSONField(default=list)  # the fields that it reads, fixed by its first run
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "number"], name="one_judge_per_number")]

    @cached_property
    def spec(self) -> JudgeSpec:
        return JudgeSpec.model_validate({**self.config, "name": self.name, "connection": self.connection.name})
