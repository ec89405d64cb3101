"""The jobs behind runs."""

import logging
from collections.abc import Callable
from contextlib import closing

from django.db import DatabaseError, InterfaceError
from django.db.models import QuerySet

from annotation.errors import Refusal
from annotation.jobs.queue import Lease, LeaseLost
from judges.audit.probing import audit
from judges.calls.ledger import Interrupted, Spent
from judges.models import JudgeVersion, Run
from judges.runs.actions import end_run
from judges.runs.labelling import label_all, validate
from judges.runs.models import LABELLING
from judges.runs.readings import check_drift, try_draft
from judges.runs.session import Session
from judges.tuning.working import tune

log = logging.getLogger(__name__)
# Each returns what it has to say at the end.
WORK: dict[str, Callable[[Session, JudgeVersion], str]] = {
    Run.Purpose.LABELS: label_all,
    Run.Purpose.VALIDATION: validate,
    Run.Purpose.TUNING: tune,
    Run.Purpose.AUDIT: audit,
    Run.Purpose.DRIFT: check_drift,
}


def work_on_labels(first_version: int, lease: Lease) -> bool:
    """The runs of all versions of a judge take turns, so that no two get the same label."""
    judge = JudgeVersion.objects.get(pk=first_version)
    runs = judge.project.runs.filter(judge__name=judge.name, purpose__in=LABELLING)
    return work_through(runs.exclude(purpose=Run.Purpose.TUNING, made=None), lease)


def work_on_readings(run: int, lease: Lease) -> bool:
    return work_through(Run.objects.filter(pk=run), lease)


def work_through(runs: QuerySet[Run], lease: Lease) -> bool:
    running = runs.filter(state=Run.State.RUNNING).order_by("pk")
    if (run := running.first()) is None:
        return True
    try:
        with closing(Session(run, lease)) as session:
            if run.judge is None or run.purpose == Run.Purpose.TRIAL:
                end_run(run, note=try_draft(session))
            else:
                end_run(run, note=WORK[run.purpose](session, run.judge))
    except (Refusal, Spent) as refusal:
        end_run(run, why=str(refusal))
    except Interrupted:
        pass  # The slice is over, or the run was stopped.
    except (LeaseLost, DatabaseError, InterfaceError):
        raise  # The lease lapses, and the slice is done again.
    except Exception:
        log.exception("Run %s broke", run.pk)
        end_run(run, why="Anchorline met an error of its own. The worker's log has the details.")
    return not running.exists()
