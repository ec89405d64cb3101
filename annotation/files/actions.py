"""The one importer. It stores all of its files, or nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.files.importing.item_reader import StagedItems
from annotation.files.importing.item_store import store_items
from annotation.files.importing.label_reader import StagedLabels
from annotation.files.importing.label_store import store_labels
from annotation.files.importing.options import Brings, Options, Plan, plan_import
from annotation.files.importing.scan import Progress, scan
from annotation.files.importing.staging import staging
from annotation.files.rows import SAID
from annotation.files.source import Source
from annotation.labels.stamps import restamp
from annotation.models import Project, User
from annotation.projects.writing import lock, log
from annotation.text import folded

EXPORTED = ("source", "shown_as_a")  # columns of an export of labels that an import has no use for


def import_files(
    *,
    project: Project,
    actor: User | None,
    items: Source | None = None,
    labels: Source | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Sequence[str]:
    """Import a file of items, one of labels or both, by these `Options`."""
    given: list[tuple[Source | None, Brings]] = [(items, "items"), (labels, "labels")]
    plan = plan_import(project, [(source, brings) for source, brings in given if source], Options(**options))
    return run_import(project=project, actor=actor, plan=plan, dry_run=dry_run)


def run_import(
    *,
    project: Project,
    actor: User | None,
    plan: Plan,
    dry_run: bool = False,
    progress: Progress = lambda share: None,
    with_it: Callable[[list[str]], None] = lambda notes: None,
) -> list[str]:
    """Return notes on what happened. `with_it` is called in the transaction that stores the import."""
    # Labels go into several indexes in no order, which takes a larger cache.
    with staging(cache_mb=40 if any(mapping.with_labels for _, mapping in plan.files) else 8) as stage:
        rubric = Project.objects.get(pk=project.pk).rubric
        items, labels = StagedItems(stage, project), StagedLabels(stage, project, plan.words)
        ignored = _read(plan, items, labels, progress)
        progress(1)
        items.check_repeats()
        labels.check_repeats()
        with transaction.atomic(), stage.cursors:
            lock(project)
            fields = {field.name: field.shown for field in project.fields.all()}
            shown_alike = all(fields.get(name, True) == items.known.get(name, True) for name in items.fields)
            if Project.objects.get(pk=project.pk).rubric != rubric or not shown_alike:
                raise Refusal("The rubric or the shown fields changed while the files were read. Import them again.")
            notes = store_items(project, items, replace=plan.words.replace) if items.sources else []
            notes += store_labels(project, labels, plan.words) if labels.sources else []
            notes += [f"Ignored columns: {', '.join(ignored)}."] if ignored else []
            notes += dict.fromkeys(notice for source, _ in plan.files for notice in source.notices)
            log(project, actor, "import", " ".join(notes))
            with_it(notes)
            restamp(project.pk, items=True)
            transaction.set_rollback(dry_run)
    return ["This was a dry run, and nothing was stored. It would have gone like this:"] * dry_run + notes


def _read(plan: Plan, items: StagedItems, labels: StagedLabels, progress: Progress) -> list[str]:
    """Stage every file, and return the columns that none of them used."""
    seen, used = dict[str, None](), {SAID, *EXPORTED}
    for index, (source, mapping) in enumerate(plan.files):
        tables = [table for table, wanted in ((items, mapping.with_items), (labels, mapping.with_labels)) if wanted]
        columns = scan(plan.files, index, [table.reader(source, mapping) for table in tables], progress)
        for table in tables:
            table.end_file(source)
        seen |= columns
        used |= {mapping.id, mapping.group, *mapping.columns, *(x for x in columns if mapping.role(x) != "ignore")}
        used |= {"group", "split"} if mapping.with_items else set()
    names, known = ", ".join(source.name for source, _ in plan.files), {name.casefold() for name in seen}
    if unknown := [name for name in plan.columns if name.casefold() not in known]:
        has = ", ".join(filter(None, seen))
        raise Refusal(f"{names}: there is no column named {quoted(unknown[0])}. The columns are: {has}.")
    if unknown := [name for name in plan.raters if folded(name) not in labels.named]:
        raise Refusal(f"{names}: there is neither a column nor a rater named {quoted(unknown[0])}.")
    return sorted(seen.keys() - used)
