from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work that is still to do. The row goes when the work is finished."""

    handler = models.CharField(max_length=200)  # the dotted path of a function
    subject = models.BigIntegerField()  # the id that it is called with
    project = models.ForeignKey("annotation.Project", models.CASCADE, null=True, related_name="jobs")
    requests = models.PositiveIntegerField(default=0)  # how often it has been asked for
    holder = models.CharField(max_length=32, blank=True)
    leased_until = models.DateTimeField()
    wake_at = models.DateTimeField()  # when to send the workers a message about it, if nobody holds it by then
    error = models.CharField(max_length=200, blank=True)  # the kind of exception that ended its last slice
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["handler", "subject"], name="one_job_per_subject")]

    @property
    def is_held(self) -> bool:
        return bool(self.holder) and self.leased_until > timezone.now()

    @property
    def kind(self) -> str:
        name = self.handler.rpartition(".")[2].removeprefix("work_on_").replace("_", " ")
        return {"labels": "judge run", "readings": "audit, trial or drift check"}.get(name, name)


class Heartbeat(models.Model):
    worker = models.CharField(max_length=32, primary_key=True)
    host = models.CharField(max_length=255, default="")
    pid = models.PositiveIntegerField(default=0)
    jobs = models.PositiveSmallIntegerField(default=0)  # under way
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField()
