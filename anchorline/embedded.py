"""The worker that `serve` runs when there is no Redis. It is a child process, so that jobs never hold up a page."""

import multiprocessing
import os
import threading
import time
import uuid
from contextlib import suppress
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Min
from django.utils import timezone

from anchorline.database import setup_django

LOOK_SECONDS = 0.1
REST_AFTER_SECONDS = 600  # without a job; ending the process gives back all the memory that its jobs took


class EmbeddedWorker(threading.Thread):
    """Starts the process when there is a job. Until then, it keeps the worker's heartbeat going in its place."""

    def __init__(self) -> None:
        super().__init__(name=uuid.uuid4().hex, daemon=True)
        self.stopped = threading.Event()
        self.process: Any = None
        self.worked = self.beat = float("-inf")

    def run(self) -> None:
        from annotation.models import Heartbeat

        while not self.stopped.is_set():
            try:
                self._look()
            except (DatabaseError, InterfaceError):  # The pages say so.
                connection.close()
                self.stopped.wait(1)
            self.stopped.wait(LOOK_SECONDS)
        if self.process:
            self.process.terminate()
            self.process.join()
        with suppress(DatabaseError, InterfaceError):
            Heartbeat.objects.filter(worker=self.name).delete()

    def stop(self, *, within: float) -> None:
        self.stopped.set()
        self.join(timeout=within)
        if self.process:
            self.process.kill()

    def _look(self) -> None:
        from annotation.jobs.queue import HEARTBEAT, record_heartbeat
        from annotation.models import Job

        now, first_due = time.monotonic(), Job.objects.aggregate(at=Min("wake_at"))["at"]
        if first_due:
            self.worked = now
        if self.process and self.process.is_alive():
            if now - self.worked > REST_AFTER_SECONDS:
                self.process.terminate()
            self.process.join(1)
        elif first_due and first_due <= timezone.now():
            process = multiprocessing.get_context("spawn").Process(target=_work, args=[self.name], daemon=True)
            process.start()
            self.process = process
            self.stopped.wait(1)  # One that cannot start is not tried again at once.
        elif now - self.beat > HEARTBEAT.total_seconds():
            record_heartbeat(self.name)
            self.beat = now


def exit_with_parent() -> None:
    """A child of a killed `serve` would otherwise hold on to the port or the jobs."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(name: str) -> None:
    exit_with_parent()
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C is for the parent, which passes on a single, orderly stop.
        os.nice(5)  # Where cores are short, pages come first.
    setup_django()
    from anchorline.worker import run_worker

    run_worker(name)
