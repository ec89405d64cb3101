"""A calibration round: pre-grade, score blind, reveal, discuss, vote again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from annotation.errors import Refusal
from annotation.models import Comment, CriterionVersion, Item, Project, Round, User
from annotation.projects.access import labellers
from annotation.projects.writing import lock, log
from annotation.rounds.drawing import Draw
from annotation.rounds.opening import Terms, open_round, unused_name
from annotation.rubrics.queries import current_criteria
from annotation.rulings.actions import last_ruling, record_ruling, set_gold
from annotation.text import storable

MOST_ITEMS = 30
LONGEST_COMMENT = 5000


@dataclass(frozen=True)
class Grade:
    item: Item
    version: CriterionVersion
    level: int | None  # None: not pre-graded
    reason: str = ""
    replaces: int | None = None  # the last ruling that the lead had in view


@transaction.atomic
def open_calibration(
    *, project: Project, name: str, items: Sequence[Item], grades: Sequence[Grade], terms: Terms, actor: User
) -> Round:
    """The grades become gold answers."""
    if not 1 <= len(items) <= MOST_ITEMS:
        raise Refusal(f"A calibration round takes from 1 to {MOST_ITEMS} items, few enough to discuss.")
    lock(project)
    for grade in grades:
        _record(grade, actor)
    draw = Draw([item.pk for item in items], {"method": "calibration"})
    terms = replace(terms, purpose=Round.Purpose.CALIBRATION, overlap=1)
    return open_round(project=project, name=name, draw=draw, terms=terms, actor=actor)


@transaction.atomic
def reveal(*, round: Round, actor: User) -> None:
    """Those who have finished can see everyone's answers, and no longer change their own."""
    lock(round.project)
    if round.is_calibration and Round.objects.filter(pk=round.pk, revealed_at=None).update(revealed_at=timezone.now()):
        log(round.project, actor, "round", f"Revealed the answers in {round.name}.")
    round.refresh_from_db()


@transaction.atomic
def vote_again(*, round: Round, actor: User) -> Round:
    """The same items, for those who finished this vote, under the rubric as it is now."""
    project = round.project
    lock(project)
    if again := project.rounds.filter(repeats=round).first():
        return again
    finished = round.seats.filter(active=True, done__gte=round.screens).values("rater__user")
    people = list(labellers(project).filter(pk__in=finished))
    if not (round.revealed_at and people):
        raise Refusal("A group votes again once someone has finished and the answers have been revealed.")
    votes = earlier_votes(round)
    keys = [version.key for version in current_criteria(project) if version.criterion_id in round.criteria]
    terms = Terms(round.purpose, 1, people=people, criteria=keys, needs_rationale=round.needs_rationale, repeats=round)
    name = unused_name(project, f"{[*votes, round][0].name[:100]}, vote {len(votes) + 2}", numbered=False)
    return open_round(project=project, name=name, draw=Draw(items_of(round), round.draw), terms=terms, actor=actor)


def add_comment(*, round: Round, item: int, text: str, actor: User) -> Comment:
    text = storable(text.replace("\r\n", "\n").strip())
    if not round.revealed_at:
        raise Refusal("The discussion opens when the answers are revealed.")
    if item not in items_of(round):
        raise Refusal("That item is not in this round.")
    if not 0 < len(text) <= LONGEST_COMMENT:
        raise Refusal(f"A comment needs text, of at most {LONGEST_COMMENT:,} characters.")
    last = round.comments.filter(item=item).order_by("pk").last()
    if last and (last.author_id, last.text) == (actor.pk, text):
        return last
    return round.comments.create(item_id=item, author=actor, text=text)


def items_of(round: Round) -> list[int]:
    return list(dict.fromkeys(round.entries.order_by("pk").values_list("item", flat=True)))


def earlier_votes(round: Round) -> list[Round]:
    return [*earlier_votes(round.repeats), round.repeats] if round.repeats else []


def _record(grade: Grade, actor: User) -> None:
    last = last_ruling(grade.item.pk, grade.version)
    if grade.level is None:
        if last and last.gold and last.pk == grade.replaces:
            set_gold(ruling=last, gold=False, actor=actor)
    elif last and (last.level, last.reason) == (grade.level, grade.reason):
        if not last.gold:
            set_gold(ruling=last, gold=True, actor=actor)
    else:
        record_ruling(**vars(grade), gold=True, actor=actor)
