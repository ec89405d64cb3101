"""Judges in a chain, cheapest first. What none of them settles goes to people."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from django.db import transaction

from annotation.models import CriterionVersion, Item, Round, User
from annotation.rounds.drawing import Draw
from annotation.rounds.opening import Terms, open_round, unused_name
from judges.methods.judgement import Judgement, Scorer
from judges.models import Call, JudgeVersion, Route
from judges.versions.queries import criteria_of
from judges.versions.schema import CascadeSpec

FAILED = "It failed."
SPLIT = "Its replicates differ."
FLIPPED = "The winner changed with the order."
NOT_FINAL = "Its level does not settle an item."


@dataclass(frozen=True)
class Step:
    name: str
    scorer: Scorer
    replications: int
    settles: set[int] | None  # None for any level


def cascade_scorer(steps: Sequence[Step], criterion: CriterionVersion) -> Scorer:
    """An item that is left keeps the last level that a stage gave, so that hard items are measured too."""

    def score(item: Item, sample: str) -> Judgement:
        calls: tuple[Call, ...] = ()
        doubts, guess, said = list[str](), None, ""
        for stage, step in enumerate(steps):
            tries = [step.scorer(item, str(replicate)) for replicate in range(1, step.replications + 1)]
            calls += tuple(call for each in tries for call in each.calls)
            found = _combined(tries, criterion)
            if not (doubt := _doubt(tries, step)):
                return Judgement(found.level, f"{step.name}: {found.rationale}", calls, route=(stage, doubts))
            doubts.append(doubt)
            if found.level is not None or guess is None:
                guess, said = found.level, f"{step.name}: {found.rationale}"
        return Judgement(guess, f"Left to people. {doubts[-1]} {said}", calls, route=(None, doubts))

    return score


def _combined(tries: list[Judgement], criterion: CriterionVersion) -> Judgement:
    """The replicate that stands for all, by the rule for any judge's."""
    levels = [each.level for each in tries if each.level is not None]
    level = None
    if 2 * len(levels) >= len(tries):
        level = median_low(levels) if criterion.ordered else Counter(levels).most_common(1)[0][0]
    return next(each for each in tries if each.level == level)


def _doubt(tries: list[Judgement], step: Step) -> str:
    levels = {each.level for each in tries}
    if any(each.inconsistent for each in tries):
        return FLIPPED
    if None in levels:
        return FAILED
    if len(levels) > 1:
        return SPLIT
    return tries[0].doubt or ("" if step.settles is None or levels <= step.settles else NOT_FINAL)


@transaction.atomic
def send_to_review(judge: JudgeVersion, spec: CascadeSpec, actor: User | None) -> Round | None:
    """Open a review round of what the cascade has left, and that no version of it has sent to people before."""
    [criterion] = criteria_of(judge)
    lineage = Route.objects.filter(label__rater__judge_version__name=judge.name, label__version__pool=criterion.pool)
    sent = lineage.filter(review__isnull=False).values("label__item")
    left = lineage.filter(label__rater=judge.rater_id, label__counts=True, stage=None).exclude(label__item__in=sent)
    items = list(left.order_by("?").values_list("label__item", flat=True))
    if not items or not spec.reviewers:
        return None
    review = open_round(
        project=judge.project,
        name=unused_name(judge.project, f"Review for {judge.name}"),
        draw=Draw(items, {"method": "cascade"}),
        terms=Terms(purpose=Round.Purpose.REVIEW, overlap=spec.reviewers, criteria=[criterion.key]),
        actor=actor,
    )
    left.update(review=review)
    return review
