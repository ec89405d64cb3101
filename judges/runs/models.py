from django.db import models
from django.db.models import Count


class Run(models.Model):
    """Work that may call models. All of it has the same limits, budget, call log, progress and way to stop."""

    class Purpose(models.TextChoices):
        LABELS = "labels", "Run"  # the labels that the judge still lacks
        VALIDATION = "validation", "Validation run"  # those on validation items, of the judge and of its parent
        TUNING = "tuning"
        TRIAL = "trial"  # of a draft. This and the next two give readings, never labels.
        AUDIT = "audit", "Bias audit"
        DRIFT = "drift", "Drift check"

    class Scope(models.TextChoices):
        ALL = "all", "All items"
        LABELLED = "labelled", "Items that people have labelled"
        TRAIN = "train", "Training items that people have labelled"
        TEST = "test", "Test items that people have labelled"
        # The test items on a criterion that it is tuned on, and all the labelled ones on any other.
        VERDICT = "verdict", "The items that its verdicts need"

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="runs")
    judge = models.ForeignKey("judges.JudgeVersion", models.CASCADE, related_name="runs", null=True)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.LABELS)
    criterion = models.ForeignKey("annotation.CriterionVersion", models.CASCADE, null=True)  # of its readings
    settings = models.JSONField(default=dict)  # what its purpose needs; items are named by their own ids
    batch = models.OneToOneField("annotation.Batch", models.CASCADE, null=True)
    started_by = models.ForeignKey("annotation.User", models.PROTECT, null=True)
    state = models.CharField(max_length=8, choices=State, default=State.RUNNING)
    message = models.TextField(blank=True)  # why it stopped, what it is waiting for, or what it came to
    scope = models.CharField(max_length=8, choices=Scope, default=Scope.ALL)
    retry_failed = models.BooleanField(default=False)
    budget = models.FloatField(null=True)  # dollars
    max_calls = models.PositiveIntegerField(null=True)
    sent = models.PositiveIntegerField(default=0)  # calls
    cost = models.FloatField(default=0)
    answered = models.BooleanField(default=False)  # whether a model has completed any
    rejected_parameters = models.JSONField(default=dict)  # by model
    slowest_replies = models.JSONField(default=dict)  # seconds, by line, so that each slice can tell a hung call
    last_item = models.BigIntegerField(default=0)  # items imported later wait for the next run
    reached = models.BigIntegerField(default=0)  # every item before this id is done
    total = models.PositiveIntegerField(default=0)  # labels or readings
    scored = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    inconsistent = models.PositiveIntegerField(default=0)  # pairs whose winner flipped with the order
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    @property
    def done(self) -> int:
        return self.scored + self.failed

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def broke_off(self) -> bool:
        """A tuning whose optimiser could not read the model. To go on would be to replay the same replies."""
        return bool(self.settings.get("broke_off"))

    @property
    def progress(self) -> tuple[int, int, str]:
        """So many of so many, and of what."""
        if self.purpose == self.Purpose.TUNING:
            return self.sent, self.max_calls or 0, "calls at most"
        return self.done, self.total, "labels" if self.gives_labels else "answers"

    @property
    def rejected_by_model(self) -> list[tuple[str, list[str]]]:
        return sorted(self.rejected_parameters.items())

    @property
    def gives_labels(self) -> bool:
        return self.purpose in LABELLING

    def commonest_failures(self) -> list[tuple[str, int]]:
        failed = self.batch.annotation_set.filter(state="failed") if self.batch else self.readings.filter(level=None)
        return list(failed.values_list("rationale").annotate(count=Count("pk")).order_by("-count")[:3])


LABELLING = (Run.Purpose.LABELS, Run.Purpose.VALIDATION, Run.Purpose.TUNING)


class Reading(models.Model):
    """What a judge said of an item, or of an altered copy, in a run that gives no labels."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="readings")
    item = models.ForeignKey("annotation.Item", models.CASCADE)
    variant = models.CharField(max_length=20, blank=True)
    level = models.PositiveIntegerField(null=True)  # None for a failure
    rationale = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    slots = models.JSONField(default=list)  # for a pair, in each order: 0 if the one shown first won, 1, or 2 for a tie
    calls = models.ManyToManyField("judges.Call", related_name="readings")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item", "variant"], name="one_reading")]


class Route(models.Model):
    """How a cascade came to a label."""

    label = models.OneToOneField("annotation.Annotation", models.CASCADE, related_name="route")
    stage = models.PositiveSmallIntegerField(null=True)  # the one that settled it, from 0; None leaves it to people
    doubts = models.JSONField()  # why each stage before that passed it on
    review = models.ForeignKey("annotation.Round", models.SET_NULL, null=True, related_name="routes")
