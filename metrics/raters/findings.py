"""Every diagnostic for a project's people, with the p-values adjusted as one family."""

from dataclasses import dataclass, replace

import numpy as np

from annotation.models import Annotation, Batch, CriterionVersion, Project, Rater, Standing
from annotation.rubrics.queries import current_criteria, pooled
from annotation.rulings.queries import standing_rulings
from metrics.item_fields import log_lengths
from metrics.labels import Items, Labels, load_labels
from metrics.stats.data import Effect, Estimate, Floats, Ratings
from metrics.stats.kappa import busiest
from metrics.stats.raters import Check, Circumstances, diagnose, halos, on_gold
from metrics.stats.significance import LEVEL, adjust, benjamini_yekutieli

MOST_PEOPLE = 300


@dataclass(frozen=True)
class Finding:
    person: Rater
    check: Check
    version: CriterionVersion | None  # None for a check that spans the criteria
    effect: Effect
    accuracy: Estimate | None = None  # on gold
    changed_after: int = 0
    circle: int = 0

    @property
    def detected(self) -> bool:
        return self.effect.p_value is not None and self.effect.p_value <= LEVEL


def findings(project: Project, answer_field: str) -> tuple[list[Finding], int]:
    """What was found of the busiest people, and the most items that people labelled on a criterion."""
    loaded = load_labels(project, current_criteria(project), with_judges=False)
    people = {person.pk: person for labels in loaded for person in labels.people}
    by_id = [_by_rater_id(labels) for labels in loaded]
    kept = busiest(np.concatenate([ratings.rater for ratings in by_id]), most=MOST_PEOPLE)
    fields = {name for labels in loaded for name in labels.version.compare or [answer_field] if name}
    lengths = log_lengths(project, loaded[0].items, sorted(fields))
    found = _gold(project, [labels.version for labels in loaded], loaded[0].items)
    for labels, ratings in zip(loaded, by_id, strict=True):
        rows = np.isin(ratings.rater, kept)
        known = _circumstances(labels, rows, lengths, answer_field)
        for person, diagnosis in diagnose(ratings.where(rows), known).items():
            found += [
                Finding(
                    people[person],
                    check,
                    labels.version,
                    effect,
                    None,
                    diagnosis.changed_after.get(check, 0),
                    diagnosis.circle,
                )
                for check, effect in diagnosis.effects.items()
            ]
    ordered = [ratings.where(np.isin(ratings.rater, kept)) for ratings in by_id if ratings.scale.ordered]
    found += [Finding(people[person], "halo", None, effect) for person, effect in halos(ordered).items()]
    adjusted = adjust([finding.effect for finding in found], benjamini_yekutieli)
    items = max(int(np.count_nonzero(ratings.per_item)) for ratings in by_id)
    return [replace(finding, effect=effect) for finding, effect in zip(found, adjusted, strict=True)], items


def _by_rater_id(labels: Labels) -> Ratings:
    return replace(
        labels.ratings, rater=np.array([person.pk for person in labels.people], dtype=np.int64)[labels.ratings.rater]
    )


def _circumstances(labels: Labels, kept: np.ndarray, lengths: dict[str, Floats], answer_field: str) -> Circumstances:
    """Times and sides are known only for labels that were given here. A file's have the time of its import."""
    given = labels.stored().filter(batch__kind=Batch.Kind.ROUND).values_list("item", "rater", "swapped", "created_at")
    rows = np.fromiter(
        (x for *row, at in given.iterator(5000) for x in (*row, at.timestamp())), dtype=np.float64
    ).reshape(-1, 4)
    item, rater, swapped = rows[:, :3].astype(np.int64).T
    place, pair = labels.places(item, rater)[kept], labels.version.compare
    length = lengths[pair[0]] - lengths[pair[1]] if pair else lengths.get(answer_field)
    if not len(rows):
        return Circumstances(bool(pair), length)
    return Circumstances(bool(pair), length, np.append(rows[:, 3], np.nan)[place], np.append(swapped, -1)[place])


def _gold(project: Project, versions: list[CriterionVersion], items: Items) -> list[Finding]:
    """On hidden checks and first calibration votes. The labels behind a ruling cannot test their authors."""
    rulings = standing_rulings(versions).filter(gold=True)
    gold = {(item, pool): level for item, pool, level in rulings.values_list("item", "version__pool", "level")}
    answers = Annotation.objects.filter(
        version__in=pooled(versions),
        item__in=rulings.values("item"),
        standing__in=[Standing.CHECK, Standing.CALIBRATION],
        replaced=False,
    )
    first: dict[tuple[int, int, int], bool] = {}
    for item, pool, rater, level in answers.order_by("pk").values_list("item", "version__pool", "rater", "level"):
        if (item, pool) in gold:
            first.setdefault((item, pool, rater), level == gold[item, pool])
    if not first:
        return []
    keys = np.array(list(first))
    cells, cell = np.unique(keys[:, :2], axis=0, return_inverse=True)
    groups = items.groups[items.ids.searchsorted(cells[:, 0])]
    found, people = on_gold(cell.ravel(), keys[:, 2], np.array(list(first.values())), groups), project.raters.in_bulk()
    return [Finding(people[person], "gold", None, gap, accuracy) for person, (accuracy, gap) in found.items()]
