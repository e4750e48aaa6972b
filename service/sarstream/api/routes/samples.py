"""List, view, relabel and delete stored samples."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from sarstream import formats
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
    json_response,
    wait_if_asked,
)
from sarstream.api.routes.conditions import Conditions, SomeConditions
from sarstream.limits import MAX_SUSPECTS
from sarstream.records import (
    Changed,
    ChangedSample,
    FilePage,
    SamplePage,
    SampleWithHistory,
    Sources,
    SuspectPage,
)

router = APIRouter(prefix="/samples", tags=["samples"])
_Erase = Annotated[bool, Query(description="Erase at once, so that it cannot be undone.")]
_Expect = Annotated[Id | None, Query(description="Change nothing unless this many samples match.")]


class Relabel(BaseModel, extra="forbid"):
    label: str = Field(examples=["T62"])


@router.get("")
async def list_samples(
    ops: Ops,
    which: Conditions,
    cursor: Cursor = None,
    limit: Limit = 100,
    order: Literal["oldest", "newest"] = "oldest",
) -> SamplePage:
    """List the samples that meet every condition given."""
    return await ops.samples.page(which, cursor, limit, newest_first=order == "newest")


@router.patch("", response_model=Changed, responses=accepted(Changed))
async def relabel_samples(
    ops: Ops,
    key: Key,
    which: SomeConditions,
    to: Relabel,
    expect: _Expect = None,
    wait: Wait = False,
) -> Response:
    """Relabel all samples that match. With `label` alone, this renames a class or merges two."""
    done = await ops.samples.relabel(key, which, to.label, expect)
    return (await wait_if_asked(ops, done, wait)).answer(Changed(changed=done.count))


@router.delete("", response_model=Changed, responses=accepted(Changed))
async def delete_samples(
    ops: Ops,
    key: Key,
    which: SomeConditions,
    erase: _Erase = False,
    expect: _Expect = None,
    wait: Wait = False,
) -> Response:
    """Move all samples that match to the trash."""
    done = await ops.samples.delete(key, which, erase, expect)
    return (await wait_if_asked(ops, done, wait)).answer(Changed(changed=done.count))


@router.get("/sources")
async def list_sources(ops: Ops) -> Sources:
    """List the sources that have sent the most samples."""
    return await ops.samples.sources()


@router.get("/suspects")
async def list_suspects(
    ops: Ops, cursor: Annotated[int, Query(ge=0, le=MAX_SUSPECTS)] = 0, limit: Limit = 100
) -> SuspectPage:
    """List samples by how wrong their labels look to the latest version, the most suspect first."""
    return await ops.suspects(cursor, limit)


@router.get("/files", response_model=FilePage)
async def list_files(ops: Ops, which: Conditions, cursor: Id = 0) -> Response:
    """List samples with their original bytes, in base64. The last page is empty."""
    return json_response(await ops.samples.page_of_files(which, cursor))


@router.get("/{id}")
async def get_sample(ops: Ops, id: PathId) -> SampleWithHistory:
    """Show one sample, and what was done to it."""
    return await ops.samples.get(id)


@router.get("/{id}/image", response_class=Response, responses=binary("image/png"))
def get_image(ops: Ops, id: PathId, band: str | None = None) -> Response:
    """Show the chip, or one of its bands, as a picture."""
    return Response(ops.samples.image(id, band), media_type="image/png")


@router.get("/{id}/file", response_class=Response, responses=binary("application/octet-stream"))
def get_file(ops: Ops, id: PathId) -> Response:
    """Download the bytes that were sent."""
    data = ops.samples.file(id)["data"]
    return download(data, f"{id}{formats.extension(data)}")


@router.patch("/{id}", response_model=ChangedSample, responses=accepted(ChangedSample))
async def relabel_sample(
    ops: Ops, key: Key, id: PathId, to: Relabel, wait: Wait = False
) -> Response:
    """Move one sample to another class, which may be new. This takes a sample out of the pool."""
    sample, done = await ops.samples.relabel_one(key, id, to.label)
    return (await wait_if_asked(ops, done, wait)).answer(sample)


@router.delete("/{id}", response_model=ChangedSample, responses=accepted(ChangedSample))
async def delete_sample(
    ops: Ops, key: Key, id: PathId, erase: _Erase = False, wait: Wait = False
) -> Response:
    """Move one sample to the trash, and answer with what it was."""
    sample, done = await ops.samples.delete_one(key, id, erase)
    return (await wait_if_asked(ops, done, wait)).answer(sample)
