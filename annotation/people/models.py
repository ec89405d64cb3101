from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """An account. `is_superuser` marks a site administrator, who is a lead of every project."""

    # Who this is at the OpenID provider: its issuer, a space, and its subject. A name or an address can change hands.
    identity = models.CharField(max_length=800, null=True, blank=True, unique=True)


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    VIEWER = "viewer"
    LEAD = "lead"


class Membership(models.Model):
    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Link(models.Model):
    """A link that works once. Only a hash of its secret is kept, and the row goes when it is used."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first_admin"
        INVITATION = "invitation"
        PASSWORD = "password"
        SIGN_IN = "sign_in"

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=12, choices=Purpose)
    project = models.ForeignKey("annotation.Project", models.CASCADE, null=True, related_name="links")
    role = models.CharField(max_length=10, choices=Role, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True)
    expires_at = models.DateTimeField()
