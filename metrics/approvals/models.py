from django.db import models


class Approval(models.Model):
    """A lead's word that a version of a judge may be used on a criterion, with what it was then."""

    judge = models.ForeignKey("judges.JudgeVersion", models.CASCADE, related_name="approvals")
    criterion = models.ForeignKey("annotation.CriterionVersion", models.CASCADE)
    verdict = models.CharField(max_length=20)
    portable = models.JSONField()  # the judge as it is exported
    served = models.JSONField()  # the models that the provider's replies named
    frozen = models.JSONField()  # for a drift check, by item id: the reference, and the judge's label or −1
    given_by = models.ForeignKey("annotation.User", models.PROTECT, null=True)
    given_at = models.DateTimeField(auto_now_add=True)
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "criterion"], name="one_approval")]
