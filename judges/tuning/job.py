"""Tuning is a job of its own, on threads that no run waits for. Its last part, the comparison, is a run's job."""

from annotation.jobs.queue import Lease
from judges.models import Run
from judges.runs.working import work_through


def work_on_tuning(run: int, lease: Lease) -> bool:
    return work_through(Run.objects.filter(pk=run, made=None), lease)
