"""What a worker does with a message."""

import functools
import logging
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from redis import RedisError

from indexer.changes.feed import Range
from indexer.cluster.client import connect
from indexer.cluster.errors import MissingIndex, Outdated
from indexer.core import config
from indexer.core.errors import IndexerError
from indexer.core.options import Device
from indexer.core.printing import printable
from indexer.enrichment.enrich import enrich
from indexer.enrichment.progress import Receipt
from indexer.models.devices import Placement, resolve
from indexer.queueing.broker import FORMAT, Broker
from indexer.queueing.ledger import CLAIM_SECONDS, Ledger

log = logging.getLogger(__name__)

CRASHES_BEFORE_A_PAUSE = 8

# These connect on first use, which is after Celery forks.
_client = functools.cache(connect)
_broker = functools.cache(Broker)


class LedgerSuspects(NamedTuple):
    ledger: Ledger
    work: Range

    def enter(self, seq_no: int) -> int:
        return self.ledger.count(self.work, str(seq_no))

    def leave(self, seq_no: int) -> None:
        self.ledger.count(self.work, str(seq_no), -1)


@functools.cache
def device() -> Device:
    """This worker's device. It looks for a driver first, as importing PyTorch takes 200 MB."""
    chosen = config.device()
    has_driver = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    return "cpu" if chosen == "auto" and not has_driver else resolve(chosen)


def consume(message: Mapping[str, Any], message_id: str, placement: Placement = "cpu") -> None:
    """Process one message. Temporary errors are logged, and the watcher sends the range again."""
    if message["format"] != FORMAT:
        log.error(
            "A message is in format %s, not %s: upgrade all nodes.", message["format"], FORMAT
        )
        return
    work = Range(**message["range"])
    ledger = Ledger(_broker(), work.route_key)
    try:
        with ledger.broker.errors():
            if ledger.claim(work, message_id):
                _process(ledger, work, message_id, placement)
    except IndexerError as error:
        log.warning("%s", error)


def _process(ledger: Ledger, work: Range, message_id: str, placement: Placement) -> None:
    # Count the attempt as a crash beforehand, because a real crash leaves no chance to count it.
    crashes = ledger.count(work, "crashes")
    if crashes and crashes % CRASHES_BEFORE_A_PAUSE == 0:
        ledger.postpone(work, "Worker processes keep dying, most likely for lack of memory.")
        return
    started = time.monotonic()
    suspects = LedgerSuspects(ledger, work) if crashes else None
    try:
        with _holding(ledger, work, message_id):
            receipt = enrich(_client(), work, device=placement, suspects=suspects)
    except (Outdated, MissingIndex) as error:
        log.warning("Dropped a range of %s: %s", work.index, error)
        ledger.close(work)
    except RedisError:
        raise
    except Exception as error:
        expected = isinstance(error, IndexerError)
        log.warning("A range of %s will be retried: %s", work.index, error, exc_info=not expected)
        ledger.count(work, "crashes", -1)
        ledger.postpone(work, printable(str(error) if expected else f"A worker failed: {error!r}"))
    else:
        ledger.close(work, receipt)
        _log(receipt, time.monotonic() - started)


@contextmanager
def _holding(ledger: Ledger, work: Range, message_id: str) -> Iterator[None]:
    """Renew the claim on a range for as long as this process works on it."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(CLAIM_SECONDS / 4):
            with suppress(RedisError):
                ledger.claim(work, message_id)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _log(receipt: Receipt, seconds: float) -> None:
    work, tally = receipt.range, +receipt.tally
    if tally.keys() - {"current"}:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in tally.items())
        fields = {"index": work.index, "shard": work.shard, "seconds": round(seconds, 3)}
        fields.update(tally.items())
        log.info("%s: %s in %.2f s", work.index, counts, seconds, extra={"fields": fields})
