"""Print labels and file names as plain text, never as markup, escape codes or formulas."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from sarstream.errors import BadInput
from sarstream.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from sarstream.datasets.found import ChipFile, FoundChips

T = TypeVar("T")


def say(text: object) -> None:
    print(printable(text), flush=True)


def warn(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def report_skipped(skipped: Iterable[tuple[object, str]]) -> None:
    for path, reason in skipped:
        warn(f"Skipped {path}: {reason}")


def found_chips(found: "FoundChips") -> list["ChipFile"]:
    """Report the skipped files, and return the chips. It is an error if there are none."""
    report_skipped(found.skipped)
    if not found.chips:
        raise BadInput("No usable chips were found. Check the paths.")
    return found.chips


@contextmanager
def report_failures(failed: Sequence[tuple[object, str]]) -> Iterator[None]:
    """Let a command go on past bad files, then list them and exit with 1."""
    try:
        yield
    finally:
        for path, reason in failed:
            warn(f"Failed {path}: {reason}")
    if failed:
        warn(f"{len(failed):,} skipped for the causes above. Running the command again is safe.")
        raise typer.Exit(1)


def tracked(items: Iterable[T], doing: str, total: int | None = None) -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(items, total, description=doing)


def progress_bar() -> "Progress":
    """Return a bar on standard error, which shows only in a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    return Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
