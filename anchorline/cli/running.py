import os
import socket
import tempfile
from contextlib import ExitStack

import click
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connections

from anchorline import server
from anchorline.cli.common import say
from anchorline.database import open_database, setup_django
from anchorline.home import remember_address
from anchorline.presence import stay_present
from annotation.errors import Refusal, counted


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to your network.")
@click.option("--port", default=8000, show_default=True, help="0 picks a free one.")
@click.option("--processes", type=click.IntRange(1, 64), default=1, show_default=True, help="Up to one for each core.")
@click.option("--demo", is_flag=True, help="Open a populated project in a scratch folder that is deleted on exit.")
def serve(host: str, port: int, processes: int, demo: bool) -> None:
    """Serve the pages and, unless REDIS_URL is set, run a worker."""
    port = server.free_port(host, port)
    everywhere, name = host in server.EVERY_INTERFACE, f"[{host}]" if ":" in host else host
    listening = f"http://{socket.gethostname() if everywhere else name}:{port}"
    if not everywhere:
        os.environ["ANCHORLINE_HOSTS"] = f"{name},{os.environ.get('ANCHORLINE_HOSTS', '')}"
    elif not os.environ.get("ANCHORLINE_URL"):
        os.environ.setdefault("ANCHORLINE_HOSTS", "*")
        os.environ["ANCHORLINE_NETWORK_URL"] = listening
    with ExitStack() as stack:
        if demo:
            os.environ["ANCHORLINE_IS_DEMO"] = "1"
            for variable in ("DATABASE_URL", "REDIS_URL", "ANCHORLINE_SECRET_KEY"):
                os.environ.pop(variable, None)
            os.environ["ANCHORLINE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="anchorline-demo-"))
        open_database()
        from annotation.people.actions import first_admin_link

        if demo:
            from anchorline.demo.model import simulated_model
            from anchorline.demo.project import build_demo

            say("Building the demo…")
            purpose, link = "Open the demo", build_demo(stack.enter_context(simulated_model()))
        else:
            purpose, link = "Create the first administrator", first_admin_link() or ""
        address = settings.PUBLIC_URL or listening
        remember_address(settings.HOME, address)
        call_command("clearsessions")
        connections.close_all()
        stay_present()

        def announce() -> None:
            say(f"Anchorline is at {address}/ and keeps its files in {settings.HOME}. Ctrl-C stops it.")
            if link:
                click.echo(f"{purpose} with this link, which works once:\n{address}{link}")

        server.serve(host, port, processes=processes, with_worker=not settings.REDIS_URL, when_ready=announce)


@click.command()
def worker() -> None:
    """Run judges, imports and other jobs. Start as many as you like."""
    open_database()
    from anchorline.worker import run_worker

    say("The worker is waiting for jobs. Ctrl-C stops it.")
    run_worker()


@click.command()
@click.option("--worker-here", is_flag=True, help="Ask only whether a worker on this host is alive, as a health check.")
def status(worker_here: bool) -> None:
    """Print the workers and the depth of their queue. Exits non-zero if something needs attention."""
    open_database()
    from annotation.jobs.queue import live_workers
    from annotation.jobs.status import current_status

    if worker_here:
        if not live_workers().filter(host=socket.gethostname()).exists():
            raise Refusal("No worker on this host has been heard from lately.")
        return
    now = current_status()
    click.echo(f"{counted(len(now.workers), 'worker')}, {len(now.running)} under way, {len(now.waiting)} waiting.")
    if now.problems:
        raise Refusal(" ".join(now.problems))


@click.command()
def check() -> None:
    """Check that the settings are fit for the open internet, with Django's `check --deploy`."""
    setup_django()
    try:
        call_command("check", deploy=True, fail_level="WARNING")
    except CommandError as error:
        raise Refusal(f"{error}\nMost of this follows from an ANCHORLINE_URL that starts with https.") from None
