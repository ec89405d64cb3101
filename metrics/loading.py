"""The one place that decides which labels count."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from django.db.models import Case, Count, IntegerField, Max, Q, QuerySet, When
from django.db.models.functions import Cast, Coalesce

from annotation.bulk import chunks
from annotation.kept import Shelf
from annotation.labels.counting import LOOK_UP, counting_labels, has_labels
from annotation.models import Annotation, CriterionVersion, Project, Rater, Round, Ruling, Standing
from annotation.rubrics.queries import pooled
from judges.sealing import taught_groups
from metrics.fetching import fetch_ids, fetch_ints
from metrics.items import load_items
from metrics.labels import NOT_APPLICABLE, Labels, from_rows
from metrics.stats.data import ABSENT, FAILED, Ints

CRITERIA_AT_ONCE = 5  # More would save passes over the table, and take more memory.
LEVEL = Coalesce("level", Case(When(state="failed", then=FAILED), default=NOT_APPLICABLE), output_field=IntegerField())


def load_labels(
    project: Project,
    versions: Sequence[CriterionVersion],
    *,
    with_judges: bool = True,
    round: Round | None = None,
    afresh: bool = False,
) -> list[Labels]:
    """The labels that count or, given a round, the people's labels of that round whether they count or not.

    Notes are left out. Inside a snapshot, load them `afresh`, as what is kept could be newer than it.
    """
    versions = [version for version in versions if not version.is_note]
    root, of_items = (Shelf(), Shelf()) if afresh else (Shelf.of_labels(project.pk), Shelf.of_items(project.pk))
    items, raters = load_items(project, round, of_items), sorted(project.raters.all(), key=lambda rater: rater.name)
    named = tuple((rater.pk, rater.name) for rater in raters)  # A judge's new version renames the old one.
    wordings = list(pooled(versions))
    rulings = _rulings(of_items, versions, wordings)
    shelves, ruled = {}, {}
    for version in versions:
        # A ruling on a `multi` scale may be of a set that nobody picked.
        ruled[version] = frozenset(rulings[version][1][:, 1].tolist() if version.is_multi else ())
        pool = frozenset(each.pk for each in wordings if each.pool == version.pool)
        shelves[version] = root.within(
            (version.pk, with_judges, round and round.pk), as_of=(items.shelf.as_of, named, pool, ruled[version])
        )
    loaded = {version: shelves[version].find("labels") for version in versions}
    for missing in chunks((version for version in versions if not loaded[version]), CRITERIA_AT_ONCE):
        table = fetch_ints(
            _rows(missing, raters, with_judges, round), "item", "rater", "replicate", LEVEL, "batch", "version"
        )
        for version in missing:
            own = [each for each in wordings if each.pool == version.pool]
            rows = table[:, :-1]
            if len(missing) > 1:
                rows = rows.T.compress(np.isin(table[:, -1], [each.pk for each in own]), axis=1).T
            rows = _without_own_examples(project, own, rows) if with_judges else rows
            loaded[version] = shelves[version].put("labels", from_rows(version, rows, items, raters, ruled[version]))
    return [
        loaded[x].ruled_on(x, rulings[x][1], shelves[x], shelves[x].within("ruled", as_of=rulings[x][0]))
        for x in versions
    ]


def peoples_rows(project: Project, labels: Labels) -> QuerySet[Annotation]:
    """The rows behind the people's ratings, among others. `Labels.places` says which rating each row is."""
    people = list(project.raters.filter(kind=Rater.Kind.HUMAN).values_list("pk", flat=True))
    return counting_labels([labels.version], rater__in=people)


def _rows(
    versions: list[CriterionVersion], raters: list[Rater], with_judges: bool, round: Round | None
) -> QuerySet[Annotation]:
    judges = Q(rater__in=[rater.pk for rater in raters if rater.kind == Rater.Kind.JUDGE])
    if not round:
        return counting_labels(versions) if with_judges else counting_labels(versions).exclude(judges)
    own = Q(batch=round.batch_id, replaced=False, standing__in=[round.standing, Standing.TIE_BREAK])
    rows = Annotation.objects.filter(
        own | (Q(counts=True) & judges) if with_judges else own, version__in=pooled(versions)
    )
    # Labels of other items are left out later. To look up most of the items would be slower than to read them all.
    is_small = round.size * LOOK_UP < round.project.items.count()
    return rows.filter(item__in=round.entries.values("item")) if is_small else rows


def _without_own_examples(project: Project, wordings: list[CriterionVersion], rows: Ints) -> Ints:
    """A judge is not measured on the groups that the examples in its prompts came from."""
    for wording in wordings:
        if keys := wording.example_items:
            judges = fetch_ids(project.raters.filter(has_labels([wording]), kind=Rater.Kind.JUDGE, imported=False))
            rows = rows[~(np.isin(rows[:, 0], fetch_ids(taught_groups(project, keys))) & np.isin(rows[:, 1], judges))]
    return rows


def _rulings(
    shelf: Shelf, versions: list[CriterionVersion], wordings: list[CriterionVersion]
) -> dict[CriterionVersion, tuple[tuple[tuple[int, ...], ...], Ints]]:
    """For each version: a mark that changes with its rulings, which are only ever added to, and those that count."""
    counts = Ruling.objects.filter(version__in=wordings).values_list("version").annotate(Count("pk"), Max("pk"))
    marks, found = sorted(counts), {}
    for version in versions:
        pool = [each.pk for each in wordings if each.pool == version.pool]
        mark = tuple(each for each in marks if each[0] in pool)
        last = partial(_last_rulings, pool if mark else [])
        found[version] = mark, shelf.within(("pool", version.pool), as_of=mark).get("rulings", last)
    return found


def _last_rulings(versions: list[int]) -> Ints:
    """Rows of an item's id and the answer of its last ruling made with no judge in view, unless that is a reopening."""
    rulings = Ruling.objects.filter(version__in=versions, judge_in_view=False)
    rows = fetch_ints(rulings, "pk", "item", Coalesce("level", ABSENT), Cast("reopens", IntegerField()))
    rows = rows[np.argsort(-rows[:, 0])]
    rows = rows[np.unique(rows[:, 1], return_index=True)[1]]
    return rows[rows[:, 3] == 0, 1:3].copy()
