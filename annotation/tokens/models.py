from django.db import models


class Token(models.Model):
    """It lets a program use the API as its owner. Only its hash is kept, and revoking it deletes the row."""

    user = models.ForeignKey("annotation.User", models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_token_per_name")]
