"""An installation of its own, driven through real processes."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.services import POSTGRES_URL, REDIS_URL

IN_ONE_PROCESS = """
import json, sys
from anchorline.cli import main
for command in json.loads(sys.argv[1]):
    main(list(map(str, command)), standalone_mode=False)
"""
BUILD_DEMO = """
from anchorline.database import open_database
open_database()
from anchorline.demo.model import simulated_model
from anchorline.demo.project import build_demo
with simulated_model() as url:
    build_demo(url)
"""


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.05)
    return result


def is_down(url):
    try:
        httpx.get(f"{url}/healthz")
    except httpx.TransportError:
        return True
    return False


@cache
def migrated(*, scaled_out):
    """An empty installation to copy, which saves each test the seconds that migrating takes."""
    folder = tempfile.mkdtemp(prefix="anchorline-tests-")
    made = Installation(Path(folder), scaled_out=scaled_out)
    atexit.register(shutil.rmtree, folder)
    atexit.register(made.close)
    opening = "from anchorline import database; database.open_database()"
    subprocess.run([sys.executable, "-c", opening], env=made.env, check=True)
    return made


class Installation:
    def __init__(self, folder, *, scaled_out, postgres_url=POSTGRES_URL, redis_url=REDIS_URL):
        self.folder, self.scaled_out, self.processes = folder, scaled_out, []
        self.command = [sys.executable, "-m", "anchorline"]
        ours = ("DATABASE_URL", "ANCHORLINE_SECRET_KEY", "DJANGO_SETTINGS_MODULE")
        self.env = {name: value for name, value in os.environ.items() if name not in ours}
        self.env["ANCHORLINE_HOME"] = str(folder / "home")
        if scaled_out:
            self.postgres_url, self.database = postgres_url, f"anchorline_test_{uuid.uuid4().hex}"
            self._sql(f"CREATE DATABASE {self.database}")
            url = urlsplit(postgres_url)._replace(path=self.database).geturl()
            self.env.update(DATABASE_URL=url, REDIS_URL=redis_url, ANCHORLINE_SECRET_KEY=uuid.uuid4().hex)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def run(self, *args, stdin=None, ok=True):
        return self._run([*self.command, *map(str, args)], stdin, ok)

    def run_all(self, *commands, stdin=None):
        """In one process, which saves a start for each."""
        return self._run([sys.executable, "-c", IN_ONE_PROCESS, json.dumps(commands, default=str)], stdin, True)

    def _run(self, command, stdin, ok):
        home = Path(self.env["ANCHORLINE_HOME"])
        if re.search("--rubric|--starter", " ".join(map(str, command))) and not home.exists():
            self._start_migrated(home)
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, encoding="utf-8"
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def _start_migrated(self, home):
        if not self.scaled_out:
            shutil.copytree(migrated(scaled_out=False).env["ANCHORLINE_HOME"], home)
        elif self.postgres_url == POSTGRES_URL:
            self._sql(f"DROP DATABASE {self.database}")
            self._sql(f"CREATE DATABASE {self.database} TEMPLATE {migrated(scaled_out=True).database}")

    def build_demo(self):
        subprocess.run([sys.executable, "-c", BUILD_DEMO], env=self.env, check=True)

    def report(self, project, *args):
        return json.loads(self.run("report", project, "--json", *args).stdout)["criteria"]

    def start(self, *args):
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen([*self.command, *args], env=self.env, cwd=self.folder, stdout=file, stderr=file)
        process.output = lambda: log.read_text(encoding="utf-8")
        self.processes.append(process)
        return process

    def serve(self, *args, port=0, worker=True):
        """Start the server. Its process has `url`, and `link` if it printed one."""
        if self.scaled_out and worker:
            self.start("worker")
        server = self.start("serve", "--port", str(port), *args)
        eventually(lambda: "Ctrl-C" in server.output() or server.poll() is not None)
        assert server.poll() is None, server.output()
        server.url = re.search(r"http://[\d.:]+", server.output())[0]
        assert httpx.get(f"{server.url}/healthz", timeout=120).status_code == 200
        server.link = next(iter(re.findall(r"http://\S+/link/\S+", server.output())), None)
        return server

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        if self.scaled_out:
            self._sql(f"DROP DATABASE {self.database} WITH (FORCE)")
        for process in self.processes:
            assert "Traceback" not in process.output(), process.output()

    def _sql(self, statement):
        with psycopg.connect(self.postgres_url, autocommit=True) as connection:
            connection.execute(statement)


class Visitor(httpx.Client):
    """A browser without the pages: cookies, and the CSRF token with each form."""

    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=120)

    def send_form(self, path, data=(), **options):
        if "csrftoken" not in self.cookies:
            self.get("/accounts/login/")
        return self.post(path, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **dict(data)}, **options)

    def sign_in(self, name, password):
        assert self.send_form("/accounts/login/", {"username": name, "password": password}).url.path == "/"
        return self
