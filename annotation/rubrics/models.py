from functools import cached_property

from django.db import models

from annotation.errors import Refusal, quoted
from annotation.rubrics.levels import NO_OPTION, SEPARATORS, Level, find_level, find_levels, level_values


class RubricVersion(models.Model):
    """The whole rubric, as one edit left it."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="rubric_versions")
    number = models.PositiveIntegerField()
    document = models.JSONField()  # in the shape of the rubric file
    note = models.TextField(blank=True)
    author = models.ForeignKey("annotation.User", models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_rubric_per_number")]


class Criterion(models.Model):
    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="criteria")
    key = models.CharField(max_length=60)
    position = models.PositiveSmallIntegerField()
    # When a judge was first compared with people on it. A prompt written later counts as tuned.
    first_compared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_criterion_per_key")]


class CriterionVersion(models.Model):
    """The wording and levels that labels were given under. An edit, of the guidelines too, makes a new one.

    An answer is one number: a level's position or, on a `multi` scale, a bit for the position of each level picked.
    """

    class Scale(models.TextChoices):
        NOMINAL = "nominal"
        ORDINAL = "ordinal"
        INTERVAL = "interval"
        PAIRWISE = "pairwise"
        MULTI = "multi", "Pick several"
        TEXT = "text", "Note"

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="versions")
    since = models.PositiveIntegerField()  # the first rubric version that has it
    until = models.PositiveIntegerField(null=True)  # the first that does not
    # Versions that mean the same share a pool, which is the id of the first of them. Their labels count together.
    pool = models.BigIntegerField(default=0, db_index=True)
    name = models.CharField(max_length=200)
    question = models.TextField(blank=True)
    scale = models.CharField(max_length=10, choices=Scale)
    level_specs = models.JSONField()
    compare = models.JSONField(default=list)  # for a pairwise scale, the two fields
    needs_rationale = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["criterion"], condition=models.Q(until=None), name="one_current_version")
        ]

    @property
    def key(self) -> str:
        return self.criterion.key

    @cached_property
    def levels(self) -> list[Level]:
        return [Level.of(position, spec) for position, spec in enumerate(self.level_specs)]

    @property
    def values(self) -> tuple[float, ...]:
        return level_values([level.label for level in self.levels])

    @property
    def ordered(self) -> bool:
        return self.scale in (self.Scale.ORDINAL, self.Scale.INTERVAL)

    @property
    def is_multi(self) -> bool:
        return self.scale == self.Scale.MULTI

    @property
    def is_note(self) -> bool:
        return self.scale == self.Scale.TEXT

    @property
    def example_items(self) -> set[str]:
        """The ids of the items whose answer the worked examples give away."""
        return {example.item for level in self.levels for example in level.examples if example.item}

    @property
    def second_of_pair(self) -> str:
        return str(self.compare[1]) if self.compare else "the pair’s second field"

    def allows(self, answer: int) -> bool:
        return 0 <= answer < (2 ** len(self.levels) if self.is_multi else len(self.levels))

    def picked(self, answer: int) -> list[Level]:
        return [x for x in self.levels if answer >> x.position & 1] if self.is_multi else [self.levels[answer]]

    def in_words(self, answer: int) -> str:
        return (
            ", ".join(level.title if self.is_multi else str(level) for level in self.picked(answer)) or "None of these"
        )

    def in_files(self, answer: int) -> str:
        return "; ".join(level.label for level in self.picked(answer)) or NO_OPTION

    def answer_named(self, label: str) -> int:
        """The reverse of `in_files`."""
        if self.is_multi:
            answer = find_levels(self.levels, SEPARATORS.split(label))
        else:
            answer = level.position if (level := find_level(self.levels, label)) else None
        if answer is None:
            labels = ", ".join(level.label for level in self.levels)
            raise Refusal(f"{quoted(label)} is not a level of {self.key}, which has: {labels}.")
        return answer
