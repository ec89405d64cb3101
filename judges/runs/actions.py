from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from annotation.errors import counted
from annotation.items.queries import check_ready_to_rate
from annotation.jobs.queue import enqueue
from annotation.models import Batch, Job, User
from annotation.projects.writing import lock, log
from judges.models import JudgeVersion, Run
from judges.runs.planning import labels_to_get
from judges.versions.actions import version_to_run
from judges.versions.queries import criteria_of, judge_named

HANDLER = "judges.runs.working.work_on_run"


@transaction.atomic
def start_run(
    *, judge: JudgeVersion, actor: User | None, retry_failed: bool = False, for_caller: bool = False
) -> tuple[Run, Job] | None:
    """Start a run of the judge's latest version, or join the one under way. None if no label is missing."""
    project = judge.project
    lock(project)
    check_ready_to_rate(project, criteria_of(judge))
    judge = version_to_run(judge_named(project, judge.name), actor)
    previous = run = judge.runs.order_by("pk").last()
    if not (run and run.is_running):
        total = sum(labels_to_get(judge, retry_failed=retry_failed).values())
        if not total:
            return None
        run = judge.runs.create(
            batch=project.batches.create(kind=Batch.Kind.RUN, name=f"{judge.name}, version {judge.number}"),
            retry_failed=retry_failed,
            rejected_parameters=previous.rejected_parameters if previous else [],
            last_item=project.items.aggregate(last=Max("pk"))["last"],
            total=total,
        )
        log(project, actor, "run", f"Started the judge {judge.name} on {counted(total, 'label')}.")
    # One job serves all of a judge's runs, so a new run waits for the calls that a stopped one still has out.
    return run, enqueue(HANDLER, judge.pk, for_caller=for_caller)


def end_run(run: Run, *, why: str = "") -> None:
    """With a reason, the run has stopped short. What it stored stays, and the next run does the rest."""
    state = Run.State.STOPPED if why else Run.State.FINISHED
    # The total was counted at the start, when a stopped run may still have had calls out.
    total = F("total") if why else F("scored") + F("failed")
    running = Run.objects.filter(pk=run.pk, state=Run.State.RUNNING)
    running.update(state=state, message=why, total=total, ended_at=timezone.now())
