"""The model: its state, its versions, pinning and rebuilding."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from sarstream.api.routes.common import (
    Cursor,
    Id,
    Key,
    Limit,
    Ops,
    PathId,
    Wait,
    accepted,
    binary,
    download,
    wait_if_asked,
)
from sarstream.records import Basis, Confusion, Status, VersionPage

router = APIRouter(tags=["model"])


class Pin(BaseModel, extra="forbid"):
    version: Id = Field(examples=[5])


class Rebuild(BaseModel, extra="forbid"):
    preset: str | None = Field(None, examples=["sar"])
    settings: dict[str, Any] | None = Field(None, description="Overrides of the preset's settings.")


@router.get("/model")
async def get_model(ops: Ops) -> Status:
    """Show the version that is serving, the stored classes, and how many changes are pending."""
    return await ops.versions.status()


@router.get("/model/confusion")
async def get_confusion(ops: Ops) -> Confusion:
    """Show how the newest samples were classified before they were learned."""
    return await ops.versions.confusion()


@router.get("/model/basis")
async def get_basis(ops: Ops) -> Basis:
    """Show the serving version's atoms, as PNG `data:` URLs."""
    return await ops.versions.basis()


@router.put("/model/pin")
async def pin(ops: Ops, key: Key, to: Pin) -> Status:
    """Serve a kept version from now on, while learning goes on."""
    await ops.versions.pin(key, to.version)
    return await ops.versions.status()


@router.delete("/model/pin")
async def unpin(ops: Ops, key: Key) -> Status:
    """Serve the latest version again, unless it is held back."""
    await ops.versions.pin(key, None)
    return await ops.versions.status()


@router.post("/model/rebuild", response_model=Status, responses=accepted(Status))
async def rebuild(ops: Ops, key: Key, to: Rebuild | None = None, wait: Wait = False) -> Response:
    """Learn again from the sample log, while the old version serves."""
    to = to or Rebuild()
    done = await ops.versions.rebuild(key, to.preset, to.settings)
    return (await wait_if_asked(ops, done, wait)).answer(await ops.versions.status())


@router.get("/versions")
async def list_versions(
    ops: Ops,
    kept: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> VersionPage:
    """List versions, newest first. `kept=true` leaves out those whose models were pruned."""
    return await ops.versions.page(cursor, limit, kept=kept)


@router.get(
    "/versions/{version}/file",
    response_class=Response,
    responses=binary("application/octet-stream"),
)
async def download_version(ops: Ops, version: PathId) -> Response:
    """Download a version as one file, for `Model.load` or `sarstream classify --model`."""
    return download(await ops.versions.file(version), f"sarstream-{version}.npz")
