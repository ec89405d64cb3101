"""What must hold for every statistic at once."""

from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from benchmarks.simulated import as_ratings, guessers
from metrics.stats.alpha import alpha, raw_agreement
from metrics.stats.classification import classify, majority
from metrics.stats.comparison import compare
from metrics.stats.contests import Contests
from metrics.stats.correction import post_strata, prediction_powered, rogan_gladen, stratified
from metrics.stats.data import ABSENT, FAILED, Estimate
from metrics.stats.fleiss import fleiss_and_gwet
from metrics.stats.kappa import cohen_kappa, kappa_grid
from metrics.stats.ranking import bradley_terry
from metrics.stats.raters import Circumstances, diagnose, halos, on_gold
from metrics.stats.verdict import decide

KINDS = ["nominal", "ordinal", "interval", "sets"]


def everything(matrix, second_criterion, judges, lengths, times, groups, *, kind, values, rng, first=0):
    """Every statistic, with the rows in a random order. Those about one person are about the `first`."""
    ratings = as_ratings(matrix, kind, values, groups)
    order = rng.permutation(len(ratings.item))
    ratings = replace(ratings, item=ratings.item[order], rater=ratings.rater[order], level=ratings.level[order])
    reference, contests, (judge, rival) = majority(ratings), Contests(ratings), judges
    sampled, human, said = reference >= 0, (reference > 0) * 1.0, judge > 0
    strata = post_strata(0 * judge, verdict=np.clip(judge, -1, 1), level=judge, sampled=sampled)
    verdict = decide(contests, judge, epsilon=0.2, least=10 if len(groups) < 30 else 30)
    known = Circumstances(length=lengths, seconds=times[ratings.item])
    pairs = (
        replace(ratings, level=ratings.level % 3),
        replace(known, pairwise=True, swapped=(lengths > 0)[ratings.item] * 1),
    )
    return {
        "alpha": alpha(ratings),
        "raw": raw_agreement(ratings),
        "fleiss": fleiss_and_gwet(ratings, ratings.scale.weighting),
        "kappa": cohen_kappa(ratings.of(first), judge, scale=ratings.scale, groups=groups),
        "grid": np.sort(kappa_grid(ratings, most=9).kappa, axis=None).tolist(),
        "classes": classify(ratings, reference=reference, judge=judge, passing=[1, 2]),
        "verdict": replace(verdict, annotators=verdict.annotators.get(first), lacking=verdict.lacking.get(first)),
        "comparison": compare(contests, judge, rival, reference=reference, passing=[1, 2]),
        "stratified": stratified(human, strata, sampled=sampled, groups=groups),
        "powered": prediction_powered(human, said * 1.0, sampled=sampled, groups=groups),
        "by class": rogan_gladen(human, said, sampled=sampled, groups=groups),
        "ranking": bradley_terry(np.maximum(judge, 0), np.maximum(rival, 0), human, groups),
        "habits": diagnose(ratings, known).get(first),
        "pairs": diagnose(*pairs).get(first) if kind == "nominal" else None,
        "halo": halos([ratings, as_ratings(second_criterion, kind, values, groups)]).get(first),
        "gold": on_gold(ratings.item, ratings.rater, ratings.level == 0, groups).get(first),
    }


def leaves(result, path=""):
    """Each estimate and each plain value in a result, by its path."""
    if is_dataclass(result):
        if isinstance(result, Estimate):
            yield path, result
        result = {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, dict | list | tuple):
        for key, part in result.items() if isinstance(result, dict) else enumerate(result):
            yield from leaves(part, f"{path}/{key}")
    else:
        yield path, result


def study(rng, *, raters, items, skill, gaps, groups):
    matrix, judges = np.split(guessers(rng, raters=raters + 2, items=items, levels=3, skill=skill, gaps=gaps), [raters])
    judges = np.where(judges < 0, rng.choice([FAILED, ABSENT], judges.shape), judges)
    second = guessers(rng, raters=raters, items=items, levels=3, skill=skill)
    return [matrix, second, judges, rng.normal(size=items), rng.random(items) * 9000, rng.integers(groups, size=items)]


def plain(result):
    return {path: value for path, value in leaves(result) if not isinstance(value, Estimate)}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("groups", [40, 10**4])
def test_the_order_of_rows_items_and_raters_changes_nothing(kind, groups):
    rng = np.random.default_rng(0)
    data, items = study(rng, raters=4, items=90, skill=0.8, gaps=0.15, groups=groups), rng.permutation(90)
    moved = [data[0][::-1], data[1][::-1], *data[2:5], groups - data[5]]
    expected = plain(everything(*data, kind=kind, values=(1, 2, 3), rng=rng))
    found = everything(*(x[..., items] for x in moved), kind=kind, values=(1, 2, 3), rng=rng, first=3)
    assert len(expected) > 300
    assert plain(found) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("kind", ["ordinal", "interval"])
def test_rescaling_changes_only_the_figures_that_are_in_the_scales_units(kind):
    rng = np.random.default_rng(1)
    data = study(rng, raters=4, items=90, skill=0.8, gaps=0.15, groups=60)
    whole, tenths = (plain(everything(*data, kind=kind, values=x, rng=rng)) for x in [(1, 2, 5), (-2.9, -2.8, -2.5)])
    in_units = ("absolute", "signed", "severity", "length", "drift", "sitting")
    for path, value in whole.items():
        scaled = (
            value is not None
            and any(word in path for word in in_units)
            and path.endswith(("/value", "/low", "/high", "/first", "/second"))
        )
        assert tenths[path] == pytest.approx(value / 10 if scaled else value, abs=1e-7), path


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(80))
def test_no_input_gives_nan_a_crash_or_an_interval_without_width(seed):
    rng = np.random.default_rng(seed)
    items, skill, gaps = rng.choice([1, 2, 3, 6, 12, 35]), rng.choice([0, 0.9, 1]), rng.choice([0, 0, 0.3, 0.8, 1])
    data = study(rng, raters=rng.integers(1, 5), items=items, skill=skill, gaps=gaps, groups=rng.choice([1, 15, 1000]))
    for part in np.flatnonzero(rng.random(5) < 0.25):  # One level, one length or one time throughout.
        data[part] = np.minimum(data[part], 0)
    for path, found in leaves(everything(*data, kind=KINDS[seed % 4], values=(0, 1, 3), rng=rng)):
        if isinstance(found, float):
            assert np.isfinite(found), path
        elif isinstance(found, Estimate) and found.low is None:
            assert found.reason, path
        elif isinstance(found, Estimate):
            assert found.low <= found.value <= found.high, path
            assert found.width > 1e-9, path
