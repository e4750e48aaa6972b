"""List, view, relabel and delete stored samples."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import AfterValidator, BaseModel, Field

from sarstream import formats
from sarstream.api.routes.common import (
    NO_NUL,
    WAIT,
    Id,
    Ops,
    PathId,
    Wait,
    accepted,
    binary,
    download,
    json_response,
    wait_if_asked,
)
from sarstream.errors import BadInput
from sarstream.limits import MAX_SUSPECTS
from sarstream.operations.samples import SampleFilter
from sarstream.records import Changed, FilePage, Sample, SamplePage, SuspectPage

router = APIRouter(prefix="/samples", tags=["samples"])
_Time = Annotated[datetime, AfterValidator(lambda t: t if t.tzinfo else t.replace(tzinfo=UTC))]
_Limit = Annotated[int, Field(ge=1, le=1000)]


class _FilterOptions(BaseModel, extra="forbid"):  # A misspelt condition must not widen a delete.
    label: str | None = Field(None, pattern=NO_NUL)
    source: str | None = Field(None, pattern=NO_NUL)
    since: _Time | None = Field(None, description="Arrived then or later. UTC without an offset.")
    until: _Time | None = Field(None, description="Arrived before then.")

    @property
    def filter(self) -> SampleFilter:
        return SampleFilter(None, self.label, self.source, self.since, self.until)


class ListOptions(_FilterOptions):
    cursor: Id | None = Field(None, description="The previous page's `next`.")
    limit: _Limit = 100
    order: Literal["oldest", "newest"] = "oldest"


class EditOptions(_FilterOptions):
    wait: bool = Field(False, description=WAIT)

    @property
    def filter(self) -> SampleFilter:
        if super().filter == SampleFilter():
            raise BadInput("This would change every sample. Give label, source, since or until.")
        return super().filter


class Relabel(BaseModel):
    label: str = Field(examples=["T62"])


@router.get("")
async def list_samples(ops: Ops, options: Annotated[ListOptions, Query()]) -> SamplePage:
    """List the samples that meet every condition given."""
    return await ops.samples.page(
        options.filter, options.cursor, options.limit, newest_first=options.order == "newest"
    )


@router.patch("", responses=accepted(Changed))
async def relabel_samples(
    ops: Ops, options: Annotated[EditOptions, Query()], to: Relabel, response: Response
) -> Changed:
    """Relabel all samples that match. With `label` alone, this renames a class or merges two."""
    changed, position = await ops.samples.relabel(options.filter, to.label)
    await wait_if_asked(ops, position, options.wait, response)
    return {"changed": changed}


@router.delete("", responses=accepted(Changed))
async def delete_samples(
    ops: Ops, options: Annotated[EditOptions, Query()], response: Response
) -> Changed:
    """Delete all samples that match."""
    changed, position = await ops.samples.delete(options.filter)
    await wait_if_asked(ops, position, options.wait, response)
    return {"changed": changed}


@router.get("/suspects")
async def list_suspects(
    ops: Ops,
    cursor: Annotated[int, Query(ge=0, le=MAX_SUSPECTS)] = 0,
    limit: Annotated[_Limit, Query()] = 100,
) -> SuspectPage:
    """List samples by how wrong their labels look to the latest version, the most suspect first."""
    return await ops.suspects(cursor, limit)


@router.get("/files", response_model=FilePage)
async def list_files(ops: Ops, cursor: Id = 0) -> Response:
    """List every sample with its original bytes, in base64. The last page is empty."""
    return json_response(await ops.samples.page_of_files(cursor))


@router.get("/{id}")
async def get_sample(ops: Ops, id: PathId) -> Sample:
    """Show one sample."""
    return await ops.samples.get(id)


@router.get("/{id}/image", response_class=Response, responses=binary("image/png"))
def get_image(ops: Ops, id: PathId) -> Response:
    """Show the chip as a picture."""
    return Response(ops.samples.image(id), media_type="image/png")


@router.get("/{id}/file", response_class=Response, responses=binary("application/octet-stream"))
def get_file(ops: Ops, id: PathId) -> Response:
    """Download the bytes that were sent."""
    data = ops.samples.file(id)["data"]
    return download(data, f"{id}{formats.extension(data)}")


@router.patch("/{id}", responses=accepted(Sample))
async def relabel_sample(
    ops: Ops, id: PathId, to: Relabel, response: Response, wait: Wait = False
) -> Sample:
    """Move one sample to another class, which may be new."""
    _, position = await ops.samples.relabel(SampleFilter(ids=[id]), to.label)
    sample = await ops.samples.get(id)
    await wait_if_asked(ops, position, wait, response)
    return sample


@router.delete("/{id}", responses=accepted(Sample))
async def delete_sample(ops: Ops, id: PathId, response: Response, wait: Wait = False) -> Sample:
    """Delete one sample, and answer with what it was."""
    sample = await ops.samples.get(id)
    _, position = await ops.samples.delete(SampleFilter(ids=[id]))
    await wait_if_asked(ops, position, wait, response)
    return sample
