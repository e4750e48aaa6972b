"""Every option is honoured or refused. FastAPI alone would ignore those that it does not know."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from typing import Any
from urllib.parse import parse_qs

from fastapi import FastAPI, Request

from sarstream.errors import BadInput

META = "meta.KEY"  # It stands for every option that starts with "meta.".


def read_query(query: bytes, known: Collection[str], lists: Collection[str] = ()) -> dict[str, Any]:
    """Return the options by name, with those of the metadata in a dictionary under `META`."""
    try:
        fields = parse_qs(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise BadInput("The query is not UTF-8 text. Percent-encode it as UTF-8.") from None
    options: dict[str, Any] = {}
    for name, values in fields.items():
        is_meta = name.startswith("meta.")
        if (META if is_meta else name) not in known:
            raise _unknown(name, known)
        if len(values) > 1 and name not in lists:
            raise BadInput(f"`{name}` is given {len(values)} times. Give it once in each request.")
        if is_meta:
            options.setdefault(META, {})[name.removeprefix("meta.")] = values[0]
        else:
            options[name] = values if name in lists else values[0]
    return options


async def check_options(request: Request) -> None:
    """Refuse an option or a body that the route's entry in the OpenAPI document does not have."""
    query, body = request.scope["query_string"], request.scope["body"]
    if (query or body) and request.scope["route"].include_in_schema:
        route = _routes(request.app)[request.scope["route"].unique_id]
        known = [p["name"] for p in route.get("parameters", ()) if p["in"] == "query"]
        request.scope["options"] = read_query(query, known)
        if "requestBody" not in route and body.strip() not in (b"", b"{}"):
            raise BadInput("This route takes no body. Put its options in the query.")


@cache
def _routes(app: FastAPI) -> dict[str, Any]:
    paths = app.openapi()["paths"].values()
    return {route["operationId"]: route for path in paths for route in path.values()}


def _unknown(name: str, known: Collection[str]) -> BadInput:
    close = get_close_matches(name.lower(), known, 1)
    listed = f"It takes {', '.join(known)}." if known else "Leave it out."
    advice = f"Did you mean `{close[0]}`?" if close else listed
    return BadInput(f"This route has no option `{name[:80]}`. {advice}")
