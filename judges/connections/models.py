from django.db import models


class Connection(models.Model):
    """Where model calls go. A site administrator sets it; a lead can pick it, but neither read its key nor move it."""

    class Provider(models.TextChoices):
        OPENAI = "openai", "OpenAI, or any compatible server"
        ANTHROPIC = "anthropic", "Anthropic"

    name = models.CharField(max_length=60, unique=True)
    provider = models.CharField(max_length=10, choices=Provider)
    base_url = models.CharField(max_length=500)
    encrypted_key = models.TextField(blank=True)
    key_variable = models.CharField(max_length=100, blank=True)  # only the command line can set this

    def __str__(self) -> str:
        return self.name
