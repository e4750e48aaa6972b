"""The service at up to 100,000 samples, beside release 0.1.0, and with 100 classes."""

import math
import statistics
import tempfile
import time
from functools import partial
from itertools import islice

import numpy as np
import simplejpeg

from benchmarks import load, upkeep
from benchmarks.first_release import releases
from benchmarks.harness import ratio, show, timed
from benchmarks.load import TRAIN, mstar, shuffled, side_by_side, singles
from sarstream.evaluation.simulator import simulate
from tests.serving import serve

SIZES = (TRAIN, 100_000)
STEPS = 110  # Each adds a thousandth, and a refresh is due after a tenth.


def against(small, server, requests, small_requests):
    contenders = [(server.url, requests), (small.url, small_requests)]
    for connections in (1, 16):
        large, base = side_by_side(contenders, connections, rounds=3)
        ratio(
            f"  /classify time / MSTAR's, {connections} at once", base.rate / large.rate, at_most=4
        )


def describe(server, chips):
    seconds = statistics.median(load.label_seconds(server, chips))
    metrics = server.metrics()
    show("  from a new label to a model", seconds, "s")
    show("  support vectors", metrics["sarstream_support_vectors"])
    print("  choices:", server.model().get("choices"))
    load.show_memory(server)
    show("  store", metrics["sarstream_store_bytes"] / 1e6, "MB")


def through_a_refresh(server, chips, size):
    times = []
    for batch in islice(load.batches(chips, math.ceil(size / 1000)), STEPS):
        time.sleep(0.1)
        start = time.perf_counter()
        server.learn(batch)
        times.append(time.perf_counter() - start)
    name = f"  from {len(batch)} new labels to a model, through a refresh"
    show(name, statistics.median(times), f"s; the longest of {STEPS}: {max(times):.2f} s")


def grow(server, chips, size):
    print(f"{size:,} samples")
    start = time.perf_counter()
    load.teach(server, islice(chips, size - server.model()["samples"]))
    show("  sending and learning the new ones", time.perf_counter() - start, "s")
    describe(server, islice(chips, 7))
    show("  standard accuracy", load.accuracy(server, mstar("standard")), "%")
    suspects = partial(server.http.get, "/samples/suspects")
    for _ in range(3):  # The first call after a refresh has to project every sample again.
        load.label_seconds(server, islice(chips, 1))
        timed("/samples/suspects for a new version", suspects).raise_for_status()
    through_a_refresh(server, chips, size)


def many_samples(small, requests):
    files = list(load.jpegs(SIZES[-1] * 6 // 5))
    for name, env in releases().items():
        print(f"-- {name}")
        chips = iter(files)
        with tempfile.TemporaryDirectory() as folder:
            with load.service(folder=folder, env=env) as server:
                for size in SIZES:
                    grow(server, chips, size)
                    if name == "today":
                        upkeep.measure(server, folder, mstar("variants")[:400])
                if name == "today":
                    against(small, server, requests, requests)
            restart_and_failover(chips, folder, env)


def restart_and_failover(chips, folder, env):
    """These servers may use both cores, as a user's would."""
    first, second = islice(chips, 2)
    start = time.perf_counter()
    with serve(folder, env=env) as server:
        show("  restart to ready", time.perf_counter() - start, "s")
        server.learn([first])
        show("  restart to a new label in use", time.perf_counter() - start, "s")
        with serve(folder, env=env) as standby:
            time.sleep(5)
            server.kill()
            show("  failover to a new label in use", load.label_seconds(standby, [second])[0], "s")


def simulated(per_class, seed):
    images, labels = simulate(per_class, classes=100, seed=seed, size=128)
    scaled = ((255 / image.max() * image).astype(np.uint8)[..., None] for image in images)
    return [(simplejpeg.encode_jpeg(x, 75, "GRAY"), y) for x, y in zip(scaled, labels, strict=True)]


def many_classes(small, requests):
    print("100 simulated classes of 100 chips")
    test = simulated(10, seed=1)
    with load.service() as server:
        load.teach(server, simulated(100, seed=0))
        describe(server, simulated(1, seed=2)[:7])
        show("  accuracy", load.accuracy(server, test), "%")
        against(small, server, singles("/classify", test), requests)


def main():
    requests = singles("/classify", shuffled(mstar("standard")))
    with load.service() as small:
        load.teach(small, shuffled(mstar("train")))
        many_samples(small, requests)
        many_classes(small, requests)


if __name__ == "__main__":
    main()
