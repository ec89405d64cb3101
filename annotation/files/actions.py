from collections.abc import Sequence

from django.db import transaction

from annotation.errors import Refusal
from annotation.files.item_import import store_items
from annotation.files.item_reader import read_items
from annotation.files.label_import import store_labels
from annotation.files.label_reader import read_labels
from annotation.files.source import Source
from annotation.models import Project, User
from annotation.projects.writing import lock, log


def import_files(
    *,
    project: Project,
    actor: User | None,
    items: Source | None = None,
    labels: Source | None = None,
    group_by: str = "",
    metadata: str = "",
    replace: bool = False,
) -> Sequence[str]:
    """Import all of both files or nothing, and return notes on what happened. `metadata` is comma-separated."""
    if not items and not labels:
        raise Refusal("Give a file of items, a file of labels, or both.")
    if not items and (group_by or metadata):
        raise Refusal("The group and the metadata are columns of a file of items, and no such file was given.")
    hidden = [name.strip() for name in metadata.split(",") if name.strip()]
    # Reading comes before the transaction, so that annotators wait only while rows are written.
    item_file = read_items(project, items, group_by=group_by.strip(), metadata=hidden) if items else None
    label_file = read_labels(project, labels) if labels else None
    with transaction.atomic():
        lock(project)
        notes = store_items(project, item_file, replace=replace) if item_file else []
        notes += store_labels(project, label_file, replace=replace) if label_file else []
        notes += [notice for source in (items, labels) if source for notice in source.notices]
        log(project, actor, "import", " ".join(notes))
    return notes
