import os
import socket
import tempfile
from contextlib import ExitStack

import click
from django.conf import settings

from anchorline import server
from anchorline.cli.common import say
from anchorline.database import open_database


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to your network.")
@click.option("--port", default=8000, show_default=True, help="0 picks a free one.")
@click.option("--demo", is_flag=True, help="Open a populated project in a scratch folder that is deleted on exit.")
def serve(host: str, port: int, demo: bool) -> None:
    """Serve the pages and, unless REDIS_URL is set, run a worker."""
    port = server.free_port(host, port)
    everywhere, name = host in server.EVERY_INTERFACE, f"[{host}]" if ":" in host else host
    os.environ.setdefault("ANCHORLINE_HOSTS", "*" if everywhere else name)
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
        address = settings.PUBLIC_URL or f"http://{socket.gethostname() if everywhere else name}:{port}"

        def announce() -> None:
            say(f"Anchorline is at {address}/ and keeps its files in {settings.HOME}. Ctrl-C stops it.")
            if link:
                click.echo(f"{purpose} with this link, which works once:\n{address}{link}")

        server.serve(host, port, with_worker=not settings.REDIS_URL, when_ready=announce)


@click.command()
def worker() -> None:
    """Run judges. Start as many as you like."""
    open_database()
    from anchorline.worker import run_worker

    say("The worker is waiting for jobs. Ctrl-C stops it.")
    run_worker()
