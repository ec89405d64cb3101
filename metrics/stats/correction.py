"""A rate over all items, from a judge's labels on all of them and people's on a sample.

Arrays have one entry per item. `human` runs from 0 to 1, and is read only where an item is `sampled`.
"""

from dataclasses import dataclass

import numpy as np

from metrics.stats.bootstrap import SEED, from_draws
from metrics.stats.data import Bools, Estimate, Floats, Ints, distinct
from metrics.stats.intervals import FEW_GROUPS, Z, design_effect, too_few_groups

DRAWS = 10_000
NO_SAMPLE = "people have labelled none of these items"
ENOUGH_FOR_A_STRATUM = 5


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate  # `n` counts the sampled items
    saved: int | None = None  # how many more items a random sample would need to be as precise without the judge


def post_strata(design: Ints, *, verdict: Ints, level: Ints, sampled: Bools) -> Ints:
    """Each stratum of the `design`, divided by the judge's verdict and level as far as the sample allows."""

    def crossed(outer: Ints, inner: Ints) -> Ints:
        return distinct(outer * (np.ptp(inner) + 1) + inner - inner.min())[1]

    def merged(fine: Ints, coarse: Ints, least: int) -> Ints:
        """A stratum with too few labels joins the best labelled one of its coarser stratum."""
        labels, parent = np.bincount(fine, sampled), np.zeros(fine.max() + 1, dtype=np.int64)
        parent[fine] = coarse
        order = np.argsort(labels, kind="stable")
        best = dict(zip(parent[order].tolist(), order.tolist(), strict=True))
        return distinct(
            np.where(labels < least, [best[each] for each in parent.tolist()], np.arange(len(labels)))[fine]
        )[1]

    by_verdict = crossed(design, verdict)
    return merged(merged(crossed(by_verdict, level), by_verdict, ENOUGH_FOR_A_STRATUM), design, 1)


def stratified(human: Floats, strata: Ints, *, sampled: Bools, groups: Ints) -> Corrected:
    """The people's rate in each stratum, weighted by the stratum's share of all items.

    It needs a sample that is random within each stratum.
    """
    n, strata = int(sampled.sum()), distinct(strata)[1]
    if n == 0:
        return Corrected(Estimate.undefined(NO_SAMPLE))
    sizes, own, seen = np.bincount(strata), strata[sampled], human[sampled]
    labels = np.bincount(own, minlength=len(sizes))
    if not labels.all():
        return Corrected(Estimate.undefined("people have labelled nothing yet in one of the strata or splits", n=n))
    rates, shares = np.bincount(own, seen) / labels, sizes / len(strata)
    value = min(1.0, float(shares @ rates))
    if too_few_groups(groups[sampled]):
        return Corrected(Estimate(value, None, None, n, FEW_GROUPS))

    within = design_effect((seen - rates[own]) * (shares / labels)[own], groups[sampled])
    between = design_effect(rates[strata] - value, groups)
    prior = 1 / max(2, len(sizes))  # Jeffreys' half for two strata, and no more in all for many.
    passes, fails = rates * labels / within + prior, (1 - rates) * labels / within + prior
    rng = np.random.default_rng(SEED)
    order = np.lexsort((fails, passes, sizes))  # The draws must not depend on how the strata are numbered.
    drawn = rng.dirichlet(sizes[order] / between + prior, DRAWS) * rng.beta(
        passes[order], fails[order], (DRAWS, len(order))
    )

    means = passes / (passes + fails)
    centre = shares @ means
    variance = shares**2 @ (means * (1 - means) / (passes + fails + 1)) + shares @ (
        means - centre
    ) ** 2 * between / len(strata)
    alone = design_effect(seen - seen.mean(), groups[sampled]) * (
        centre * (1 - centre) / variance - 1 - 2 * prior * len(sizes)
    )
    saved = int(np.clip(np.rint(alone - n), 0, len(strata) - n)) if len(sizes) > 1 else 0
    return Corrected(from_draws(value, drawn.sum(axis=1), n=n), saved)


def prediction_powered(human: Floats, judge: Floats, *, sampled: Bools, groups: Ints) -> Estimate:
    """PPI++ (Angelopoulos, Duchi and Zrnic, 2023) for a mean score. It needs a simple random sample."""
    seen, said, rest = human[sampled], judge[sampled], judge[~sampled]
    n = len(seen)
    if n == 0:
        return Estimate.undefined(NO_SAMPLE)
    weight, value, variance = 0.0, float(seen.mean()), 0.0
    if len(rest) and np.ptp(judge) > 0:
        covariance = (seen - value) @ (said - said.mean()) / n
        weight = float(np.clip(covariance / ((1 + n / len(rest)) * judge.var(ddof=1)), 0, 1))
        value += weight * float(rest.mean() - said.mean())
        variance = weight**2 * rest.var() / len(rest) * design_effect(rest - rest.mean(), groups[~sampled])
    value, residuals = min(1.0, max(0.0, value)), seen - weight * said
    if too_few_groups(groups[sampled]):
        return Estimate(value, None, None, n, FEW_GROUPS)
    if np.ptp(seen) < 1e-12:  # The formula would see no uncertainty at all.
        return stratified(human, np.zeros(len(human), dtype=np.int64), sampled=sampled, groups=groups).estimate
    variance += residuals.var() / n * design_effect(residuals - residuals.mean(), groups[sampled])
    reach = Z * float(np.sqrt(variance))
    return Estimate(value, max(0.0, value - reach), min(1.0, value + reach), n)


def rogan_gladen(human: Floats, judge: Bools, *, sampled: Bools, groups: Ints) -> Estimate:
    """The judge's rate on the other items, with its TPR and TNR undone. The sample may be chosen by true class."""
    n, right = int(sampled.sum()), judge == (human > 0.5)
    parts = [(judge, ~sampled), (right, sampled & (human > 0.5)), (right, sampled & (human < 0.5))]
    if not all(among.any() for _, among in parts):
        return Estimate.undefined("this needs sampled items on both sides, and items outside the sample", n=n)
    rate, tpr, tnr = (float(hits[among].mean()) for hits, among in parts)
    if tpr + tnr <= 1:
        return Estimate.undefined("the judge does no better than chance on the sample", n=n)
    raw = (rate + tnr - 1) / (tpr + tnr - 1)
    value = min(1.0, max(0.0, raw))
    if too_few_groups(groups[sampled]):
        return Estimate(value, None, None, n, FEW_GROUPS)
    rng, draws = np.random.default_rng(SEED), []
    for (hits, among), share in zip(parts, (rate, tpr, tnr), strict=True):
        count = among.sum() / design_effect(hits[among].astype(np.float64) - share, groups[among])
        draws.append(rng.beta(share * count + 0.5, (1 - share) * count + 0.5, DRAWS))
    skill = draws[1] + draws[2] - 1
    rates = np.clip((draws[0] + draws[2] - 1) / np.maximum(skill, 1e-12), 0, 1)
    low, high = np.quantile(np.where(skill > 0, rates, 0), 0.025), np.quantile(np.where(skill > 0, rates, 1), 0.975)
    if high - low < 1e-12:
        return Estimate.undefined("the judge errs differently on the sample and on the other items", n=n)
    clipped = None if abs(raw - value) < 1e-12 else "clipped to the range from 0 to 1"
    return Estimate(value, min(float(low), value), max(float(high), value), n, clipped)
