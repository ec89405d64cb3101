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

    def __str__(self) -> str:
        return self.name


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


class Standing(models.TextChoices):
    """How a label came to be given. Only blind ones count in the statistics; the rest belong to their round."""

    BLIND = "blind"
    CALIBRATION = "calibration"
    REVIEW = "review"
    CHECK = "check", "Hidden check"
    TIE_BREAK = "tie_break", "Tie-break"
    INFORMED = "informed", "Not blind"


class Annotation(models.Model):
    """One rater's answer on one criterion. A change adds a row, and the earlier one stays, marked `replaced`."""

    class State(models.TextChoices):
        SCORED = "scored"
        NOT_APPLICABLE = "not_applicable", "Does not apply"
        FAILED = "failed"
        NOTE = "note"  # its text is the rationale

    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="annotations")
    version = models.ForeignKey("annotation.CriterionVersion", models.RESTRICT, db_index=False)
    rater = models.ForeignKey(Rater, models.RESTRICT, db_index=False)
    batch = models.ForeignKey(Batch, models.RESTRICT, db_index=False)
    replicate = models.PositiveSmallIntegerField(default=1)
    state = models.CharField(max_length=14, choices=State)
    level = models.PositiveIntegerField(null=True)  # an answer, as CriterionVersion describes it
    rationale = models.TextField(blank=True)
    swapped = models.BooleanField(db_default=False, default=False)  # whether this rater's "A" was a pair's second field
    standing = models.CharField(max_length=11, choices=Standing, db_default="blind", default=Standing.BLIND)
    replaced = models.BooleanField(db_default=False, default=False)
    counts = models.BooleanField(default=True)  # this rater's last blind label on the item, within its pool
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", "rater", "item", "replicate"], condition=models.Q(counts=True), name="one_label"
            ),
            models.CheckConstraint(
                condition=models.Q(state="scored", level__isnull=False)
                | (~models.Q(state="scored") & models.Q(level__isnull=True)),
                name="only_a_score_has_a_level",
            ),
        ]

    @property
    def shown_as_a(self) -> str:
        """The field that this rater saw first, and may call A, where that is not the first of the pair."""
        return self.version.second_of_pair if self.swapped else ""

    @property
    def answer(self) -> str:
        return self.get_state_display() if self.level is None else self.version.in_words(self.level)


class Sighting(models.Model):
    """Someone was shown other raters' labels on an item, so nothing that they say of it afterwards is blind."""

    user = models.ForeignKey("annotation.User", models.CASCADE, db_index=False)
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="sightings")
    of_judges = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item", "of_judges"], name="one_sighting")]


class Stamp(models.Model):
    """See `stamps.py`. It is apart from the project's row, which an import locks for long."""

    project = models.OneToOneField("annotation.Project", models.CASCADE, related_name="+")
    labels = models.BigIntegerField()
    items = models.BigIntegerField()
