"""`sarstream pin`: serve one version until further notice."""

from typing import Annotated

import typer

from sarstream.cli.options import DEFAULT_URL, UrlOption
from sarstream.cli.status import say_serving


def pin(
    version: Annotated[int, typer.Argument(min=1, help="A version that is kept.")],
    url: UrlOption = DEFAULT_URL,
) -> None:
    """Serve one version from now on, while learning goes on."""
    from sarstream.client import Client

    with Client(url) as client:
        say_serving(client.pin(version))
