import math
import time
from bisect import bisect_right

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.errors import NotFound
from sarstream.store import retention, versions
from sarstream.store.retention import MONTH, NEWEST, Period, worth_keeping
from sarstream.store.versions import Verdict


def publish(connection, count, **verdict):
    for _ in range(count):
        n = versions.next_number(connection)
        versions.add(connection, b"model %d" % n, 10 * n, {"samples": n})
        versions.publish(connection, n, 10 * n, "f", Verdict(**verdict))


def kept(connection):
    return sorted(row["version"] for row in versions.find(connection, kept=True))


def test_pruning_spares_the_pinned_version_and_every_figure(database):
    with database.write() as connection:
        publish(connection, NEWEST + 3)
        versions.pin(connection, None, 1)
        retention.prune(connection, time.time() + 2 * MONTH)
        assert versions.model(connection, 1) == b"model 1"
        found = versions.find(connection)
        assert [row["version"] for row in found if not row["kept"]] == [3, 2]
        assert [row["samples"] for row in found] == list(range(NEWEST + 3, 0, -1))
        with pytest.raises(NotFound, match="not kept"):
            versions.pin(connection, None, 2)


def test_a_burst_of_versions_does_not_prune_the_one_that_served_before_it(database, monkeypatch):
    def at(seconds, count):
        monkeypatch.setattr(time, "time", lambda: next(ticks))
        ticks = (seconds + n / 1000 for n in range(10**6))
        with database.write() as connection:
            for _ in range(count):
                retention.prune(connection, time.time())
                publish(connection, 1)
            return kept(connection)

    at(1000, 5)
    assert at(1030, 40) == [1, 5, *range(36, 46)]


def test_the_fallback_and_the_best_version_outlast_any_number_of_held_back_ones(database):
    with database.write() as connection:
        publish(connection, 3)
        publish(connection, 2 * NEWEST, best=2, fallback=3, held_back="It is worse.")
        retention.prune(connection, time.time() + 2 * MONTH)
        assert kept(connection) == [2, 3, *range(NEWEST + 4, 2 * NEWEST + 4)]


def serve_in_turn(lengths):
    """Return the periods that are left if each version prunes, and the time of the last."""
    periods, now = [], 0.0
    for version, length in enumerate(lengths):
        now += length
        ended = [period._replace(until=now) for period in periods[-1:]]
        periods = worth_keeping([*periods[:-1], *ended, Period(version, now, None)], now)
    return periods, now


BURSTS = st.lists(st.tuples(st.floats(-2, 6), st.integers(1, 200)), min_size=1, max_size=12)


@given(BURSTS, st.floats(0, MONTH))
def test_each_moment_of_the_month_has_a_version_from_then_or_shortly_before(bursts, idle):
    lengths = [10**exponent for exponent, count in bursts for _ in range(count)]
    periods, last = serve_in_turn(lengths)
    now, starts = last + idle, [period.since for period in periods]
    for moment in [now - MONTH, *(math.nextafter(start, 0) for start in starts)]:
        if moment >= max(lengths[0], now - MONTH):
            assert moment >= starts[0]
            until = periods[bisect_right(starts, moment) - 1].until or now
            assert moment - until <= max((now - moment) / 2, 10)
    assert len(periods) <= 64


@pytest.mark.parametrize("seconds", [1, 60, 3600])
def test_a_few_dozen_versions_are_kept_whatever_the_rate(seconds):
    periods, _ = serve_in_turn([3600] * 1500 + [seconds] * 5000)
    assert 15 < len(periods) < 50


def test_a_checkpoint_of_other_settings_is_not_offered(database):
    with database.write() as connection:
        versions.save_checkpoint(connection, "old", b"1")
        versions.save_checkpoint(connection, "new", b"2")
        assert [versions.checkpoint(connection, f) for f in ("old", "new")] == [None, b"2"]
