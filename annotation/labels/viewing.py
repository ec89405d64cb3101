"""The one way in which a page gets other raters' labels. It holds the seal, and notes who has seen what."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotation.models import Annotation, Criterion, CriterionVersion, Item, Project, Rater, Sighting, User
from annotation.projects.writing import log


def sealed(project: Project) -> Q:
    """The items on which no page may set a judge's label beside a person's."""
    return Q(pk__in=[]) if project.unsealed_at else Q(split=Item.Split.TEST)


def view_labels(
    *, project: Project, items: Collection[int], viewer: User, with_judges: bool
) -> dict[tuple[int, int], list[Annotation]]:
    """Current labels by item id and criterion version id: people first, then judges where the seal allows."""
    visible = Q(rater__kind=Rater.Kind.HUMAN)
    if with_judges:
        visible |= Q(item__in=project.items.filter(pk__in=items).exclude(sealed(project)))
    rows = Annotation.objects.filter(visible, item__in=items, current=True).select_related("rater", "version")
    labels = sorted(rows, key=lambda label: (label.rater.kind, label.rater.name, label.replicate))
    _note_sightings(viewer, labels)
    cells = defaultdict(list)
    for label in labels:
        cells[label.item_id, label.version_id].append(label)
    mixed = [cell[0].version for cell in cells.values() if cell[0].rater.kind != cell[-1].rater.kind]
    note_comparison(mixed)
    return cells


def view_judges_label(*, project: Project, pk: int, viewer: User) -> Annotation:
    """One judge's label, for a page that shows no person's."""
    label = get_object_or_404(Annotation, pk=pk, item__project=project, rater__kind=Rater.Kind.JUDGE)
    _note_sightings(viewer, [label])
    return label


def _note_sightings(viewer: User, labels: Iterable[Annotation]) -> None:
    seen = {(x.item_id, x.rater.kind == Rater.Kind.JUDGE) for x in labels if x.rater.user_id != viewer.pk}
    known = Sighting.objects.filter(user=viewer, item__in={item for item, _ in seen}).values_list("item", "of_judges")
    new = [Sighting(user=viewer, item_id=item, of_judges=judges) for item, judges in seen - set(known)]
    Sighting.objects.bulk_create(new, ignore_conflicts=True)


def note_comparison(versions: Iterable[CriterionVersion]) -> None:
    """Someone has seen how a judge compares with people on these criteria."""
    first = Criterion.objects.filter(pk__in={version.criterion_id for version in versions}, first_compared_at=None)
    if first.exists():
        first.update(first_compared_at=timezone.now())


@transaction.atomic
def unseal(*, project: Project, actor: User) -> None:
    if Project.objects.filter(pk=project.pk, unsealed_at=None).update(unsealed_at=timezone.now()):
        log(project, actor, "unseal", "Unsealed the test items.")
