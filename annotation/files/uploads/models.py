from django.db import models


class Upload(models.Model):
    """Files on their way into a project. Workers share no disk with the pages, so the bytes are kept here."""

    class State(models.TextChoices):
        MAPPING = "mapping", "Waits for you to confirm its columns"
        SURVEYING = "surveying", "Being read"
        REVIEWING = "reviewing", "Waits for you to confirm its raters and labels"
        IMPORTING = "importing", "Being imported"
        DONE = "done", "Imported"
        FAILED = "failed", "Not imported"

    project = models.ForeignKey(
        "annotation.Project", models.CASCADE, null=True, related_name="uploads"
    )  # None: a new one
    author = models.ForeignKey("annotation.User", models.CASCADE, related_name="uploads")
    name = models.TextField()  # of its files
    state = models.CharField(max_length=9, choices=State, default=State.MAPPING)
    details = models.TextField()  # JSON, as text so that columns keep their order; see `stored.py`
    progress = models.FloatField(default=0)  # the share that has been read
    message = models.TextField(blank=True)  # why it failed or, a line for each, the notes on what it brought
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.SURVEYING, self.State.IMPORTING)


class UploadPart(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    file = models.PositiveSmallIntegerField()
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "file", "number"], name="one_part_per_number")]
