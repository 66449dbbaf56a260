"""Retrying with exponential back-off."""

import itertools
import logging
import math
import time
from collections.abc import Callable
from typing import NamedTuple

from indexer.core.errors import Unavailable

log = logging.getLogger(__name__)

RETRY_SECONDS = 90
"""How long a command retries during an outage before it gives up."""


class Backoff(NamedTuple):
    """A pause in seconds that doubles after each failure, up to a limit."""

    first: float = 1
    longest: float = 10

    def pause(self, earlier_failures: int) -> float:
        return min(self.first * 2.0 ** min(earlier_failures, 64), self.longest)


def with_retries[T](call: Callable[[], T], *, seconds: float | None = None) -> T:
    """Return what `call` returns, retrying for up to `seconds` after it raises `Unavailable`."""
    deadline, failures = math.inf, itertools.count()
    while True:
        try:
            return call()
        except Unavailable as error:
            pause, now = Backoff().pause(next(failures)), time.monotonic()
            deadline = min(deadline, now + (RETRY_SECONDS if seconds is None else seconds))
            if now + pause > deadline:
                raise
            log.warning("%s Retrying in %.0f s.", error, pause)
            time.sleep(pause)
