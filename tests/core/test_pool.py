import os
import time

import psutil
import pytest

from indexer.core.pool import ProcessDied, ProcessPool


@pytest.fixture
def pool():
    with ProcessPool() as running:
        yield running


def test_results_keep_their_order(pool):
    results = pool.map(lambda n: pool.call(pow, n, 2), range(20), jobs=2)
    assert list(results) == [n * n for n in range(20)]


def test_an_error_reaches_the_caller_and_the_child_is_kept(pool):
    child = pool.call(os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        pool.call(int, "x")
    assert pool.call(os.getpid) == child


def test_a_crash_or_a_timeout_costs_only_its_own_call(pool):
    with pytest.raises(ProcessDied, match="died"):
        pool.call(os._exit, 1)
    child = pool.call(os.getpid)
    with pytest.raises(ProcessDied, match="limit"):
        pool.call(time.sleep, 60, timeout=0.1)
    assert not psutil.pid_exists(child)
    assert pool.call(abs, -1) == 1
