"""Which items a round gets, with a record of how they were chosen. What a sample can show depends on that.

A record has a `method` (random, stratified, filter, hand, relabel, cascade or calibration) and, where chance had a
part, the `population`, the `seed`, any `split` or `filter`, and whether items of earlier rounds could be drawn `again`.
A stratified one adds what it is stratified `by` (a `field`, or a `judge` and a `criterion`), whether the strata are
`equal` in size, and each of the `strata` with its population and the number drawn.
"""

import random
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.bulk import chunks
from annotation.errors import Refusal, counted, quoted
from annotation.files.rows import as_text
from annotation.items.queries import items_with_text
from annotation.items.search import ItemFilter, find_items
from annotation.models import Assignment, Item, Project, Round, RoundItem

MOST_STRATA = 100
NO_VALUE = "(none)"


@dataclass(frozen=True)
class Draw:
    items: list[int]
    record: dict[str, Any]
    overlaps: Mapping[int, int] | None = None  # for each item, where they do not all take the round's


@dataclass(frozen=True)
class Strata:
    by: dict[str, str]
    of_item: Mapping[int, str]
    equal: bool = False  # or else in proportion


def undrawn_items(project: Project) -> QuerySet[Item]:
    """Those that no gold-set round has, and that no calibration round has made known.

    A closed round gives up what nobody answered.
    """
    entries = RoundItem.objects.filter(round__project=project).exclude(round__purpose=Round.Purpose.REVIEW)
    answered = Exists(Assignment.objects.filter(entry=OuterRef("pk"), state=Assignment.State.DONE))
    taken = entries.filter(~Q(round__state=Round.State.CLOSED) | answered)
    return items_with_text(project).exclude(pk__in=taken.values("item"))


def draw_at_random(
    project: Project,
    size: int,
    *,
    where: ItemFilter | None = None,
    strata: Strata | None = None,
    again: bool = False,
    seed: int | None = None,
) -> Draw:
    where, seed = where or ItemFilter(), secrets.randbits(32) if seed is None else seed
    among = items_with_text(project) if again else undrawn_items(project)
    population = list(find_items(project, among, where, with_metadata=True))
    conditions = {name: value for name, value in asdict(where).items() if value and name != "split"}
    if not items_with_text(project).exists():
        raise Refusal("There is no item text for a rater to read. Import items first.")
    if not 1 <= size <= len(population):
        which = " and ".join(["meet the conditions"] * (where != ItemFilter()) + ["are in no round"] * (not again))
        raise Refusal(
            f"Cannot draw {counted(size, 'item')}: the project has {len(population):,}{which and f' that {which}'}."
        )
    method, rng = "stratified" if strata else "filter" if conditions else "random", random.Random(seed)
    record = {"method": method, "population": len(population), "seed": seed, "again": again}
    record |= {name: value for name, value in [("split", where.split), ("filter", conditions)] if value}
    if strata is None:
        return Draw(rng.sample(population, size), record)
    members = defaultdict(list)
    for item in population:
        members[strata.of_item.get(item) or NO_VALUE].append(item)
    if len(members) > min(size, MOST_STRATA):
        limit = f"at most {MOST_STRATA}, and no more than the items to draw"
        raise Refusal(f"The items fall into {len(members):,} strata, and there can be {limit}.")
    shares = _allot(size, {name: len(items) for name, items in sorted(members.items())}, equal=strata.equal)
    drawn = [item for name, share in shares.items() for item in rng.sample(members[name], share)]
    rng.shuffle(drawn)
    sizes = {name: {"population": len(members[name]), "drawn": share} for name, share in shares.items()}
    return Draw(drawn, record | {"by": strata.by, "equal": strata.equal, "strata": sizes})


def by_field(project: Project, name: str, *, equal: bool) -> Strata:
    if not project.fields.filter(name=name).exists():
        raise Refusal(f"The items have no field named {quoted(name)}.")
    values = {item.pk: as_text(item.values.get(name))[:200] for item in project.items.iterator(1000)}
    return Strata({"field": name}, values, equal)


def draw_by_hand(project: Project, keys: Sequence[str]) -> Draw:
    keys, found = list(dict.fromkeys(keys)), dict[str, int]()
    for chunk in chunks(keys, 900):
        found.update(items_with_text(project).filter(key__in=chunk).values_list("key", "pk"))
    if missing := [key for key in keys if key not in found]:
        raise Refusal(f"The project has no item with the id {quoted(missing[0])} and text to read.")
    if not keys:
        raise Refusal("Give the id of at least one item.")
    return Draw(random.sample(list(found.values()), len(found)), {"method": "hand"})


def describe(record: Mapping[str, Any], *, with_metadata: bool) -> str:
    """In words. A filter or a stratum may give metadata away."""
    fixed = {
        "hand": "Picked by hand",
        "relabel": "Labelled before the rubric changed, each again by as many people as it had",
        "cascade": "Left unsettled by a cascade of judges",
        "calibration": "Chosen for calibration",
    }
    if record["method"] in fixed:
        return fixed[record["method"]]
    words = f"Drawn at random from {record['population']:,}"
    if "split" in record:
        words += f" in the {record['split']} split"
    if "filter" in record:
        conditions = ", ".join(f"{name} {quoted(value)}" for name, value in record["filter"].items())
        words += " that meet a filter" + f" ({conditions})" * with_metadata
    if by := record.get("by"):
        field = f"the field {by.get('field')}" if with_metadata else "a field"
        source = field if "field" in by else f"the verdict of {by['judge']} on {by['criterion']}"
        words += f", stratified by {source}, {'equally' if record['equal'] else 'in proportion'}"
    return f"{words} (seed {record['seed']})"


def _allot(size: int, populations: dict[str, int], *, equal: bool) -> dict[str, int]:
    """Every stratum gets one item. Each further one goes to the stratum that is furthest behind its due."""
    shares = dict.fromkeys(populations, 1)
    for _ in range(size - len(shares)):
        unfilled = (name for name in shares if shares[name] < populations[name])
        shares[min(unfilled, key=lambda name: (shares[name] + 0.5) / (1 if equal else populations[name]))] += 1
    return shares
