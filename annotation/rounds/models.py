from django.db import models

from annotation.labels.models import Standing

# The rounds that could have an item for someone. A latecomer can always sit a calibration round.
MAY_HAND_OUT = models.Q(done__lt=models.F("needed")) | models.Q(purpose="calibration")


class Round(models.Model):
    """A set of items, and the terms on which people label them."""

    class Purpose(models.TextChoices):
        GOLD = "gold", "Gold set"
        CALIBRATION = "calibration"
        REVIEW = "review"

    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Policy(models.TextChoices):
        LEAD = "lead", "A lead rules"
        MAJORITY = "majority", "A majority stands; a lead rules on the rest"
        ANOTHER = "another", "Another rater is asked, and then a majority stands"

    batch = models.OneToOneField("annotation.Batch", models.CASCADE)
    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="rounds")
    purpose = models.CharField(max_length=11, choices=Purpose)
    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    draw = models.JSONField()  # how the items were drawn; see `drawing.py`
    criteria = models.JSONField()  # their ids, or none for whatever the rubric has
    one_at_a_time = models.BooleanField()  # each criterion across all items before the next
    needs_rationale = models.BooleanField()
    for_all = models.BooleanField()  # or only for those who were given a seat
    overlap = models.PositiveSmallIntegerField()
    share = models.PositiveSmallIntegerField()  # the percentage of items at that overlap; the rest get one person
    policy = models.CharField(max_length=8, choices=Policy)
    requires = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")  # a calibration round
    pass_mark = models.PositiveSmallIntegerField()  # percent, in that round and on hidden checks
    check_every = models.PositiveSmallIntegerField()  # one hidden check in so many items, or 0 for none
    repeats = models.OneToOneField("self", models.RESTRICT, null=True, related_name="next_vote")
    revealed_at = models.DateTimeField(null=True)

    size = models.PositiveIntegerField()  # items
    people = models.PositiveIntegerField(default=0)  # active seats
    needed = models.PositiveIntegerField()  # answers
    done = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.batch.name

    @property
    def screens(self) -> int:
        """The most answers that one person can give."""
        return self.size * (len(self.criteria) if self.one_at_a_time else 1)

    @property
    def complete(self) -> bool:
        return 0 < self.needed <= self.done

    @property
    def is_closed(self) -> bool:
        return self.state == self.State.CLOSED

    @property
    def is_calibration(self) -> bool:
        return self.purpose == self.Purpose.CALIBRATION

    @property
    def standing(self) -> Standing:
        """That of a label given in the ordinary course of this round."""
        if self.is_calibration:
            return Standing.INFORMED if self.repeats_id else Standing.CALIBRATION
        return Standing.BLIND if self.purpose == self.Purpose.GOLD else Standing.REVIEW


class RoundItem(models.Model):
    """An item of a round or, in a round that takes one criterion at a time, an item and a criterion."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries")
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="round_entries")
    criterion = models.ForeignKey("annotation.Criterion", models.CASCADE, null=True, db_index=False)
    free = models.PositiveSmallIntegerField()  # how many more people may take it
    shared = models.BooleanField()  # whether the round's overlap holds for it
    tie_break = models.BooleanField(db_default=False, default=False)  # whether another rater has been asked

    class Meta:
        indexes = [models.Index(fields=["round", "id"], condition=models.Q(free__gt=0), name="items_still_free")]


class Seat(models.Model):
    """One person's place in a round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    rater = models.ForeignKey("annotation.Rater", models.CASCADE)
    active = models.BooleanField(default=True)
    admitted = models.BooleanField()  # past the round's pass mark, if it has one
    done = models.PositiveIntegerField(default=0)  # not counting hidden checks
    checks_done = models.PositiveIntegerField(default=0)
    checks_planned = models.PositiveIntegerField(default=0)
    briefed_at = models.DateTimeField(null=True)  # checks before this are forgiven
    # Nothing before this RoundItem was left for them, so the search takes no longer late in a round.
    reached = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rater"], name="one_seat_per_round")]

    @property
    def finished(self) -> bool:
        return self.done >= self.round.screens

    @property
    def sees_results(self) -> bool:
        """Someone who is late to a calibration round stays blind until they have finished it."""
        return bool(self.round.revealed_at) and (self.finished or self.round.is_closed)

    @property
    def may_change_answers(self) -> bool:
        return self.active and not (self.round.is_closed or self.sees_results)


class Assignment(models.Model):
    """A timed reservation of an item for one person, and what became of it."""

    class State(models.TextChoices):
        HELD = "held"
        DONE = "done"
        SKIPPED = "skipped"

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="assignments")
    # A hidden check has no entry.
    entry = models.ForeignKey(RoundItem, models.CASCADE, null=True, related_name="assignments", db_index=False)
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="assignments")
    criterion = models.ForeignKey("annotation.Criterion", models.CASCADE, null=True, db_index=False)
    standing = models.CharField(max_length=11, choices=Standing)
    state = models.CharField(max_length=7, choices=State, default=State.HELD)
    swapped = models.BooleanField()  # whether a pair's second field is shown first
    rubric = models.PositiveIntegerField()  # the number of the rubric version that it is answered under
    draft = models.JSONField(null=True)  # the form as it stood, until it is submitted
    revision = models.PositiveIntegerField(default=0)  # of that form; a draft with no higher one comes too late
    seconds = models.FloatField(default=0)  # of active work, as the browser measured it
    given_at = models.DateTimeField(auto_now_add=True)
    held_until = models.DateTimeField()
    done_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["seat", "done_at"], name="answers_by_time")]
        constraints = [
            models.UniqueConstraint(fields=["entry", "seat"], name="one_assignment_per_person"),
            models.UniqueConstraint(fields=["seat"], condition=models.Q(state="held"), name="one_item_at_a_time"),
        ]


class Flag(models.Model):
    """A rater's request that a lead look at an item."""

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="flags")
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="flags")
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_by = models.ForeignKey("annotation.User", models.PROTECT, null=True)


class Comment(models.Model):
    """A remark on an item of a calibration round, after the reveal."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="comments")
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="comments")
    author = models.ForeignKey("annotation.User", models.PROTECT)
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
