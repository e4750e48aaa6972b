"""Each command from start to exit, on one chip and on many."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import DATA, timed
from sarstream.datasets.mstar import select
from tests.serving import run, serve

MSTAR = DATA / "mstar" / "JPEG"


def command(name, *args):
    timed(name, partial(run, *args)).check_returncode()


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
        command("send --pool, 2,425 chips", "send", MSTAR, "--split", "standard", "--pool", *url)
        command("rebuild", "rebuild", *url)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
