from django.db import models


class Run(models.Model):
    """One pass of a judge over the project's items, for the labels that it still lacks."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    judge = models.ForeignKey("judges.JudgeVersion", models.CASCADE, related_name="runs")
    batch = models.OneToOneField("annotation.Batch", models.CASCADE)
    state = models.CharField(max_length=8, choices=State, default=State.RUNNING)
    message = models.TextField(blank=True)  # why it stopped
    retry_failed = models.BooleanField()
    rejected_parameters = models.JSONField(default=list)
    last_item = models.BigIntegerField()  # items imported later wait for the next run
    reached = models.BigIntegerField(default=0)  # every item before this id is done
    total = models.PositiveIntegerField()  # labels
    scored = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judge"], condition=models.Q(state="running"), name="one_run_at_a_time")
        ]

    @property
    def done(self) -> int:
        return self.scored + self.failed

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    def commonest_failures(self) -> list[tuple[str, int]]:
        failed = self.calls.filter(annotation__state="failed").values_list("annotation__rationale")
        return list(failed.annotate(count=models.Count("annotation", distinct=True)).order_by("-count")[:3])


class Call(models.Model):
    """What was really sent for a label, and what came back."""

    class Outcome(models.TextChoices):
        SCORED = "scored"
        UNREADABLE = "unreadable"
        REFUSED = "refused"
        CUT_OFF = "cut_off", "Cut off"
        REJECTED = "rejected"
        NO_REPLY = "no_reply", "No reply"

    run = models.ForeignKey(Run, models.CASCADE, related_name="calls")
    annotation = models.ForeignKey("annotation.Annotation", models.CASCADE, related_name="calls")
    outcome = models.CharField(max_length=10, choices=Outcome)
    request = models.TextField()
    reply = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    milliseconds = models.PositiveIntegerField()
