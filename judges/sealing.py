"""The one way in which an item, or what people said of it, gets into the making of a judge.

Examples, rubric examples, memories, optimisers, threshold fits, trials and audits all take their items from here. It
gives out no test item, and none that shares a group with one.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.bulk import chunks
from annotation.errors import Refusal, quoted
from annotation.items.queries import items_with_text
from annotation.kept import Shelf
from annotation.models import Annotation, CriterionVersion, Item, Project, Rater
from annotation.rubrics.levels import Example, Level
from annotation.rubrics.queries import pooled
from annotation.rulings.queries import standing_rulings
from judges.versions import schema

SHORTEST_QUOTATION = 30
MOST_FOR_VALIDATION = 100


@dataclass(frozen=True)
class Labelled:
    item: Item
    level: int  # the ruling, else the strict majority
    ruled: bool
    reason: str  # for that level
    feedback: list[str]  # all that people wrote, each with the level that they gave

    def as_example(self, criterion: CriterionVersion) -> schema.Example:
        return schema.Example(item=self.item.key, label=criterion.in_files(self.level), reason=self.reason)


def teachable(project: Project) -> QuerySet[Item]:
    others = items_with_text(project).exclude(split=Item.Split.TEST)
    beside_test = others.filter(group__in=project.items.filter(split=Item.Split.TEST).values("group"))
    # Hardly a project has any, and to look takes a pass over all. With `exists`, PostgreSQL would make one for each.
    if Shelf.of_items(project.pk).get("beside a test item", beside_test.count):
        return others.exclude(pk__in=beside_test.values("pk"))
    return others


def taught_items(project: Project, keys: Collection[str]) -> dict[str, Item]:
    """The items that a judge's configuration names."""
    items = {item.key: item for item in teachable(project).filter(key__in=keys)}
    for key in sorted(set(keys) - items.keys()):
        if items_with_text(project).filter(key=key).exists():
            raise Refusal(f"{quoted(key)} is a test item, or shares a group with one, so no judge may be built on it.")
        raise Refusal(f"The project has no item with the id {quoted(key)} and text to read.")
    return items


def taught_groups(project: Project, keys: Collection[str]) -> QuerySet[Item]:
    """These items, and all that share a group with one."""
    return project.items.filter(group__in=project.items.filter(key__in=keys).values("group"))


def rubric_examples(project: Project, criterion: CriterionVersion) -> list[tuple[Level, Example]]:
    """Those that a judge may see. One that was pasted from a test item names no item, and is found by its text."""
    found = [(level, example) for level in criterion.levels for example in level.examples if not example.people_only]
    if not found:
        return []
    held = items_with_text(project).exclude(pk__in=teachable(project).values("pk"))

    def is_sealed(example: Example) -> bool:
        if example.item:
            return held.filter(key=example.item).exists()
        text = json.dumps(example.text, ensure_ascii=False)[1:-1]
        return len(text) >= SHORTEST_QUOTATION and held.filter(content__contains=text).exists()

    return [(level, example) for level, example in found if not is_sealed(example)]


def references(project: Project, criterion: CriterionVersion, among: Collection[int]) -> dict[int, int]:
    """People's answer, by item id. Teaching may use any ruling, even one that was made with a judge in view."""
    items = list(teachable(project).filter(pk__in=among).values_list("pk", flat=True))
    votes: dict[int, Counter[int | None]] = defaultdict(Counter)
    for item, level in _peoples_labels(criterion).filter(item__in=items).values_list("item", "level"):
        votes[item][level] += 1
    found = {item: x for item, counts in votes.items() for x, count in counts.items() if 2 * count > counts.total()}
    found.update(standing_rulings([criterion]).filter(item__in=items).values_list("item", "level"))
    return {item: level for item, level in found.items() if level is not None}


def labelled(project: Project, criterion: CriterionVersion, split: str, *, most: int) -> list[Labelled]:
    """In an order that is as good as random, and that stays as more are labelled."""
    keys = project.items.filter(is_labelled(criterion), split=split).values_list("pk", "key")
    chosen, levels = list[int](), dict[int, int]()

    def in_order() -> list[int]:
        return [pk for _, pk in sorted((hashlib.sha256(key.encode()).digest(), pk) for pk, key in keys)]

    for some in chunks(Shelf.of_rulings(project.pk).get(("labelled", criterion.pk, split), in_order), 900):
        levels |= references(project, criterion, some)
        if len(chosen := (chosen + [pk for pk in some if pk in levels])[:most]) == most:
            break
    rulings = {x.item_id: x for x in standing_rulings([criterion]).filter(item__in=chosen)}
    written = defaultdict(list)
    # Someone who saw a pair the other way round means the other field by "A".
    labels = _peoples_labels(criterion).filter(item__in=chosen, swapped=False).exclude(rationale="").order_by("pk")
    for pk, given, rationale in labels.exclude(level=None).values_list("item", "level", "rationale"):
        written[pk].append((given or 0, rationale))
    found = []
    for item in sorted(project.items.filter(pk__in=chosen), key=lambda item: chosen.index(item.pk)):
        level, ruling = levels[item.pk], rulings.get(item.pk)
        ruled = [ruling.reason] if ruling and ruling.reason else []
        reasons = ruled + [rationale for given, rationale in written[item.pk] if given == level]
        feedback = [f"The lead ruled {criterion.in_files(level)}: {reason}" for reason in ruled]
        feedback += [f"A rater gave {criterion.in_files(given)}: {text}" for given, text in written[item.pk][:5]]
        found.append(Labelled(item, level, bool(ruling), next(iter(reasons), ""), feedback))
    return found


def validation_items(project: Project, criterion: CriterionVersion) -> list[Labelled]:
    return labelled(project, criterion, Item.Split.VALIDATION, most=MOST_FOR_VALIDATION)


def split_counts(project: Project, criterion: CriterionVersion) -> list[tuple[Any, ...]]:
    """For each split: its name, its groups, its items, and those of them that people have labelled."""
    counts = project.items.values_list("split").annotate(
        g=Count("group", distinct=True), i=Count("pk"), n=Count("pk", filter=is_labelled(criterion))
    )
    found = Shelf.of_rulings(project.pk).get(("splits", criterion.pk), lambda: {row[0]: row[1:] for row in counts})
    return [(split.value, *found.get(split, (0, 0, 0))) for split in Item.Split]


def is_labelled(criterion: CriterionVersion) -> Q:
    """For a query of items."""
    rulings = standing_rulings([criterion]).filter(item=OuterRef("pk"))
    return Exists(_peoples_labels(criterion).filter(item=OuterRef("pk"))) | Exists(rulings)


def _peoples_labels(criterion: CriterionVersion) -> QuerySet[Annotation]:
    return Annotation.objects.filter(version__in=pooled([criterion]), counts=True, rater__kind=Rater.Kind.HUMAN)
