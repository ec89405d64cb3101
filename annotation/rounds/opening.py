"""Opening a round: its terms, and the checks that it can be finished on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation.bulk import insert_rows
from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import check_ready_to_rate
from annotation.models import Batch, CriterionVersion, Project, Round, RoundItem, Seat, User
from annotation.projects.access import labellers
from annotation.projects.writing import lock, log
from annotation.rounds.checks import gold_for_checks
from annotation.rounds.drawing import Draw
from annotation.rounds.seats import take_seat
from annotation.rubrics.queries import current_criteria
from annotation.rulings.queries import gold_answers
from annotation.text import storable

MAX_OVERLAP = 100
EVERYONE = 30_000
DEFAULT_OVERLAP = 3


@dataclass(frozen=True)
class Terms:
    """`Round` says what each means."""

    purpose: str = Round.Purpose.GOLD
    overlap: int = DEFAULT_OVERLAP
    share: int = 100
    policy: str = Round.Policy.LEAD
    people: Collection[User] = ()  # none for all annotators, and any who join later
    criteria: Collection[str] = ()  # their keys, or none for the whole rubric
    one_at_a_time: bool = False
    needs_rationale: bool = False
    requires: Round | None = None
    pass_mark: int = 80
    check_every: int = 0
    repeats: Round | None = None


@transaction.atomic
def open_round(*, project: Project, name: str, draw: Draw, terms: Terms, actor: User | None) -> Round:
    lock(project)
    name, criteria = storable(name.strip()), _criteria(project, terms)
    if not 0 < len(name) <= 120:
        raise Refusal("A round needs a name of at most 120 characters.")
    if project.rounds.filter(batch__name=name).exists():
        raise Refusal(f"A round named {quoted(name)} already exists.")
    check_ready_to_rate(project, criteria)
    _check_terms(project, terms)
    calibration = terms.purpose == Round.Purpose.CALIBRATION
    passes = [version.criterion_id for version in criteria] if terms.one_at_a_time else [None]
    # The shared items are spread evenly over the draw, whose order is random.
    shared = [index * terms.share % 100 < terms.share for index in range(len(draw.items))]
    wanted = [EVERYONE if calibration else terms.overlap if is_shared else 1 for is_shared in shared]
    if draw.overlaps:
        wanted = [min(draw.overlaps[item], terms.overlap) for item in draw.items]
    opened = project.rounds.create(
        **{key: value for key, value in vars(terms).items() if key not in ("people", "criteria")},
        batch=project.batches.create(kind=Batch.Kind.ROUND, name=name),
        draw=draw.record,
        criteria=[version.criterion_id for version in criteria] if terms.criteria or terms.one_at_a_time else [],
        for_all=not terms.people,
        size=len(draw.items),
        needed=0 if calibration else sum(wanted) * len(passes),
    )
    rows = (
        (opened.pk, criterion, *row) for criterion in passes for row in zip(draw.items, wanted, shared, strict=True)
    )
    insert_rows(RoundItem, ("round_id", "criterion_id", "item_id", "free", "shared"), rows)
    seats = [take_seat(opened, person) for person in terms.people or labellers(project, with_leads=False)]
    if terms.check_every and not _can_check(opened, seats, criteria):
        raise Refusal(
            "Hidden checks need gold answers on items that are in no open round and that these people have never met, "
            "or they would know them. Grade some fresh items first."
        )
    log(project, actor, "round", f"Opened the round {name}: {counted(opened.size, 'item')}.")
    return opened


def unused_name(project: Project, stem: str, *, numbered: bool = True) -> str:
    taken = set(project.rounds.values_list("batch__name", flat=True))
    names = (f"{stem} {n}" if numbered else f"{stem} ({n})" if n > 1 else stem for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _can_check(round: Round, seats: Sequence[Seat], criteria: Sequence[CriterionVersion]) -> bool:
    return any(seat.checks_planned for seat in seats) if seats else gold_for_checks(round, criteria).exists()


def _criteria(project: Project, terms: Terms) -> Sequence[CriterionVersion]:
    criteria = current_criteria(project)
    keys = [version.key for version in criteria]
    if unknown := [key for key in terms.criteria if key not in keys]:
        raise Refusal(f"{quoted(unknown[0])} is not a criterion of the rubric, which has: {', '.join(keys)}.")
    return [version for version in criteria if version.key in (terms.criteria or keys)]


def _check_terms(project: Project, terms: Terms) -> None:
    if not 1 <= terms.overlap <= MAX_OVERLAP:
        raise Refusal(f"The overlap is the number of people who label each item: from 1 to {MAX_OVERLAP}.")
    if not (1 <= terms.share <= 100 and 1 <= terms.pass_mark <= 100):
        raise Refusal("The share of items and the pass mark are percentages, from 1 to 100.")
    if terms.check_every and not 2 <= terms.check_every <= 1000:
        raise Refusal("A hidden check can come once in every 2 to 1,000 items.")
    if terms.check_every and terms.one_at_a_time:
        raise Refusal("With one criterion at a time, a hidden check would be the item that comes only once. Drop one.")
    if terms.policy != Round.Policy.LEAD and terms.overlap < 2:
        raise Refusal("With one person per item nobody can disagree, so leave disagreements to a lead.")
    if terms.policy != Round.Policy.LEAD and terms.purpose != Round.Purpose.GOLD:
        raise Refusal("A majority becomes the item's reference, so only a gold-set round can let one stand.")
    if outsiders := set(terms.people) - set(labellers(project)):
        raise Refusal(f"{outsiders.pop()} is neither an annotator nor a lead of this project.")
    fewest = terms.overlap + (terms.policy == Round.Policy.ANOTHER)
    if 0 < len(terms.people) < fewest:
        raise Refusal(f"These terms take {fewest} people to finish, and you chose {len(terms.people)}.")
    if terms.requires and not gold_answers(terms.requires.entries.values("item")):
        raise Refusal(f"{terms.requires.name} has no pre-graded item, so nobody can reach a pass mark in it.")
