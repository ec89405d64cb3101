from django.db import models


class Job(models.Model):
    """Work that is still to do. The row goes when the work is finished."""

    handler = models.CharField(max_length=200)  # the dotted path of a function
    subject = models.BigIntegerField()  # the id that it is called with
    requests = models.PositiveIntegerField(default=0)  # how often it has been asked for
    holder = models.CharField(max_length=32, blank=True)
    leased_until = models.DateTimeField()
    wake_at = models.DateTimeField()  # when to send the workers a message about it, if nobody holds it by then

    class Meta:
        constraints = [models.UniqueConstraint(fields=["handler", "subject"], name="one_job_per_subject")]


class Heartbeat(models.Model):
    worker = models.CharField(max_length=32, primary_key=True)
    seen_at = models.DateTimeField()
