"""What to label next. POST /pool is with the other routes that take chips."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from sarstream.api.routes.common import Ops, PathId
from sarstream.limits import MAX_SUGGESTIONS
from sarstream.records import Sample, Suggestions

router = APIRouter(prefix="/pool", tags=["pool"])


@router.get("/next")
async def next_to_label(
    ops: Ops, response: Response, count: Annotated[int, Query(ge=1, le=MAX_SUGGESTIONS)] = 10
) -> Suggestions:
    """Give the chips that are most worth labelling. For five minutes, no other caller gets them."""
    response.headers["Cache-Control"] = "no-store"
    return {"samples": await ops.pool.next(count)}


@router.post("/{id}/skip")
async def skip(ops: Ops, id: PathId) -> Sample:
    """Leave a chip in the pool without a label, and do not suggest it again."""
    return await ops.pool.skip(id)
