"""One route's ranges in Redis: which are with the workers, and which are done.

A range counts as done only once a worker has stored its receipt. So if Redis loses a message, a key
or everything, that work is planned again. At worst, two watchers plan some of it twice.
"""

import json
from typing import NamedTuple, cast

from indexer.changes.feed import Range
from indexer.core.retries import Backoff
from indexer.enrichment.progress import Progress, Receipt
from indexer.queueing.broker import FORMAT, PREFIX, Broker, Lane

LEASE_SECONDS = 10
CLAIM_SECONDS = 12
KEEP_SECONDS = 30 * 86400
"""The keys of an index that nobody follows expire after this long."""
ERROR_SECONDS = 90
BACKOFF = Backoff(first=1, longest=8)

# Take or keep a key that is free or already ours.
HOLD = """
local holder = redis.call('get', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('set', KEYS[1], ARGV[1], 'ex', ARGV[2])
return 1
"""


class Pending(NamedTuple):
    range: Range
    lane: Lane
    sent_at: float


class Entries(NamedTuple):
    progress: Progress
    pending: list[Pending]
    receipts: int
    """How many receipts `progress` includes that the stored one does not."""


class Ledger:
    def __init__(self, broker: Broker, route_key: str) -> None:
        self.broker, self.redis = broker, broker.redis
        self._prefix = f"{PREFIX}{FORMAT}:{route_key}:"

    def key(self, *parts: str) -> str:
        return self._prefix + ":".join(parts)

    def read(self, epoch: str) -> Entries:
        together = self.redis.pipeline()
        together.get(self.key("progress"))
        together.lrange(self.key("receipts"), 0, -1)
        together.hvals(self.key("pending"))
        stored, receipts, rows = together.execute()
        progress = Progress.loads(stored, epoch)
        for receipt in receipts:
            progress.add(Progress.loads(receipt, epoch))
        pending = [Pending(Range(**work), *rest) for work, *rest in map(json.loads, rows)]
        return Entries(progress, pending, len(receipts))

    def error(self) -> str | None:
        """Why a worker recently postponed a range, unless one has been finished since."""
        return cast(str | None, self.redis.get(self.key("error")))

    def lag(self) -> float | None:
        """The age in seconds of the oldest change not yet processed. None if nobody is watching."""
        stored = cast(str | None, self.redis.get(self.key("lag")))
        return None if stored is None else float(stored)

    # The watcher's side.

    def lease(self, watcher: str) -> bool:
        """Take or renew the right to plan this index's work."""
        return self._hold(self.key("lease"), watcher, LEASE_SECONDS)

    def release(self, watcher: str) -> None:
        if self.redis.get(self.key("lease")) == watcher:
            self.redis.delete(self.key("lease"), self.key("lag"))

    def save(self, entries: Entries, lag: float) -> None:
        together = self.redis.pipeline()
        together.set(self.key("progress"), entries.progress.dumps(), ex=KEEP_SECONDS)
        together.ltrim(self.key("receipts"), entries.receipts, -1)
        together.set(self.key("lag"), lag, ex=LEASE_SECONDS)
        together.execute()

    def send(self, work: Range, lane: Lane) -> None:
        row = json.dumps([work.to_json(), lane, self.broker.now()])
        together = self.redis.pipeline()
        together.hset(self.key("pending"), work.id, row)
        together.expire(self.key("pending"), KEEP_SECONDS)
        together.execute()
        self.broker.send(work, lane)

    def unattended(self, work: Range) -> bool:
        """Whether a range is pending, but neither being worked on nor postponed."""
        together = self.redis.pipeline()
        together.hexists(self.key("pending"), work.id)
        together.exists(self.key("claim", work.id))
        pending, claimed = together.execute()
        return bool(pending and not claimed)

    def close(self, work: Range, receipt: Receipt | None = None) -> None:
        """Take a range off the ledger. Without a receipt, it does not count as done."""
        together = self.redis.pipeline()
        if receipt:
            together.rpush(self.key("receipts"), Progress.of(receipt).dumps())
            together.expire(self.key("receipts"), KEEP_SECONDS)
            together.delete(self.key("error"))
        together.hdel(self.key("pending"), work.id)
        together.delete(self.key("claim", work.id), self.key("tries", work.id))
        together.execute()

    # The worker's side.

    def claim(self, work: Range, message: str) -> bool:
        """Take or renew a range. A message that Celery delivers again may take its own claim."""
        pending = self.redis.hexists(self.key("pending"), work.id)
        return bool(pending) and self._hold(self.key("claim", work.id), message, CLAIM_SECONDS)

    def count(self, work: Range, name: str, step: int = 1) -> int:
        """Add to one of a range's counters, and return its value before."""
        together = self.redis.pipeline()
        together.hincrby(self.key("tries", work.id), name, step)
        together.expire(self.key("tries", work.id), KEEP_SECONDS)
        return int(together.execute()[0]) - step

    def postpone(self, work: Range, reason: str) -> None:
        """Release a range, to be sent again after a pause that doubles each time."""
        pause = round(BACKOFF.pause(self.count(work, "rests")))
        self.redis.set(self.key("claim", work.id), "postponed", ex=pause)
        self.redis.set(self.key("error"), reason, ex=ERROR_SECONDS)

    def _hold(self, key: str, holder: str, seconds: int) -> bool:
        return bool(self.redis.eval(HOLD, 1, key, holder, str(seconds)))
