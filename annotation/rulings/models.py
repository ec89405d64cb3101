from django.db import models


class Ruling(models.Model):
    """A lead's decision on a disagreement. It stands beside the labels, and a later ruling stands beside it."""

    class Cause(models.TextChoices):
        UNCLEAR = "unclear_criterion", "Unclear criterion"
        SLIP = "rater_slip", "Rater slip"
        SPECIALIST = "needs_specialist", "Needs a specialist"
        VIEW = "difference_of_view", "Real difference of view"

    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="rulings")
    version = models.ForeignKey("annotation.CriterionVersion", models.RESTRICT)
    level = models.PositiveSmallIntegerField(null=True)  # None: no single answer
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    reason = models.TextField(blank=True)
    author = models.ForeignKey("annotation.User", models.PROTECT)
    judge_in_view = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def answer(self) -> str:
        return "No single answer" if self.level is None else str(self.version.levels[self.level])
