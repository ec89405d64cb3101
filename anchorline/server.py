"""The processes behind `anchorline serve`: granian for the pages and, with no Redis, a worker beside it."""

import gc
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from anchorline.embedded import EmbeddedWorker, exit_with_parent
from annotation.errors import Refusal

WEB_THREADS = 8
GRACE_SECONDS = 20  # for requests and model calls that are under way when the server is told to stop
# After each of its 20 queries, an answer can wait this long for a thread that is on a report. Python's own is 5 ms.
SWITCH_SECONDS = 0.0003
# For each of granian's threads. Its own 2 MB is less than OpenBLAS takes to invert the matrix of a hundred raters.
STACK_BYTES = 16 << 20
EVERY_INTERFACE = ("0.0.0.0", "::")


def free_port(host: str, port: int) -> int:
    """Check that nothing listens there, since granian would silently share the port with another granian."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from None


def serve(host: str, port: int, *, processes: int, with_worker: bool, when_ready: Callable[[], None]) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    os.environ["RUST_MIN_STACK"] = str(STACK_BYTES)
    server = Granian(
        "anchorline.wsgi:application",
        address=socket.getaddrinfo(host, port, socket.AF_INET6 if ":" in host else socket.AF_INET)[0][4][0],  # type: ignore[arg-type]
        port=port,
        interface=Interfaces.WSGI,
        workers=processes,
        respawn_failed_workers=True,
        respawn_interval=0.1,
        blocking_threads=WEB_THREADS,
        websockets=False,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
        workers_kill_timeout=GRACE_SECONDS,
    )
    threading.Thread(target=_when_listening, args=(host, port, when_ready), daemon=True).start()
    worker = EmbeddedWorker()
    if with_worker:
        worker.start()
    try:
        server.serve(target_loader=_load_application, wrap_loader=False)
    finally:
        if with_worker:
            worker.stop(within=GRACE_SECONDS)


def _when_listening(host: str, port: int, then: Callable[[], None]) -> None:
    while True:
        try:
            socket.create_connection(("localhost" if host in EVERY_INTERFACE else host, port)).close()
        except OSError:
            time.sleep(0.02)
        else:
            return then()


def _load_application() -> Any:
    exit_with_parent()
    gc.set_threshold(20_000)  # By default, each request makes enough objects to start a collection or two.
    sys.setswitchinterval(SWITCH_SECONDS)
    from anchorline.wsgi import application

    return application
