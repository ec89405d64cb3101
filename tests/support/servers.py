"""A PostgreSQL, a Redis and a small disk of a test's own, which it may kill, restart and fill."""

import errno
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.installation import eventually

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    found = shutil.which(name) or next(iter(sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))[::-1]), None)
    return found or pytest.skip(f"Put {name} on PATH.")


class Postgres:
    def __init__(self):
        self.pg_ctl, self.port = program("pg_ctl"), free_port()
        self.url = f"postgresql://anchorline@127.0.0.1:{self.port}/postgres"
        self.folder = self.own(Path(tempfile.mkdtemp(prefix="anchorline-postgres-")))
        self._ctl("initdb", "--options", "--username anchorline --auth trust --encoding UTF8 --no-locale --no-sync")
        self.start()

    @staticmethod
    def own(folder):
        if IS_ROOT:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
        return folder

    def start(self):
        self._ctl("start", "--log", self.folder / "log", "--options", f"-h 127.0.0.1 -p {self.port} -k {self.folder}")

    def crash(self):
        """With no checkpoint, so that the next start has to recover."""
        self._ctl("stop", "--mode", "immediate")

    def close(self):
        if listens(self.port):
            self.crash()
        shutil.rmtree(self.folder)

    def _ctl(self, *args):
        command = [self.pg_ctl, "--silent", "--pgdata", self.folder, *args]
        subprocess.run(command, cwd=self.folder, user="postgres" if IS_ROOT else None, check=True)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        """It keeps nothing on disk, so it comes back empty."""
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        eventually(lambda: listens(self.port))

    def crash(self):
        self.process.kill()
        self.process.wait()

    close = crash


@contextmanager
def small_disk(megabytes):
    """A folder on a filesystem of its own."""
    with tempfile.TemporaryDirectory(prefix="anchorline-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "anchorline-test", folder]
        if not IS_ROOT or subprocess.run(mount).returncode:
            pytest.skip("Needs the right to mount a tmpfs.")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    """Take all the space that is left, and return the file that holds it."""
    assert disk.is_mount()
    assert shutil.disk_usage(disk).total < 100_000_000
    with (disk / "filler").open("wb", buffering=0) as file, pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):  # noqa: PT012
        while True:
            file.write(bytes(65536))
    return disk / "filler"
