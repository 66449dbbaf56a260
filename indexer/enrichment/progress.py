"""The record of which changes of an index have been processed.

Only finished work is recorded, so losing this record causes a scan but never a missed document.
"""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer.changes import intervals
from indexer.changes.feed import Range, Shard
from indexer.changes.intervals import Interval
from indexer.core.errors import IndexerError
from indexer.core.home import home
from indexer.sinks.sink import Rejection, Tally

log = logging.getLogger(__name__)

FORMAT = 1
REJECTIONS_KEPT = 20


@dataclass
class Receipt:
    """The result of enriching one range."""

    range: Range
    tally: Tally = field(default_factory=Counter)
    own_writes: list[Interval] = field(default_factory=list)
    """The sequence numbers of our own in-place writes, which need not be read again."""
    rejected: list[Rejection] = field(default_factory=list)


@dataclass
class Progress:
    epoch: str
    """The epoch of the settings that the work was done under."""
    done: dict[str, list[Interval]] = field(default_factory=dict)
    """The finished intervals, keyed by shard and history."""
    tally: Tally = field(default_factory=Counter)
    rejected: list[Rejection] = field(default_factory=list)
    """The latest few rejected documents, which cannot be marked in the index itself."""

    @classmethod
    def of(cls, receipt: Receipt) -> Progress:
        work = receipt.range
        done = {f"{work.shard}:{work.history}": [work.interval, *receipt.own_writes]}
        return cls(work.epoch, done, +receipt.tally, receipt.rejected[-REJECTIONS_KEPT:])

    @classmethod
    def up_to(cls, shards: Iterable[Shard], epoch: str) -> Progress:
        return cls(epoch, {_key(shard): intervals.union([(-1, shard.highest)]) for shard in shards})

    def add(self, other: Progress) -> None:
        if other.epoch == self.epoch:
            for key, done in other.done.items():
                self.done[key] = intervals.union([*self.done.get(key, ()), *done])
            self.tally += other.tally
            self.rejected = list(dict.fromkeys(self.rejected + other.rejected))[-REJECTIONS_KEPT:]

    def left(self, shard: Shard, taken: Iterable[Interval] = ()) -> list[Interval]:
        """The intervals that are neither done nor `taken`. Read `shard` after the last `add`."""
        if (done := self.finished(shard)) and done[-1][1] > shard.highest:
            del self.done[_key(shard)]  # The shard has lost changes, and will reuse their numbers.
        return intervals.gaps((-1, shard.checkpoint), [*self.finished(shard), *taken])

    def finished(self, shard: Shard) -> list[Interval]:
        return self.done.get(_key(shard), [])

    def reopen(self, shard: Shard, undone: Sequence[Interval]) -> None:
        if undone and (done := self.finished(shard)):
            kept = intervals.gaps((-1, done[-1][1]), undone)
            self.done[_key(shard)] = intervals.intersection(done, kept)

    def has_reached(self, goal: Iterable[Shard]) -> bool:
        """Whether every change up to these shards' checkpoints is done."""
        return not any(intervals.gaps((-1, s.checkpoint), self.finished(s)) for s in goal)

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)})

    @classmethod
    def loads(cls, text: str | bytes | None, epoch: str) -> Progress:
        """Parse stored progress. It counts as empty if it is damaged or from another epoch."""
        try:
            stored = json.loads(text or "")
            if stored["format"] > FORMAT:
                raise IndexerError("A later release has worked on this index: upgrade this node.")
            if stored["epoch"] == epoch:
                done = {key: [(a, b) for a, b in each] for key, each in stored["done"].items()}
                rejected = [Rejection(*each) for each in stored["rejected"]]
                return cls(epoch, done, Counter(stored["tally"]), rejected)
        except KeyError, TypeError, ValueError:
            pass
        return cls(epoch)


def _key(shard: Shard) -> str:
    return f"{shard.number}:{shard.history}"


class ProgressFile:
    """Where `reindex` keeps a route's progress on this machine."""

    def __init__(self, route_key: str) -> None:
        self.path: Path = home() / "progress" / f"{route_key.encode().hex()}.json"
        self._writable = True

    @classmethod
    def discard(cls, uuid: str) -> None:
        """Delete the progress of every route into an index."""
        path = cls(uuid).path
        with suppress(OSError):
            for file in path.parent.glob(f"{path.stem}*"):
                file.unlink()

    def load(self, epoch: str) -> Progress:
        try:
            return Progress.loads(self.path.read_bytes(), epoch)
        except OSError:
            return Progress(epoch)

    def save(self, progress: Progress) -> None:
        partial = self.path.with_suffix(f".{os.getpid()}")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_text(progress.dumps())
            partial.replace(self.path)
        except OSError as error:
            if self._writable:
                log.warning("Cannot save progress, so the next run will scan again: %s", error)
            self._writable = False
