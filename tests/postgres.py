"""A private PostgreSQL cluster on loopback, which a test may stop and start."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg

from tests.needs import need
from tests.serving import free_port


class Cluster:
    def __init__(self, programs, folder, primary, fsync):
        self._fsync = fsync
        self._programs, self._data, self._port = programs, folder / "data", free_port()
        self.address = f"127.0.0.1:{self._port}"
        self._names = (f"test{n}" for n in itertools.count())
        self._as_user = []
        if os.geteuid() == 0:  # it refuses to run as root
            self._as_user = ["/usr/sbin/runuser", "--user", "postgres", "--"]
            shutil.chown(folder, "postgres")
        if primary:
            copy = "--write-recovery-conf", "--checkpoint=fast", "--no-sync"
            self._run("pg_basebackup", f"--dbname=postgresql://test@{primary.address}", *copy)
        else:
            self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *args):
        command = [*self._as_user, self._programs / program, "--pgdata", self._data, *args]
        subprocess.run(command, check=True, cwd="/", stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--options", options, "--log", self._data / "log")

    def crash(self):
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def promote(self):
        self._run("pg_ctl", "promote")

    def processes(self):
        main = psutil.Process(int((self._data / "postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def new_database(self, options=""):
        server, name = f"postgresql://test@{self.address}", next(self._names)
        execute(f"{server}/postgres", f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@contextmanager
def cluster(primary=None, *, fsync=True):
    """With `primary`, it is a standby of that one."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = need(debian[-1] if debian else shutil.which("initdb"), "PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        running = Cluster(Path(initdb).parent, Path(folder), primary, fsync)
        running.start()
        try:
            yield running
        finally:
            running.crash()
