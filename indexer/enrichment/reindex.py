"""Bringing the indices behind a name up to date from this machine, with no broker."""

import functools
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from elasticsearch import Elasticsearch

from indexer.changes.feed import Range, Shard
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.errors import MissingIndex, Outdated
from indexer.cluster.routes import Route
from indexer.cluster.stored import Stored
from indexer.core.errors import IndexerError
from indexer.core.retries import with_retries
from indexer.enrichment.choices import Choices
from indexer.enrichment.enrich import enrich
from indexer.enrichment.follower import Follower
from indexer.enrichment.planner import Planner
from indexer.enrichment.plans import discard_unfinished
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.progress import Progress, ProgressFile, Receipt
from indexer.sinks.sink import Tally

Report = Callable[[int, int], object]
"""Is told how many documents have been checked, and how many there are to check."""
Fill = Callable[[Route, Tally, float | None], None]
"""Brings one route up to date and adds to the tally. The number is `LocalPool.run`'s patience."""

PASSES = 3
"""Later passes take in what the application wrote during the one before."""
SAVE_EVERY = 1.0


def no_report(done: int, total: int) -> None:
    """Stands in where nobody watches the progress."""


def reindex(
    client: Elasticsearch,
    name: str,
    choices: Choices | None = None,
    *,
    pool: LocalPool | None = None,
    report: Report = no_report,
) -> Tally:
    """Give every document behind `name` the terms of its text, and make them searchable.

    Without a pool, the work is done in this process.
    """

    def fill(route: Route, tally: Tally, patience: float | None) -> None:
        run = LocalRun(client, route, tally, pool=pool, patience=patience)
        for _ in range(PASSES):
            if not run.catch_up(report):
                break

    return fill_all(Planner(client, name, choices), fill)


def fill_all(planner: Planner, fill: Fill) -> Tally:
    """Fill each route and publish the result. One index's fault is raised at the end."""
    tally: Tally = Counter()
    plan = planner.prepare()
    filled = []
    try:
        # Newest first: after rollovers, those matter most and the oldest may be read-only.
        for route in reversed(plan.routes):
            has_others = len(plan.routes) > 1
            try:
                if route.settings.fields:
                    fill(route, tally, 0 if has_others and route.destination.write_block else None)
                filled.append(route.destination.name)
            except IndexerError as error:
                if not (has_others and _is_confined(error, route)):
                    raise
                plan.faults[route.source.name] = error
        if plan.unpublished:
            planner.prepare(filled=filled)
    finally:
        if planner.choices.rebuild:
            discard_unfinished(planner.client, plan)
    plan.raise_faults(
        has_others=bool(filled), note=f"The rest are done: {tally['written']:,} written."
    )
    return tally


def _is_confined(error: IndexerError, route: Route) -> bool:
    """Whether an error is about one index. An outage or a broken node would stop the others too."""
    names = (route.source.name, route.destination.name)
    return isinstance(error, Outdated | MissingIndex) or any(name in str(error) for name in names)


class LocalRun:
    """Passes over one route. Progress is saved on this machine, so a later run goes on from it."""

    def __init__(
        self,
        client: Elasticsearch,
        route: Route,
        tally: Tally,
        *,
        pool: LocalPool | None = None,
        patience: float | None = None,
        on_deleted: Callable[[list[Stored]], object] | None = None,
    ) -> None:
        self.client, self.route, self.tally = client, route, tally
        self._pool, self._patience, self._on_deleted = pool, patience, on_deleted
        self.follower = Follower(client, route)
        self._file = ProgressFile(route.key)
        self._progress = self._file.load(route.settings.epoch)

    def catch_up(self, report: Report = no_report, *, is_blocked: bool = False) -> int:
        """Make one pass, and return how many changes it found.

        `is_blocked` says that the source refuses writes, so this pass can take in every change.
        """
        follower, progress, before = self.follower, self._progress, self.tally.total()
        shards = with_retries(lambda: follower.shards(require_all=True))
        if is_blocked:
            # The block has waited for every write, but a checkpoint may take seconds to follow.
            shards = [replace(shard, checkpoint=shard.highest) for shard in shards]
        try:
            with_retries(lambda: self._sweep(shards))
            left = [(shard, gaps) for shard in shards if (gaps := progress.left(shard))]
            if left:
                counts = (with_retries(functools.partial(follower.count, *each)) for each in left)
                self._enrich(left, self.tally.total() + sum(counts), report)
                with_retries(lambda: stored.refresh(self.client, self.route.destination))
        finally:
            self._file.save(progress)
        return max(self.tally.total() - before, len(left))

    def _sweep(self, shards: Sequence[Shard]) -> None:
        for deleted in self.follower.sweep(shards, self._progress):
            if deleted:
                self.tally["deleted"] += len(deleted)
                if self._on_deleted:
                    self._on_deleted(deleted)

    def _enrich(
        self, left: Sequence[tuple[Shard, list[Interval]]], total: int, report: Report
    ) -> None:
        report(self.tally.total(), total)
        saved_at = time.monotonic()
        for receipt in self._receipts(_in_turn(self._cut(*each) for each in left)):
            self._progress.add(Progress.of(receipt))
            self.tally.update(receipt.tally)
            report(self.tally.total(), total)
            if time.monotonic() > saved_at + SAVE_EVERY:
                self._file.save(self._progress)
                saved_at = time.monotonic()

    def _receipts(self, ranges: Iterable[Range]) -> Iterator[Receipt]:
        if self._pool:
            return self._pool.run(ranges, self.route.settings.options, patience=self._patience)
        attempts = (functools.partial(enrich, self.client, work) for work in ranges)
        return (with_retries(attempt, seconds=self._patience) for attempt in attempts)

    def _cut(self, shard: Shard, gaps: list[Interval]) -> Iterator[Range]:
        """Like `Feed.ranges`, but begun afresh for each range, so that it outlasts an outage."""
        while work := with_retries(lambda: next(self.follower.ranges(shard, gaps), None)):
            yield work
            gaps[:] = [
                (after, min(until, work.after)) for after, until in gaps if after < work.after
            ]


def _in_turn(shards: Iterable[Iterator[Range]]) -> Iterator[Range]:
    """Yield a range from each shard in turn, which spreads the writes over the cluster."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*shards)))
