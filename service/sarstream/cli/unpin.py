"""`sarstream unpin`: let the newest version serve again."""

from sarstream.cli.options import DEFAULT_URL, UrlOption
from sarstream.cli.status import say_serving


def unpin(url: UrlOption = DEFAULT_URL) -> None:
    """Serve the latest version again, unless it is held back."""
    from sarstream.client import Client

    with Client(url) as client:
        say_serving(client.unpin())
