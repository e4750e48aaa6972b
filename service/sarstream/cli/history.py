"""`sarstream history`: list what was done to the service."""

import json
from itertools import islice
from typing import Annotated

import typer

from sarstream.cli.options import DEFAULT_URL, UrlOption
from sarstream.cli.output import say
from sarstream.cli.status import JsonOption
from sarstream.records import Operation, OperationKind


def history(
    url: UrlOption = DEFAULT_URL,
    kind: Annotated[OperationKind | None, typer.Option(help="List only these operations.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many operations to list.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """List the operations, newest first. `sarstream undo` takes their ids."""
    from sarstream.client import Client

    with Client(url) as client:
        operations = list(islice(client.history(kind), limit))
    if as_json:
        print(json.dumps(operations, indent=2))
        return
    say(f"{'id':>7}  {'time (UTC)':<19}  {'kind':<7}  {'samples':>7}  {'key':<6}  about")
    for row in operations:
        time, key = row["time"][:19].replace("T", " "), row["key"] or "-"
        say(
            f"{row['id']:>7}  {time}  {row['kind']:<7}  {row['count']:>7,}  {key:<6}  {_about(row)}"
        )


def _about(operation: Operation) -> str:
    conditions, details = (
        " ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in facts.items())
        for facts in (operation["conditions"], operation["details"])
    )
    return " -> ".join(filter(None, (conditions, details)))
