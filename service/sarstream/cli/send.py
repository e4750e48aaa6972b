"""`sarstream send`: add chips to the service."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.inputs import find_chips
from sarstream.cli.options import (
    DEFAULT_URL,
    BandOption,
    BoxesOption,
    LabelFromOption,
    LabelOption,
    ListedPathsArgument,
    ManifestOption,
    ScaleOption,
    SplitOption,
    UrlOption,
    refuse_with,
)
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.datasets.found import ChipFile, Omission
from sarstream.errors import BadInput, Conflict, Forbidden, Unauthorized, Unavailable
from sarstream.labels import class_key
from sarstream.limits import MAX_META_KEY_LENGTH, MAX_META_KEYS, MAX_TEXT_LENGTH
from sarstream.records import Role, Status, Upload
from sarstream.text import printable

if TYPE_CHECKING:
    from sarstream.client import AddResult, Client

MAX_WAITS = 30  # Each lasts up to a minute.
# The roles in the order in which they are sent. A check chip must be known before its duplicates.
ROLES: dict[Role, str] = {"check": " (check)", "train": "", "pool": "(pool)"}

Load = Callable[[Iterable[ChipFile], list[Omission]], Iterator[Upload]]


def send(
    context: typer.Context,
    paths: ListedPathsArgument = None,
    url: UrlOption = DEFAULT_URL,
    label: LabelOption = None,
    label_from: LabelFromOption = None,
    manifest: ManifestOption = None,
    boxes: BoxesOption = None,
    split: SplitOption = None,
    scale: ScaleOption = None,
    band: BandOption = None,
    source: Annotated[str | None, typer.Option(help="Tag the samples with their origin.")] = None,
    meta: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Store this with each sample.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Never learn them, but score each version on them.")
    ] = False,
    pool: Annotated[bool, typer.Option("--pool", help="Store them without labels.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait for a model that has learned them.")] = True,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the chips and their labels, and send nothing.")
    ] = False,
) -> None:
    """Send chips, and wait for the model. Chips that the service has are skipped."""
    from sarstream.client import Client
    from sarstream.datasets import batches

    if pool:
        refuse_with("--pool takes no labels", check=check, label=label, label_from=label_from)
    shared = _parse_meta(meta or [])
    found = find_chips(
        context,
        paths,
        boxes=boxes,
        manifest=manifest,
        split=split,
        label=label,
        label_from=label_from,
        labelled=not pool,
    )
    if check:
        found.keep("train", "check")
    with report_failures(found.failed), Client(url, retries=0 if dry_run else 5) as client:
        status = cache(partial(_status, client, dry_run))
        if found.lone:
            found.check_lone(known["classes"] if (known := status()) else ())
        role: Role | None = "pool" if pool else "check" if check else None
        files = [
            file._replace(role=role or file.role, meta={**file.meta, **shared})
            for file in found_chips(found)
        ]
        _check_meta(files)

        def bands() -> list[str] | None:
            return known["input"]["bands"] if (known := status()) else [] if dry_run else None

        load = partial(batches.load, scale=scale, band=band, bands=bands)
        if dry_run:
            _dry_run(files, load, found.failed)
        elif (last := _send(client, files, load, found.failed, source)) and wait:
            version = wait_for(client, *last)
            say(f"Model version {version} is serving." if version else "A model needs two classes.")


def add(
    client: "Client", batch: list[Upload], source: str | None = None, role: Role = "train"
) -> "AddResult":
    if source is not None:
        batch = [chip | {"source": source} for chip in batch]
    return client.add_uploads(batch, role=role)


def wait_for(client: "Client", chip: Upload, role: Role = "train") -> int | None:
    """Wait until a stored chip is learned. It is sent again, since the ingest key cannot read."""
    for _ in range(MAX_WAITS):
        added = client.add_uploads([chip], role=role, wait=True)
        if held := added.get("held_back"):
            raise Conflict(
                f"The chips are stored, but version {held['version']}, which has them, is held "
                f"back: {held['reason']}\nSee `sarstream history` and `sarstream undo`, or serve "
                f"it anyway with `sarstream pin {held['version']}`."
            )
        if not added["late"]:
            return added["model_version"]
        with suppress(Forbidden):
            if error := client.model()["error"]:
                raise Unavailable(f"The chips are stored, but the learner failed: {error}")
    raise Unavailable("The chips are stored, but not learned yet. See the service's log.")


def _status(client: "Client", dry_run: bool) -> Status | None:
    """The ingest key may not read the status, and a dry run needs no service."""
    with suppress(Forbidden, *((Unavailable, Unauthorized) if dry_run else ())):
        return client.model()
    return None


def _parse_meta(pairs: list[str]) -> dict[str, str]:
    meta: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals) or key in meta:
            raise BadInput(f"--meta cannot be {pair!r}. Write KEY=VALUE, once for each key.")
        meta[key] = value
    return meta


def _check_meta(files: list[ChipFile]) -> None:
    """Refuse at once what the service would refuse for chip after chip."""
    for keys in {tuple(file.meta) for file in files}:
        if len(keys) > MAX_META_KEYS or any(len(key) > MAX_META_KEY_LENGTH for key in keys):
            raise BadInput(
                f"A sample keeps at most {MAX_META_KEYS} keys of metadata, each of at most "
                f"{MAX_META_KEY_LENGTH} characters. Remove or rename some of: {', '.join(keys)}."
            )


def _send(
    client: "Client", files: list[ChipFile], load: Load, failed: list[Omission], source: str | None
) -> tuple[Upload, Role] | None:
    """Return the chip that was stored last."""
    from sarstream.datasets.batches import mixed, request_each

    classes: dict[tuple[Role, str], list[ChipFile]] = defaultdict(list)
    for file in files:
        classes[file.role, class_key(file.label or "")].append(file)
    counts = {key: sum(_count(file, load) for file in own) for key, own in classes.items()}
    _show({_title(own[0].label, key[0]): counts[key] for key, own in classes.items()})
    origins = {str(file.path): file.origin for file in files if file.origin}

    def as_stored(chip: Upload) -> Upload:
        if origin := origins.get(str(chip["name"])):
            return {**chip, **origin}
        return chip | {"name": printable(chip["name"])[-MAX_TEXT_LENGTH:]}

    def request(role: Role, batch: list[Upload]) -> "AddResult":
        return add(client, list(map(as_stored, batch)), source, role)

    total, duplicates, newest, last = 0, 0, 0, None
    for role in ROLES:
        streams = [
            (load(own, failed), counts[key]) for key, own in classes.items() if key[0] == role
        ]
        uploads = tracked(mixed(streams), "Sending", sum(count for _, count in streams))
        for batch, added in request_each(uploads, failed, partial(request, role)):
            for position, receipt in enumerate(added["samples"]):
                total += 1
                duplicates += receipt["duplicate"]
                if receipt["id"] > newest:  # A stack that the service split is alone in its batch.
                    newest, last = receipt["id"], (as_stored(batch[position % len(batch)]), role)
    say(f"Sent {total:,} chips: {total - duplicates:,} new, {duplicates:,} duplicates.")
    return last


def _count(file: ChipFile, load: Load) -> int:
    return sum(1 for _ in load([file], [])) if file.path.suffix.lower() == ".npy" else 1


def _dry_run(files: list[ChipFile], load: Load, failed: list[Omission]) -> None:
    """Read one band of each file by the optical presets' looser rules, which need no service."""
    from sarstream.datasets.batches import read_each
    from sarstream.formats import ChipReader

    titles: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for file in files:
        title = _title(file.label, file.role)
        title = spellings.setdefault(class_key(title), title)
        uploads = (chip | {"band": chip["band"] or "1"} for chip in load([file], failed))
        for upload, _ in read_each(uploads, failed, ChipReader(radar=False)):
            titles[title] += 1
            say(f"{upload['name']} -> {title}")
    _show(titles)
    say(f"Would send {titles.total():,} chips. Nothing was sent.")


def _title(label: str | None, role: Role) -> str:
    return (label or "") + ROLES[role]


def _show(counts: Mapping[str, int]) -> None:
    for title, count in sorted(counts.items()):
        say(f"{count:>8,}  {title}")
