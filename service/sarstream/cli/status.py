"""`sarstream status`: show the state of the service."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from sarstream.cli.options import DEFAULT_URL, UrlOption
from sarstream.cli.output import say
from sarstream.records import Status

JsonOption = Annotated[bool, typer.Option("--json", help="Print the service's answer as JSON.")]


def status(url: UrlOption = DEFAULT_URL, as_json: JsonOption = False) -> None:
    """Show the version that is serving, how well it does, and what is stored."""
    from sarstream.client import Client

    with Client(url) as client:
        now = client.model()
    if as_json:
        print(json.dumps(now, indent=2))
        return
    say_serving(now)
    for line in _figures(now):
        say(line)


def say_serving(now: Status) -> None:
    """Say which version serves, and why if it is not the latest."""
    if now["version"] is None:
        say("No model is serving. A model needs chips of two classes.")
    elif now["pinned"]:
        say(f"Version {now['version']} is pinned. The latest is {now['latest']}.")
    else:
        say(f"Version {now['version']} is serving.")
    if notice := now["held_back"]:
        say(f"Version {notice['version']} is held back. {notice['reason']}")
    if notice := now["unreadable"]:
        say(f"Version {notice['version']} cannot be read. {notice['reason']}")
    if now["error"]:
        say(f"The learner failed: {now['error']}")


def _figures(now: Status) -> Iterator[str]:
    check = now["check"]
    yield f"Preset: {now['preset']}. Changes not learned yet: {now['pending']:,}."
    yield f"Running accuracy: {_percent(now['accuracy'])}."
    if check["samples"]:
        yield f"Check set: {_percent(check['accuracy'])}, on {check['samples']:,} samples."
    if (pool := now["pool"])["samples"]:
        yield f"Pool: {pool['samples']:,} chips, {pool['inferred']:,} with inferred labels."
    for row in now["sources"]:
        source = "no source" if row["source"] is None else f"the source {row['source']}"
        yield f"Labels from {source} that differ from the model's: {row['disagreement']:.1%}."
    yield f"{now['samples']:>8,}  training samples"
    for label, count in now["classes"].items():
        yield f"{count:>8,}  {label}"


def _percent(share: float | None) -> str:
    return "not known yet" if share is None else f"{share:.1%}"
