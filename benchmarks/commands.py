"""Each command from start to exit, on one chip and on many, and the `optical` preset over HTTP."""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import load
from benchmarks.harness import DATA, show
from benchmarks.service import shuffled
from sarstream.datasets.mstar import select
from tests.serving import run, serve

MSTAR = DATA / "mstar" / "JPEG"


def command(name, *args):
    start = time.perf_counter()
    run(*args).check_returncode()
    show(name, time.perf_counter() - start, "s")


def commands(scratch):
    store, model, one = scratch / "store", scratch / "model.npz", select(MSTAR, "standard")[0][0]
    command("--help", "--help")
    with serve(store) as server:
        url = "--url", server.url
        command("send, 2,747 chips, until learned", "send", MSTAR, "--split", "train", *url)
        model.write_bytes(server.http.get(f"/versions/{server.model()['version']}/file").content)
        for how, where in (("", url), (" --model", ("--model", model))):
            command(f"classify{how}, one chip", "classify", one, *where)
            command(f"classify{how}, 2,425 chips", "classify", MSTAR, "--split", "standard", *where)
        command(
            "evaluate, 2,425 chips",
            "evaluate",
            MSTAR,
            "--split",
            "standard",
            *url,
            "--out",
            scratch,
        )
        command("send, one chip, until learned", "send", one, *url)
        command("rebuild", "rebuild", *url)
        for name in ("backup", "export"):
            command(name, name, scratch / name, "--data-dir", store)
    start = time.perf_counter()
    with serve(store):
        show("serve, restart to ready", time.perf_counter() - start, "s")


def optical():
    chips = shuffled(
        [(p.read_bytes(), p.parent.name) for p in sorted(DATA.glob("ucmerced/*/*.jpg"))]
    )
    with load.service("--preset", "optical") as server:
        start = time.perf_counter()
        load.teach(server, chips[:1680])
        show("optical: 1,680 images of 256×256, until learned", time.perf_counter() - start, "s")
        rate = load.wrk(server.url, load.singles("/classify", chips[1680:]), 16).rate
        show("optical: /classify", rate, "a second")
        seconds = statistics.median(load.label_seconds(server, chips[1680:1687]))
        show("optical: from a new label to a model", seconds, "s")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    optical()


if __name__ == "__main__":
    main()
