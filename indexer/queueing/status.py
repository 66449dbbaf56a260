"""All that is known of an index's enrichment: from the index, the broker and this machine."""

from collections import Counter
from dataclasses import dataclass, field

from elasticsearch import Elasticsearch

from indexer.changes.feed import Feed
from indexer.cluster.catalog import Index, describe
from indexer.cluster.settings import IndexSettings
from indexer.core.errors import IndexerError
from indexer.enrichment.progress import ProgressFile
from indexer.queueing.broker import QUEUES, Broker
from indexer.queueing.coverage import ReasonCount, coverage
from indexer.queueing.ledger import Ledger
from indexer.sinks import safety
from indexer.sinks.sink import Rejection


@dataclass
class Status:
    """Sums over the indices behind a name. This is the shape of `status --json`."""

    index: str
    indices: list[str]
    settings: IndexSettings | None = None
    documents: int = 0
    enriched: int = 0
    coverage: float = 1.0
    skipped: int = 0
    failed: int = 0
    skipped_reasons: list[ReasonCount] = field(default_factory=list)
    failed_reasons: list[ReasonCount] = field(default_factory=list)
    rejected: list[ReasonCount] = field(default_factory=list)
    lag_documents: int = 0
    """Documents whose latest change neither the workers nor this machine have looked at."""
    lag_seconds: float | None = None
    """Known only while a watcher or `reindex --queue` runs."""
    queue: dict[str, int] | None = None
    """Ranges out, by lane. Like the next two, None without a broker."""
    workers: int | None = None
    worker_processes: int | None = None
    problems: list[str] = field(default_factory=list)


def status(client: Elasticsearch, name: str, broker: Broker | None) -> Status:
    indices = describe(client, name)
    found = Status(name, [index.name for index in indices])
    if broker:
        try:
            with broker.errors():
                workers = broker.workers()
            found.workers, found.worker_processes = len(workers), sum(workers)
            found.queue = dict.fromkeys(QUEUES, 0)
        except IndexerError as error:
            found.problems.append(str(error))
            broker = None
    for index in indices:
        counts = coverage(client, index)
        for count, value in vars(counts).items():
            setattr(found, count, getattr(found, count) + value)
        if index.settings:
            found.settings = index.settings
            _add_backlog(found, Feed(client, index, index.settings), broker)
            _add_refusal(found, index, index.settings)
        else:
            found.lag_documents += counts.documents
    found.coverage = found.enriched / found.documents if found.documents else 1.0
    return found


def _add_backlog(found: Status, feed: Feed, broker: Broker | None) -> None:
    progress = ProgressFile(feed.index.uuid).load(feed.settings.epoch)
    if broker and found.queue is not None:
        ledger = Ledger(broker, feed.index.uuid)
        with broker.errors():
            entries, lag, error = ledger.read(feed.settings.epoch), ledger.lag(), ledger.error()
        progress.add(entries.progress)
        for each in entries.pending:
            found.queue[each.lane] += 1
        if lag is not None:
            found.lag_seconds = round(max(lag, found.lag_seconds or 0), 1)
        if error and entries.pending:
            found.problems.append(error)
    found.lag_documents += sum(feed.count(shard, progress.left(shard)) for shard in feed.whole())
    found.rejected += _grouped(progress.rejected)


def _add_refusal(found: Status, index: Index, settings: IndexSettings) -> None:
    try:
        safety.require_safe(index, settings)
    except IndexerError as error:
        found.problems.append(str(error))


def _grouped(problems: list[Rejection]) -> list[ReasonCount]:
    return [
        ReasonCount(reason, count, [each.id for each in problems if each.reason == reason])
        for reason, count in Counter(each.reason for each in problems).items()
    ]
