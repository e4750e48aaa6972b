"""`sarstream send`: add labelled chips to the service."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.options import (
    DEFAULT_URL,
    LabelOption,
    ManifestOption,
    ScaleOption,
    SplitOption,
    UrlOption,
)
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.datasets.found import Omission
from sarstream.errors import Forbidden, Unavailable
from sarstream.records import Upload

if TYPE_CHECKING:
    from sarstream.client import AddResult, Client

MAX_WAITS = 30  # Each lasts up to a minute.


def send(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files, or folders to search at any depth. Default: the manifest's."),
    ] = None,
    url: UrlOption = DEFAULT_URL,
    label: LabelOption = None,
    manifest: ManifestOption = None,
    split: SplitOption = None,
    scale: ScaleOption = None,
    source: Annotated[str | None, typer.Option(help="Tag the samples with their origin.")] = None,
    wait: Annotated[bool, typer.Option(help="Wait for a model that has learned them.")] = True,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the chips and their labels, and send nothing.")
    ] = False,
) -> None:
    """Send labelled chips, and wait for the model. Chips that the service has are skipped."""
    from sarstream.datasets.batches import load
    from sarstream.datasets.folders import find

    found = find(paths or [], label, manifest, split)
    with report_failures(found.failed):
        chips = found_chips(found)
        uploads = load(chips if dry_run else tracked(chips, "Sending"), found.failed, scale)
        if dry_run:
            _dry_run(uploads, found.failed)
            return
        from sarstream.client import Client

        with Client(url) as client:
            last = _send(client, uploads, found.failed, source)
            if last and wait:
                version = wait_for(client, last)
                say(
                    f"Model version {version} is serving."
                    if version
                    else "A model needs two classes."
                )


def add(
    client: "Client", batch: list[Upload], source: str | None = None, wait: bool = False
) -> "AddResult":
    from sarstream.datasets.batches import named

    labels = [upload["label"] or "" for upload in batch]
    return client.add(named(batch), labels, source=source, scale=batch[0]["scale"], wait=wait)


def wait_for(client: "Client", chip: Upload) -> int | None:
    """Wait until a stored chip is learned. It is sent again, since the ingest key cannot read."""
    for _ in range(MAX_WAITS):
        added = add(client, [chip], wait=True)
        if not added["late"]:
            return added["model_version"]
        with suppress(Forbidden):
            if error := client.model()["error"]:
                raise Unavailable(f"The chips are stored, but the learner failed: {error}")
    raise Unavailable("The chips are stored, but not learned yet. See the service's log.")


def _send(
    client: "Client", uploads: Iterable[Upload], failed: list[Omission], source: str | None
) -> Upload | None:
    """Return the chip that was stored last."""
    from sarstream.datasets.batches import request_each

    labels: Counter[str] = Counter()
    duplicates, newest, last = 0, 0, None
    for batch, added in request_each(uploads, failed, lambda batch: add(client, batch, source)):
        for upload, receipt in zip(batch, added["samples"], strict=True):
            labels[receipt["label"]] += 1
            duplicates += receipt["duplicate"]
            if receipt["id"] > newest:
                newest, last = receipt["id"], upload
    _show(labels)
    total = labels.total()
    say(f"Sent {total:,} chips: {total - duplicates:,} new, {duplicates:,} duplicates.")
    return last


def _dry_run(uploads: Iterable[Upload], failed: list[Omission]) -> None:
    """Read each file by the optical presets' looser rules, since the service is not contacted."""
    from sarstream.datasets.batches import read_each
    from sarstream.formats import ChipReader
    from sarstream.labels import class_key

    labels: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for upload, _ in read_each(uploads, failed, ChipReader(radar=False)):
        label = spellings.setdefault(class_key(upload["label"] or ""), upload["label"] or "")
        labels[label] += 1
        say(f"{upload['name']} -> {label}")
    _show(labels)
    say(f"Would send {labels.total():,} chips. Nothing was sent.")


def _show(labels: Counter[str]) -> None:
    for label, count in sorted(labels.items()):
        say(f"{count:>8,}  {label}")
