"""`reindex --queue`: having the workers bring an index up to date, and waiting for them."""

import functools
import logging
import time
from contextlib import suppress

from elasticsearch import Elasticsearch

from indexer.cluster import stored
from indexer.cluster.routes import Route, reloaded
from indexer.core.errors import IndexerError
from indexer.core.retries import RETRY_SECONDS, with_retries
from indexer.enrichment.choices import Choices
from indexer.enrichment.follower import Follower
from indexer.enrichment.planner import Planner
from indexer.enrichment.reindex import Report, fill_all, no_report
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
    report: Report = no_report,
) -> Tally:
    """Return once every change made before the call is done. A watcher may be running or not."""

    def fill(route: Route, tally: Tally, patience: float | None) -> None:
        dispatcher = Dispatcher(Follower(client, route), broker)
        try:
            _drain(dispatcher, tally, report, RETRY_SECONDS if patience is None else patience)
        finally:
            with suppress(IndexerError), broker.errors():
                dispatcher.close()
        stored.refresh(client, route.destination)

    return fill_all(Planner(client, name, choices), fill)


def _drain(dispatcher: Dispatcher, tally: Tally, report: Report, patience: float) -> None:
    follower = dispatcher.follower
    with dispatcher.broker.errors():
        progress = dispatcher.ledger.read(dispatcher.epoch).progress
    shards = with_retries(lambda: follower.shards(require_all=True))
    counted = progress.tally.copy()
    # A watcher that holds the lease sweeps in its own time, so do not rely on it.
    tally["deleted"] += sum(map(len, follower.sweep(shards, progress)))
    total = tally.total() + sum(follower.count(shard, progress.left(shard)) for shard in shards)
    said, well_at = None, time.monotonic()
    while True:
        state, trouble = with_retries(functools.partial(_step, dispatcher))
        news = state.progress.tally - counted
        tally += news
        counted = state.progress.tally
        if state.is_filled:
            return
        report(tally.total(), total)
        if news or not trouble:
            well_at = time.monotonic()
        elif time.monotonic() > well_at + (WAIT_FOR_WORKERS if trouble == NO_WORKER else patience):
            raise IndexerError(trouble)
        elif trouble != said:
            log.warning("Waiting. %s", said := trouble)
        time.sleep(INTERVAL)


def _step(dispatcher: Dispatcher) -> tuple[QueueState, str | None]:
    """The queue's state, and what is holding the workers up if anything is."""
    broker = dispatcher.broker
    reloaded(dispatcher.follower.client, dispatcher.follower.route)
    with broker.errors():
        state = dispatcher.step()
        # A worker of one process cannot announce itself while it works, but its claim shows.
        idle = all(dispatcher.ledger.unattended(each.range) for each in state.pending)
        return state, NO_WORKER if idle and not broker.workers() else dispatcher.ledger.error()
