"""Redis as Celery's broker: shared settings, sending messages, and the list of live workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, cast
from urllib.parse import urlsplit
from uuid import uuid4

from redis import AuthenticationError, Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from indexer.changes.feed import Range
from indexer.core import config
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.printing import printable
from indexer.core.server_record import local_urls

if TYPE_CHECKING:
    from celery import Celery

PREFIX = "indexer:"
"""The prefix of every key, Celery's too, so that Redis can be shared with other applications."""
TASK = "indexer.enrich"
FORMAT = 1
"""The format of messages and ledger keys. A new format starts an empty ledger, and so a scan."""

Lane = Literal["live", "backfill"]
QUEUES: dict[Lane, str] = {"live": "1-live", "backfill": "2-backfill"}
"""Workers empty them in the order of their names."""

WORKERS = f"{PREFIX}{FORMAT}:workers"
WORKER_SEEN_FOR = 20
TIMEOUT = 10


def celery_settings(url: str) -> dict[str, Any]:
    if url.startswith("rediss:") and "ssl_cert_reqs" not in url:
        # By default, Celery would accept any certificate.
        url += ("&" if "?" in url else "?") + "ssl_cert_reqs=required"
    return {
        "broker_url": url,
        # These two outrank another application's CELERY_BROKER_URL.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_transport_options": {
            "global_keyprefix": PREFIX,
            "queue_order_strategy": "sorted",
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
        },
        "task_queues": {name: {"exchange": name, "routing_key": name} for name in QUEUES.values()},
        "task_default_queue": QUEUES["backfill"],
        "task_ignore_result": True,
        "accept_content": ["json"],
    }


class Broker:
    def __init__(self, url: str | None = None) -> None:
        self._url = url or config.broker_url()
        self._sender: Celery | None = None
        try:
            if "@" in urlsplit(self._url).path:
                raise ValueError
            self.redis = Redis.from_url(
                self._url,
                decode_responses=True,
                socket_timeout=TIMEOUT,
                socket_connect_timeout=TIMEOUT,
                retry=Retry(NoBackoff(), 1),
            )
        except ValueError:
            raise IndexerError(
                "INDEXER_BROKER_URL is malformed: it should look like redis://host:6379/0."
            ) from None

    @classmethod
    def if_configured(cls) -> Broker | None:
        return cls() if config.variable("BROKER_URL") or local_urls() else None

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn Redis's errors into `IndexerError`."""
        where = f"the broker at {config.without_credentials(self._url)}"
        try:
            yield
        except AuthenticationError as error:
            raise IndexerError(
                f"The password for {where} is missing or wrong: check INDEXER_BROKER_URL."
            ) from error
        except RedisError as error:
            raise Unavailable(
                f"Cannot use {where} ({printable(str(error), 120)}): "
                "check that Redis runs and that INDEXER_BROKER_URL is right."
            ) from error

    def checked(self) -> Broker:
        with self.errors():
            self.redis.ping()
        return self

    def now(self) -> float:
        """Redis's time, which is the one clock that all nodes share."""
        seconds, microseconds = self.redis.time()
        return seconds + microseconds / 1e6

    def send(self, work: Range, lane: Lane) -> None:
        from celery import Celery
        from kombu.exceptions import OperationalError

        if not self._sender:
            self._sender = Celery(set_as_current=False, changes=celery_settings(self._url))
        try:
            self._sender.send_task(
                TASK,
                args=[{"format": FORMAT, "range": work.to_json()}],
                queue=QUEUES[lane],
                task_id=f"{work.id}-{uuid4().hex[:8]}",
                ignore_result=True,
                retry=False,  # The ledger sends again whatever does not arrive.
            )
        except OperationalError as error:
            raise RedisError(str(error)) from error

    def waiting(self) -> str:
        """The text of all queued messages, in which their ranges' ids can be looked for."""
        lanes = (self.redis.lrange(PREFIX + queue, 0, -1) for queue in QUEUES.values())
        return "".join(message for lane in lanes for message in cast(list[str], lane))

    def announce(self, worker: str, processes: int) -> None:
        now = self.now()
        self.redis.zadd(WORKERS, {f"{processes} {worker}": now})
        self.redis.zremrangebyscore(WORKERS, 0, now - WORKER_SEEN_FOR)

    def withdraw(self, worker: str, processes: int) -> None:
        self.redis.zrem(WORKERS, f"{processes} {worker}")

    def workers(self) -> list[int]:
        """The number of processes of each worker that has lately announced itself."""
        seen = self.redis.zrangebyscore(WORKERS, self.now() - WORKER_SEEN_FOR, "+inf")
        return [int(entry.partition(" ")[0]) for entry in cast(list[str], seen)]
