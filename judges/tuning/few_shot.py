"""A few examples that cover the levels."""

from collections import defaultdict
from itertools import chain, zip_longest

from judges.sealing import Labelled

MOST = 5
LONG = 4000  # characters; an example is paid for in every call


def choose_examples(train: list[Labelled]) -> list[Labelled]:
    """One of each level before a second of any, and of another group where there is one."""
    by_level, groups = defaultdict(list), set[str]()
    ranked = sorted(
        train, key=lambda x: (not (x.ruled and x.reason), not x.reason, not x.ruled, len(x.item.content) > LONG)
    )
    for each in ranked:
        by_level[each.level].append(each)
    levels = sorted(by_level)
    if len(levels) > MOST:
        levels = [levels[round(place * (len(levels) - 1) / (MOST - 1))] for place in range(MOST)]
    chosen: list[Labelled] = []
    turns = chain.from_iterable(zip_longest(*([level] * len(by_level[level]) for level in levels)))
    for level in [level for level in turns if level is not None][:MOST]:
        left = [each for each in by_level[level] if each not in chosen]
        chosen.append(next((each for each in left if each.item.group not in groups), left[0]))
        groups.add(chosen[-1].item.group)
    return sorted(chosen, key=lambda each: each.level)
