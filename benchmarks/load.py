"""Drive a server on loopback with wrk. The server has one core, and wrk and the learner another."""

import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import httpx
import simplejpeg

from benchmarks.chips import grown
from benchmarks.harness import DATA, show
from sarstream.datasets.mstar import select
from tests.serving import serve

TRAIN = 2747
SERVER_CORE, OTHER_CORE = sorted(os.sched_getaffinity(0))[:2]


class Load(NamedTuple):
    rate: float  # requests a second
    median: float  # milliseconds
    p99: float


@cache
def mstar(split, rendering="JPEG"):
    return [(path.read_bytes(), label) for path, label in select(DATA / "mstar" / rendering, split)]


def shuffled(chips):
    return random.Random(0).sample(chips, len(chips))


def batches(items, size):
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def pin(process, core):
    for thread in process.threads():
        os.sched_setaffinity(thread.id, {core})


@contextmanager
def service(*args, folder=None, env=None):
    on_one_core = "taskset", "-c", SERVER_CORE
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve(folder or scratch, *args, env=env, prefix=on_one_core) as server,
    ):
        for child in server.processes[1:]:
            pin(child, OTHER_CORE)
        yield server


def teach(server, chips):
    for number, batch in enumerate(batches(chips, 500), 1):
        server.add(batch, source=f"batch {number}").raise_for_status()
    return server.settled(900)


def megabytes(server, kind="pss"):
    """Memory of all the service's processes. PSS counts a shared page once, and RSS in each."""
    return sum(getattr(process.memory_full_info(), kind) for process in server.processes) / 1e6


def show_memory(server, name="  memory, all processes"):
    show(name, megabytes(server), f"MB; as a sum of RSS, {megabytes(server, 'rss'):,.0f}")


def post(path, **body):
    """Return a request as it goes over the wire."""
    request = httpx.Request("POST", f"http://127.0.0.1{path}", **body)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()


def singles(path, chips):
    return [post(path, content=data) for data, _ in chips]


def wrk(url, requests, connections, seconds=3):
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(b"%d\n%b" % (len(request), request) for request in requests)
        file.flush()
        script = Path(__file__).with_name("replay.lua")
        command = ["taskset", "-c", OTHER_CORE, "wrk", "-t1", f"-c{connections}", f"-d{seconds}s"]
        command += ["--timeout", "60s", "-s", script, url, "--", file.name]
        output = subprocess.run(
            map(str, command), check=True, capture_output=True, text=True
        ).stdout
    count, micros, median, p99, errors = map(float, output.splitlines()[-1].split())
    assert not errors, output
    return Load(count / micros * 1e6, median / 1000, p99 / 1000)


def side_by_side(contenders, connections, rounds=7, seconds=1):
    """Run each (url, requests) in turn, several times, and return each one's medians."""
    runs = [[wrk(*each, connections, seconds) for each in contenders] for _ in range(rounds)]
    return [
        Load(*map(statistics.median, zip(*each, strict=True))) for each in zip(*runs, strict=True)
    ]


def jpegs(count, skip=0):
    """Yield `chips.grown` as JPEG files. The first 2,747 are MSTAR's own."""
    for image, label in islice(grown(count), skip, None):
        yield simplejpeg.encode_jpeg(image[..., None], 75, "GRAY"), label


def label_seconds(server, chips, pause=0.5):
    """Return the time from sending each lone chip until a version that has it is serving."""
    times = []
    for data, label in chips:
        time.sleep(pause)
        start = time.perf_counter()
        answer = server.http.post("/samples", content=data, params={"label": label, "wait": True})
        times.append(time.perf_counter() - start)
        assert answer.status_code == 200 and not answer.json()["samples"][0]["duplicate"]
    return times


def accuracy(server, chips):
    said = [p["label"] for p in server.classify(chips)["predictions"]]
    return 100 * statistics.mean(s == label for s, (_, label) in zip(said, chips, strict=True))


@contextmanager
def ingesting(server, chips, per_second):
    """Post chips one at a time, at a steady rate, while the block runs."""
    stop = threading.Event()

    def feed():
        os.sched_setaffinity(0, {OTHER_CORE})
        start = time.monotonic()
        for n, (data, label) in enumerate(chips):
            if stop.wait(start + n / per_second - time.monotonic()):
                return
            server.http.post("/samples", content=data, params={"label": label}).raise_for_status()

    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        try:
            yield
        finally:
            stop.set()
        feeding.result()
