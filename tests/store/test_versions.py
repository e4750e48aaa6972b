import time

import pytest

from sarstream.errors import NotFound
from sarstream.store import versions
from sarstream.store.versions import DAY, HOUR, NEWEST, worth_keeping


def publish(connection, count):
    for n in range(1, count + 1):
        versions.publish(connection, b"model %d" % n, 10 * n, "f", {"samples": n})


def test_pruning_spares_the_pinned_version_and_every_figure(database):
    with database.write() as connection:
        publish(connection, NEWEST + 3)
        versions.pin(connection, 1)
        versions.prune(connection, time.time() + 31 * DAY)
        assert versions.model(connection, 1) == b"model 1"
        history = versions.history(connection)
        assert [row["version"] for row in history if not row["kept"]] == [3, 2]
        assert [row["samples"] for row in history] == list(range(NEWEST + 3, 0, -1))
        with pytest.raises(NotFound, match="not kept"):
            versions.pin(connection, 2)


def test_a_version_a_minute_for_two_months_leaves_one_an_hour_and_one_a_day():
    now = 60 * DAY
    kept = worth_keeping({minute: minute * 60 for minute in range(now // 60)}, now)
    ages = [now - minute * 60 for minute in kept]
    assert len({age // HOUR for age in ages if age < DAY}) == 24
    assert len({age // DAY for age in ages}) == 30
    assert len(kept) == NEWEST + 23 + 29


def test_a_checkpoint_of_other_settings_is_not_offered(database):
    with database.write() as connection:
        versions.save_checkpoint(connection, "old", b"1")
        versions.save_checkpoint(connection, "new", b"2")
        assert [versions.checkpoint(connection, f) for f in ("old", "new")] == [None, b"2"]
