from django.db import models


class Panel(models.Model):
    """Judges that stand for different stakeholders. They make one verdict only by a rule that a lead has declared."""

    class Rule(models.TextChoices):
        GATE = "gate", "One must pass, and another ranks the rest"
        VETO = "veto", "Any may veto"
        MAJORITY = "majority", "Majority"
        WORST = "worst", "Worst score"
        BORDA = "borda", "Borda ranking"
        COPELAND = "copeland", "Copeland ranking"
        MEAN = "mean", "Weighted mean"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="panels")
    name = models.CharField(max_length=60)
    rule = models.CharField(max_length=8, choices=Rule, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_panel_per_name")]


class Viewpoint(models.Model):
    class Role(models.TextChoices):
        VIEWPOINT = "viewpoint"
        GATE = "gate", "Viewpoint that must pass"
        RANKER = "ranker", "Viewpoint that ranks"
        BLEND = "blend", "Blended rubric, with no vote"

    panel = models.ForeignKey(Panel, models.CASCADE, related_name="viewpoints")
    rater = models.ForeignKey("annotation.Rater", models.CASCADE)
    criterion = models.ForeignKey("annotation.Criterion", models.CASCADE)
    role = models.CharField(max_length=9, choices=Role, default=Role.VIEWPOINT)
    weight = models.FloatField(default=1)
