"""The labels on which a judge may be compared with people. Every such comparison starts here."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Exists, OuterRef

from annotation.errors import counted
from annotation.kept import Shelf
from annotation.labels.viewing import note_comparison
from annotation.models import Annotation, CriterionVersion, Item, Project, Rater, User
from annotation.rubrics.queries import scored_criteria
from judges.models import JudgeVersion
from judges.sealing import taught_groups
from judges.versions.actions import allow_look
from judges.versions.tuned import taught_keys, tuned_raters
from metrics.labels import JudgeLabels, Labels
from metrics.stats.data import ABSENT, Bools, Ints


@dataclass(frozen=True)
class Measured:
    rater: int
    labels: Ints
    tuned: bool  # and so measured on test items only
    # The tuned version, if no lead has asked for that yet. It then has no labels here.
    held: JudgeVersion | None = None

    @property
    def key(self) -> tuple[int, bool, bool]:
        """It tells `labels` from those of any other measurement on the same shelf."""
        return self.rater, self.tuned, bool(self.held)


def measured(project: Project, labels: Labels, judge: JudgeLabels, viewer: User | None) -> Measured:
    """Notes that the comparison was made. A command, which has no viewer, asks to see a tuned judge by being run."""
    rater, compared_at = judge.rater.pk, labels.version.criterion.first_compared_at
    tuned = rater in labels.shelf.get(("tuned", compared_at), lambda: tuned_raters(project, labels.version))
    untested = project.judge_versions.filter(rater=rater, tested_at=None).first() if tuned else None
    if untested and viewer:
        return Measured(rater, np.full_like(judge.labels, ABSENT), tuned, untested)

    def on_usable_items() -> Ints:
        usable = labels.items.in_test if tuned else untaught(labels, list(project.judge_versions.filter(rater=rater)))
        return judge.labels if usable.all() else np.where(usable, judge.labels, ABSENT)

    said = labels.shelf.get(("measured", rater, tuned), on_usable_items)
    if untested or not compared_at:
        tried = said != ABSENT
        if labels.ratings.per_item[tried].any() or (labels.reference()[tried] >= 0).any():
            note_comparison([labels.version])
            if untested:
                allow_look(untested, viewer)
    return Measured(rater, said, tuned)


def untaught(labels: Labels, judges: list[JudgeVersion]) -> Bools:
    """The items in no group that these judges' examples come from."""
    keys = {key for judge in judges for key in taught_keys(judge, labels.version)}
    if not keys:
        return np.ones(len(labels.items.ids), dtype=np.bool_)
    return ~labels.items.matching(frozenset(keys), taught_groups(judges[0].project, keys))


@dataclass(frozen=True)
class Exposure:
    """How much the test items have been used. Each judge that is tried on them makes a lucky pass likelier."""

    judges: int
    tuned: int
    unsealed: bool

    def __str__(self) -> str:
        which = f", {self.tuned} of them tuned" if self.tuned else ""
        seal = "They have been unsealed" if self.unsealed else "They are still sealed"
        judges = f"{counted(self.judges, 'judge')} {'has' if self.judges == 1 else 'have'}"
        return f"{judges} been scored on the test items{which}. {seal}."


def exposure(project: Project) -> Exposure:
    """Each version counts as a judge. One that is held has not been scored."""
    shelf, criteria = Shelf.of_labels(project.pk), scored_criteria(project)
    judges = project.raters.filter(kind=Rater.Kind.JUDGE).order_by("pk")
    tested = dict(judges.values_list("pk", "judge_version__tested_at"))
    shelf = shelf.within("exposure", as_of=(*tested, *((x.pk, x.criterion.first_compared_at) for x in criteria)))

    def on_test_items() -> set[int]:
        versions = list(CriterionVersion.objects.filter(criterion__project=project).values_list("pk", flat=True))
        on_test = Exists(project.items.filter(pk=OuterRef("item"), split=Item.Split.TEST))
        labels = Annotation.objects.filter(on_test, version__in=versions, counts=True)
        return {judge for judge in tested if labels.filter(rater=judge).exists()}

    tuned = shelf.get("tuned", lambda: {pk for version in criteria for pk in tuned_raters(project, version)})
    scored = {pk for pk in shelf.get("scored", on_test_items) if tested[pk] or pk not in tuned}
    return Exposure(len(scored), len(scored & tuned), bool(project.unsealed_at))
