"""The service as its log grows to 100,000 samples, and with 100 classes."""

import statistics
import tempfile
import time
from itertools import islice

import numpy as np
import simplejpeg

from benchmarks import load
from benchmarks.harness import ratio, show
from benchmarks.load import mstar, side_by_side, singles
from benchmarks.service import TRAIN, shuffled
from sarstream.evaluation.simulator import simulate
from tests.serving import serve

SIZES = (TRAIN, 27_000, 100_000)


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
    load.show_memory(server)
    show("  store", metrics["sarstream_store_bytes"] / 1e6, "MB")
    return seconds


def many_samples(small, requests):
    chips, times = load.jpegs(SIZES[-1] + 30), {}
    with tempfile.TemporaryDirectory() as folder:
        with load.service(folder=folder) as server:
            for size in SIZES:
                print(f"{size:,} samples")
                start = time.perf_counter()
                load.teach(server, islice(chips, size - server.model()["samples"]))
                show("  sending and learning the new ones", time.perf_counter() - start, "s")
                times[size] = describe(server, islice(chips, 7))
                show("  standard accuracy", load.accuracy(server, mstar("standard")), "%")
                if size > TRAIN:
                    grown = times[size] / times[TRAIN]
                    ratio("  time to a model / that at 2,747", grown, at_most=round(size / TRAIN))
            against(small, server, requests, requests)
        restart_and_failover(chips, folder)


def restart_and_failover(chips, folder, *options):
    """These servers may use both cores, as a user's would."""
    first, second = islice(chips, 2)
    start = time.perf_counter()
    with serve(folder, *options) as server:
        show("  restart to ready", time.perf_counter() - start, "s")
        server.learn([first])
        show("  restart to a new label in use", time.perf_counter() - start, "s")
        with serve(folder, *options) as standby:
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
