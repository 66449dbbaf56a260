"""Bring an index up to date from this machine, with no broker."""

import functools
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from elasticsearch import Elasticsearch

from indexer.changes.feed import Feed, Range, Shard
from indexer.changes.intervals import Interval
from indexer.cluster.errors import server_errors
from indexer.core.retries import with_retries
from indexer.enrichment.enrich import enrich
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.prepare import Choices, prepare
from indexer.enrichment.progress import Progress, ProgressFile
from indexer.enrichment.receipts import Receipt
from indexer.sinks.sink import Tally

Report = Callable[[int, int], object]
"""Told how many documents have been looked at, and how many there are to look at."""

PASSES = 3
"""Later passes take in what the application wrote during the one before."""
SAVE_EVERY = 1.0


def reindex(
    client: Elasticsearch,
    name: str,
    choices: Choices | None = None,
    *,
    pool: LocalPool | None = None,
    report: Report = lambda done, total: None,
) -> Tally:
    """Give every document behind `name` the terms of its text, and make them searchable.

    Without a pool, the work is done in this process.
    """
    tally: Tally = Counter()
    # Newest first: after rollovers, those matter most and the oldest may be read-only.
    for index, settings in reversed(prepare(client, name, choices)):
        file = ProgressFile(index.uuid)
        progress = file.load(settings.epoch)
        feed = Feed(client, index, settings)
        for _ in range(PASSES):
            left = [(shard, progress.left(shard)) for shard in with_retries(feed.whole)]
            if not any(gaps for _, gaps in left):
                break
            total = tally.total() + sum(feed.count(shard, gaps) for shard, gaps in left)
            report(tally.total(), total)
            ranges = _in_turn(_cut(feed, shard, gaps) for shard, gaps in left)
            receipts = pool.run(ranges, settings.options) if pool else _here(client, ranges)
            for receipt in _recorded(receipts, progress, file):
                tally += receipt.tally
                report(tally.total(), total)
            with server_errors():
                client.indices.refresh(index=index.name)
    return tally


def _cut(feed: Feed, shard: Shard, gaps: list[Interval]) -> Iterator[Range]:
    """`feed.ranges`, begun afresh for each range so that an outage does not end it."""
    while work := with_retries(lambda: next(feed.ranges(shard, gaps), None)):
        yield work
        gaps[:] = [(after, min(until, work.after)) for after, until in gaps if after < work.after]


def _in_turn(shards: Iterable[Iterator[Range]]) -> Iterator[Range]:
    """A range from each shard in turn, which spreads the writes over the cluster."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*shards)))


def _here(client: Elasticsearch, ranges: Iterable[Range]) -> Iterator[Receipt]:
    return (with_retries(functools.partial(enrich, client, work)) for work in ranges)


def _recorded(
    receipts: Iterable[Receipt], progress: Progress, file: ProgressFile
) -> Iterator[Receipt]:
    saved_at = time.monotonic()
    try:
        for receipt in receipts:
            progress.add(Progress.of(receipt))
            if time.monotonic() > saved_at + SAVE_EVERY:
                file.save(progress)
                saved_at = time.monotonic()
            yield receipt
    finally:
        file.save(progress)
