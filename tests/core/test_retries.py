from types import SimpleNamespace

import pytest

from indexer.core import retries
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.retries import Backoff, with_retries


def failing(*errors):
    waiting = list(errors)

    def call():
        if waiting:
            raise waiting.pop(0)
        return "done"

    return call


def test_pauses_double_up_to_their_limit():
    assert [Backoff(0.5, 3).pause(n) for n in (0, 1, 2, 3, 10**6)] == [0.5, 1, 2, 3, 3]


def test_only_an_outage_is_retried_and_only_for_so_long(monkeypatch):
    pauses = []
    # Only this module's clock, as threads of other tests may still be sleeping on the real one.
    clock = SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses))
    monkeypatch.setattr(retries, "time", clock)
    assert with_retries(failing(Unavailable(), Unavailable())) == "done"
    with pytest.raises(IndexerError, match="bad input"):
        with_retries(failing(IndexerError("bad input")))
    with pytest.raises(Unavailable):
        with_retries(failing(Unavailable()), seconds=0)
    assert pauses == [1, 2]
