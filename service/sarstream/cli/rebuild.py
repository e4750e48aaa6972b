"""`sarstream rebuild`: have the service learn again from its log."""

import time
from typing import Annotated

import typer

from sarstream.cli.options import (
    DEFAULT_URL,
    BandsOption,
    CalibratedOption,
    ScaleOption,
    SettingsOption,
    UrlOption,
)
from sarstream.cli.output import say
from sarstream.cli.status import say_serving
from sarstream.errors import Unavailable


def rebuild(
    url: UrlOption = DEFAULT_URL,
    preset: Annotated[str | None, typer.Option(help="Change to this preset.")] = None,
    settings: SettingsOption = None,
    scale: ScaleOption = None,
    bands: BandsOption = None,
    calibrated: CalibratedOption = None,
) -> None:
    """Have the service learn again from its log, while the old version serves."""
    from sarstream.client import Client
    from sarstream.runtime.presets import read_overrides, with_input

    overrides = with_input(read_overrides(settings) if settings else None, scale, bands, calibrated)
    with Client(url) as client:
        before = client.model()["latest"]
        status = client.rebuild(preset, overrides, wait=True)
        while status["latest"] == before and len(status["classes"]) > 1:
            if status["error"]:
                raise Unavailable(f"The learner failed, and will try again: {status['error']}")
            time.sleep(1)
            status = client.model()
    if len(status["classes"]) < 2:
        say(f"The preset is {status['preset']}. A model needs chips of two classes.")
        return
    say(f"Version {status['latest']} is {status['preset']}, on {status['samples']:,} samples.")
    if status["version"] != status["latest"]:
        say_serving(status)
