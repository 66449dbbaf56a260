"""Turning one route's changes into messages, no faster than the workers take them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from uuid import uuid4

from indexer.changes import intervals
from indexer.changes.feed import Range, Shard
from indexer.changes.intervals import Interval
from indexer.enrichment.follower import Follower
from indexer.enrichment.progress import Progress
from indexer.queueing.broker import Broker, Lane
from indexer.queueing.ledger import Ledger, Pending

log = logging.getLogger(__name__)

RANGES_PER_PROCESS = 3
"""How many backfill ranges may be pending per worker process. This provides backpressure."""
LIVE_BATCHES_PER_PROCESS = 2
"""More new changes than this count as a bulk load, which must not delay the next single write."""
MAX_LIVE_RANGES = 100
GRACE = 2.0
"""The seconds allowed between a message leaving the queue and a worker claiming it."""
MAX_MARKS = 1000


class QueueState(NamedTuple):
    shards: list[Shard]
    progress: Progress
    pending: list[Pending]
    lag: float
    leading: bool
    is_filled: bool
    """Whether every change from before the first step is done."""

    @property
    def changes_left(self) -> int:
        return sum(intervals.width(self.progress.left(shard)) for shard in self.shards)


class Dispatcher:
    def __init__(self, follower: Follower, broker: Broker) -> None:
        self.follower, self.broker = follower, broker
        self.epoch = follower.route.settings.epoch
        self.ledger = Ledger(broker, follower.route.key)
        self._name = uuid4().hex
        self._marks: list[tuple[float, dict[int, int]]] = []
        """When each set of checkpoints was first seen, back to the oldest that is not yet done."""
        self._seen: dict[int, int] = {}
        self._goal: dict[int, Shard] = {}
        """Each shard as it was first seen."""

    def step(self) -> QueueState:
        """Send as many ranges as there is room for. Without the lease, only read the state."""
        leading = self.ledger.lease(self._name)
        entries = self.ledger.read(self.epoch)
        shards, progress = self.follower.shards(), entries.progress
        lag = self._lag(shards, progress)
        pending = entries.pending
        if leading:
            pending = self._resend_lost(pending, shards)
            self._plan(shards, progress, pending)
            try:
                self.follower.sweep_when_due(shards, progress)
            finally:  # A sweep that keeps failing must not hold back the record of other work.
                self.ledger.save(entries, lag)
        self._seen = {shard.number: shard.checkpoint for shard in shards}
        for shard in shards:
            if self._goal.setdefault(shard.number, shard).history != shard.history:
                self._goal[shard.number] = shard
        is_whole = len(self._goal) == int(self.follower.source.setting("number_of_shards"))
        is_filled = is_whole and progress.has_reached(self._goal.values())
        return QueueState(shards, progress, pending, lag, leading, is_filled)

    def close(self) -> None:
        self.ledger.release(self._name)

    def _resend_lost(self, pending: Sequence[Pending], shards: Sequence[Shard]) -> list[Pending]:
        """Drop the pending ranges that are outdated, and send the lost ones again."""
        histories = {shard.number: shard.history for shard in shards}
        kept, overdue, now = [], [], self.broker.now()
        for entry in pending:
            work = entry.range
            history = histories.get(work.shard, work.history)
            if (work.epoch, work.history) != (self.epoch, history):
                self.ledger.close(work)
                continue
            kept.append(entry)
            if now > entry.sent_at + GRACE:
                overdue.append(entry)
        waiting = self.broker.waiting() if overdue else ""
        for work, lane, _ in overdue:
            if work.id not in waiting and self.ledger.unattended(work):
                log.info("Sending a range of %s again: no worker has it.", work.index)
                self.ledger.send(work, lane)
        return kept

    def _plan(self, shards: Sequence[Shard], progress: Progress, pending: list[Pending]) -> None:
        processes = max(1, sum(self.broker.workers()))
        batch = max((shard.batch for shard in shards), default=0)

        def left(shard: Shard) -> list[Interval]:
            taken = (each.range.interval for each in pending if each.range.shard == shard.number)
            return progress.left(shard, taken)

        def out(lane: Lane) -> list[Interval]:
            return [each.range.interval for each in pending if each.lane == lane]

        def room(lane: Lane) -> bool:
            if lane == "backfill":
                return len(out(lane)) < RANGES_PER_PROCESS * processes
            changes = LIVE_BATCHES_PER_PROCESS * processes * batch
            return len(out(lane)) < MAX_LIVE_RANGES and intervals.width(out(lane)) < changes

        for lane in ("live", "backfill"):
            wanted = {s: self._new(s, left(s)) if lane == "live" else left(s) for s in shards}
            ranges = self._evenly(wanted, pending)
            while room(lane) and (work := next(ranges, None)):
                self.ledger.send(work, lane)
                pending.append(Pending(work, lane, 0))

    def _new(self, shard: Shard, left: Sequence[Interval]) -> list[Interval]:
        """The part of `left` that was written since the last step."""
        seen = self._seen.get(shard.number, shard.checkpoint)
        return [(max(after, seen), until) for after, until in left if until > seen]

    def _evenly(
        self, wanted: Mapping[Shard, Sequence[Interval]], pending: Sequence[Pending]
    ) -> Iterator[Range]:
        """Yield ranges, each from the shard with the fewest pending, to spread the writes."""
        cutters = {
            shard.number: self.follower.ranges(shard, left) for shard, left in wanted.items()
        }
        out = Counter(each.range.shard for each in pending)
        while cutters:
            number = min(cutters, key=out.__getitem__)
            if work := next(cutters[number], None):
                out[number] += 1
                yield work
            else:
                del cutters[number]

    def _lag(self, shards: Sequence[Shard], progress: Progress) -> float:
        now = time.monotonic()
        checkpoints = {shard.number: shard.checkpoint for shard in shards}
        if not self._marks or self._marks[-1][1] != checkpoints:
            self._marks.append((now, checkpoints))
        if len(self._marks) > MAX_MARKS:
            del self._marks[1:-1:2]
        oldest = {shard.number: left[0][0] for shard in shards if (left := progress.left(shard))}
        self._marks = [
            (seen_at, mark)
            for seen_at, mark in self._marks
            if any(after < mark.get(number, -1) for number, after in oldest.items())
        ]
        return now - self._marks[0][0] if self._marks else 0.0
