"""Agreement between two raters: Cohen's kappa."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from metrics.stats.data import ONE_LEVEL, Estimate, Floats, Ints, Ratings, Scale, Weighting
from metrics.stats.table import Table


@dataclass(frozen=True)
class Kappa:
    plain: Estimate
    linear: Estimate | None = None  # on ordered scales only
    quadratic: Estimate | None = None

    @property
    def fitting(self) -> Estimate:
        """Quadratic weights on an ordered scale, else none."""
        return self.quadratic or self.plain


@dataclass(frozen=True)
class KappaGrid:
    """Each of `raters` against each other. `kappa` fits the scale, and means nothing where it is not `defined`."""

    raters: Ints
    shared: Ints
    kappa: Floats
    defined: np.ndarray


def cohen_kappa(first: Ints, second: Ints, *, scale: Scale, groups: Ints) -> Kappa:
    """Kappa between two raters, given one label per item from each. It uses the items to which both gave a level."""
    both = (first >= 0) & (second >= 0)
    table = Table(first[both], second[both], scale=scale, groups=groups[both])
    weightings: list[Weighting] = ["plain", "linear", "quadratic"] if scale.ordered else ["plain"]
    distances = [scale.distance(weighting) for weighting in weightings]

    def statistic(weights: Floats) -> list[Floats]:
        margins = table.margins(weights)
        return [kappa_from(weights @ apart[table.row, table.column], *margins, apart) for apart in distances]

    return Kappa(*table.estimate(statistic, figures=len(distances), if_undefined=ONE_LEVEL))


def kappa_with_peers(ratings: Ratings, person: int) -> Estimate:
    """One person against each of the others, in a single table, by the weights that fit the scale."""
    own = ratings.of(person)
    peers = ratings.where((ratings.rater != person) & (own[ratings.item] >= 0))
    kappa = cohen_kappa(own[peers.item], peers.level, scale=ratings.scale, groups=ratings.groups[peers.item])
    return replace(kappa.fitting, n=int(np.count_nonzero(peers.per_item)))


def kappa_from(disagreement: Floats, rows: Floats, columns: Floats, distance: Floats) -> Floats:
    """Kappa from the summed distance between two raters, and each one's count of each level (the last axis)."""
    kappa: Floats = 1 - disagreement * rows.sum(axis=-1) / ((rows @ distance) * columns).sum(axis=-1)
    return kappa


def kappa_grid(ratings: Ratings, *, most: int) -> KappaGrid:
    """Kappa, without intervals, between all of the `most` raters who gave the most ratings."""
    scale, size = ratings.scale, ratings.scale.size
    raters = busiest(ratings.rater, most=most)
    count, kept = len(raters), np.isin(ratings.rater, raters)
    row = raters.searchsorted(ratings.rater[kept]) * size + ratings.level[kept]
    chose = csr_array((np.ones(len(row)), (row, ratings.item[kept])), shape=(count * size, len(ratings.groups)))
    cells = (chose @ chose.T).tocoo()
    (first, own), (second, other) = np.divmod(cells.row, size), np.divmod(cells.col, size)
    pair, distance = first.astype(np.int64) * count + second, scale.distance("quadratic" if scale.ordered else "plain")
    margins = np.bincount(pair * size + own, cells.data, count**2 * size).reshape(count, count, size).astype(np.float64)
    apart = np.bincount(pair, cells.data * distance[own, other], count**2).reshape(count, count).astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        kappa = kappa_from(apart, margins, margins.swapaxes(0, 1), distance)
    defined = np.isfinite(kappa) & ~np.eye(count, dtype=np.bool_)
    return KappaGrid(raters, margins.sum(axis=2).astype(np.int64), np.where(defined, kappa, 0), defined)


def pairwise_kappas(ratings: Ratings, *, most: int) -> tuple[dict[tuple[int, int], Kappa], int]:
    """Kappa for the `most` pairs of people who share the most items, and the number of pairs who share any."""
    if not ratings.item.size:
        return {}, 0
    levels = csr_array((ratings.level + 1, (ratings.rater, ratings.item)))
    rated = (levels > 0).astype(np.int32)
    shared = (rated @ rated.T).tocoo()
    row, column, count = (x[shared.row < shared.col] for x in (shared.row, shared.col, shared.data))
    kappas, groups = {}, ratings.groups[: levels.shape[1]]
    for index in np.lexsort((column, row, -count))[:most]:
        pair = int(row[index]), int(column[index])
        first, second = levels[list(pair)].toarray() - 1
        kappas[pair] = cohen_kappa(first, second, scale=ratings.scale, groups=groups)
    return kappas, len(count)


def busiest(rater: Ints, *, most: int) -> Ints:
    """The `most` raters who occur most often, in rising order of their numbers."""
    given = np.bincount(rater)
    return np.sort(np.argsort(-given, kind="stable")[: min(most, np.count_nonzero(given))])
