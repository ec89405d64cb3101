"""Jobs under leases. The database is the record of work, so a lost message or a killed worker loses nothing.

A handler takes a subject's id and a lease, does one slice of the work, and returns whether it has finished.
"""

import os
import socket
import threading
import time
import uuid
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.models import Heartbeat, Job, Project

LEASE = timedelta(seconds=10)
RESEND = timedelta(seconds=5)
HEARTBEAT = timedelta(seconds=2)
SLICE_SECONDS = 120

stopping = threading.Event()  # set when this process has been asked to stop
_holders: set[str] = set()  # of the leases that this process's threads are working under


class LeaseLost(Exception):
    """Another worker has taken the job over, or its project is gone."""


@dataclass(frozen=True)
class Lease:
    job: QuerySet[Job]
    started: float = field(default_factory=time.monotonic)

    def renew(self) -> None:
        """Call this in each transaction that stores results, so that only the job's holder can store any."""
        if not self.job.update(leased_until=timezone.now() + LEASE):
            raise LeaseLost

    @property
    def slice_is_over(self) -> bool:
        return time.monotonic() - self.started > SLICE_SECONDS


def enqueue(handler: str, subject: int, *, project: Project | None = None, for_caller: bool = False) -> Job:
    """Record a job. `for_caller` gives the caller a head start on the workers, to do the job itself."""
    now = timezone.now()
    wake_at = now + RESEND if for_caller else now
    again = {"requests": F("requests") + 1, "wake_at": wake_at}
    new = {"project": project, "leased_until": now, "wake_at": wake_at}
    return Job.objects.update_or_create(handler=handler, subject=subject, defaults=again, create_defaults=new)[0]


def work_on(job_id: int, *, for_caller: bool = False) -> None:
    """Do a slice of the job, unless it is finished or someone else holds it."""
    holder = uuid.uuid4().hex
    mine = Job.objects.filter(pk=job_id, holder=holder)
    with transaction.atomic():
        now = timezone.now()
        _unlocked(Job.objects.filter(pk=job_id, leased_until__lte=now)).update(holder=holder, leased_until=now + LEASE)
        job = mine.first()
    if job is None:
        return
    _holders.add(holder)
    try:
        finished = import_string(job.handler)(job.subject, Lease(mine))
    except LeaseLost:
        return
    except OperationalError:
        raise  # The database is away. The lease lapses, and the slice is done again.
    except Exception as error:
        mine.update(holder="", error=type(error).__name__)
        raise
    finally:
        _holders.remove(holder)
    # A job that was asked for again meanwhile may have more to do than its handler saw.
    if not (finished and mine.filter(requests=job.requests).delete()[0]):
        now = timezone.now()
        mine.update(holder="", error="", leased_until=now, wake_at=now + RESEND if for_caller else now)


def take_due() -> list[int]:
    """The jobs that the workers should hear about now. One that stays untaken falls due again."""
    now = timezone.now()
    due = Job.objects.filter(leased_until__lte=now, wake_at__lte=now).exclude(holder__in=list(_holders))
    if not due.exists():
        return []
    with transaction.atomic():
        taken = list(_unlocked(due).values_list("pk", flat=True))
        Job.objects.filter(pk__in=taken).update(wake_at=now + RESEND)
    return taken


@transaction.atomic
def record_heartbeat(worker: str) -> None:
    """Say that this process is alive, and keep the leases of the jobs that it is working on."""
    now, holders = timezone.now(), list(_holders)
    _unlocked(Job.objects.filter(holder__in=holders)).update(leased_until=now + LEASE)
    if not Heartbeat.objects.filter(worker=worker).update(seen_at=now, jobs=len(holders), pid=os.getpid()):
        Heartbeat.objects.filter(seen_at__lt=now - LEASE).delete()
        Heartbeat.objects.create(worker=worker, host=socket.gethostname(), pid=os.getpid(), seen_at=now)


def live_workers() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - LEASE)


def worker_is_alive() -> bool:
    return live_workers().exists()


def is_attended(handler: str, subject: int) -> bool:
    """Whether someone is working on this job, or a worker is there to take it."""
    held = Job.objects.filter(handler=handler, subject=subject, leased_until__gt=timezone.now())
    return held.exists() or worker_is_alive()


def _unlocked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Pass over a job whose holder is in a long transaction, which would otherwise hold up every other job."""
    return Job.objects.filter(pk__in=list(jobs.select_for_update(skip_locked=True).values_list("pk", flat=True)))
