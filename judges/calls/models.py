from django.db import models


class Call(models.Model):
    """One request as it was really sent, and what came back."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        UNREADABLE = "unreadable"
        REFUSED = "refused"
        CUT_OFF = "cut_off", "Cut off"
        REJECTED = "rejected"
        NO_REPLY = "no_reply", "No reply"

    run = models.ForeignKey("judges.Run", models.CASCADE, related_name="calls")
    item = models.ForeignKey("annotation.Item", models.CASCADE, null=True)
    labels = models.ManyToManyField("annotation.Annotation", related_name="calls")  # those that rest on it
    digest = models.CharField(max_length=32)  # the same for calls that ask the same, so that none is paid for twice
    outcome = models.CharField(max_length=10, choices=Outcome)
    error = models.TextField(blank=True)
    request = models.TextField()
    reply = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)  # as the reply names it
    confidence = models.FloatField(null=True)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost = models.FloatField(default=0)  # dollars
    milliseconds = models.PositiveIntegerField()


# The outcomes of a call that the model completed, and that is therefore paid for.
COMPLETED = (Call.Outcome.ANSWERED, Call.Outcome.UNREADABLE, Call.Outcome.REFUSED, Call.Outcome.CUT_OFF)
