"""Memory, disk and start-up time at 2,747 samples, beside release 0.1.0."""

import tempfile
import time
from pathlib import Path

from benchmarks import load
from benchmarks.first_release import releases
from benchmarks.harness import DATA, ratio, seconds, show
from benchmarks.load import TRAIN, mstar, shuffled
from sarstream.datasets.mstar import select
from tests.serving import run, serve

LABELS = 30


def written(server):
    return sum(process.io_counters().write_bytes for process in server.processes)


def restart(folder, env):
    start = time.perf_counter()
    with serve(folder, env=env):
        return time.perf_counter() - start


def measure(folder, env):
    store, model, found = folder / "store", folder / "model.npz", {}
    with load.service(env=env) as server:  # Compiling takes memory, but only at the first start.
        server.learn(shuffled(mstar("train"))[:300])
    with load.service(folder=store, env=env) as server:
        first = load.teach(server, shuffled(mstar("train")))["version"]
        model.write_bytes(server.http.get(f"/versions/{first}/file").content)
        before = written(server)
        load.label_seconds(server, load.jpegs(TRAIN + LABELS, skip=TRAIN))
        load.wrk(server.url, load.singles("/classify", mstar("standard")), 16)
        versions = server.model()["latest"] - first
        found["Memory of all processes", "MB"] = load.megabytes(server)
        found["Their sum of RSS", "MB"] = load.megabytes(server, "rss")
        found["A model file", "MB"] = model.stat().st_size / 1e6
        found["Written for each version", "MB"] = (written(server) - before) / versions / 1e6
        found["The store", "MB"] = server.metrics()["sarstream_store_bytes"] / 1e6
    found["Restart to ready", "s"] = sorted(restart(store, env) for _ in range(5))[2]
    one = select(DATA / "mstar" / "JPEG", "standard")[0][0]
    found["classify --model, one chip", "s"] = seconds(
        lambda: run("classify", one, "--model", model, env=env).check_returncode()
    )
    return found


def main():
    with tempfile.TemporaryDirectory() as scratch:
        today, first = (measure(Path(scratch, name), env) for name, env in releases().items())
    for (name, unit), value in today.items():
        show(name, value, f"{unit}; 0.1.0: {first[name, unit]:,.2f}")
        ratio("  today / 0.1.0", value / first[name, unit])


if __name__ == "__main__":
    main()
