"""Real server processes for tests and benchmarks, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from sarstream.evaluation.simulator import simulate
from sarstream.formats import to_npy
from sarstream.runtime.model import Model

SARSTREAM = [sys.executable, "-m", "sarstream"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(extra=None):
    return {k: v for k, v in os.environ.items() if not k.startswith("SARSTREAM_")} | (extra or {})


def run(*args, env=None):
    """Run a command to its end."""
    command = [*SARSTREAM, *map(str, args)]
    return subprocess.run(
        command, env=environment(env), capture_output=True, text=True, timeout=240
    )


def until(condition, seconds=120):
    """Return the condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def chips(per_class, classes=3, seed=0):
    """Return simulated (.npy file, label) pairs."""
    images, labels = simulate(per_class, classes=classes, seed=seed, size=64)
    return [(to_npy(image), label) for image, label in zip(images, labels, strict=True)]


class Server:
    def __init__(self, data_dir, *args, env=None, prefix=()):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._log.close)
        command = [*prefix, *SARSTREAM, "serve", "--port", self.port, "--data-dir", data_dir, *args]
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=environment(env),
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log
            with suppress(httpx.TransportError):
                return self.http.get("/health/ready").is_success

        until(answers, 240)
        return self

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def events(self, name):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    @property
    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def add(self, pairs, **params):
        files = [("files", (f"{i}.npy", data)) for i, (data, _) in enumerate(pairs)]
        labels = {"label": [label for _, label in pairs]}
        return self.http.post("/samples", files=files, data=labels, params=params)

    def learn(self, pairs, **params):
        answer = self.add(pairs, wait=True, **params)
        assert answer.status_code == 200, (answer.text, self.log)
        return answer.json()

    def classify(self, pairs, **params):
        files = [("files", (f"{i}.npy", data)) for i, (data, _) in enumerate(pairs)]
        answer = self.http.post("/classify", files=files, params=params)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def emptied(self):
        """Leave no samples, no model and no pin."""
        self.http.delete("/model/pin")
        self.http.delete("/trash")
        self.http.delete(
            "/samples?since=1970-01-01&role=any&erase=true&wait=true"
        ).raise_for_status()
        return self

    def model(self):
        return self.http.get("/model").raise_for_status().json()

    def history(self, **params):
        return self.http.get("/history", params=params).raise_for_status().json()["operations"]

    def undo(self, answer):
        """Undo the operation of an earlier request, and wait for the model."""
        path = f"/history/{answer.headers['Sarstream-Operation']}/undo?wait=true"
        return self.http.post(path).raise_for_status()

    def download(self, version):
        return Model.from_bytes(self.http.get(f"/versions/{version}/file").content)

    def settled(self, seconds=120):
        return until(lambda: (model := self.model())["pending"] == 0 and model, seconds)

    def samples(self, **params):
        found, page = [], {"next": 0}
        while page["next"] is not None:
            query = {"limit": 1000, "cursor": page["next"]} | params
            page = self.http.get("/samples", params=query).raise_for_status().json()
            found += page["samples"]
        return found

    def metrics(self):
        """Map a name, or a name and its label values, to the value."""
        text = self.http.get("/metrics").raise_for_status().text
        return {
            (s.name, *(v for _, v in sorted(s.labels.items()))) if s.labels else s.name: s.value
            for family in text_string_to_metric_families(text)
            for s in family.samples
        }

    def kill(self):
        """SIGKILL the server and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.http.close()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.kill()


@contextmanager
def serve(data_dir, *args, **options):
    server = Server(data_dir, *args, **options)
    try:
        yield server.ready()
    finally:
        server.stop()
