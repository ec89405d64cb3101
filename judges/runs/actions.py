from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import check_ready_to_rate
from annotation.jobs.queue import enqueue, work_on
from annotation.labels.viewing import note_comparison
from annotation.models import Batch, CriterionVersion, Job, Project, User
from annotation.projects.writing import lock, log
from judges.methods.similarity import items_to_fit
from judges.models import JudgeVersion, Run
from judges.runs.planning import count_wanted, labels_to_get
from judges.sealing import taught_items, validation_items
from judges.versions.actions import version_to_run
from judges.versions.queries import criteria_of, criterion_of, stages_of
from judges.versions.schema import JudgeSpec

MOST_TRIED = 60
Started = tuple[Run, Job]


@dataclass(frozen=True)
class Limits:
    budget: float | None = None  # dollars
    max_calls: int | None = None


UNLIMITED = Limits()


@transaction.atomic
def start_run(
    *,
    judge: JudgeVersion,
    actor: User | None,
    scope: str = Run.Scope.ALL,
    retry_failed: bool = False,
    limits: Limits = UNLIMITED,
    for_caller: bool = False,
) -> Started | None:
    """Start a run, or join one that is under way on the same items. None if no label is missing."""
    judge = ready_to_run(judge, actor, limits)
    project = judge.project
    if run := judge.runs.filter(purpose=Run.Purpose.LABELS, state=Run.State.RUNNING, scope=scope).first():
        if limits not in (UNLIMITED, Limits(run.budget, run.max_calls)):
            raise Refusal(f"A run of {judge.name} is under way, with other limits. Stop it first.")
        return run, wake(run, for_caller=for_caller)
    total = count_wanted(judge, scope, retry_failed=retry_failed)
    if not total:
        return None
    log(project, actor, "run", f"Started the judge {judge.name} on {counted(total, 'label')}.")
    last_item = project.items.aggregate(last=Max("pk"))["last"]
    run = create_run(judge, actor, limits, scope=scope, retry_failed=retry_failed, last_item=last_item, total=total)
    return run, wake(run, for_caller=for_caller)


@transaction.atomic
def start_validation(*, judge: JudgeVersion, actor: User | None) -> Started:
    judge, total = ready_to_run(judge, actor, UNLIMITED), 0
    chosen = {x: [each.item.pk for each in validation_items(judge.project, x)] for x in criteria_of(judge)}
    if not any(chosen.values()):
        raise Refusal("People have labelled no validation item yet, so there is nothing to compare versions on.")
    for version in filter(None, [judge, judge.parent]):
        total += sum(labels_to_get(version, judge.project.items.filter(pk__in=y)).get(x, 0) for x, y in chosen.items())
    note_comparison(chosen)
    run = create_run(judge, actor, UNLIMITED, purpose=Run.Purpose.VALIDATION, total=total)
    return run, wake(run)


@transaction.atomic
def start_trial(
    *, project: Project, spec: JudgeSpec, draft: JudgeVersion, criterion: str | None, items: list[str], actor: User
) -> Run:
    """Try a draft on a few items, none of them sealed."""
    version = criterion_of(draft, criterion)
    check_ready_to_rate(project, [version])
    if draft.kind == "similarity":
        raise Refusal("A similarity judge has no levels until its first run has fitted its thresholds.")
    if not 1 <= len(taught_items(project, items)) <= MOST_TRIED:
        raise Refusal(f"A trial takes from 1 to {MOST_TRIED} items.")
    run = project.runs.create(
        judge=project.judge_versions.filter(name=spec.name).order_by("number").last(),
        purpose=Run.Purpose.TRIAL,
        criterion=version,
        settings={"judge": spec.model_dump(), "items": items},
        total=len(set(items)),
        started_by=actor,
    )
    wake(run)
    return run


def start_drift_check(
    judge: JudgeVersion, criterion: CriterionVersion, items: list[str], actor: User | None, *, for_caller: bool
) -> Started:
    total, settings = len(items) * judge.replications, {"items": items}
    run = create_run(
        judge, actor, UNLIMITED, purpose=Run.Purpose.DRIFT, criterion=criterion, settings=settings, total=total
    )
    return run, wake(run, for_caller=for_caller)


