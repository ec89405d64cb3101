"""An upload's way from its files, through what a lead confirms, to a job."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from annotation.errors import Refusal
from annotation.files.documents import check_document
from annotation.files.importing.guess import guess_mapping
from annotation.files.importing.mapping import Mapping, Reading, Words
from annotation.files.importing.options import Plan
from annotation.files.importing.preview import preview
from annotation.files.source import Source
from annotation.files.uploads.stored import Details, StoredFile, store_parts
from annotation.jobs.queue import enqueue
from annotation.models import Project, Upload, User
from annotation.projects.actions import create_project
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.queries import rubric_at
from annotation.rubrics.schema import Rubric

HANDLER = "annotation.files.uploads.working.work_on_import"
MAX_FILES = 50
KEPT_FOR = timedelta(days=7)
EXAMPLES = 3
State = Upload.State


def receive(*, project: Project | None, sources: Sequence[Source], reading: Reading, actor: User) -> Upload:
    """Keep the files, with a guess at their columns for the lead to confirm."""
    _check_number(sources)
    files = []
    for source in sources:
        found = preview(source, reading)
        mapping = guess_mapping(found, project)
        found.columns = {name: [*dict.fromkeys(filter(None, x))][:EXAMPLES] for name, x in found.columns.items()}
        files.append(StoredFile(name=source.name, size=source.size, mapping=mapping, preview=found))
    return _store(project, sources, Details(files=files), actor)


def start_import(*, project: Project, plan: Plan, actor: User, dry_run: bool = False) -> Upload:
    """For a caller that has said all there is to say."""
    sources = [source for source, _ in plan.files]
    _check_number(sources)
    files = [StoredFile(name=source.name, size=source.size, mapping=mapping) for source, mapping in plan.files]
    details = Details(files=files, words=plan.words, columns=plan.columns, raters=plan.raters, dry_run=dry_run)
    with transaction.atomic():
        upload = _store(project, sources, details, actor)
        _go_on(upload, details, State.IMPORTING)
    return upload


@transaction.atomic
def confirm_columns(*, upload: Upload, mappings: Sequence[Mapping], replace: bool) -> None:
    details = Details.of(upload)
    for file, mapping in zip(details.files, mappings, strict=True):
        mapping.check(file.name)
        file.mapping = mapping
    details.words.replace = replace
    with_labels = any(mapping.with_labels for mapping in mappings)
    if not (with_labels or upload.project):
        raise Refusal("No column holds labels, so no rubric can be proposed. Mark them, or start from a rubric.")
    _go_on(upload, details, State.SURVEYING if with_labels else State.IMPORTING)


@transaction.atomic
def confirm_words(
    *, upload: Upload, words: Words, criteria: Sequence[dict], actor: User, name: str = "", expertise: str = ""
) -> None:
    """Add these criteria to the rubric or, with no project yet, make one of them. Then import."""
    details = Details.of(upload)
    details.words = words
    if upload.project is None:
        rubric = check_document({"title": name, "criteria": criteria}, Rubric)
        upload.project = create_project(slug=slugify(name) or name, rubric=rubric, expertise=expertise, actor=actor)
    elif criteria:
        document = rubric_at(upload.project).as_document()
        rubric = check_document(document | {"criteria": [*document["criteria"], *criteria]}, Rubric)
        note, based_on = f"Added criteria for the labels in {upload.name}.", upload.project.rubric
        set_rubric(project=upload.project, rubric=rubric, actor=actor, note=note, based_on=based_on)
    _go_on(upload, details, State.IMPORTING)


def go_back(*, upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, state=State.REVIEWING).update(state=State.MAPPING)


def discard(*, upload: Upload) -> bool:
    """An import that is under way stops, and stores nothing. Return False if it had finished."""
    with transaction.atomic():
        found = Upload.objects.select_for_update().filter(pk=upload.pk).exclude(state=State.DONE).first()
        return bool(found and found.delete())


def _check_number(sources: Sequence[Source]) -> None:
    if not 0 < len(sources) <= MAX_FILES:
        raise Refusal(f"Give from 1 to {MAX_FILES} files.")


def _store(project: Project | None, sources: Sequence[Source], details: Details, actor: User) -> Upload:
    Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    name = ", ".join(source.name for source in sources)
    with transaction.atomic():
        upload = Upload.objects.create(project=project, author=actor, name=name, details=details.model_dump_json())
        store_parts(upload, sources)
    return upload


def _go_on(upload: Upload, details: Details, state: str) -> None:
    new = {
        "project": upload.project,
        "state": state,
        "details": details.model_dump_json(),
        "progress": 0,
        "message": "",
    }
    if not Upload.objects.filter(pk=upload.pk, state=upload.state).update(**new):
        raise Refusal("This import has gone on meanwhile, perhaps in another tab.")
    upload.refresh_from_db()
    enqueue(HANDLER, upload.pk, project=upload.project)
