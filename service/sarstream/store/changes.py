"""The log of changes. Each says how one sample stands from then on."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from sarstream.labels import class_key
from sarstream.records import Role
from sarstream.store import tables as t

_c = t.changes.c


class Standing(NamedTuple):
    """A sample's label and role. A pool sample has no label, and a deleted one has neither."""

    label: str | None
    role: Role | None

    def matches(self, other: "Standing") -> bool:
        """Compare without regard to how the class is spelled."""
        same_class = class_key(self.label or "") == class_key(other.label or "")
        return same_class and self.role == other.role


ABSENT = Standing(None, None)


def since(connection: Connection, position: int) -> dict[int, Standing]:
    """Map each sample that changed after a position to how it stands now."""
    query = select(_c.sample, _c.label, _c.role).where(_c.position > position, _c.sample > 0)
    rows = connection.execute(query.order_by(_c.position))
    return {sample: Standing(label, role) for sample, label, role in rows}


def before_and_after(
    connection: Connection, start: int, end: int
) -> tuple[dict[int, Standing], dict[int, Standing]]:
    """Return how the samples that changed between two positions stood at each of them."""
    changed = select(_c.sample).where(_c.position > start, _c.position <= end)
    query = select(t.changes).where(_c.sample.in_(changed), _c.position <= end)
    before: dict[int, Standing] = {}
    after: dict[int, Standing] = {}
    for row in connection.execute(query.order_by(_c.position)):
        (before if row.position <= start else after)[row.sample] = Standing(row.label, row.role)
    return {sample: before.get(sample, ABSENT) for sample in after}, after


def time_of(connection: Connection, position: int) -> float | None:
    at: float | None = connection.scalar(select(_c.at).filter_by(position=position))
    return at
