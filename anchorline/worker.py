"""The Celery app and its worker. Jobs are rows in the database; a message only wakes a thread to take one."""

import logging
import threading
import time
import uuid
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.db import DatabaseError, connection
from kombu.exceptions import OperationalError

from annotation.jobs import queue

THREADS = 8
SWEEP_SECONDS = 0.25

log = logging.getLogger(__name__)
app = Celery("anchorline")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="anchorline.work")  # type: ignore[untyped-decorator]
def work(job_id: int) -> None:
    try:
        queue.work_on(job_id)
    finally:
        connection.close()


def run_worker() -> None:
    """Work until the process is told to stop. Running jobs first store the results that they are waiting for."""
    # Celery warns about root because messages can hold pickles. Ours are JSON, and hold one integer.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker_shutting_down.connect(lambda **_: queue.stopping.set(), weak=False)
    threading.Thread(target=_sweep, name="sweep", daemon=True).start()
    app.Worker(
        pool_cls="threads",
        concurrency=THREADS,
        quiet=True,
        loglevel="WARNING",
        redirect_stdouts=False,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    ).start()


def _sweep() -> None:
    """Send a message for each job that is new, or whose message or worker was lost."""
    name, last_beat = uuid.uuid4().hex, float("-inf")
    while not queue.stopping.wait(SWEEP_SECONDS):
        try:
            if time.monotonic() - last_beat > queue.HEARTBEAT.total_seconds():
                queue.record_heartbeat(name)
                last_beat = time.monotonic()
            for job_id in queue.take_due():
                work.delay(job_id)
        except (DatabaseError, OperationalError) as error:
            log.warning("The sweep could not reach the database or the broker, and will try again: %s", error)
            connection.close()
            time.sleep(2)
