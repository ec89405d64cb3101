"""Labels that count, for a query that reads very many of them."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from annotation.models import Annotation, CriterionVersion, Item
from annotation.rubrics.queries import pooled

LOOK_UP = 12  # SQLite reads about this many rows in order, in the time that it takes to find one from an index.


def counting_labels(criteria: Iterable[CriterionVersion], **where: Any) -> QuerySet[Annotation]:
    """SQLite would use their index even where they are most of the table, so the condition is then put otherwise."""
    rows = Annotation.objects.filter(version__in=list(pooled(criteria).values_list("pk", flat=True)), **where)
    if connection.vendor == "sqlite":
        many = (Annotation.objects.aggregate(last=Max("pk"))["last"] or 0) // LOOK_UP
        if rows.filter(counts=True)[many:].exists():
            return rows.filter(counts__gt=False)
    return rows.filter(counts=True)


def of_items(labels: QuerySet[Annotation], items: QuerySet[Item]) -> QuerySet[Annotation]:
    """For one rater's labels. The sum keeps SQLite from going through each item's, which are mostly other raters'."""
    item = F("item") + 0 if connection.vendor == "sqlite" else F("item")
    return labels.alias(of=item).filter(of__in=items.values("pk"))


def has_labels(versions: Iterable[CriterionVersion]) -> Q:
    """For a query of raters. The order holds PostgreSQL to the index: for `Exists` it reads until it meets one."""
    labels = Annotation.objects.filter(version__in=list(versions), rater=OuterRef("pk"), counts=True)
    return Q(IsNull(Subquery(labels.order_by("version", "rater", "item").values("item")[:1]), False))
