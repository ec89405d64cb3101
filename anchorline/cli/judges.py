import signal
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import click
from django.conf import settings
from django.db import connections

from anchorline.cli.common import INPUT, open_project, read_file, say
from anchorline.database import open_database
from annotation.errors import Refusal, counted

if TYPE_CHECKING:
    from judges.models import Run

PROGRESS_EVERY_SECONDS = 3


@click.group()
def connection() -> None:
    """Add a connection to a model provider."""


@connection.command("add")
@click.argument("name")
@click.option(
    "--provider", type=click.Choice(["openai", "anthropic"]), required=True, help="openai: any compatible server."
)
@click.option("--base-url", metavar="URL", required=True)
@click.option("--key-env", metavar="VAR", default="", help="The variable that holds the key wherever judges run.")
def add_connection(name: str, provider: str, base_url: str, key_env: str) -> None:
    """Add a connection that every project's judges can use."""
    open_database()
    from judges.connections.actions import save_connection

    save_connection(name=name, provider=provider, base_url=base_url, key_variable=key_env)
    say(f"Added the connection {name}.")


@click.group()
def judge() -> None:
    """Add and run judges."""


@judge.command("add")
@click.argument("slug", metavar="PROJECT")
@click.argument("path", metavar="FILE", type=INPUT)
def add_judge(slug: str, path: Path) -> None:
    """Add a judge from a YAML file, or a new version of one with the same name."""
    project = open_project(slug)
    from annotation.files.documents import LIMIT_MB, read_document
    from judges.versions.actions import save_judge
    from judges.versions.schema import JudgeSpec

    source = read_file(path, limit_mb=LIMIT_MB)
    spec = read_document(source, JudgeSpec)
    try:
        saved = save_judge(project=project, spec=spec, actor=None)
    except Refusal as refusal:
        raise Refusal(f"{source.name}: {refusal}") from None
    say("\n".join([f"The judge {saved.name} is at version {saved.number}.", *source.notices]))


@judge.command("run")
@click.argument("slug", metavar="PROJECT")
@click.argument("name", metavar="JUDGE")
@click.option("--retry-failed", is_flag=True, help="Also ask again where the judge failed.")
def run_judge(slug: str, name: str, retry_failed: bool) -> None:
    """Score all items, and wait. Run again, it does only what is missing."""
    project = open_project(slug)
    from annotation.jobs.queue import worker_is_alive
    from judges.runs.actions import start_run
    from judges.versions.queries import judge_named

    def by_myself() -> bool:
        return not (settings.REDIS_URL and worker_is_alive())

    started = start_run(judge=judge_named(project, name), actor=None, retry_failed=retry_failed, for_caller=by_myself())
    if started is None:
        say(f"{name} has already been through every item." + ("" if retry_failed else " See also --retry-failed."))
        return
    run, job = started
    _wait_for(run, job.pk, by_myself)
    click.echo(f"{name}: {run.scored:,} scored, {run.failed:,} failed.")
    if run.message:
        raise Refusal(f"The run stopped with {counted(run.total - run.done, 'label')} to go. {run.message}")
    for reason, count in run.commonest_failures():
        say(f"{count:,} × {reason}")


def _wait_for(run: "Run", job_id: int, by_myself: Callable[[], bool]) -> None:
    from annotation.jobs.queue import work_on
    from judges.runs.actions import end_run

    def work() -> None:
        try:
            work_on(job_id, for_caller=True)
        finally:
            connections.close_all()

    current: Future[None] | None = None
    reported = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        try:
            while run.is_running:
                if current is None and by_myself():
                    current = pool.submit(work)
                time.sleep(0.1)
                if current and current.done():
                    current = current.result()
                run.refresh_from_db()
                if time.monotonic() - reported > PROGRESS_EVERY_SECONDS:
                    say(f"{run.done:,} of {run.total:,} labels, {run.failed:,} failed")
                    reported = time.monotonic()
        except KeyboardInterrupt:
            end_run(run, why="Stopped from the command line.")
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            say("Stopping, once the calls under way are back. Ctrl-C again gives them up.")
    run.refresh_from_db()
