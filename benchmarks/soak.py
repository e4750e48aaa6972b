"""Five minutes of classifying, adding and deleting at 2,747 samples: memory and disk by minute."""

import statistics
from datetime import UTC, datetime

from benchmarks import load
from benchmarks.harness import ratio, show
from benchmarks.load import TRAIN, mstar, shuffled, singles, wrk

MINUTES, ROUNDS_A_MINUTE, CHIPS_A_ROUND = 5, 4, 150


def main():
    requests, rounds = singles("/classify", shuffled(mstar("standard"))), MINUTES * ROUNDS_A_MINUTE
    fresh = load.jpegs(TRAIN + rounds * CHIPS_A_ROUND, skip=TRAIN)
    memory, disk, seconds = [], [], 60 // ROUNDS_A_MINUTE
    with load.service() as server:
        load.teach(server, shuffled(mstar("train")))
        for chips in load.batches(fresh, CHIPS_A_ROUND):
            since = datetime.now(UTC).isoformat()
            with load.ingesting(server, chips, CHIPS_A_ROUND / seconds):
                wrk(server.url, requests, 16, seconds)
            memory.append(load.megabytes(server, "rss"))
            disk.append(server.metrics()["sarstream_store_bytes"] / 1e6)
            server.http.delete("/samples", params={"since": since}).raise_for_status()
        show("Versions published", server.settled()["latest"])
    for name, sizes in (("Memory", memory), ("Store", disk)):
        minutes = [statistics.mean(minute) for minute in load.batches(sizes, ROUNDS_A_MINUTE)]
        print(f"{name} by minute, MB:", *(f"{size:.0f}" for size in minutes))
        ratio(f"{name} in the last minute / in the second", minutes[-1] / minutes[1], at_most=1.1)


if __name__ == "__main__":
    main()
