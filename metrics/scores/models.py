from django.db import models


class Sampling(models.Model):
    """A lead's word on how the items in a file of people's labels were chosen. A round records that by itself."""

    class Method(models.TextChoices):
        RANDOM = "random", "At random from the project’s items"
        VERDICT = "verdict", "At random within each level that a judge gave"
        CLASS = "class", "By true class: so many passes, so many fails"
        HAND = "hand", "By hand, by disagreement, or for tuning"

    batch = models.OneToOneField("annotation.Batch", models.CASCADE, related_name="sampling")
    method = models.CharField(max_length=7, choices=Method)
    criterion = models.ForeignKey("annotation.Criterion", models.CASCADE)  # whose levels or classes those are
    judge = models.ForeignKey("annotation.Rater", models.CASCADE, null=True)
