"""The one way in which a page gets other raters' labels. It holds the seal, and notes who has seen what."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotation.models import Annotation, Criterion, CriterionVersion, Item, Project, Rater, Ruling, Sighting, User
from annotation.projects.writing import log

COUNTING = Q(counts=True)
Cells = dict[tuple[int, int], list[Annotation]]


def sealed(project: Project) -> Q:
    """The items on which no page may set a judge's label beside a person's."""
    return Q(pk__in=[]) if project.unsealed_at else Q(split=Item.Split.TEST)


def view_labels(
    *, project: Project, items: Collection[int], viewer: User, with_judges: bool, which: Q = COUNTING
) -> Cells:
    """Labels by item id and pool of criterion versions: people first, then judges where the seal allows."""
    visible = Q(rater__kind=Rater.Kind.HUMAN)
    if with_judges:
        visible |= Q(item__in=project.items.filter(pk__in=items).exclude(sealed(project)))
    return _shown(Annotation.objects.filter(visible, which, item__in=items), viewer)


def compared_and_sealed(project: Project) -> QuerySet[Item]:
    """The sealed items that people have answered on. A list of judges' labels leaves them out."""
    labels = Annotation.objects.filter(item=OuterRef("pk"), rater__kind=Rater.Kind.HUMAN)
    answered = Exists(labels) | Exists(Ruling.objects.filter(item=OuterRef("pk")))
    return project.items.filter(sealed(project), answered)


def view_judges_labels(*, project: Project, items: Collection[int], viewer: User, which: Q) -> Cells:
    """For a page that shows no person's."""
    visible = set(items) - set(compared_and_sealed(project).filter(pk__in=items).values_list("pk", flat=True))
    return _shown(Annotation.objects.filter(which, item__in=visible, rater__kind=Rater.Kind.JUDGE), viewer)


def _shown(rows: QuerySet[Annotation], viewer: User) -> Cells:
    rows = rows.select_related("rater", "version", "batch")
    labels = sorted(rows, key=lambda label: (label.rater.kind, label.rater.name, label.replicate, label.pk))
    _note_sightings(viewer, labels)
    cells = defaultdict(list)
    for label in labels:
        cells[label.item_id, label.version.pool].append(label)
    mixed = [cell[0].version for cell in cells.values() if cell[0].rater.kind != cell[-1].rater.kind]
    note_comparison(mixed)
    return cells


def view_judges_label(*, project: Project, pk: int, viewer: User) -> Annotation:
    """One judge's label, for a page that shows no person's."""
    label = get_object_or_404(Annotation, pk=pk, item__project=project, rater__kind=Rater.Kind.JUDGE)
    _note_sightings(viewer, [label])
    return label


def note_seen(viewer: User, items: Collection[int], *, of_judges: bool = False) -> None:
    """For a page that gives away what others said of these items without showing a label, as a gold answer does."""
    known = Sighting.objects.filter(user=viewer, item__in=items, of_judges=of_judges).values_list("item", flat=True)
    new = [Sighting(user=viewer, item_id=item, of_judges=of_judges) for item in set(items) - set(known)]
    Sighting.objects.bulk_create(new, ignore_conflicts=True)


def _note_sightings(viewer: User, labels: Collection[Annotation]) -> None:
    for kind in Rater.Kind:
        seen = {label.item_id for label in labels if label.rater.kind == kind and label.rater.user_id != viewer.pk}
        note_seen(viewer, seen, of_judges=kind == Rater.Kind.JUDGE)


def note_comparison(versions: Iterable[CriterionVersion]) -> None:
    """Someone has seen how a judge compares with people on these criteria."""
    first = Criterion.objects.filter(pk__in={version.criterion_id for version in versions}, first_compared_at=None)
    if first.exists():
        first.update(first_compared_at=timezone.now())


@transaction.atomic
def unseal(*, project: Project, actor: User) -> None:
    if Project.objects.filter(pk=project.pk, unsealed_at=None).update(unsealed_at=timezone.now()):
        log(project, actor, "unseal", "Unsealed the test items.")
