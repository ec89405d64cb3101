"""Waiting for a run from a command, which does the work itself unless workers are there to."""

import io
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from copy import copy
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import InterfaceError, OperationalError, connections

from anchorline.cli.common import say
from anchorline.outages import AWAY, outage_behind
from annotation.errors import Refusal

if TYPE_CHECKING:
    from judges.models import Run
    from judges.runs.actions import Started

PROGRESS_EVERY_SECONDS = 3
OUTAGE_SECONDS = 300


def by_myself() -> bool:
    from annotation.jobs.queue import worker_is_alive

    return not (settings.REDIS_URL and worker_is_alive())


def follow(started: "Started") -> "Run":
    from judges.runs.actions import end_run, work_on_run

    run = started[0]

    def work() -> None:
        try:
            work_on_run(copy(run), for_caller=True)
        finally:
            connections.close_all()

    current: Future[None] | None = None
    reported = time.monotonic()
    with redirect_stdout(io.StringIO()), ThreadPoolExecutor(1) as pool:  # The optimisers print their own progress.
        try:
            while run.is_running:
                try:
                    if current is None and by_myself():
                        current = pool.submit(work)
                    time.sleep(0.1)
                    if current and current.done():
                        ended, current = current, None
                        ended.result()
                    run.refresh_from_db()
                except (OperationalError, InterfaceError) as error:
                    if isinstance(error, OperationalError) and outage_behind(error) != AWAY:
                        raise
                    _wait_for_database()
                if time.monotonic() - reported > PROGRESS_EVERY_SECONDS:
                    done, total, what = run.progress
                    say(f"{done:,} of {total:,} {what}, {run.failed:,} failed. {run.message}".strip())
                    reported = time.monotonic()
        except KeyboardInterrupt:
            end_run(run, why="Stopped from the command line.")
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            say("Stopping, once the calls under way are back. Ctrl-C again gives them up.")
    run.refresh_from_db()
    return run


def _wait_for_database() -> None:
    say(f"{AWAY.title}. The run goes on once it is back.")
    for _ in range(OUTAGE_SECONDS):
        connections.close_all()
        time.sleep(1)
        with suppress(OperationalError):
            return connections["default"].ensure_connection()
    raise Refusal(f"{AWAY.title}. Once it is back, a worker goes on with the run, and so does the same command.")


def require_finished(run: "Run") -> None:
    from judges.connections.prices import dollars

    if run.cost:
        say(f"The calls cost {dollars(run.cost)}.")
    if run.state != run.State.FINISHED:
        done, total, what = run.progress
        again = " The same command goes on from there." * (not run.broke_off)
        raise Refusal(f"The run stopped at {done:,} of {total:,} {what}. {run.message}{again}")
