"""The conditions by which a request chooses samples."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Depends, Query, Request

from sarstream.api.query import META
from sarstream.api.routes.common import NO_NUL
from sarstream.errors import BadInput
from sarstream.operations.samples import SampleFilter
from sarstream.records import Role
from sarstream.times import parse_time

_Text = Annotated[str | None, Query(pattern=NO_NUL)]
_TIME = "An ISO 8601 date or time, which is UTC without an offset."


async def _conditions(
    request: Request,
    role: Role | Literal["any"] = "train",
    ids: Annotated[
        str | None,
        Query(
            pattern=r"^[0-9]{1,18}(,[0-9]{1,18}){0,999}$", description="Up to 1,000, with commas."
        ),
    ] = None,
    label: _Text = None,
    source: _Text = None,
    since: Annotated[str | None, Query(description=f"Arrived then or later. {_TIME}")] = None,
    until: Annotated[str | None, Query(description=f"Arrived before then. {_TIME}")] = None,
    name: _Text = None,
    sha256: Annotated[str | None, Query(pattern="^[0-9a-fA-F]{64}$")] = None,
    _: Annotated[str | None, Query(alias=META, description="Any key of the metadata.")] = None,
    predicted: Annotated[
        str | None,
        Query(
            pattern=NO_NUL, description="Counted in /model/confusion as predicted to be this class."
        ),
    ] = None,
) -> SampleFilter:
    return SampleFilter(
        ids=None if ids is None else list(map(int, ids.split(","))),
        role=None if role == "any" else role,
        label=label,
        source=source,
        since=None if since is None else parse_time(since),
        until=None if until is None else parse_time(until),
        name=name,
        sha256=sha256,
        meta=request.scope.get("options", {}).get(META, {}),
        predicted=predicted,
    )


Conditions = Annotated[SampleFilter, Depends(_conditions)]


async def _some_conditions(which: Conditions) -> SampleFilter:
    if replace(which, role=which.role or "train") == SampleFilter():
        raise BadInput("This would change every sample. Give a condition, such as label or source.")
    return which


SomeConditions = Annotated[SampleFilter, Depends(_some_conditions)]
