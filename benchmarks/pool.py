"""How soon a label gives new suggestions and a new model, over HTTP, as the pool grows."""

import statistics
import sys
import time

from benchmarks import load
from benchmarks.harness import show
from sarstream.client import Client

SIZES = (2747, 100_000)
WARM_UP, TIMED = 50, 15


def measure(size):
    print(f"A pool of {size:,}")
    with load.service() as server, Client(server.url) as client:
        truth, start = {}, time.perf_counter()
        for batch in load.batches(load.jpegs(size), 500):
            receipts = client.add([data for data, _ in batch], role="pool")["samples"]
            truth |= {r["id"]: label for r, (_, label) in zip(receipts, batch, strict=True)}
        server.settled()
        show("  sending it, until the first suggestions", time.perf_counter() - start, "s")
        for _ in range(WARM_UP // 5):
            for sample in client.next_to_label(5):
                client.relabel(sample["id"], truth[sample["id"]])
            server.settled()
        suggestions, models = [], []
        [sample] = client.next_to_label(1)
        for _ in range(TIMED):
            time.sleep(1)
            start = time.perf_counter()
            client.relabel(sample["id"], truth[sample["id"]])
            [sample] = client.next_to_label(1)
            suggestions.append(time.perf_counter() - start)
            server.settled()
            models.append(time.perf_counter() - start)
        for name, times in (("the next suggestions", suggestions), ("a model", models)):
            show(
                f"  from a label to {name}",
                statistics.median(times),
                f"s; at most {max(times):.2f}",
            )
        show("  inferred labels", server.model()["pool"]["inferred"])
        show("  standard accuracy", load.accuracy(server, load.mstar("standard")), "%")
        load.show_memory(server)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or SIZES):
        measure(size)
