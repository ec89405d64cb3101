"""One criterion's headline figures, from a pack's labels.

Alpha and kappa come from other people's code. The reference, and a judge's one label, are worked out afresh here.
"""

import warnings
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from statistics import median_low
from typing import Any, NamedTuple

import krippendorff
import numpy as np
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix

from annotation.rubrics.levels import NO_OPTION
from metrics.stats.alpha import alpha
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, FAILED, Ints, Ratings, Scale
from metrics.stats.verdict import decide

MOST_CELLS = 10_000_000  # `krippendorff` holds 24 bytes for each item and each pair of levels.
SKLEARN, OURS = "scikit-learn", "Anchorline's own code"

Json = dict[str, Any]


class Check(NamedTuple):
    what: str
    reported: Any
    found: Any
    by: str = ""


def _ints() -> "array[int]":
    return array("i")


@dataclass
class Said:
    """Items go by their place in the pack, and labels by theirs in `words`. One is empty where there is no level."""

    people: dict[str, "array[int]"] = field(default_factory=lambda: defaultdict(_ints))  # item, label, item, label, …
    judges: dict[str, "array[int]"] = field(default_factory=lambda: defaultdict(_ints))  # item, replicate, label, …
    measured: dict[str, "array[int]"] = field(default_factory=lambda: defaultdict(_ints))
    abstained: "array[int]" = field(default_factory=_ints)
    examples: "array[int]" = field(default_factory=_ints)  # the items that the rubric gives away
    ruled: dict[int, str] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)

    def add(self, item: int, rater: str, kind: str, label: str, state: str, replicate: int) -> None:
        word = self.words.setdefault(label, len(self.words))
        if kind == "judge":
            self.judges[rater].extend((item, replicate, word))
        else:
            self.people[rater].extend((item, word))
            if state == "not_applicable":
                self.abstained.append(item)


def checks(said: Said, criterion: Json, reported: Json, groups: Ints, in_test: Ints, epsilon: float) -> Iterator[Check]:
    scale, level = _scale(criterion, {*said.words, *said.ruled.values()} - {""})
    levels = np.array([level[word] if word else FAILED for word in said.words], dtype=np.int64)
    names, humans = sorted(said.people), reported["humans"]
    ratings = _ratings([said.people[name] for name in names], levels, scale, groups)
    counts = np.zeros((len(groups), scale.size), dtype=np.int64)
    np.add.at(counts, (ratings.item, ratings.level), 1)

    yield Check("people and items", [humans["raters"], humans["items"]], [len(names), int(counts.any(axis=1).sum())])
    totals = humans["level_counts"].values(), counts.sum(axis=0).tolist()
    yield Check("labels at each level", list(filter(None, totals[0])), list(filter(None, totals[1])))
    yield Check("alpha", humans["alpha"]["value"], *_alpha(counts, ratings))
    for pair in humans["pairs"]:
        first, second = (ratings.of(names.index(name)) for name in pair["raters"])
        yield from _kappas(" and ".join(pair["raters"]), pair, first, second, scale)

    voters = counts.sum(axis=1) + np.bincount(np.asarray(said.abstained), minlength=len(groups))
    reference = np.where(2 * counts.max(axis=1) > voters, counts.argmax(axis=1), ABSENT)
    reference[list(said.ruled)] = [level.get(label, ABSENT) for label in said.ruled.values()]
    # The report leaves out a judge's labels on the groups of the rubric's examples, if its prompt held them.
    fair = ~np.isin(groups, groups[np.asarray(said.examples)])
    for name, figures in reported["judges"].items():
        own, measured = _judges_labels(said.judges[name], levels, ratings), np.asarray(said.measured[name])
        labels = np.full(len(groups), ABSENT)
        labels[measured] = own[measured]
        counted = figures["scored"] + figures["failed"] + figures["not_applicable"]
        least, most = int((own[fair] != ABSENT).sum()), int((own != ABSENT).sum())
        yield Check(f"items that {name} labelled", counted, min(max(counted, least), most))
        yield Check(
            f"of those, items that may count for {name} once people label them",
            len(measured),
            int((labels != ABSENT).sum()),
        )
        if figures["tuning"] == "tuned":
            on_test = bool(in_test[measured].all()) and np.array_equal(
                labels[fair], np.where(in_test, own, ABSENT)[fair]
            )
            yield Check(f"{name} is tuned, and measured on all its test items and no others:", True, on_test)
        yield from _judge(name, figures, ratings, reference, labels, epsilon)


