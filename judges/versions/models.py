from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models

if TYPE_CHECKING:
    from judges.versions.schema import JudgeSpec

KIND_NAMES = {"checks": "Checks", "similarity": "Similarity", "llm": "LLM", "cascade": "Cascade"}


class JudgeVersion(models.Model):
    """A judge's frozen configuration. Its rater has the judge's name, or `name@number` once there is a later one."""

    class Origin(models.TextChoices):
        HAND = "hand", "By hand"
        FEW_SHOT = "few-shot", "Few-shot"
        COPRO = "copro", "COPRO"
        MIPROV2 = "miprov2", "MIPROv2"
        GEPA = "gepa", "GEPA"
        MEMALIGN = "memalign", "MemAlign"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="judge_versions")
    rater = models.OneToOneField("annotation.Rater", models.CASCADE, related_name="judge_version")
    connection = models.ForeignKey("judges.Connection", models.PROTECT, null=True)
    name = models.CharField(max_length=60)
    number = models.PositiveIntegerField()
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.HAND)
    made_by = models.OneToOneField("judges.Run", models.SET_NULL, null=True, related_name="made")
    config = models.JSONField()
    fields = models.JSONField(default=list)  # the fields that it reads, fixed by its first run
    fit = models.JSONField(null=True)  # the thresholds of a similarity judge, fixed by its first run
    fitted_on = models.ForeignKey("annotation.CriterionVersion", models.CASCADE, null=True)
    afresh = models.BooleanField(default=False)  # no answer from before it is used again, as the model may have changed
    tested_at = models.DateTimeField(null=True)  # when a lead asked to see it on the test items
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "number"], name="one_judge_per_number")]

    @cached_property
    def spec(self) -> "JudgeSpec":
        from judges.versions.schema import KINDS  # here, so that not every process loads pydantic

        connection = {"connection": self.connection.name} if self.connection else {}
        spec: JudgeSpec = KINDS[self.kind].model_validate({**self.config, "name": self.name, **connection})
        return spec

    @property
    def kind(self) -> str:
        return str(self.config["kind"])

    @property
    def kind_name(self) -> str:
        return KIND_NAMES[self.kind]

    @property
    def replications(self) -> int:
        """Labels for each item. A cascade keeps its stages' replicates to itself."""
        return self.spec.replications if self.spec.kind == "llm" else 1
