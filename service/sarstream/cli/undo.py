"""`sarstream undo`: reverse an operation on samples."""

from typing import Annotated

import typer

from sarstream.cli.options import DEFAULT_URL, UrlOption
from sarstream.cli.output import say
from sarstream.cli.status import say_serving


def undo(
    operation: Annotated[int, typer.Argument(min=1, help="Its id, from `sarstream history`.")],
    url: UrlOption = DEFAULT_URL,
    wait: Annotated[bool, typer.Option(help="Wait for a model that has the change.")] = True,
) -> None:
    """Reverse an operation. Samples that have changed since are left alone."""
    from sarstream.client import Client

    with Client(url) as client:
        undone = client.undo(operation, wait=wait)
        say(f"Changed {undone['changed']:,} samples back, and left {undone['skipped']:,} alone.")
        if wait:
            say_serving(client.model())
