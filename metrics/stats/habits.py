"""Habits of one person, found by setting their scores beside those of their peers on the same items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import exp

import numpy as np

from metrics.stats.data import Bools, Effect, Floats, Ints
from metrics.stats.intervals import jackknife
from metrics.stats.significance import paired_shares

MIN_RATINGS = 20
TOO_FEW = f"needs {MIN_RATINGS} items shared with others"
WEAK_INSTRUMENT = 10


@dataclass(frozen=True)
class Scores:
    """One entry per rating, on items with two or more. `groups` is the group of the rating's item."""

    own: Floats
    peers: Ints  # how many other people scored the item
    peer_mean: Floats
    peer_square: Floats  # the mean of their squared scores
    groups: Ints

    @classmethod
    def of(cls, item: Ints, score: Floats, groups: Ints) -> "Scores":
        peers = np.bincount(item)[item] - 1
        return cls(score, peers, peer_mean(item, score), peer_mean(item, score**2), groups[item])

    def take(self, rows: Ints | Bools) -> "Scores":
        return Scores(self.own[rows], self.peers[rows], self.peer_mean[rows], self.peer_square[rows], self.groups[rows])


def peer_mean(item: Ints, values: Floats) -> Floats:
    """For each rating, the mean of `values` over the other ratings of its item."""
    means: Floats = (np.bincount(item, values)[item] - values) / (np.bincount(item)[item] - 1)
    return means


def gap_to_peers(scores: Scores) -> Effect:
    """The person's mean, less their peers'."""
    if len(scores.own) < MIN_RATINGS:
        return Effect.undefined(TOO_FEW, n=len(scores.own))
    return jackknife(
        lambda means: means[:, 0], (scores.own - scores.peer_mean)[:, None], scores.groups, if_undefined=""
    )


def spread(scores: Scores) -> Effect:
    """The person's standard deviation over a single peer's. Below 1, they keep nearer to the middle.

    This is Pitman and Morgan's comparison, averaged over every choice of peer.
    """
    if len(scores.own) < MIN_RATINGS:
        return Effect.undefined(TOO_FEW, n=len(scores.own))

    def contrast(means: Floats) -> Floats:
        own, peers = np.sqrt(_at_least_zero(means[:, :2] - means[:, 2:] ** 2)).T
        return np.where(peers > 0, (own - peers) / (own + peers), np.nan)

    terms = np.column_stack([scores.own**2, scores.peer_square, scores.own, scores.peer_mean])
    found = jackknife(contrast, terms, scores.groups, if_undefined="the other people used only one level")
    return replace(found, estimate=found.estimate.mapped(lambda x: max(0.0, (1 + x) / max(1 - x, exp(-5)))))


def length_pull(scores: Scores, length: Floats) -> tuple[Effect, bool]:
    """The score that one more unit of `length` earns beyond what the peers give, and whether quality is allowed for.

    Peers are a noisy measure of quality, so regressing on their mean would credit length with some of it. With two
    peers or more, each serves as the instrument for another. With one, this is only the slope of the gap to them.
    """
    several = scores.peers >= 2
    if several.sum() >= max(MIN_RATINGS, len(several) / 2):
        found = _instrumented(scores.take(several), length[several])
        if found:
            return found, True
    if len(length) < MIN_RATINGS:
        return Effect.undefined(TOO_FEW, n=len(length)), False
    return slope(length, scores.own - scores.peer_mean, scores.groups, if_flat="the answers are all as long"), False


