"""Every diagnostic for a project's people, with the p-values adjusted as one family."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import IntegerField
from django.db.models.functions import Cast

from annotation.models import Annotation, Batch, CriterionVersion, Project, Rater, Standing
from annotation.rubrics.queries import current_criteria, pooled
from annotation.rulings.queries import standing_rulings
from metrics.fetching import Milliseconds, fetch_ids, fetch_ints
from metrics.items import log_lengths
from metrics.labels import Labels, shelf_of
from metrics.loading import load_labels, peoples_rows
from metrics.stats.data import Bools, Effect, Estimate, Floats, Ratings, distinct_rows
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
    lengths, found = log_lengths(project, loaded[0].items, sorted(fields)), _gold(project, loaded)

    def habits() -> list[Finding]:
        found, ordered = [], []
        for labels, ratings in zip(loaded, by_id, strict=True):
            rows = np.isin(ratings.rater, kept)
            ratings = ratings if rows.all() else ratings.where(rows)
            ordered += [ratings] * ratings.scale.ordered
            for person, own in diagnose(ratings, _circumstances(project, labels, rows, lengths, answer_field)).items():
                found += [
                    Finding(people[person], check, labels.version, x, None, own.changed_after.get(check, 0), own.circle)
                    for check, x in own.effects.items()
                ]
        return found + [Finding(people[person], "halo", None, effect) for person, effect in halos(ordered).items()]

    found += shelf_of(loaded).get(("habits", answer_field), habits)
    adjusted = adjust([finding.effect for finding in found], benjamini_yekutieli)
    items = max(int(np.count_nonzero(labels.ratings.per_item)) for labels in loaded)
    return [replace(finding, effect=effect) for finding, effect in zip(found, adjusted, strict=True)], items


def _by_rater_id(labels: Labels) -> Ratings:
    return replace(
        labels.ratings, rater=np.array([person.pk for person in labels.people], dtype=np.int64)[labels.ratings.rater]
    )


def _circumstances(
    project: Project, labels: Labels, kept: Bools, lengths: dict[str, Floats], answer_field: str
) -> Circumstances:
    """Times and sides are known only for labels that were given here. A file's have the time of its import."""
    pair, rounds = labels.version.compare, fetch_ids(project.batches.filter(kind=Batch.Kind.ROUND))
    length = lengths[pair[0]] - lengths[pair[1]] if pair else lengths.get(answer_field)
    if not np.isin(np.r_[labels.batches, labels.abstentions[:, 1]], rounds).any():
        return Circumstances(bool(pair), length)
    given = peoples_rows(project, labels).filter(batch__in=rounds.tolist())
    item, rater, swapped, at = fetch_ints(
        given, "item", "rater", Cast("swapped", IntegerField()), Milliseconds("created_at")
    ).T
    place = labels.places(item, rater)[kept]
    return Circumstances(bool(pair), length, np.append(at / 1000, np.nan)[place], np.append(swapped, -1)[place])


def _gold(project: Project, loaded: list[Labels]) -> list[Finding]:
    """On hidden checks and first calibration votes. The labels behind a ruling cannot test their authors."""
    versions, items = [labels.version for labels in loaded], loaded[0].items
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
    cells, cell = distinct_rows(keys[:, :2])
    groups = items.groups[items.ids.searchsorted(cells[:, 0])]
    found, people = on_gold(cell, keys[:, 2], np.array(list(first.values())), groups), project.raters.in_bulk()
    return [Finding(people[person], "gold", None, gap, accuracy) for person, (accuracy, gap) in found.items()]
