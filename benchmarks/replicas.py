"""On PostgreSQL: what a replica, the learner and the database each cost."""

import time
from contextlib import contextmanager

import psutil

from benchmarks import load
from benchmarks.harness import show
from benchmarks.load import TRAIN, mstar, post, shuffled, singles, wrk
from tests.postgres import cluster
from tests.serving import until


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


@contextmanager
def spending(**groups):
    """Fill a dictionary with the CPU seconds that each group of processes spends in the block."""
    spent = {name: cpu_seconds(group()) for name, group in groups.items()}
    yield spent
    spent.update({name: cpu_seconds(group()) - spent[name] for name, group in groups.items()})


def learner(server):
    return psutil.Process(server.events("learning")[-1]["pid"])


def costs(postgres, server, fresh):
    groups = {
        "replica": lambda: server.processes[:1],
        "learner": lambda: [learner(server)],
        "database": postgres.processes,
    }
    with spending(**groups) as idle:
        time.sleep(5)
    for name, seconds in idle.items():
        show(f"Idle: {name}", 100 * seconds / 5, "% of a core")
    show(
        "/classify, a replica",
        wrk(server.url, singles("/classify", mstar("standard")), 16).rate,
        "a second",
    )
    before = server.model()["samples"]
    with spending(**groups) as busy:
        rate = wrk(server.url, [post(f"/samples?label={y}", content=x) for x, y in fresh], 16).rate
        added = server.settled()["samples"] - before
    show("/samples, a replica", rate, "a second")
    for name, seconds in busy.items():
        show(f"CPU time a sample, over {added:,}: {name}", 1000 * seconds / added, "ms")


def main():
    fresh = list(load.jpegs(TRAIN + 30_000, skip=TRAIN))
    with cluster() as postgres:
        options = "--database-url", postgres.new_database()
        with load.service(*options) as first, load.service(*options) as second:
            version = load.teach(first, shuffled(mstar("train")))["version"]
            show("A version", len(first.http.get(f"/versions/{version}/file").content) / 1e6, "MB")
            load.show_memory(second, "A replica and its standby learner")
            show(
                "From a label to a model, by wait=true",
                max(load.label_seconds(second, fresh[:5])),
                "s",
            )
            learner(first).kill()
            show(
                "The same, from the learner's death",
                0.5 + load.label_seconds(second, fresh[5:6])[0],
                "s",
            )
            until(lambda: second.events("learning"))
            costs(postgres, second, fresh[6:])


if __name__ == "__main__":
    main()
