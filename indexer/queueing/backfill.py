"""`reindex --queue`: have the workers bring an index up to date, and wait for them."""

import functools
import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from elasticsearch import Elasticsearch

from indexer.changes.feed import Feed, Shard
from indexer.cluster.catalog import unchanged
from indexer.cluster.errors import server_errors
from indexer.core.errors import IndexerError
from indexer.core.retries import RETRY_SECONDS, with_retries
from indexer.enrichment.prepare import Choices, prepare
from indexer.enrichment.reindex import Report
from indexer.queueing.broker import Broker
from indexer.queueing.dispatcher import Dispatcher, QueueState
from indexer.sinks.sink import Tally

log = logging.getLogger(__name__)

INTERVAL = 0.3
NO_WORKER = "No worker is running: start one with `celery -A workers worker`, or drop --queue."
WAIT_FOR_WORKERS = 30


def backfill(
    client: Elasticsearch,
    broker: Broker,
    name: str,
    choices: Choices | None = None,
    *,
    report: Report = lambda done, total: None,
) -> Tally:
    """Returns when every change made before the call is dealt with. A watcher may run or not."""
    tally: Tally = Counter()
    for index, settings in reversed(prepare(client, name, choices)):
        dispatcher = Dispatcher(Feed(client, index, settings), broker)
        try:
            _drain(dispatcher, tally, report)
        finally:
            with suppress(IndexerError), broker.errors():
                dispatcher.close()
        with server_errors():
            client.indices.refresh(index=index.name)
    return tally


def _drain(dispatcher: Dispatcher, tally: Tally, report: Report) -> None:
    feed = dispatcher.feed
    with dispatcher.broker.errors():
        progress = dispatcher.ledger.read(feed.settings.epoch).progress
    goal = with_retries(feed.whole)
    total = tally.total() + sum(feed.count(shard, progress.left(shard)) for shard in goal)
    said, well_at = None, time.monotonic()
    while True:
        state, trouble = with_retries(functools.partial(_step, dispatcher))
        news = state.progress.tally - progress.tally
        tally += news
        progress = state.progress
        if _reached(goal, state):
            return
        report(tally.total(), total)
        if news or not trouble:
            well_at = time.monotonic()
        elif time.monotonic() > well_at + (
            WAIT_FOR_WORKERS if trouble == NO_WORKER else RETRY_SECONDS
        ):
            raise IndexerError(trouble)
        elif trouble != said:
            log.warning("Waiting. %s", said := trouble)
        time.sleep(INTERVAL)


def _step(dispatcher: Dispatcher) -> tuple[QueueState, str | None]:
    """The state, and what holds the workers up if anything does."""
    feed, broker = dispatcher.feed, dispatcher.broker
    unchanged(feed.client, feed.index.name, feed.index.uuid, feed.settings.epoch)
    with broker.errors():
        state = dispatcher.step()
        # A worker of one process cannot announce itself while it works, but its claim shows.
        idle = all(dispatcher.ledger.unattended(each.range) for each in state.pending)
        return state, NO_WORKER if idle and not broker.workers() else dispatcher.ledger.error()


def _reached(goal: Sequence[Shard], state: QueueState) -> bool:
    left = {shard.number: state.progress.left(shard) for shard in state.shards}
    return all(
        shard.number in left and all(after >= shard.checkpoint for after, _ in left[shard.number])
        for shard in goal
    )