def ready_to_run(judge: JudgeVersion, actor: User | None, limits: Limits) -> JudgeVersion:
    """Refuse now what would stop the run at its start. The version to run may be a new one."""
    lock(judge.project)
    criterion = criterion_of(judge, None)
    check_ready_to_rate(judge.project, criteria_of(judge))
    judge = version_to_run(judge, actor)
    for each in [judge, *stages_of(judge)]:
        if each.kind == "similarity" and not each.fit:
            items_to_fit(each, criterion)
        if limits.budget is not None and each.connection and not each.connection.price_of(each.config["model"]):
            model = quoted(each.config["model"])
            raise Refusal(f"A budget needs the price of {model}. An administrator can add it to {each.connection}.")
    return judge


def create_run(judge: JudgeVersion, actor: User | None, limits: Limits, **values: Any) -> Run:
    run = Run(project=judge.project, judge=judge, started_by=actor, **asdict(limits), **values)
    if run.gives_labels:
        run.batch = judge.project.batches.create(kind=Batch.Kind.RUN, name=f"{judge.name}, version {judge.number}")
    run.save()
    return run


@transaction.atomic
def resume_run(*, run: Run, limits: Limits, actor: User | None, for_caller: bool = False) -> Started:
    """Go on where it stopped. The limits are for the whole run, with what it has spent."""
    lock(run.project)
    if run.judge and run.purpose != Run.Purpose.TRIAL and ready_to_run(run.judge, actor, limits) != run.judge:
        raise Refusal("The fields or the levels have changed since this run started. Start a new one.")
    if run.purpose == Run.Purpose.TUNING and limits.max_calls is None:
        raise Refusal("Tuning needs a cap on calls.")
    if run.broke_off:
        raise Refusal("This would break off on the same replies. Start a new tuning, from the judge’s Tune page.")
    stopped = Run.objects.filter(pk=run.pk, state=Run.State.STOPPED)
    if not stopped.update(state=Run.State.RUNNING, message="", ended_at=None, **asdict(limits)):
        raise Refusal("Only a run that has stopped can go on.")
    log(run.project, actor, "run", f"Went on with run {run.pk}.")
    run.refresh_from_db()
    return run, wake(run, for_caller=for_caller)


def stopped_like(judge: JudgeVersion, purpose: str, settings: dict[str, Any]) -> Run | None:
    """The judge's last run of this purpose, if it stopped short of the same work. Asked for again, that goes on."""
    last = judge.runs.filter(purpose=purpose).order_by("pk").last()
    return last if last and last.state == Run.State.STOPPED and settings.items() <= last.settings.items() else None


def job_of(run: Run) -> tuple[str, int]:
    """The handler and its subject."""
    if run.purpose == Run.Purpose.TUNING and not JudgeVersion.objects.filter(made_by=run).exists():
        return "judges.tuning.job.work_on_tuning", run.pk
    if run.judge and run.gives_labels:
        return "judges.runs.working.work_on_labels", run.project.judge_versions.get(name=run.judge.name, number=1).pk
    return "judges.runs.working.work_on_readings", run.pk


def work_on_run(run: Run, *, for_caller: bool = False) -> None:
    """Do a slice of it here, unless a worker is at it."""
    handler, subject = job_of(run)
    if job := Job.objects.filter(handler=handler, subject=subject).first():
        work_on(job.pk, for_caller=for_caller)


def wake(run: Run, *, for_caller: bool = False) -> Job:
    return enqueue(*job_of(run), project=run.project, for_caller=for_caller)


def end_run(run: Run, *, why: str = "", note: str = "") -> None:
    """With a reason why, the run has stopped short. What it stored stays, and it can go on later."""
    state = Run.State.STOPPED if why else Run.State.FINISHED
    # The total was counted at the start, when another run may still have had calls out.
    total = F("total") if why else F("scored") + F("failed")
    running = Run.objects.filter(pk=run.pk, state=Run.State.RUNNING)
    running.update(state=state, message=why or note, total=total, ended_at=timezone.now())


def stop_runs(runs: QuerySet[Run], *, why: str) -> int:
    """Stop those that are under way, and count them."""
    running = list(runs.filter(state=Run.State.RUNNING))
    for run in running:
        end_run(run, why=why)
    return len(running)
