"""Kill a service at random moments, and check that nothing acknowledged is lost.

Run `python -m tests.crashes 100` for the long version.
"""

import hashlib
import itertools
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.serving import chips, serve, until

_SEEDS = itertools.count(1000)


def feed(server, acknowledged, stop=lambda: False):
    """Send small requests until the server fails to take one."""
    while not stop():
        batch = chips(1, seed=next(_SEEDS))
        try:
            answer = server.add(batch)
        except httpx.TransportError:
            return
        if answer.status_code != 503:
            for (data, label), sample in zip(batch, answer.json()["samples"], strict=True):
                acknowledged[sample["id"]] = hashlib.sha256(data).hexdigest(), label
        time.sleep(0.03)


def check(server, acknowledged):
    """Every acknowledged sample is stored once and learned once, and no request is half there."""
    stored = {s["id"]: (s["sha256"], s["label"]) for s in server.samples()}
    assert acknowledged.items() <= stored.items()
    assert len(set(stored.values())) == len(stored)
    assert len(stored) % 3 == 0
    model = server.settled()
    [latest] = server.http.get("/versions?limit=1").json()["versions"]
    assert latest["samples"] == latest["folded"] == model["samples"] == len(stored)
    assert model["error"] is None
    assert server.classify(chips(1))["predictions"]


def crash(folder, times):
    chance, acknowledged = random.Random(0), {}
    for turn in range(times):
        with serve(folder, "--publish-seconds", 0.05) as server, ThreadPoolExecutor(3) as pool:
            if turn % 2:  # the other turns kill a learner that is still catching up
                check(server, acknowledged)
            feeders = [pool.submit(feed, server, acknowledged) for _ in range(3)]
            if turn % 3 == 0:  # a first version is followed at once by a checkpoint
                until(lambda: server.events("published"))
            time.sleep(chance.random() * (0.01 if turn % 6 == 0 else 0.5))
            server.kill()
            for feeder in feeders:
                feeder.result()
    with serve(folder) as server:
        check(server, acknowledged)
    return len(acknowledged)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{crash(scratch, int(sys.argv[1]))} samples acknowledged, and none lost")
