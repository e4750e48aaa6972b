"""/classify on Sentinel-1 ground cover beside a CNN, and on optical images beside release 0.1.0."""

import csv
import io
import statistics
import time
from contextlib import ExitStack

import numpy as np
from PIL import Image

from benchmarks import load, peers
from benchmarks.first_release import releases
from benchmarks.harness import DATA, ratio, show
from benchmarks.load import post, shuffled, side_by_side, singles
from sarstream.formats import to_npy

OPTICAL_TRAIN = 1680


def ground_cover():
    folder, train, test = DATA / "sentinel1", [], []
    for row in shuffled(list(csv.DictReader((folder / "terrain.csv").read_text().splitlines()))):
        (train if int(row["fold"]) else test).append(
            ((folder / row["file"]).read_bytes(), row["label"])
        )
    stack = to_npy(np.stack([np.load(io.BytesIO(data)) for data, _ in test[:128]])[..., None])
    with load.service() as server, peers.running("resnet") as peer_url:
        load.teach(server, train)
        print("Ground cover, with the weights", server.model()["choices"]["weights"])
        routes = (server.url, "/classify"), (peer_url, "/resnet")
        for name, chips, connections, make in (
            ("one chip a request", 1, 16, lambda path: singles(path, test)),
            ("128 chips a request", 128, 2, lambda path: [post(path, content=stack)]),
        ):
            contenders = [(url, make(path)) for url, path in routes]
            ours, cnn = side_by_side(contenders, connections, rounds=3, seconds=4)
            show(f"  {name}", chips * ours.rate, f"chips a second; CNN: {chips * cnn.rate:,.0f}")
            ratio("    against ResNet-18", ours.rate / cnn.rate, at_least=20)


def resized(data, side):
    Image.open(io.BytesIO(data)).resize((side, side)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def optical():
    paths = sorted(DATA.glob("ucmerced/*/*.jpg"))
    chips = shuffled([(path.read_bytes(), path.parent.name) for path in paths])
    train, test = chips[:OPTICAL_TRAIN], chips[OPTICAL_TRAIN:]
    with ExitStack() as stack:
        servers = []
        for name, env in releases().items():
            servers.append(stack.enter_context(load.service("--preset", "optical", env=env)))
            servers[-1].learn(train[:50])  # This waits for numba.
            start = time.perf_counter()
            load.teach(servers[-1], train[50:])
            show(f"optical, {name}: learning {len(train):,}", time.perf_counter() - start, "s")
            label = statistics.median(load.label_seconds(servers[-1], test[:7]))
            show(f"optical, {name}: from a new label to a model", label, "s")
        for side, images in (256, test), (400, [(resized(x, 400), y) for x, y in test]):
            contenders = [(server.url, singles("/classify", images)) for server in servers]
            today, first = side_by_side(contenders, 16, rounds=5)
            show(f"optical: {side}×{side}", today.rate, f"a second; 0.1.0: {first.rate:,.0f}")
            ratio("  against 0.1.0", today.rate / first.rate, at_least=2)


if __name__ == "__main__":
    ground_cover()
    optical()
