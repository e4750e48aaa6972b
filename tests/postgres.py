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
    def __init__(self, programs, folder):
        self._programs, self._data, self._port = programs, folder / "data", free_port()
        self._names = (f"test{n}" for n in itertools.count())
        self._as_user = []
        if os.geteuid() == 0:  # it refuses to run as root
            self._as_user = ["/usr/sbin/runuser", "--user", "postgres", "--"]
            shutil.chown(folder, "postgres")
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *args):
        command = [*self._as_user, self._programs / program, "--pgdata", self._data, *args]
        subprocess.run(command, check=True, cwd="/", stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "--options", options, "--log", self._data / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def processes(self):
        main = psutil.Process(int((self._data / "postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def new_database(self):
        server, name = f"postgresql://test@127.0.0.1:{self._port}", next(self._names)
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextmanager
def cluster():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = need(debian[-1] if debian else shutil.which("initdb"), "PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        running = Cluster(Path(initdb).parent, Path(folder))
        running.start()
        try:
            yield running
        finally:
            running.crash()
