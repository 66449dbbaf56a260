"""Following a route's source: its changes and, for a copy, its new fields and its deletes."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.comparison import Comparison
from indexer.changes.feed import Feed, Shard
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.routes import Route, reloaded
from indexer.cluster.stored import Stored
from indexer.enrichment.progress import Progress
from indexer.sinks import layout
from indexer.sinks.copy import copy_sink

SWEEP_GAP = 2.0
"""The seconds between sweeps while the source is being written to."""
SETTLING_SECONDS = 30
"""For this long after a delete, a write of the deleted document may still be on its way."""
IDLE_SWEEP_GAP = 60.0
"""A filter on dates lets documents go with no write, so an idle copy is swept too."""
SWEEP_SLICE = 0.25
"""The seconds that one poll may spend on a sweep, so that new documents do not wait for it."""


class Swept(NamedTuple):
    """The result of one step of a sweep."""

    shard: Shard
    deleted: list[Stored]
    missing: list[Interval]

    def record_in(self, progress: Progress) -> None:
        progress.tally["deleted"] += len(self.deleted)
        progress.reopen(self.shard, self.missing)


class Follower(Feed):
    def __init__(self, client: Elasticsearch, route: Route) -> None:
        super().__init__(client, route)
        self._checkpoints: dict[int, int] | None = None
        self._mapped: object = None
        self._moved_at = self._swept_at = -math.inf
        self._swept_state: object = None
        self._sweep: Iterator[Swept] | None = None
        self._sweep_of: tuple[object, float] = (None, 0)
        """The state in which the unfinished sweep began, and when."""

    def shards(self, *, require_all: bool = False) -> list[Shard]:
        """Each shard's state. A copy then has every field that documents up to there can hold."""
        shards = super().shards(require_all=require_all)
        checkpoints = {shard.number: shard.checkpoint for shard in shards}
        if self.route.settings.copy_of:
            has_moved = checkpoints != self._checkpoints
            self.follow_mapping(reloaded(self.client, self.route) if has_moved else self.route)
            if has_moved:
                self._checkpoints, self._moved_at = checkpoints, time.monotonic()
        return shards

    def follow_mapping(self, now: Route) -> None:
        if (described := (now.source.mapping, now.source.server_settings)) != self._mapped:
            layout.follow_mapping(self.client, now.source, now.destination, now.settings)
            self._mapped = described
        self.route = replace(self.route, source=now.source)

    def sweep(self, shards: Sequence[Shard], progress: Progress) -> Iterator[list[Stored]]:
        """Delete from a copy what the source no longer has, and yield those documents.

        Finished work that the copy turns out to lack is marked in `progress` as still to be done.
        """
        for swept in self._sweeping(shards, progress):
            swept.record_in(progress)
            yield swept.deleted

    def sweep_when_due(self, shards: Sequence[Shard], progress: Progress) -> None:
        """Start a sweep if anything may have been deleted, or go on with one for a short while."""
        now = time.monotonic()
        state = (self._checkpoints, progress.tally.total() - progress.tally["deleted"])
        may_have_deletes = (
            state != self._swept_state and self._swept_at < self._moved_at + SETTLING_SECONDS
        )
        gap = SWEEP_GAP if may_have_deletes else IDLE_SWEEP_GAP
        if not self._sweep and now > self._swept_at + gap:
            self._sweep, self._sweep_of = self._sweeping(shards, progress), (state, now)
        if not (sweep := self._sweep):
            return
        self._sweep = None  # After an error, the next poll then starts the sweep afresh.
        for swept in sweep:
            swept.record_in(progress)
            if time.monotonic() > now + SWEEP_SLICE:
                self._sweep = sweep
                return
        self._swept_state, self._swept_at = self._sweep_of

    def _sweeping(self, shards: Sequence[Shard], progress: Progress) -> Iterator[Swept]:
        if not self.route.settings.copy_of:
            return
        # Work that finishes after the refresh could look missing, so note what is done before it.
        done = {shard: progress.finished(shard) for shard in shards}
        for shard in shards:
            self.reveal(shard, shard.checkpoint)
        stored.refresh(self.client, self.route.destination)
        has_deleted = False
        for shard in shards:
            sink = copy_sink(self.client, self.route, shard.number)
            for gone, missing in Comparison(self.client, self.route, shard).differences():
                has_deleted |= bool(gone)
                yield Swept(shard, sink.delete(gone), intervals.intersection(missing, done[shard]))
        if has_deleted:
            stored.refresh(self.client, self.route.destination)