def _instrumented(scores: Scores, length: Floats) -> Effect | None:
    x, h, y = length - length.mean(), scores.peer_mean, scores.own
    across = (scores.peers * h**2 - scores.peer_square) / (scores.peers - 1)  # the mean product of two different peers
    terms = np.column_stack([x, h, y, x * x, x * h, across, x * y, h * y])

    def covariances(means: Floats) -> Floats:
        found: Floats = means[:, 3:] - means[:, [0, 0, 1, 0, 1]] * means[:, [0, 1, 1, 2, 2]]
        return found.T

    def pull(means: Floats) -> Floats:
        xx, xh, hh, xy, hy = covariances(means)
        found: Floats = (xy * hh - hy * xh) / (xx * hh - xh**2)
        return found

    xx, xh, hh, _, _ = covariances(terms.mean(axis=0)[None])[:, 0]
    if xx < 1e-12:
        return None
    common, single = hh - xh**2 / xx, scores.peer_square.mean() - h.mean() ** 2 - xh**2 / xx
    if common < 1e-12 or common**2 * (len(x) - 3) <= WEAK_INSTRUMENT * (single**2 - common**2):
        return None
    return jackknife(pull, terms, scores.groups, if_undefined="the answers are all as long")


def slope(x: Floats, y: Floats, groups: Ints, *, if_flat: str, fitted: int = 0) -> Effect:
    def statistic(means: Floats) -> Floats:
        variance = _at_least_zero(means[:, 2] - means[:, 0] ** 2)
        return np.where(variance > 0, (means[:, 3] - means[:, 0] * means[:, 1]) / variance, np.nan)

    x = x - x.mean()
    return jackknife(statistic, np.column_stack([x, y, x * x, x * y]), groups, if_undefined=if_flat, fitted=fitted)


def halo(item: Ints, rows_of: Sequence[Ints], ranks: Floats, groups: Ints) -> list[Effect]:
    """For each person, the mean correlation between their scores on different criteria, less a single peer's.

    `ranks` has a row per person and item and a column per criterion, and `rows_of` lists each person's rows.
    """
    count, per_item = ranks.shape[1], np.bincount(item)
    left, right = np.array([(c, c) for c in range(count)] + list(combinations(range(count), 2))).T
    sums = np.column_stack(
        [
            np.bincount(item, x)
            for x in (*ranks.T, *(ranks[:, a] * ranks[:, b] for a, b in zip(left, right, strict=True)))
        ]
    )

    def correlations(means: Floats) -> Floats:
        covariance = means[:, count:] - means[:, left] * means[:, right]
        deviation = np.sqrt(_at_least_zero(covariance[:, :count]))
        product = deviation[:, left[count:]] * deviation[:, right[count:]]
        return np.where(product > 0, covariance[:, count:] / np.maximum(product, 1e-300), np.nan)

    def gaps(means: Floats) -> Floats:
        own, peers = np.hsplit(means, 2)
        return correlations(own) - correlations(peers)

    def effect(rows: Ints) -> Effect:
        if len(rows) < MIN_RATINGS:
            return Effect.undefined(TOO_FEW, n=len(rows))
        own = np.column_stack([ranks[rows], ranks[rows][:, left] * ranks[rows][:, right]])
        terms = np.hstack([own, (sums[item[rows]] - own) / (per_item[item[rows], None] - 1)])
        varying = np.isfinite(gaps(terms.mean(axis=0)[None])[0])

        def statistic(means: Floats) -> Floats:
            found: Floats = np.nan_to_num(gaps(means)[:, varying]).sum(axis=1) / varying.sum()
            return found

        return jackknife(statistic, terms, groups[item[rows]], if_undefined="no two criteria vary")

    return [effect(rows) for rows in rows_of]


def side_preference(chose: Ints) -> Effect:
    """The share of pairs won by the side shown first (+1), less the share won by the other (−1). Ties are 0.

    The order is drawn at random for each pair, so neither peers nor groups matter.
    """
    if len(chose) < MIN_RATINGS:
        return Effect.undefined(f"needs {MIN_RATINGS} pairs shown in a random order", n=len(chose))
    return paired_shares(int((chose > 0).sum()), int((chose < 0).sum()), len(chose))


def _at_least_zero(variance: Floats) -> Floats:
    """Rounding leaves a trace where there is no variance."""
    return np.where(variance > 1e-12, variance, 0)
