from datetime import timedelta

from annotation.models import Annotation
from metrics.fetching import Milliseconds, fetch_ints
from metrics.loading import LEVEL
from tests.support.making import load
from tests.support.samples import labels_file


def test_columns_come_row_by_row_as_the_orm_gives_them(project):
    load(project, labels=labels_file(a="01x2", judge="!120"))
    labels = Annotation.objects.all()
    assert sorted(map(tuple, fetch_ints(labels, "pk", "item", LEVEL))) == sorted(
        labels.values_list("pk", "item", LEVEL)
    )
    for none in (labels.none(), labels.filter(level=9)):
        assert fetch_ints(none, "pk", "item").shape == (0, 2)
    first = labels.first()
    labels.exclude(pk=first.pk).update(created_at=first.created_at + timedelta(days=400, milliseconds=7))
    times = fetch_ints(labels, Milliseconds("created_at"))
    assert abs(times.max() - times.min() - (400 * 86_400_000 + 7)) <= 1
