"""Which labels a run has to get."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.items.queries import items_with_text
from annotation.labels.counting import counting_labels, of_items
from annotation.models import Annotation, CriterionVersion, Item, Project, Rater, Ruling
from annotation.rubrics.queries import pooled
from judges.models import Call, JudgeVersion, Run
from judges.versions.actions import is_outdated
from judges.versions.queries import criteria_of
from judges.versions.tuned import tuned_raters

PAGE = 200


@dataclass(frozen=True)
class Wanted:
    item: Item
    criterion: CriterionVersion
    replicate: int
    replaces: int | None  # the id of an earlier failure


def items_in(project: Project, scope: str) -> QuerySet[Item]:
    items = items_with_text(project)
    if scope == Run.Scope.ALL:
        return items
    labels = Annotation.objects.filter(item=OuterRef("pk"), counts=True, rater__kind=Rater.Kind.HUMAN)
    items = items.filter(Exists(labels) | Exists(Ruling.objects.filter(item=OuterRef("pk"), stands=True)))
    return items if scope in (Run.Scope.LABELLED, Run.Scope.VERDICT) else items.filter(split=scope)


def on_test_only(judge: JudgeVersion, scope: str) -> list[CriterionVersion]:
    """The criteria on which a run leaves out all but the test items of `items_in`."""
    criteria = criteria_of(judge) if scope == Run.Scope.VERDICT else []
    return [criterion for criterion in criteria if judge.rater_id in tuned_raters(judge.project, criterion)]


def count_wanted(judge: JudgeVersion, scope: str, *, retry_failed: bool) -> int:
    items = items_in(judge.project, scope)
    wanted = labels_to_get(judge, items, retry_failed=retry_failed)
    if tuned := on_test_only(judge, scope):
        on_test = labels_to_get(judge, items.filter(split=Item.Split.TEST), retry_failed=retry_failed)
        wanted |= {criterion: on_test[criterion] for criterion in tuned}
    return sum(wanted.values())


def labels_to_get(
    judge: JudgeVersion, items: QuerySet[Item], *, retry_failed: bool = False
) -> dict[CriterionVersion, int]:
    criteria, each = criteria_of(judge), items.count() * judge.replications
    if is_outdated(judge) or not _labels(judge, criteria).exists():
        return dict.fromkeys(criteria, each)
    settled = of_items(counting_labels(criteria, rater=judge.rater_id).filter(_settled(retry_failed)), items)
    have, wordings = dict(settled.values_list("version").annotate(n=Count("*"))), list(pooled(criteria))
    return {x: each - sum(have.get(y.pk, 0) for y in wordings if y.pool == x.pool) for x in criteria}


def still_wanted(
    run: Run,
    judge: JudgeVersion,
    criteria: list[CriterionVersion],
    items: QuerySet[Item],
    prepare: Callable[[list[Item]], None],
) -> Iterator[Wanted]:
    """In the order of the items' ids, a page at a time. `prepare` gets the items of each page that lack a label."""
    labels = _labels(judge, criteria).annotate(settled=_settled(run.retry_failed) | Q(batch=run.batch_id))
    after, tuned = 0, on_test_only(judge, run.scope)
    while page := list(items.filter(pk__gt=after).order_by("pk")[:PAGE]):
        after, wanted = page[-1].pk, []
        rows = labels.filter(item__in=[item.pk for item in page])
        have = {row[:3]: row[3:] for row in rows.values_list("item", "version__pool", "replicate", "pk", "settled")}
        for item, version, replicate in product(page, criteria, range(1, judge.replications + 1)):
            earlier, settled = have.get((item.pk, version.pool, replicate), (None, False))
            if not settled and (item.split == Item.Split.TEST or version not in tuned):
                wanted.append(Wanted(item, version, replicate, earlier))
        prepare(list(dict.fromkeys(each.item for each in wanted)))
        yield from wanted


def _labels(judge: JudgeVersion, criteria: list[CriterionVersion]) -> QuerySet[Annotation]:
    return Annotation.objects.filter(version__in=pooled(criteria), rater=judge.rater_id, counts=True)


def _settled(retry_failed: bool) -> Q:
    """A call that got no reply is always worth another try. Any other failure would most likely be paid for again."""
    scored = Q(state=Annotation.State.SCORED)
    unanswered = Call.objects.filter(labels=OuterRef("pk"), outcome=Call.Outcome.NO_REPLY)
    return scored if retry_failed else scored | ~Q(Exists(unanswered))
