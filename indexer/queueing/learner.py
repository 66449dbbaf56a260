"""Learning topics again as a watched index changes, without holding up the watcher."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future
from threading import Thread

from indexer.cluster.routes import Route
from indexer.core.errors import IndexerError
from indexer.core.printing import printable
from indexer.enrichment.planner import Planner
from indexer.enrichment.topics import TopicSettings
from indexer.queueing.dispatcher import QueueState

log = logging.getLogger(__name__)

REST = 10
"""After learning, it rests for this many times as long as that took."""


class Learner:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._learning: Future[TopicSettings] | None = None
        self._based_on: TopicSettings | None = None
        self._resting_until = 0.0

    def step(self, routes: Sequence[Route], states: Sequence[QueueState]) -> None:
        """Start learning if that is due, or hand a finished vocabulary to the planner."""
        now = TopicSettings.of(routes[-1].settings)
        if learning := self._learning:
            if learning.done():
                self._learning = None
                if now == self._based_on:  # Otherwise the topics were changed meanwhile.
                    self._planner.adopt(learning.result())
            return
        shards = [shard for state in states for shard in state.shards]
        # New topics restart the pass over all documents, so the last one must have finished.
        is_settled = not now.vocabulary or all(state.is_filled for state in states)
        if (
            is_settled
            and time.monotonic() > self._resting_until
            and self._planner.topics.is_due(routes, shards)
        ):
            self._learning, self._based_on = Future(), now
            Thread(target=self._learn, args=(routes, self._learning), daemon=True).start()

    def _learn(self, routes: Sequence[Route], result: Future[TopicSettings]) -> None:
        started = time.monotonic()
        try:
            options = self._planner.merger.options(routes[-1].settings)
            result.set_result(self._planner.topics.learn(routes, options))
        except IndexerError as error:
            result.set_exception(error)
        except Exception as error:  # The topics stay as they are, and the watcher goes on.
            log.exception("Learning topics failed.")
            result.set_exception(IndexerError(printable(f"Learning failed: {error!r}")))
        self._resting_until = time.monotonic() + REST * (time.monotonic() - started)
