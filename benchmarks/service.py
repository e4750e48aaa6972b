"""The service on MSTAR's 2,747 training chips, over HTTP, beside the plain peers."""

import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import load, peers
from benchmarks.harness import ratio, show
from benchmarks.load import TRAIN, mstar, post, shuffled, side_by_side, singles, wrk
from sarstream.features.crop import centre_crop
from sarstream.formats import to_npy


def report(name, measured):
    show(
        f"  {name}",
        measured.rate,
        f"a second; median {measured.median:.2f} ms, p99 {measured.p99:.2f} ms",
    )


def single_chips(server, peer_url, test):
    routes = {"sarstream": "/classify", "rank-40 peer": "/rank40", "our model, plainly": "/ours"}
    contenders = [
        (server.url if path == "/classify" else peer_url, singles(path, test))
        for path in routes.values()
    ]
    print("/classify, one JPEG a request, 16 connections")
    ours, rank40, plain = found = side_by_side(contenders, 16)
    for name, measured in zip(routes, found, strict=True):
        report(name, measured)
    ratio("  requests a second / the rank-40 peer's", ours.rate / rank40.rate, at_least=3)
    ratio("  requests a second / the second peer's", ours.rate / plain.rate, at_least=4)
    ratio("  p99 / the better peer's", ours.p99 / min(rank40.p99, plain.p99), at_most=1)
    print("/classify, one connection")
    ours, rank40 = side_by_side(contenders[:2], 1)
    report("sarstream", ours)
    report("rank-40 peer", rank40)
    ratio("  median latency / the rank-40 peer's", ours.median / rank40.median, at_most=1)


def many_chips(server, peer_url, test):
    groups = list(load.batches([data for data, _ in test], 256))[:8]
    bodies = {
        "multipart": [{"files": [("files", data) for data in group]} for group in groups],
        "a .npy stack": [
            {"content": to_npy(np.stack([centre_crop(peers.read(data), 128) for data in group]))}
            for group in groups
        ],
    }
    for kind, each in bodies.items():
        print(f"/classify, 256 chips a request, as {kind}")
        routes = (server.url, "/classify"), (peer_url, "/rank40")
        contenders = [(url, [post(path, **body) for body in each]) for url, path in routes]
        ours, rank40 = side_by_side(contenders, 2, rounds=3, seconds=3)
        show("  sarstream", 256 * ours.rate, "chips a second")
        show("  rank-40 peer", 256 * rank40.rate, "chips a second")
        ratio("  chips a second / the rank-40 peer's", ours.rate / rank40.rate, at_least=3)


def new_labels(server, chips):
    print("From a new label to a model that uses it")
    times = load.label_seconds(server, chips)
    files, labels = zip(*mstar("train"), strict=True)
    vectors = peers.crops(map(peers.read, files))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        peers.fit_rank40(vectors, labels)
        refit = time.perf_counter() - start
    show(
        "  sarstream",
        statistics.median(times),
        f"s; the longest of {len(times)}: {max(times):.3f} s",
    )
    show("  refitting NMF and SVC", refit, "s")
    ratio("  refitting / sarstream", refit / statistics.median(times), at_least=10)


def during_ingest(server, test, chips):
    print("/classify while 50 labelled chips a second arrive and are learned, 16 connections")
    requests, first = singles("/classify", test), server.model()["latest"]
    idle = wrk(server.url, requests, 16, 10)
    with load.ingesting(server, chips, 50):
        busy = wrk(server.url, requests, 16, 10)
    report("idle", idle)
    report(f"through {server.model()['latest'] - first} new versions", busy)
    ratio("  p99 / idle p99", busy.p99 / idle.p99, at_most=3)
    server.settled()


def ingest(server, peer_url, chips):
    print("/samples, durable, one chip a request, 16 connections")

    def requests(path):
        return [post(f"{path}?label={label}", content=data) for data, label in chips]

    peer = wrk(peer_url, requests("/commit"), 16)
    before = server.model()["samples"]
    ours = wrk(server.url, requests("/samples"), 16)
    start = time.perf_counter()
    added = server.settled()["samples"] - before
    settling = time.perf_counter() - start
    assert added < len(chips), "the chips ran out, and duplicates were timed"
    report("sarstream", ours)
    report("one commit a request", peer)
    ratio("  requests a second / the peer's", ours.rate / peer.rate, at_least=2)
    show(f"  then, until none of the {added:,} is pending", settling, "s")


def main():
    test, fresh = shuffled(mstar("standard")), list(load.jpegs(TRAIN + 40_000, skip=TRAIN))
    with load.service() as server, tempfile.TemporaryDirectory() as scratch:
        version = load.teach(server, shuffled(mstar("train")))["version"]
        model = server.http.get(f"/versions/{version}/file").content
        show("Support vectors", server.metrics()["sarstream_support_vectors"])
        Path(scratch, "model.npz").write_bytes(model)
        with peers.running("plain", scratch) as peer_url:
            single_chips(server, peer_url, test)
            many_chips(server, peer_url, test)
            new_labels(server, fresh[:20])
            during_ingest(server, test, fresh[20:1000])
            ingest(server, peer_url, fresh[1000:])


if __name__ == "__main__":
    main()
