"""`sarstream demo`: watch a fresh service learn."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.options import (
    BandsOption,
    CalibratedOption,
    LabelFromOption,
    ScaleOption,
    SplitOption,
)
from sarstream.cli.output import found_chips, report_failures, say
from sarstream.cli.send import add
from sarstream.datasets.found import Omission
from sarstream.errors import BadInput, Unavailable
from sarstream.records import Upload, upload

if TYPE_CHECKING:
    from sarstream.client import AddResult, Client

HOST, USUAL_PORT = "127.0.0.1", 8000
SIMULATED_PER_CLASS = 200
BATCH, LABELS, LABELS_PER_CLASS = 5, 50, 10  # The demo stops at the larger of these two.
HELD_OUT = 5  # One chip in this many is held out.


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="Class folders of chips. Default: simulated chips.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, show_default="8000, or a free one")
    ] = None,
    preset: Annotated[str, typer.Option(help="Use optical for photographs and infrared.")] = "sar",
    label_from: LabelFromOption = None,
    split: SplitOption = None,
    scale: ScaleOption = None,
    bands: BandsOption = None,
    calibrated: CalibratedOption = None,
    exit_when_done: Annotated[
        bool, typer.Option("--exit", help="Stop once the chips are learned.")
    ] = False,
) -> None:
    """Start a service on a scratch directory, pool some chips, and label the few it asks for."""
    from sarstream.client import Client
    from sarstream.runtime.presets import load_preset, with_input

    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    failed: list[Omission] = []
    with report_failures(failed), suppress(KeyboardInterrupt):
        if folder is None and (label_from or split or scale or bands):
            raise BadInput("Simulated chips need no such option. Name a folder, or leave it out.")
        chosen = load_preset(preset, with_input(None, scale, bands, calibrated))
        chips = (
            _read(folder, label_from, split, chosen.input.bands, failed) if folder else _simulate()
        )
        pool, held_out = _hold_out(chips)
        options = {"preset": preset, "scale": scale, "bands": bands, "calibrated": calibrated}
        with _service(_choose_port(port), options) as (url, process), Client(url) as client:
            say(f"The console is at {url}/ and the API's docs are at {url}/docs")
            _label(client, pool, held_out, failed)
            if not exit_when_done:
                say(f"Still serving at {url}/. Ctrl-C stops it, and deletes what it learned.")
                if process.wait():
                    raise Unavailable("The service stopped. Run `sarstream serve` to see its log.")


def _simulate() -> list[Upload]:
    from sarstream.evaluation.simulator import simulate

    say("These chips are simulated, so the accuracy says nothing of real radar data.")
    return [
        upload(image, f"simulated-{index}.npy", label)
        for index, (image, label) in enumerate(zip(*simulate(SIMULATED_PER_CLASS), strict=True))
    ]


def _read(
    folder: Path,
    label_from: str | None,
    split: str | None,
    bands: Sequence[str],
    failed: list[Omission],
) -> list[Upload]:
    from sarstream.datasets.batches import load
    from sarstream.datasets.folders import find
    from sarstream.formats import as_file

    found = find([folder], split=split, label_from=label_from)
    failed += found.failed
    chips = load(found_chips(found), failed, bands=lambda: bands)
    # Duplicates are dropped, since one could be learned while the other is held out.
    return list({as_file(chip["data"]): chip for chip in chips}.values())


def _hold_out(chips: list[Upload]) -> tuple[list[Upload], list[Upload]]:
    """Return the chips to pool, and a part of each class to test on."""
    from sarstream.labels import class_key

    classes = defaultdict(list)
    for chip in random.Random(0).sample(chips, len(chips)):
        classes[class_key(chip["label"] or "")].append(chip)
    ranked = [pair for own in classes.values() for pair in enumerate(own)]
    held_out = [chip for rank, chip in ranked if rank % HELD_OUT == 1]
    if len(classes) < 2 or not held_out:
        raise BadInput("The demo needs two class folders or more, with a few chips in each.")
    return [chip for rank, chip in ranked if rank % HELD_OUT != 1], held_out


def _label(
    client: "Client", pool: list[Upload], held_out: list[Upload], failed: list[Omission]
) -> None:
    """Play the analyst, who knows each chip's class but labels only those that are asked for."""
    from sarstream.datasets.batches import request_each

    def send(batch: list[Upload]) -> "AddResult":
        return add(client, [chip | {"label": None} for chip in batch], "demo", "pool")

    say(f"Pooling {len(pool):,} chips without labels. Another {len(held_out):,} are a test.")
    truth = {
        receipt["id"]: chip["label"] or ""
        for batch, added in request_each(pool, failed, send)
        for chip, receipt in zip(batch, added["samples"], strict=True)
    }
    say(f"Labelling the chips that the service asks for, {BATCH} at a time.")
    say("  labels  inferred  accuracy")
    for _ in range(max(LABELS, LABELS_PER_CLASS * len(set(truth.values()))) // BATCH):
        ids = [sample["id"] for sample in client.next_to_label(BATCH) if sample["id"] in truth]
        for id in ids:
            client.relabel(id, truth[id], wait=id == ids[-1])
        if ids and (now := client.model())["version"]:
            held_out, accuracy = _score(client, held_out, failed)
            bar = "#" * round(40 * accuracy)
            say(f"{now['samples']:>8,}  {now['pool']['inferred']:>8,}  {accuracy:>8.1%}  {bar}")


def _score(
    client: "Client", held_out: list[Upload], failed: list[Omission]
) -> tuple[list[Upload], float]:
    """Return the chips that could be classified, and the share of them that were right."""
    from sarstream.cli.classify import predictions
    from sarstream.labels import class_key

    pairs = list(predictions(client, held_out, failed))
    right = sum(
        class_key(answer["label"]) == class_key(chip["label"] or "") for chip, answer in pairs
    )
    return [chip for chip, _ in pairs], right / max(len(pairs), 1)


def _choose_port(asked: int | None) -> int:
    for port in [asked] if asked else [USUAL_PORT, 0]:
        with suppress(OSError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise BadInput(f"Port {asked} is in use or not allowed. Choose another, or leave out --port.")


@contextmanager
def _service(
    port: int, options: Mapping[str, object]
) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Run a service that ignores the user's settings, so it cannot touch their store."""
    import httpx

    say("Starting a service. The first start compiles its numerical code, which takes a while.")
    url = f"http://{HOST}:{port}"
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("SARSTREAM_")}
    environment |= {f"SARSTREAM_{k.upper()}": str(v) for k, v in options.items() if v is not None}
    with tempfile.TemporaryDirectory(prefix="sarstream-demo-") as scratch:
        log = Path(scratch, "log")
        place = "--port", str(port), "--data-dir", f"{scratch}/models"
        with log.open("wb") as output:
            command = sys.executable, "-m", "sarstream", "serve", *place
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            with httpx.Client(trust_env=False) as http:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        if http.get(f"{url}/health/ready").is_success:
                            break
                    time.sleep(0.1)
                else:
                    cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
                    raise Unavailable(f"The service did not start. {cause.removeprefix('Error: ')}")
            yield url, process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(30)
            process.kill()
            process.wait()
