"""The Alt-Test over all of a judge's criteria: adjusted as one family, and pooled."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotation.models import CriterionVersion, Project, Rater, User
from annotation.rubrics.queries import current_criteria
from metrics.loading import load_labels
from metrics.measured import measured
from metrics.stats.alt_test import AltTest, Annotator, Outcome, jointly
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, Estimate, Ints, Ratings
from metrics.stats.verdict import Conclusion, best_constant


@dataclass(frozen=True)
class Across:
    rater: Rater
    joint: list[tuple[CriterionVersion, Outcome, bool]]  # and whether a constant judge passes on that criterion
    pooled: Outcome  # with each item and criterion as one instance
    conclusion: Conclusion  # the pooled result, after the checks of a verdict
    advantage: Estimate
    annotators: dict[str, Annotator]

    @property
    def passed_jointly(self) -> int:
        return sum(outcome.passed for _, outcome, _ in self.joint)


def across_criteria(project: Project, viewer: User | None, epsilon: float | None = None) -> tuple[list[Across], int]:
    """The judges that can be tested on two criteria or more, best first, and the most items that people labelled."""
    loaded, epsilon = load_labels(project, current_criteria(project)), project.epsilon if epsilon is None else epsilon
    names = sorted({person.name for labels in loaded for person in labels.people})
    by_judge: dict[Rater, list[tuple[CriterionVersion, Contests, Ints]]] = defaultdict(list)
    for labels in loaded if len(loaded) > 1 else []:
        own, number = labels.ratings, np.array([names.index(person.name) for person in labels.people], dtype=np.int64)
        contests = Contests(Ratings(own.scale, own.item, number[own.rater], own.level, own.groups))
        for judge in labels.judges:
            by_judge[judge.rater].append((labels.version, contests, measured(project, labels, judge, viewer).labels))
    found = [each for rater, parts in by_judge.items() if (each := _across(rater, parts, names, epsilon))]
    items = max(int(np.count_nonzero(labels.ratings.per_item)) for labels in loaded)
    return sorted(found, key=lambda each: -(each.advantage.value or 0)), items


def _across(
    rater: Rater, parts: list[tuple[CriterionVersion, Contests, Ints]], names: list[str], epsilon: float
) -> Across | None:
    tests = [AltTest([contests], [said]) for _, contests, said in parts]
    parts = [part for part, test in zip(parts, tests, strict=True) if len(test.tested) >= 2]
    if len(parts) < 2:
        return None
    versions, contests, said = zip(*parts, strict=True)
    joint = jointly([test.p_values(epsilon) for test in tests if len(test.tested) >= 2])
    pooled = AltTest(contests, said)
    best = [best_constant(each, x, epsilon) for _, each, x in parts]
    constants = [np.where(x == ABSENT, ABSENT, constant.level) for x, constant in zip(said, best, strict=True)]
    checks = [pooled.outcome(epsilon), pooled.outcome(epsilon, exact=True), pooled.clustered(epsilon)]
    conclusion: Conclusion = "can_stand_in" if all(check.passed for check in checks if check) else "not_proven"
    if pooled.outcome(epsilon).passed and AltTest(contests, constants).outcome(epsilon).passed:
        conclusion = "uninformative"
    annotators = {names[person]: row for person, row in pooled.annotators(epsilon).items()}
    return Across(
        rater,
        list(zip(versions, joint, [constant.passed for constant in best], strict=True)),
        pooled.outcome(epsilon),
        conclusion,
        pooled.advantage(),
        annotators,
    )
