"""Bradley-Terry strengths of systems, from pairwise comparisons."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from metrics.stats.bootstrap import bootstrap
from metrics.stats.data import Estimate, Floats, Ints, distinct_rows

DRAWS = 1000


def bradley_terry(
    first: Ints, second: Ints, won: Floats, groups: Ints, weights: Floats | None = None
) -> list[dict[int, Estimate]]:
    """Log strengths centred on 0, strongest first, for each set of systems that comparisons link.

    Each entry is one comparison of two systems; `won` is the first one's share of it, so a tie is a half.
    `weights` undo an uneven sample, and only their ratios matter.
    Each system gets half a win and half a loss against an average one, which keeps an unbeaten system finite.
    """
    weights = np.ones(len(won)) if weights is None else weights
    first, second, won, groups, weights = (x[first != second] for x in (first, second, won, groups, weights))
    if not len(won):
        return []
    size = int(max(first.max(), second.max())) + 1
    met = csr_array((np.ones(len(won)), (first, second)), shape=(size, size))
    _, league = connected_components(met, directed=False)
    leagues = [league[first] == each for each in np.unique(league[first])]
    return sorted((_rank(first[x], second[x], won[x], groups[x], weights[x]) for x in leagues), key=len, reverse=True)


def _rank(first: Ints, second: Ints, won: Floats, groups: Ints, weights: Floats) -> dict[int, Estimate]:
    systems = np.union1d(first, second)
    size, games = (
        len(systems),
        np.column_stack([systems.searchsorted(first), systems.searchsorted(second), won, weights / weights.mean()]),
    )
    rows, pattern = distinct_rows(games)
    a, b, index = rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64), np.arange(len(rows))
    cells = np.r_[a * size + b, b * size + a], np.r_[index, index]
    to_wins = csr_array((np.r_[rows[:, 2], 1 - rows[:, 2]] * np.tile(rows[:, 3], 2), cells), shape=(size**2, len(rows)))

    def statistic(weights: Floats) -> list[Floats]:
        wins = (to_wins @ weights[:, : len(rows)].T).T.reshape(-1, size, size)
        return list(log_strengths(wins, weights[:, len(rows) :].reshape(-1, 2, size)).T)

    shapes = np.full(2 * size, 0.5)
    found = bootstrap(
        statistic,
        pattern,
        groups,
        shapes=shapes,
        if_undefined="no fit",
        penalised=True,
        width=size**2,
        draws=DRAWS,
    )
    played = np.bincount(games[:, :2].astype(np.int64).ravel()).tolist()
    ranked = [Estimate(x.value, x.low, x.high, n, x.reason) for x, n in zip(found, played, strict=True)]
    return dict(sorted(zip(systems.tolist(), ranked, strict=True), key=lambda pair: -(pair[1].value or 0)))


def log_strengths(wins: Floats, against_average: Floats) -> Floats:
    """The fit to each table of `wins` (row over column), given each system's wins and losses against strength 1."""
    size, games = wins.shape[1], wins + wins.swapaxes(1, 2)
    won, extra = wins.sum(axis=2) + against_average[:, 0], against_average.sum(axis=1)
    strength, moving = np.zeros(won.shape), np.arange(len(won))
    for _ in range(100):  # Newton's method, with steps of at most 1, on the tables that have not settled.
        now = strength[moving]
        chance, odds = expit(now[:, :, None] - now[:, None, :]), expit(now)
        slope = won[moving] - (games[moving] * chance).sum(axis=2) - extra[moving] * odds
        curve = games[moving] * chance * (1 - chance)
        diagonal = curve.sum(axis=2) + extra[moving] * odds * (1 - odds) + 1e-6
        step = np.linalg.solve(diagonal[:, :, None] * np.eye(size) - curve, slope[:, :, None])[:, :, 0]
        strength[moving] += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        moving = moving[np.ptp(step, axis=1) > 1e-10]
        if not len(moving):
            break
    centred: Floats = strength - strength.mean(axis=1, keepdims=True)
    return centred
