"""Printing in which labels and file names stay text: no markup, escape code or formula."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def plain(text: object) -> str:
    """Spell out the characters that a terminal would obey or cannot show."""
    joiners = "\u200c\u200d\u00a0\u3000"  # Not printable to Python, but part of ordinary writing.
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in str(text))


def say(text: object) -> None:
    print(plain(text), flush=True)


def warn(text: object) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def cell(text: str) -> str:
    """Return a CSV cell that a spreadsheet will not run as a formula."""
    text = plain(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def report_skipped(skipped: Iterable[tuple[object, str]]) -> None:
    for path, reason in skipped:
        warn(f"Skipped {path}: {reason}")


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
