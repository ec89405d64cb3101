from django.db import models
from django.utils import timezone


class Rater(models.Model):
    """A person with an account, an imported person, or one version of a judge."""

    class Kind(models.TextChoices):
        HUMAN = "human"
        JUDGE = "judge"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="raters")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=5, choices=Kind)
    user = models.ForeignKey("annotation.User", models.PROTECT, null=True)
    imported = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_per_account"),
        ]


class Batch(models.Model):
    """Where labels came from."""

    class Kind(models.TextChoices):
        ROUND = "round"
        RUN = "run"
        IMPORT = "import"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="batches")
    kind = models.CharField(max_length=6, choices=Kind)
    name = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class Annotation(models.Model):
    """One rater's answer on one criterion. A change adds a row, and the earlier one stays with `current` off."""

    class State(models.TextChoices):
        SCORED = "scored"
        NOT_APPLICABLE = "not_applicable", "Does not apply"
        FAILED = "failed"

    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="annotations")
    version = models.ForeignKey("annotation.CriterionVersion", models.RESTRICT, db_index=False)
    rater = models.ForeignKey(Rater, models.RESTRICT, db_index=False)
    batch = models.ForeignKey(Batch, models.RESTRICT, db_index=False)
    replicate = models.PositiveSmallIntegerField(default=1)
    state = models.CharField(max_length=14, choices=State)
    level = models.PositiveSmallIntegerField(null=True)  # a position in the version's levels
    rationale = models.TextField(blank=True)
    swapped = models.BooleanField(db_default=False, default=False)  # whether this rater's "A" was a pair's second field
    current = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", "rater", "item", "replicate"], condition=models.Q(current=True), name="one_label"
            ),
            models.CheckConstraint(
                condition=models.Q(state="scored", level__isnull=False)
                | (~models.Q(state="scored") & models.Q(level__isnull=True)),
                name="only_a_score_has_a_level",
            ),
        ]

    @property
    def shown_as_a(self) -> str:
        """The field that this rater's reason calls A, where that is not the first of the pair."""
        return str(self.version.compare[1]) if self.swapped else ""

    @property
    def answer(self) -> str:
        return self.get_state_display() if self.level is None else str(self.version.levels[self.level])


class Sighting(models.Model):
    """Someone was shown other raters' labels on an item, so nothing that they say of it afterwards is blind."""

    user = models.ForeignKey("annotation.User", models.CASCADE, db_index=False)
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="sightings")
    of_judges = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item", "of_judges"], name="one_sighting")]
