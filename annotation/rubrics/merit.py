"""Which levels are the better ones, and how near one answer is to another."""

from statistics import mean

from annotation.models import CriterionVersion


def merits(criterion: CriterionVersion) -> list[int] | None:
    """For each level, its place from the worst (0) to the best. None where the rubric does not say.

    An ordered scale rises towards its passing levels and away from its fatal ones, and otherwise as it is listed.
    """
    levels = criterion.levels
    signs = [level.passes - level.fatal for level in levels]
    if criterion.ordered:
        middle = mean(range(len(levels)))
        falls = sum(sign * (place - middle) for place, sign in enumerate(signs)) < 0
        return list(range(len(levels)))[:: -1 if falls else 1]
    if criterion.compare or criterion.is_multi or len(set(signs)) == 1:
        return None
    return [sorted(set(signs)).index(sign) for sign in signs]


def closeness(criterion: CriterionVersion, said: int | None, right: int) -> float:
    """From 0 to 1. On an ordered scale a near miss earns a part. A failure earns nothing."""
    if said is None or not criterion.ordered:
        return float(said == right)
    values = criterion.values
    return 1 - abs(values[said] - values[right]) / (max(values) - min(values))
