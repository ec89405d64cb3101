"""Every diagnostic for every person. Each result maps a rater's number to what was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metrics.stats import habits
from metrics.stats.data import Bools, Effect, Estimate, Floats, Ints, Ratings, distinct, positions
from metrics.stats.drift import drift, fatigue, place_in_sitting
from metrics.stats.habits import MIN_RATINGS, TOO_FEW, Scores
from metrics.stats.intervals import mean_share
from metrics.stats.severity import severity

Check = Literal[
    "gold",
    "severity",
    "spread",
    "halo",
    "length",
    "length_association",
    "side",
    "drift",
    "drift_in_error",
    "sitting",
    "sitting_in_error",
]
IN_TIME: tuple[tuple[Check, Check], ...] = (("drift", "sitting"), ("drift_in_error", "sitting_in_error"))
PAIR_POINTS = np.array([1, -1, 0])  # for the first field, the second, and a tie


@dataclass(frozen=True)
class Circumstances:
    """What else is known about one criterion's ratings."""

    pairwise: bool = False
    length: Floats | None = None  # per item: log2 of the answer's length, or of the first's over the second's
    seconds: Floats | None = None  # per rating: when it was given, or NaN
    swapped: Ints | None = None  # per rating: 1 if the second field was shown first, 0 if not, −1 if unknown


@dataclass
class Diagnosis:
    effects: dict[Check, Effect] = field(default_factory=dict)
    changed_after: dict[Check, int] = field(default_factory=dict)
    circle: int = 0  # Severity compares people of the same circle only.


def diagnose(ratings: Ratings, known: Circumstances) -> dict[int, Diagnosis]:
    """The checks that one criterion allows. Scores are in the units of its levels, and from −1 to 1 for pairs."""
    rows_of = _rows_by_person(ratings.rater)
    found = {person: Diagnosis() for person in rows_of}
    if known.pairwise and known.swapped is not None:
        for person, rows in rows_of.items():
            shown = rows[known.swapped[rows] >= 0]
            chose = PAIR_POINTS[ratings.level[shown]] * (1 - 2 * known.swapped[shown])
            found[person].effects["side"] = habits.side_preference(chose)
    is_shared = ratings.per_item[ratings.item] >= 2
    if not is_shared.any():
        return found
    shared = ratings.where(is_shared)
    gaps = _scoring_habits(shared, known, found) if ratings.scale.ordered or known.pairwise else None
    if known.seconds is not None:
        residuals = np.full((2, len(is_shared)), np.nan)
        if gaps is not None and ratings.scale.ordered:
            residuals[:, is_shared] = gaps, np.abs(gaps)
        else:
            residuals[1, is_shared] = _disagreement(shared)
        for person, rows in rows_of.items():
            timed = rows[np.isfinite(known.seconds[rows])]
            timed = timed[np.argsort(known.seconds[timed], kind="stable")]
            (sitting, place), usable = place_in_sitting(known.seconds[timed]), is_shared[timed]
            sitting, place, timed = sitting[usable], place[usable], timed[usable]
            groups = ratings.groups[ratings.item[timed]]
            for values, (over_time, within) in list(zip(residuals[:, timed], IN_TIME, strict=True))[
                not ratings.scale.ordered :
            ]:
                found[person].effects[over_time], found[person].changed_after[over_time] = drift(values, groups)
                found[person].effects[within] = fatigue(values, sitting, place, groups)
    return found


def _scoring_habits(shared: Ratings, known: Circumstances, found: dict[int, Diagnosis]) -> Floats:
    """Add the checks that need numeric scores. Returns each rating's gap to the peers, with severity taken out."""
    score = (PAIR_POINTS if known.pairwise else np.array(shared.scale.values))[shared.level].astype(np.float64)
    rater = distinct(shared.rater)[1]
    fit = severity(shared.item, rater, score - score.mean(), shared.groups)
    scores = Scores.of(shared.item, score - score.mean() - fit.offsets[rater], shared.groups)
    for place, (person, rows) in enumerate(_rows_by_person(shared.rater).items()):
        own, effects = scores.take(rows), found[person].effects
        if not known.pairwise:
            found[person].circle = int(fit.circle[place])
            effects["severity"] = (
                fit.effects[place] if len(rows) >= MIN_RATINGS else Effect.undefined(TOO_FEW, n=len(rows))
            )
            effects["spread"] = habits.spread(own)
        if known.length is not None:
            pull, for_quality = habits.length_pull(own, known.length[shared.item[rows]])
            effects["length" if for_quality or pull.p_value is None else "length_association"] = pull
    return scores.own - scores.peer_mean


def _disagreement(shared: Ratings) -> Floats:
    """For each rating, its mean distance from the other ratings of its item."""
    (patterns, pattern), scale = shared.patterns, shared.scale
    apart = patterns @ scale.distance("jaccard" if scale.kind == "sets" else "plain")
    mean: Floats = apart[pattern[shared.item], shared.level] / (shared.per_item[shared.item] - 1)
    return mean


def halos(criteria: Sequence[Ratings]) -> dict[int, Effect]:
    """Over ordered criteria that number people and items alike, on the items that a person scored on all of them."""
    criteria = [each for each in criteria if np.count_nonzero(np.bincount(each.level)) > 1]
    if len(criteria) < 2:
        return {}
    groups = criteria[0].groups
    keys = [each.rater * len(groups) + each.item for each in criteria]
    given, place = distinct(np.concatenate(keys))
    complete = given[np.bincount(place) == len(keys)]
    complete = complete[np.bincount(complete % len(groups))[complete % len(groups)] >= 2]
    if not len(complete):
        return {}
    person, item = np.divmod(complete, len(groups))
    rater, columns = distinct(person)[1], []
    for each, key in zip(criteria, keys, strict=True):
        level = each.level[positions(key, complete)]
        given = np.bincount(level)
        ranks = ((given.cumsum() - given / 2) / len(level) - 0.5)[level]
        columns.append(ranks - severity(item, rater, ranks, groups).offsets[rater])
    rows_of = _rows_by_person(person)
    return dict(zip(rows_of, habits.halo(item, list(rows_of.values()), np.column_stack(columns), groups), strict=True))


def on_gold(item: Ints, rater: Ints, right: Bools, groups: Ints) -> dict[int, tuple[Estimate, Effect]]:
    """Each person's accuracy on gold items, and its gap to that of the others who answered the same ones."""
    shared = np.bincount(item)[item] >= 2
    scores, row = Scores.of(item[shared], right[shared].astype(np.float64), groups), shared.cumsum() - 1
    return {
        person: (
            mean_share(right[rows], groups[item[rows]], if_empty=""),
            habits.gap_to_peers(scores.take(row[rows[shared[rows]]])),
        )
        for person, rows in _rows_by_person(rater).items()
    }


def _rows_by_person(rater: Ints) -> dict[int, Ints]:
    given = np.bincount(rater)
    rows = np.split(np.argsort(rater, kind="stable"), given.cumsum()[:-1])
    return {person: rows[person] for person in np.flatnonzero(given).tolist()}
