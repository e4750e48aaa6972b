"""`sarstream send`: add labelled chips to the service."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.options import DEFAULT_URL, Label, Manifest, Scale, Split, Url
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.errors import Forbidden, Unavailable

if TYPE_CHECKING:
    from sarstream.client import Added, Client
    from sarstream.datasets.batches import Loaded
    from sarstream.datasets.folders import Omission

PATIENCE = 30  # waits, of up to a minute each


def send(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files, or folders to search at any depth. Default: the manifest's."),
    ] = None,
    url: Url = DEFAULT_URL,
    label: Label = None,
    manifest: Manifest = None,
    split: Split = None,
    scale: Scale = None,
    source: Annotated[str | None, typer.Option(help="Tag the samples with their origin.")] = None,
    wait: Annotated[bool, typer.Option(help="Wait for a model that has learned them.")] = True,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the chips and their labels, and send nothing.")
    ] = False,
) -> None:
    """Send labelled chips, and wait for the model. Chips that the service has are passed over."""
    from sarstream.datasets.batches import batches
    from sarstream.datasets.folders import find

    found = find(paths or [], label, manifest, split)
    with report_failures(found.failed):
        chips = found_chips(found)
        loaded = batches(chips if dry_run else tracked(chips, "Sending"), found.failed, scale)
        if dry_run:
            _rehearse(loaded, found.failed)
            return
        from sarstream.client import Client

        with Client(url) as client:
            last = _send(client, loaded, found.failed, source)
            if last and wait:
                version = wait_for(client, last)
                say(
                    f"Model version {version} is serving."
                    if version
                    else "A model needs two classes."
                )


def add(
    client: "Client", chips: list["Loaded"], source: str | None = None, wait: bool = False
) -> "Added":
    files, labels = [(chip.name, chip.data) for chip in chips], [chip.label or "" for chip in chips]
    return client.add(files, labels, source=source, scale=chips[0].scale, wait=wait)


def wait_for(client: "Client", chip: "Loaded") -> int | None:
    """Wait until a stored chip is learned, by sending it again, which any sender's key may do."""
    for _ in range(PATIENCE):
        added = add(client, [chip], wait=True)
        if not added["late"]:
            return added["model_version"]
        with suppress(Forbidden):
            if error := client.model()["error"]:
                raise Unavailable(f"The chips are stored, but the learner failed: {error}")
    raise Unavailable("The chips are stored, but not learned yet. See the service's log.")


def _send(
    client: "Client", loaded: Iterable[list["Loaded"]], failed: list["Omission"], source: str | None
) -> "Loaded | None":
    """Return the chip that was stored last."""
    from sarstream.datasets.batches import answered

    labels: Counter[str] = Counter()
    duplicates, newest, last = 0, 0, None
    for batch in loaded:
        for chips, added in answered(batch, failed, lambda chips: add(client, chips, source)):
            for chip, receipt in zip(chips, added["samples"], strict=True):
                labels[receipt["label"]] += 1
                duplicates += receipt["duplicate"]
                if receipt["id"] > newest:
                    newest, last = receipt["id"], chip
    _show(labels)
    total = labels.total()
    say(f"Sent {total:,} chips: {total - duplicates:,} new, {duplicates:,} duplicates.")
    return last


def _rehearse(loaded: Iterator[list["Loaded"]], failed: list["Omission"]) -> None:
    """Read each file as an optical preset would, since the service's preset is not asked for."""
    from sarstream.datasets.batches import decoded
    from sarstream.labels import class_key

    labels: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for batch in loaded:
        for chip, _ in decoded(batch, failed, radar=False):
            label = spellings.setdefault(class_key(chip.label or ""), chip.label or "")
            labels[label] += 1
            say(f"{chip.name} -> {label}")
    _show(labels)
    say(f"Would send {labels.total():,} chips. Nothing was sent.")


def _show(labels: Counter[str]) -> None:
    for label, count in sorted(labels.items()):
        say(f"{count:>8,}  {label}")
