"""The job that reads an upload. One that is cut short has stored nothing, and starts again."""

import time
from collections.abc import Callable

from django.db import OperationalError, transaction

from annotation.errors import Refusal
from annotation.files.actions import run_import
from annotation.files.importing.survey import survey
from annotation.files.uploads.stored import Details
from annotation.jobs.queue import Lease, LeaseLost, stopping
from annotation.models import Upload, UploadPart
from annotation.text import storable

PROGRESS_SECONDS = 0.5
BROKE = "The import broke off on a fault in Anchorline, and stored nothing. The server's log has the details."
State = Upload.State


class _Interrupted(Exception):
    """The worker is stopping, or the upload is no longer in the state that the work began in."""


def work_on_import(pk: int, lease: Lease) -> bool:
    upload = Upload.objects.filter(pk=pk).select_related("project", "author").first()
    if upload and upload.is_running and not _attempt(upload, lease):
        return False
    # The files' text has no further use. A part at a time, since erasing it holds up SQLite's other writers.
    for part in list(UploadPart.objects.filter(upload=pk, upload__state=State.DONE).values_list("pk", flat=True)):
        UploadPart.objects.filter(pk=part).delete()
    return True


def _attempt(upload: Upload, lease: Lease) -> bool:
    unchanged = Upload.objects.filter(pk=upload.pk, state=upload.state)

    @transaction.atomic
    def save(**values: object) -> None:
        lease.renew()
        if not unchanged.update(**values):
            raise _Interrupted

    try:
        _work(upload, save)
    except _Interrupted:
        return False
    except (LeaseLost, OperationalError):
        raise
    except Refusal as refusal:
        unchanged.update(state=State.FAILED, message=storable(str(refusal)))
    except Exception:
        unchanged.update(state=State.FAILED, message=BROKE)
        raise
    return True


def _work(upload: Upload, save: Callable[..., None]) -> None:
    details, reported = Details.of(upload), time.monotonic()

    def progress(share: float) -> None:
        nonlocal reported
        if stopping.is_set():
            raise _Interrupted
        if share == 1 or time.monotonic() - reported > PROGRESS_SECONDS:
            save(progress=share)
            reported = time.monotonic()

    def finish(notes: list[str]) -> None:
        save(state=State.DONE, message=storable("\n".join(notes)), details=Details(files=[]).model_dump_json())

    plan = details.plan(upload)
    if upload.state == State.SURVEYING or upload.project is None:
        details.survey = survey(plan.files, progress)
        save(state=State.REVIEWING, details=details.model_dump_json())
        return
    notes = run_import(
        project=upload.project,
        actor=upload.author,
        plan=plan,
        dry_run=details.dry_run,
        progress=progress,
        with_it=finish,
    )
    if details.dry_run:
        finish(notes)
