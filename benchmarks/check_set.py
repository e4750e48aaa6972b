"""What a check set costs and what it protects from, on MSTAR and over HTTP."""

import random
import statistics

from benchmarks import load
from benchmarks.harness import show
from benchmarks.load import mstar, shuffled

CHECKS, WRONG, TIMED = 400, 900, 20


def stream(server, chips, size):
    """Yield the answer to each request, which waits for its version."""
    for batch in load.batches(chips, size):
        yield server.add(batch, wait=True).raise_for_status().json()


def clean_stream(checks, chips):
    with load.service("--publish-seconds", 0.01) as server:
        server.add(checks, role="check")
        held = ["held_back" in answer for answer in stream(server, chips, 5)]
        show(f"A clean stream: versions held back, of {len(held)}", sum(held))
        running = server.model()["accuracy"]
        show("  running accuracy", 100 * running, "%")


def bad_feed(checks, chips, test, name, mislabel):
    clean, feed = chips[:-WRONG], [(data, mislabel(label)) for data, label in chips[-WRONG:]]
    with load.service("--publish-seconds", 0.01) as server:
        load.teach(server, clean)
        server.learn(checks, role="check")
        print(f"{WRONG} labels that are {name}, ten a request, after {len(clean):,} right ones")
        show("  accuracy before", load.accuracy(server, test), "%")
        served = {}
        for answer in stream(server, feed, 10):
            if answer["model_version"] not in served:
                served[answer["model_version"]] = load.accuracy(server, test)
        show("  the lowest accuracy that was served", min(served.values()), "%")
        server.http.put("/model/pin", json={"version": server.model()["latest"]})
        show("  accuracy of the latest version", load.accuracy(server, test), "%")


def added_time(checks, chips):
    with load.service() as plain, load.service() as checked:
        checked.add(checks, role="check")
        for server in (plain, checked):
            load.teach(server, chips[TIMED:])
        times = [
            [load.label_seconds(server, [chip])[0] for server in (plain, checked)]
            for chip in chips[:TIMED]
        ]
    added = statistics.median(with_check - without for without, with_check in times)
    show(
        f"Time that {CHECKS} check samples add to a new label (target: under 50)", 1e3 * added, "ms"
    )


def main():
    chips, test = shuffled(mstar("train")), mstar("standard")
    checks, chips = chips[:CHECKS], chips[CHECKS:]
    labels, rng = sorted({label for _, label in chips}), random.Random(0)
    clean_stream(checks, chips)
    bad_feed(checks, chips, test, "random", lambda own: rng.choice([x for x in labels if x != own]))
    bad_feed(checks, chips, test, "shifted by one", lambda own: labels[labels.index(own) - 1])
    added_time(checks, chips)


if __name__ == "__main__":
    main()
