"""List, view, relabel and delete stored samples."""

import asyncio
import base64
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import AfterValidator, BaseModel, Field

from sarstream import formats
from sarstream.api.routes.common import (
    NO_NUL,
    WAIT,
    Id,
    PathId,
    TheService,
    Wait,
    binary,
    download,
    late,
    settle,
)
from sarstream.errors import BadInput
from sarstream.operations.review import MAX_SUSPECTS, Suspect
from sarstream.store import samples
from sarstream.store.samples import Match, Sample

router = APIRouter(prefix="/samples", tags=["samples"])
_Moment = Annotated[datetime, AfterValidator(lambda t: t if t.tzinfo else t.replace(tzinfo=UTC))]
_Limit = Annotated[int, Field(ge=1, le=1000)]


class _Filter(BaseModel, extra="forbid"):  # a misspelt condition must not widen a delete
    label: str | None = Field(None, pattern=NO_NUL)
    source: str | None = Field(None, pattern=NO_NUL)
    since: _Moment | None = Field(None, description="Arrived then or later. UTC without an offset.")
    until: _Moment | None = Field(None, description="Arrived before then.")

    @property
    def match(self) -> Match:
        return Match(None, self.label, self.source, self.since, self.until)


class Listing(_Filter):
    cursor: Id | None = Field(None, description="The previous page's `next`.")
    limit: _Limit = 100
    order: Literal["oldest", "newest"] = "oldest"


class Selection(_Filter):
    wait: bool = Field(False, description=WAIT)

    @property
    def match(self) -> Match:
        if super().match == Match():
            raise BadInput("This would change every sample. Give label, source, since or until.")
        return super().match


class Relabel(BaseModel):
    label: str = Field(examples=["T62"])


@dataclass
class Page:
    samples: list[Sample]
    next: int | None
    total: int


@dataclass
class SuspectPage:
    samples: list[Suspect]
    next: int | None
    total: int


@dataclass
class File:
    id: int
    label: str
    scale: formats.Scale | None
    data: str


@dataclass
class FilePage:
    samples: list[File]
    next: int | None


@dataclass
class Changed:
    changed: int


@router.get("")
async def list_samples(service: TheService, listing: Annotated[Listing, Query()]) -> Page:
    """List the samples that meet every condition given."""
    match, limit, newest = listing.match, listing.limit, listing.order == "newest"
    found, total = await service.read(
        lambda c: (
            samples.find(c, match, cursor=listing.cursor, limit=limit + 1, newest_first=newest),
            samples.count(c, match),
        )
    )
    return Page(found[:limit], found[limit - 1].id if len(found) > limit else None, total)


@router.patch("", responses=late(Changed))
async def relabel_samples(
    service: TheService, which: Annotated[Selection, Query()], to: Relabel, response: Response
) -> Changed:
    """Relabel all that match. With `label` alone, this renames a class or merges two."""
    changed, position = await service.relabel(which.match, to.label)
    await settle(service, position, which.wait, response)
    return Changed(changed)


@router.delete("", responses=late(Changed))
async def delete_samples(
    service: TheService, which: Annotated[Selection, Query()], response: Response
) -> Changed:
    """Delete all that match."""
    changed, position = await service.delete(which.match)
    await settle(service, position, which.wait, response)
    return Changed(changed)


@router.get("/suspects")
async def list_suspects(
    service: TheService,
    cursor: Annotated[int, Query(ge=0, le=MAX_SUSPECTS)] = 0,
    limit: Annotated[_Limit, Query()] = 100,
) -> SuspectPage:
    """List samples by how wrong their labels look to the latest version, the most suspect first."""
    latest = await service.serving.get((await service.status())["latest"])
    found, total = await asyncio.to_thread(service.review.suspects, latest, cursor, limit)
    return SuspectPage(found, cursor + limit if cursor + limit < total else None, total)


@router.get("/files")
async def list_files(service: TheService, cursor: Id = 0) -> FilePage:
    """Every sample's original bytes, in base64, a page at a time. The last page is empty."""
    page = await service.read(lambda c: samples.page_of_files(c, cursor))
    files = [File(s.id, s.label, s.scale, base64.b64encode(data).decode()) for s, data in page]
    return FilePage(files, files[-1].id if files else None)


@router.get("/{id}")
async def get_sample(service: TheService, id: PathId) -> Sample:
    """Describe one sample. `predicted` is the label that it got before it was learned."""
    return await service.read(lambda c: samples.get(c, id))


@router.get("/{id}/image", response_class=Response, responses=binary("image/png"))
def get_image(service: TheService, id: PathId) -> Response:
    """The chip as a picture for people."""
    return Response(service.review.image(id), media_type="image/png")


@router.get("/{id}/file", response_class=Response, responses=binary("application/octet-stream"))
def get_file(service: TheService, id: PathId) -> Response:
    """The bytes that were sent."""
    _, data = service.review.file(id)
    return download(data, f"{id}{formats.extension(data)}")


@router.patch("/{id}", responses=late(Sample))
async def relabel_sample(
    service: TheService, id: PathId, to: Relabel, response: Response, wait: Wait = False
) -> Sample:
    """Move one sample to another class, which may be new."""
    _, position = await service.relabel(Match(ids=[id]), to.label)
    sample = await get_sample(service, id)
    await settle(service, position, wait, response)
    return sample


@router.delete("/{id}", responses=late(Sample))
async def delete_sample(
    service: TheService, id: PathId, response: Response, wait: Wait = False
) -> Sample:
    """Delete one sample, and answer with what it was."""
    sample = await get_sample(service, id)
    _, position = await service.delete(Match(ids=[id]))
    await settle(service, position, wait, response)
    return sample
