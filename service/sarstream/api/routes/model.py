"""The model: its state, its versions, pinning and rebuilding."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from sarstream.answers import Status
from sarstream.api.routes.common import Id, PathId, TheService, Wait, binary, download, late, settle
from sarstream.operations.review import picture_url
from sarstream.store import samples, versions

router = APIRouter(tags=["model"])


class Version(BaseModel, extra="allow"):
    version: int
    created: datetime
    kept: bool = Field(description="Whether it can still be pinned, asked or downloaded.")
    preset: str
    samples: int
    classes: int
    accuracy: float | None = Field(description="The running accuracy when it was published.")


@dataclass
class Versions:
    versions: list[Version]
    next: int | None


@dataclass
class Outcome:
    label: str
    predicted: str
    count: int


@dataclass
class Confusion:
    outcomes: list[Outcome]


@dataclass
class Basis:
    model_version: int
    atoms: list[str]


class Pin(BaseModel):
    version: Id = Field(examples=[5])


class Rebuild(BaseModel, extra="forbid"):
    preset: str | None = Field(None, examples=["sar"])
    settings: dict[str, Any] | None = Field(None, description="Overrides of the preset's settings.")


@router.get("/model")
async def get_model(service: TheService) -> Status:
    """`version` is serving, `samples` are in the log, and the latest version lacks `pending`."""
    return await service.status()


@router.get("/model/confusion")
async def get_confusion(service: TheService) -> Confusion:
    """How the most recent samples were classified before they were learned."""
    pairs = await service.read(samples.confusion)
    return Confusion([Outcome(*pair, count) for pair, count in sorted(pairs.items())])


@router.get("/model/basis")
async def get_basis(service: TheService) -> Basis:
    """The serving version's atoms, as PNG `data:` URLs."""
    version, model = await service.serving.get()
    return Basis(
        version, await asyncio.to_thread(lambda: [*map(picture_url, model.basis_pictures())])
    )


@router.put("/model/pin")
async def pin(service: TheService, to: Pin) -> Status:
    """Serve a kept version from now on, while learning goes on."""
    await service.pin(to.version)
    return await service.status()


@router.delete("/model/pin")
async def unpin(service: TheService) -> Status:
    """Serve the latest version again."""
    await service.pin(None)
    return await service.status()


@router.post("/model/rebuild", responses=late(Status))
async def rebuild(
    service: TheService, response: Response, to: Rebuild | None = None, wait: Wait = False
) -> Status:
    """Learn again from the sample log, while the old version serves."""
    to = to or Rebuild()
    await settle(service, await service.rebuild(to.preset, to.settings), wait, response)
    return await service.status()


@router.get("/versions")
async def list_versions(
    service: TheService,
    kept: bool = False,
    cursor: Id | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Versions:
    """List versions, newest first. Their figures outlive them; `kept=true` leaves those out."""
    rows = await service.read(
        lambda c: versions.history(c, before=cursor, limit=limit + 1, kept=kept)
    )
    found = [Version(**row) for row in rows[:limit]]
    return Versions(found, found[-1].version if len(rows) > limit else None)


@router.get(
    "/versions/{version}/file",
    response_class=Response,
    responses=binary("application/octet-stream"),
)
async def download_version(service: TheService, version: PathId) -> Response:
    """The whole version as one file, for `Model.load` or `sarstream classify --model`."""
    data = await service.read(lambda c: versions.model(c, version))
    return download(data, f"sarstream-{version}.npz")