def _ratings(people: Sequence["array[int]"], levels: Ints, scale: Scale, groups: Ints) -> Ratings:
    item, word = np.concatenate([_ints(), *people]).reshape(-1, 2).T
    rater = np.repeat(np.arange(len(people)), [len(said) // 2 for said in people])
    scored = levels[word] != FAILED
    return Ratings(scale, item[scored].astype(np.int64), rater[scored], levels[word[scored]], groups)


def _judges_labels(said: "array[int]", levels: Ints, ratings: Ratings) -> Ints:
    item, replicate, word = np.asarray(said).reshape(-1, 3).T
    order, labels = np.lexsort((replicate, item)), np.full(len(ratings.groups), ABSENT)
    for at, replicates in groupby(zip(item[order], levels[word[order]], strict=True), key=itemgetter(0)):
        labels[at] = _one_label([level for _, level in replicates], ratings.scale)
    return labels


def _scale(criterion: Json, used: set[str]) -> tuple[Scale, dict[str, int]]:
    """With the level that each label stands for."""
    declared = {label: position for position, label in enumerate(criterion["levels"])}
    if criterion["scale"] != "multi":
        return Scale(criterion["scale"].replace("pairwise", "nominal"), tuple(criterion["values"])), declared
    masks = {x: 0 if x == NO_OPTION else sum(1 << declared[y] for y in x.split("; ")) for x in used | declared.keys()}
    places = {mask: place for place, mask in enumerate(sorted(masks.values()))}
    return Scale("sets", tuple(places)), {label: places[mask] for label, mask in masks.items()}


def _alpha(counts: Ints, ratings: Ratings) -> tuple[float | None, str]:
    shared, scale = counts[counts.sum(axis=1) > 1], ratings.scale
    used = np.flatnonzero(shared.sum(axis=0))
    if len(used) < 2:
        return None, ""
    if len(shared) * len(used) ** 2 > MOST_CELLS:
        return alpha(ratings).value, f"{OURS}: it is too large for krippendorff"
    measurement: Any = _masi if scale.kind == "sets" else scale.kind
    values = np.array(scale.values)[used]
    found = krippendorff.alpha(value_counts=shared[:, used], value_domain=values, level_of_measurement=measurement)
    return float(found), "krippendorff"


def _masi(first: Any, second: Any, **others: Any) -> Any:
    def distance(a: int, b: int) -> float:
        if a == b:
            return 0.0
        return 1 - (a & b).bit_count() / (a | b).bit_count() * (2 / 3 if a & b in (a, b) else 1 / 3)

    return np.vectorize(lambda a, b: distance(int(a), int(b)))(first, second)


def _kappas(whose: str, reported: Json, first: Ints, second: Ints, scale: Scale) -> Iterator[Check]:
    """scikit-learn weights levels by their places, so its weights are ours only where the values are evenly spaced."""
    both, steps = (first >= 0) & (second >= 0), np.diff(scale.values)
    weighted = {"quadratic_kappa": "quadratic"} if scale.ordered and np.allclose(steps, steps[0]) else {}
    for key, weights in ({"kappa": None} | weighted).items():
        found = None
        if len(np.union1d(first[both], second[both])) > 1:
            found = float(cohen_kappa_score(first[both], second[both], labels=range(scale.size), weights=weights))
        yield Check(f"{key.replace('_', ' ')} of {whose}", reported[key]["value"], found, SKLEARN)


def _one_label(replicates: list[int], scale: Scale) -> int:
    scored = [level for level in replicates if level != FAILED]
    if 2 * len(scored) < len(replicates):
        return FAILED
    return median_low(scored) if scale.ordered else Counter(scored).most_common(1)[0][0]


def _judge(
    name: str, reported: Json, ratings: Ratings, reference: Ints, labels: Ints, epsilon: float
) -> Iterator[Check]:
    both, levels = (reference >= 0) & (labels != ABSENT), list(range(ratings.scale.size))
    truth, given = reference[both], labels[both]
    accuracy = float(accuracy_score(truth, given)) if len(truth) else None
    yield Check(f"accuracy of {name}", reported["accuracy"]["value"], accuracy, SKLEARN)
    if len(truth) and ratings.scale.kind != "sets":
        with warnings.catch_warnings(action="ignore"):  # It warns where only one level was used.
            table = confusion_matrix(truth, given, labels=[*levels, FAILED])[:-1].tolist()
        yield Check(f"confusion table of {name}", reported["confusion"], table, SKLEARN)
    yield from _kappas(name, reported, reference, labels, ratings.scale)
    verdict, test = decide(Contests(ratings), labels, epsilon=epsilon), reported["alt_test"]
    yield Check(f"advantage probability of {name}", test["advantage_probability"], verdict.advantage.value, OURS)
    yield Check(f"winning rate of {name}", test["winning_rate"], verdict.outcome and verdict.outcome.winning_rate, OURS)
    yield Check(
        f"{name} can stand in:", reported["verdict"] == "can_stand_in", verdict.conclusion == "can_stand_in", OURS
    )
