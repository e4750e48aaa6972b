"""The server's memory at its limits, and how long small requests wait meanwhile. Linux only.

Each load is sent by several clients at once. The peak is the kernel's own count of the server
process's resident memory (VmHWM), which is reset before each load. Name loads to run only those,
and add `postgres` to use that database.
"""

import base64
import json
import re
import struct
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import imagecodecs
import numpy as np

from benchmarks.harness import show
from sarstream.formats import to_npy
from sarstream.limits import MIB
from tests.postgres import cluster
from tests.serving import chips, serve

CLASSIFY, STORE, INFER = "/classify?top=1", "/samples?label=a", "/v2/models/sarstream/infer"


def noise(*shape):
    return np.random.default_rng(0).integers(1, 255, shape, np.uint8)


def form(files):
    head = b'--b\r\nContent-Disposition: form-data; name="files"; filename="x"\r\n\r\n'
    body = b"".join(head + file + b"\r\n" for file in files) + b"--b--\r\n"
    return body, {"content-type": "multipart/form-data; boundary=b"}


def stack():
    return to_npy(noise(10_000, 163, 163)), {}


def small_files():
    return form(map(to_npy, noise(10_000, 162, 162)))


def json_pixels():
    rows = json.dumps({"pixels": (noise(1000, 1000) % 9 + 1).tolist()}, separators=",:")
    return b'{"chips": [%b]}' % b",".join([rows.encode()] * 32), {}


def json_files():
    files = [{"data": base64.b64encode(to_npy(x)).decode()} for x in noise(10_000, 68, 68)]
    return json.dumps({"chips": files}).encode(), {}


def tensor_of_files():
    data = b"".join(struct.pack("<I", len(f)) + f for f in map(to_npy, noise(10_000, 162, 162)))
    tensor = {"name": "chips", "datatype": "BYTES", "shape": [10_000]}
    head = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": len(data)}}]})
    return head.encode() + data, {"inference-header-content-length": str(len(head))}


def too_many_pixels():
    return form([imagecodecs.png_encode(np.ones((1024, 1024), np.uint8))] * 10_000)


def photograph():
    return imagecodecs.png_encode(np.full((7000, 7000, 3), 9, np.uint8)), {}


def one_large_file():
    return imagecodecs.png_encode(noise(64, 64)) + bytes(255 * MIB), {}


def large_photograph():
    return to_npy(noise(7000, 7000, 3)), {}


def large_files():
    return form(map(to_npy, noise(5, 4200, 4200, 3)))


def medium_files():
    return form(map(to_npy, noise(2, 1600, 1600, 3)))


# The preset, and for each group of clients its route, its body and its size.
LOADS = {
    "json": ("sar", [(CLASSIFY, json_pixels, 8)]),
    "json-stored": ("sar", [(STORE, json_pixels, 2), (STORE, json_files, 2)]),
    "stacks": ("sar", [(CLASSIFY, stack, 2), (STORE, stack, 2)]),
    "multipart": ("sar", [(CLASSIFY, small_files, 2), (STORE, small_files, 2)]),
    "tensors": ("sar", [(INFER, tensor_of_files, 3)]),
    "pixels": ("sar", [(CLASSIFY, too_many_pixels, 2)]),
    "one-file": ("sar", [(STORE, one_large_file, 2)]),
    "photographs": ("optical", [(CLASSIFY, photograph, 8), (STORE, large_photograph, 2)]),
    "mixed": (
        "optical",
        [(STORE, large_files, 2), (CLASSIFY, medium_files, 24), (CLASSIFY, photograph, 8)],
    ),
}


def measure(name, server, groups):
    process = Path(f"/proc/{server.process.pid}")

    def megabytes(field):
        return int(re.search(rf"{field}:\s*(\d+)", (process / "status").read_text())[1]) * 1.024e-3

    def post(path, body, headers):
        options = {"headers": headers, "timeout": 300, "trust_env": False}
        return httpx.post(server.url + path, content=body, **options).status_code

    requests = [request for path, make, count in groups for request in [(path, *make())] * count]
    probes = {"/model": server.model, "five chips": lambda: server.classify(five)}
    five, waits = chips(2)[:5], dict.fromkeys(probes, 0)
    before, began = megabytes("VmRSS"), time.perf_counter()
    (process / "clear_refs").write_text("5")
    with ThreadPoolExecutor(len(requests)) as clients:
        answers = [clients.submit(post, *request) for request in requests]
        while not all(answer.done() for answer in answers):
            for probe, ask in probes.items():
                start = time.perf_counter()
                ask()
                waits[probe] = max(waits[probe], time.perf_counter() - start)
            time.sleep(0.1)
    statuses = dict(Counter(answer.result() for answer in answers))
    show(f"{name}: time to answer all, with {statuses}", time.perf_counter() - began, "s")
    time.sleep(1)
    show(f"{name}: peak memory, from {before:.0f} MB", megabytes("VmHWM"), "MB")
    show(f"{name}: memory afterwards", megabytes("VmRSS"), "MB")
    for probe, seconds in waits.items():
        show(f"{name}: longest wait for {probe}", seconds, "s")


def main(*asked):
    with cluster() if "postgres" in asked else nullcontext() as postgres:
        for name in [name for name in LOADS if name in asked] or LOADS:
            preset, groups = LOADS[name]
            options = ["--database-url", postgres.new_database()] if postgres else []
            with (
                TemporaryDirectory() as folder,
                serve(folder, "--preset", preset, *options) as server,
            ):
                server.learn(chips(5))
                measure(name, server, groups)


if __name__ == "__main__":
    main(*sys.argv[1:])
