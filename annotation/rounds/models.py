from django.db import models


class Round(models.Model):
    """A gold-set round: each of its items is labelled blind by `overlap` different people."""

    batch = models.OneToOneField("annotation.Batch", models.CASCADE)
    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="rounds")
    overlap = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField()
    draw = models.JSONField()  # how the items were drawn: method, population and seed
    done = models.PositiveIntegerField(default=0)  # answers, out of size × overlap
    closed_at = models.DateTimeField(null=True)

    @property
    def name(self) -> str:
        return self.batch.name

    @property
    def needed(self) -> int:
        return self.size * self.overlap

    @property
    def complete(self) -> bool:
        return self.done >= self.needed


class RoundItem(models.Model):
    """An item of a round. They are handed out in the order of their ids, which is the order of the draw."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries")
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="round_entries")
    free = models.PositiveSmallIntegerField()  # how many more people may take it

    class Meta:
        indexes = [models.Index(fields=["round", "id"], condition=models.Q(free__gt=0), name="items_still_free")]


class Seat(models.Model):
    """One person's place in a round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    rater = models.ForeignKey("annotation.Rater", models.CASCADE)
    done = models.PositiveIntegerField(default=0)
    # The last RoundItem handed out. The search for the next starts here, so it takes no longer late in a round.
    reached = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rater"], name="one_seat_per_round")]


class Assignment(models.Model):
    """A timed reservation of an item for one person, and what became of it."""

    class State(models.TextChoices):
        HELD = "held"
        DONE = "done"
        SKIPPED = "skipped"

    entry = models.ForeignKey(RoundItem, models.CASCADE, related_name="assignments", db_index=False)
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="assignments")
    state = models.CharField(max_length=7, choices=State, default=State.HELD)
    held_until = models.DateTimeField()
    swapped = models.BooleanField()  # whether a pair's second field was shown first

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entry", "seat"], name="one_assignment_per_person"),
            models.UniqueConstraint(fields=["seat"], condition=models.Q(state="held"), name="one_item_at_a_time"),
        ]
