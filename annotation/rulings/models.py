from django.db import models


class Ruling(models.Model):
    """A decision on an item. It stands beside the labels, and a later ruling or a reopening stands beside it."""

    class Cause(models.TextChoices):
        UNCLEAR = "unclear_criterion", "Unclear criterion"
        SLIP = "rater_slip", "Rater slip"
        SPECIALIST = "needs_specialist", "Needs a specialist"
        VIEW = "difference_of_view", "Real difference of view"

    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="rulings")
    version = models.ForeignKey("annotation.CriterionVersion", models.RESTRICT)
    level = models.PositiveIntegerField(null=True)  # None: no single answer
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    reason = models.TextField(blank=True)
    author = models.ForeignKey("annotation.User", models.PROTECT, null=True)  # None: a round's policy, or a file
    imported = models.BooleanField(default=False)
    judge_in_view = models.BooleanField(default=False)
    gold = models.BooleanField(default=False)  # an answer to calibrate and check people against
    reopens = models.BooleanField(default=False)  # it decides nothing, and withdraws the rulings before it
    stands = models.BooleanField(default=True)  # the last word on its item and pool, unless that is a reopening
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def answer(self) -> str:
        if self.level is None:
            return "Reopened" if self.reopens else "No single answer"
        return self.version.in_words(self.level)

    @property
    def by(self) -> str:
        return self.author.username if self.author else "An imported file" if self.imported else "The round’s policy"
