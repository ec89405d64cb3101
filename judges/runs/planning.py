"""Which labels a run has to get."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.items.queries import items_with_text, shown_fields
from annotation.models import Annotation, CriterionVersion, Item
from annotation.rubrics.queries import pooled
from judges.models import Call, JudgeVersion, Run
from judges.versions.queries import criteria_of

PAGE = 200


@dataclass(frozen=True)
class Wanted:
    item: Item
    criterion: CriterionVersion
    replicate: int
    replaces: int | None  # the id of an earlier failure


def labels_to_get(judge: JudgeVersion, *, retry_failed: bool = False) -> dict[CriterionVersion, int]:
    criteria, each = criteria_of(judge), items_with_text(judge.project).count() * judge.spec.replications
    same_fields = judge.fields == shown_fields(judge.project)
    settled = _labels(judge, criteria).filter(_settled(retry_failed)).values_list("version__pool").annotate(Count("pk"))
    have = dict(settled) if same_fields else {}
    return {version: each - have.get(version.pool, 0) for version in criteria}


def calls_to_make(judge: JudgeVersion) -> int:
    return sum(labels * (2 if version.compare else 1) for version, labels in labels_to_get(judge).items())


def still_wanted(run: Run) -> Iterator[Wanted]:
    """In the order of the items' ids, a page at a time."""
    judge, criteria = run.judge, criteria_of(run.judge)
    items, after = items_with_text(judge.project).filter(pk__lte=run.last_item).order_by("pk"), run.reached - 1
    labels = _labels(judge, criteria).annotate(settled=_settled(run.retry_failed) | Q(batch=run.batch_id))
    while page := list(items.filter(pk__gt=after)[:PAGE]):
        after = page[-1].pk
        rows = labels.filter(item__gte=page[0].pk, item__lte=after)
        have = {row[:3]: row[3:] for row in rows.values_list("item", "version__pool", "replicate", "pk", "settled")}
        for item, version, replicate in product(page, criteria, range(1, judge.spec.replications + 1)):
            earlier, settled = have.get((item.pk, version.pool, replicate), (None, False))
            if not settled:
                yield Wanted(item, version, replicate, earlier)


def _labels(judge: JudgeVersion, criteria: list[CriterionVersion]) -> QuerySet[Annotation]:
    return Annotation.objects.filter(version__in=pooled(criteria), rater=judge.rater_id, counts=True)


def _settled(retry_failed: bool) -> Q:
    """A call that got no reply is always worth another try. Any other failure would most likely be paid for again."""
    scored = Q(state=Annotation.State.SCORED)
    unanswered = Call.objects.filter(annotation=OuterRef("pk"), outcome=Call.Outcome.NO_REPLY)
    return scored if retry_failed else scored | ~Q(Exists(unanswered))
