from dataclasses import dataclass

from django.db import models

ANY_MODEL = "*"


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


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
    prices = models.JSONField(default=dict)  # by model, or ANY_MODEL: the two numbers of a Price
    # These limits hold for all runs on all workers together.
    concurrency = models.PositiveIntegerField(null=True)
    requests_per_minute = models.PositiveIntegerField(null=True)
    tokens_per_minute = models.PositiveIntegerField(null=True)
    booked_until = models.FloatField(default=0)  # the Unix time up to which those rates have been given out

    def __str__(self) -> str:
        return self.name

    def price_of(self, model: str) -> Price | None:
        found = self.prices.get(model) or self.prices.get(ANY_MODEL)
        return Price(*found) if found else None


class Share(models.Model):
    """The part of a connection's concurrency that one worker holds."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="shares")
    holder = models.CharField(max_length=32, unique=True)
    slots = models.PositiveIntegerField()
    expires_at = models.DateTimeField()
