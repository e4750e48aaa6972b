"""What was done, undoing it, and the trash."""

from fastapi import APIRouter, Response

from sarstream.api.routes.common import (
    Cursor,
    Key,
    Limit,
    Ops,
    PathId,
    Wait,
    accepted,
    wait_if_asked,
)
from sarstream.records import Changed, OperationKind, OperationPage, Trash, Undone

router = APIRouter(tags=["history"])


@router.get("/history")
async def list_operations(
    ops: Ops, kind: OperationKind | None = None, cursor: Cursor = None, limit: Limit = 100
) -> OperationPage:
    """List what each request did, newest first."""
    return await ops.history.page(kind, cursor, limit)


@router.post("/history/{id}/undo", response_model=Undone, responses=accepted(Undone))
async def undo(ops: Ops, key: Key, id: PathId, wait: Wait = False) -> Response:
    """Reverse an operation. Samples that now stand otherwise than it left them are skipped."""
    done, skipped = await ops.history.undo(key, id)
    outcome = await wait_if_asked(ops, done, wait)
    return outcome.answer(Undone(changed=done.count, skipped=skipped))


@router.get("/trash")
async def get_trash(ops: Ops) -> Trash:
    """Count the samples that were deleted, and that an undo can still bring back."""
    return await ops.history.trash()


@router.delete("/trash", response_model=Changed)
async def empty_trash(ops: Ops, key: Key) -> Response:
    """Erase all that was deleted."""
    done = await ops.history.empty_trash(key)
    return (await wait_if_asked(ops, done, wait=False)).answer(Changed(changed=done.count))
