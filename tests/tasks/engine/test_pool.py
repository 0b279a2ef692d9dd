"""Where a pool does its work."""

import os
from itertools import count

import pytest

from tasks.engine import pool
from tasks.engine.pool import FEW_ITEMS, Pool


def places(of, items):
    """For each item in order, whether this process did it."""
    done = list(of.map(lambda item: (item, os.getpid()), iter(range(items))))
    assert [(item, echo) for item, (echo, _) in done] == [(item, item) for item in range(items)]
    return [place == os.getpid() for _, (_, place) in done]


@pytest.mark.parametrize(
    ("sparing", "items", "here"), [(True, FEW_ITEMS - 1, True), (True, FEW_ITEMS, False), (False, 2, False)]
)
def test_a_sparing_pool_starts_workers_only_for_many_items(sparing, items, here):
    assert places(Pool(2, sparing=sparing), items) == [here] * items


def test_a_sparing_pool_hands_over_a_few_items_that_turn_out_slow(monkeypatch):
    class SlowClock:
        monotonic = count(step=10).__next__

    monkeypatch.setattr(pool, "time", SlowClock)
    assert places(Pool(2, sparing=True), 5) == [True, True, False, False, False]


def test_workers_that_were_started_early_are_the_ones_that_work(tmp_path):
    early = Pool(2)
    early.start(lambda: os.environ.update(WARMED="yes"))
    assert "yes" in {found for _, found in early.map(lambda _: os.environ.get("WARMED"), iter(range(20)))}
