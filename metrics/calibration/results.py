"""What a calibration round showed: who said what on each item, and how far each person is from the gold answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from django.db.models import Q

from annotation.items.presentation import Part, present
from annotation.items.queries import shown_fields
from annotation.labelling.sheet import Sheet
from annotation.labels.viewing import note_seen, view_labels
from annotation.models import Annotation, Comment, CriterionVersion, Item, Rater, Round, Ruling, User
from annotation.rounds.calibration import earlier_votes, items_of
from annotation.rulings.queries import gold_answers
from metrics.rounds.agreement import versions_used
from metrics.stats.data import Estimate
from metrics.stats.intervals import mean_share


@dataclass(frozen=True)
class Vote:
    label: Annotation
    is_mine: bool
    before: str  # their answer in the vote before, if it was another


@dataclass(frozen=True)
class Camp:
    """Those who gave one answer."""

    answer: str
    anchor: str
    is_gold: bool
    votes: list[Vote]


@dataclass(frozen=True)
class Outcome:
    """On one item and criterion."""

    version: CriterionVersion
    gold: Ruling | None
    camps: list[Camp]
    labels: list[Annotation]
    mine: Annotation | None

    @property
    def is_split(self) -> bool:
        return len(self.camps) > 1 and not self.version.is_note

    @property
    def i_miss_gold(self) -> bool:
        return bool(self.mine and self.gold and self.mine.level != self.gold.level)

    @property
    def i_am_outvoted(self) -> bool:
        if not self.mine:
            return False
        others = Counter(label.level for label in self.labels if label != self.mine)
        return others[self.mine.level] < max(others.values(), default=0)


@dataclass(frozen=True)
class Discussion:
    item: Item
    parts: list[Part]
    outcomes: list[Outcome]
    comments: list[Comment]

    @property
    def is_split(self) -> bool:
        return any(outcome.is_split for outcome in self.outcomes)


@dataclass(frozen=True)
class Drift:
    rater: Rater
    right: int
    match: Estimate
    leans: dict[CriterionVersion, float | None]  # the mean number of levels above the gold answer, on ordered scales


def discussions(round: Round, viewer: User) -> list[Discussion]:
    project, ids, versions = round.project, items_of(round), versions_used(round)
    which = Q(batch__in=[round.batch_id, *([round.repeats.batch_id] if round.repeats else [])], replaced=False)
    labels = view_labels(project=project, items=ids, viewer=viewer, with_judges=False, which=which)
    gold, items, fields = gold_answers(ids), project.items.in_bulk(ids), shown_fields(project)
    note_seen(viewer, {item for item, _ in gold})
    comments = defaultdict(list)
    for comment in (
        Comment.objects.filter(round__in=[*earlier_votes(round), round]).select_related("author").order_by("pk")
    ):
        comments[comment.item_id].append(comment)
    pair = Sheet(versions).pair
    return [
        Discussion(
            items[item],
            present(items[item], fields, pair=pair, named=True),
            [_outcome(round, x, labels[item, x.pool], gold.get((item, x.pool)), viewer) for x in versions],
            comments[item],
        )
        for item in ids
    ]


def drifts(round: Round, found: list[Discussion]) -> list[Drift]:
    graded: dict[Rater, list[tuple[Outcome, Annotation, int]]] = defaultdict(list)
    for outcome in (outcome for discussion in found for outcome in discussion.outcomes):
        if outcome.gold and outcome.gold.level is not None:
            for label in outcome.labels:
                if label.standing == round.standing:
                    graded[label.rater].append((outcome, label, outcome.gold.level))
    ordered = [outcome.version for outcome in found[0].outcomes if outcome.version.ordered]
    result = []
    for rater, answers in sorted(graded.items(), key=lambda entry: entry[0].name):
        right = np.array([label.level == gold for _, label, gold in answers])
        steps = defaultdict(list)
        for outcome, label, gold in answers:
            if label.level is not None:
                steps[outcome.version].append(label.level - gold)
        match = mean_share(right, np.unique([x.item_id for _, x, _ in answers], return_inverse=True)[1], if_empty="")
        result.append(
            Drift(rater, int(right.sum()), match, {x: fmean(steps[x]) if steps[x] else None for x in ordered})
        )
    return result


def _outcome(
    round: Round, version: CriterionVersion, labels: list[Annotation], gold: Ruling | None, viewer: User
) -> Outcome:
    now = [label for label in labels if label.batch_id == round.batch_id]
    before = {label.rater_id: label for label in labels if label.batch_id != round.batch_id}
    answers = {label.level for label in now} | ({gold.level} if gold else set())
    camps = []
    for answer in sorted(answers, key=lambda level: (level is None, level)):
        votes = []
        for label in (label for label in now if label.level == answer):
            earlier = before.get(label.rater_id, label)
            votes.append(
                Vote(label, label.rater.user_id == viewer.pk, earlier.answer if earlier.level != answer else "")
            )
        words = votes[0].label.answer if answer is None else version.in_words(answer)
        anchor = "" if answer is None or version.is_multi else version.levels[answer].anchor
        camps.append(Camp(words, anchor, bool(gold and gold.level == answer), votes))
    return Outcome(version, gold, camps, now, next((x for x in now if x.rater.user_id == viewer.pk), None))
