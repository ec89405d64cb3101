"""How the installation is doing: its database, its broker, its workers and their queue."""

import shutil
from dataclasses import dataclass
from importlib.metadata import version

from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import render

from annotation.jobs.queue import live_workers
from annotation.models import Heartbeat, Job
from annotation.projects.access import SignedIn, admin_page

LITTLE_SPACE = 500_000_000  # bytes


@dataclass(frozen=True)
class Status:
    version: str
    database: str
    free_bytes: int | None  # on an embedded database's disk
    broker: str
    broker_answers: bool
    workers: list[Heartbeat]
    running: list[Job]
    waiting: list[Job]

    @property
    def problems(self) -> list[str]:
        found = {
            "No worker is running, so jobs wait. Start one with “anchorline worker”.": not self.workers,
            "Redis does not answer. Jobs under way go on, and new ones wait until it is back.": not self.broker_answers,
            "The database’s disk is nearly full.": self.free_bytes is not None and self.free_bytes < LITTLE_SPACE,
            "A job keeps breaking off. The worker’s log says why.": any(x.error for x in self.running + self.waiting),
        }
        return [problem for problem, holds in found.items() if holds]


def current_status() -> Status:
    jobs = list(Job.objects.select_related("project").order_by("created_at"))
    return Status(
        version=version("anchorline"),
        database=connection.display_name,
        free_bytes=shutil.disk_usage(settings.HOME).free if connection.vendor == "sqlite" else None,
        broker="Redis" if settings.REDIS_URL else "Built in",
        broker_answers=not settings.REDIS_URL or _redis_answers(),
        workers=list(live_workers().order_by("started_at")),
        running=[job for job in jobs if job.is_held],
        waiting=[job for job in jobs if not job.is_held],
    )


@admin_page
def status_page(request: SignedIn) -> HttpResponse:
    return render(request, "site/status.html", {"status": current_status()})


def _redis_answers() -> bool:
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
