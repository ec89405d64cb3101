"""The Celery app and its worker. Jobs are rows in the database; a message only wakes a thread to take one."""

import logging
import os
import sys
import threading
import time
import uuid
import warnings
from contextlib import suppress
from pathlib import Path

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.db import DatabaseError, InterfaceError, connection

from annotation.jobs import queue
from annotation.models import Heartbeat, Job

# Each handler has threads of its own, so that no number of imports or tunings can keep a judge run waiting.
RUNS_AT_ONCE, OTHERS_AT_ONCE = 8, 2
THREADS = 32
SWEEP_SECONDS = 0.25

os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page.
log = logging.getLogger(__name__)
app = Celery("anchorline")
app.config_from_object("django.conf:settings", namespace="CELERY")
_room: dict[str, threading.Semaphore] = {}


@app.task(name="anchorline.work")  # type: ignore[untyped-decorator]
def work(job_id: int, handler: str) -> None:
    allowed = RUNS_AT_ONCE if handler.startswith("judges.runs.") else OTHERS_AT_ONCE
    room = _room.setdefault(handler, threading.Semaphore(allowed))
    if queue.stopping.is_set() or not room.acquire(blocking=False):
        return  # The job falls due again, here or at another worker.
    about, started = {"job": job_id, "handler": handler}, time.monotonic()
    try:
        queue.work_on(job_id)
        log.info("Worked on job %s", job_id, extra=about | {"seconds": round(time.monotonic() - started, 2)})
    except Exception:
        log.exception("Job %s broke off, and will be taken up again", job_id, extra=about)
    finally:
        room.release()
        connection.close()


def run_worker(name: str = "") -> None:
    """Work until the process is told to stop. Running jobs first store the results that they are waiting for."""
    # Celery warns about root because messages can hold pickles. Ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker_shutting_down.connect(lambda **_: queue.stopping.set(), weak=False)
    name, stopped = name or uuid.uuid4().hex, threading.Event()
    # Apart, because a broker that hangs holds up the sweep, and must not cost the running jobs their leases.
    pulse = threading.Thread(target=_pulse, args=(name, stopped), name="pulse", daemon=True)
    pulse.start()
    threading.Thread(target=_sweep, name="sweep", daemon=True).start()
    sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115  The optimisers draw progress bars there. Logs do not use it.
    app.Worker(
        pool_cls="threads",
        concurrency=THREADS,
        quiet=True,
        loglevel=logging.root.level,
        redirect_stdouts=False,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    ).start()
    stopped.set()
    pulse.join(timeout=5)


def _pulse(name: str, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            queue.record_heartbeat(name)
        except (DatabaseError, InterfaceError):  # The sweep says so.
            connection.close()
            stopped.wait(1)
        else:
            stopped.wait(queue.HEARTBEAT.total_seconds())
    with suppress(DatabaseError):
        Heartbeat.objects.filter(worker=name).delete()


def _sweep() -> None:
    """Send a message for each job that is new, or whose message or worker was lost."""
    while not queue.stopping.is_set():
        try:
            for job in Job.objects.filter(pk__in=queue.take_due()).order_by("leased_until"):  # longest wait first
                work.delay(job.pk, job.handler)
        except Exception as error:  # Whatever it is, a worker without its sweep would look alive and do nothing.
            log.warning("The sweep could not reach the database or the broker, and will try again: %s", error)
            connection.close()
            time.sleep(2)
        queue.stopping.wait(SWEEP_SECONDS)
