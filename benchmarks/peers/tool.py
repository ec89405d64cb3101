"""What the measurements need of a labelling tool, and the server process that each tool has."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

HOST = "127.0.0.1"
OVERLAP = 3
CRITERIA = ("accuracy", "completeness", "clarity")
LEVELS = ("poor", "fair", "good")
FIELDS = ("question", "doctor_response", "response")
WORD = "pain"  # what the item list is searched for
PATIENCE = 1800  # seconds


@dataclass(frozen=True)
class Screen:
    """A labelling page, for a browser."""

    path: str
    shown: str  # JavaScript: something that differs from item to item, once one can be answered
    keys: str  # that pick a level of each criterion
    submit: str


class Tool:
    """A subclass has `command` and `first_page`, and whichever of the methods in `measuring.py` its tool offers."""

    def __init__(self, folder, rows, env):
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.rows, self.url, self.process = folder, rows, f"http://{HOST}:{self.port}", None
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder)} | env

    def client(self):
        return httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    def write(self, name, lines):
        with (self.folder / name).open("w", encoding="utf-8") as file:
            file.writelines(lines)
        return self.folder / name

    def write_json_lines(self):
        return self.write("items.jsonl", (json.dumps(row) + "\n" for row in self.rows))

    def start(self):
        """Return once the first page has been served."""
        log = self.folder / "server.log"
        with log.open("a") as file:
            options = {"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            self.process = subprocess.Popen(self.command, **options)
        with self.client() as client:
            while self.process.poll() is None:
                with suppress(httpx.TransportError):
                    client.get(self.first_page, follow_redirects=True).raise_for_status()
                    return
                time.sleep(0.02)
        raise RuntimeError(log.read_text(errors="replace")[-2000:])

    def stop(self):
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def megabytes(self):
        """The resident sizes of its processes, added up: a page that two of them share counts twice."""
        parent, total = psutil.Process(self.process.pid), 0
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    @contextmanager
    def memory_watched(self):
        sizes, done = [self.megabytes()], threading.Event()

        def watch():
            while not done.wait(0.1):
                sizes.append(self.megabytes())

        threading.Thread(target=watch).start()
        try:
            yield sizes
        finally:
            done.set()
