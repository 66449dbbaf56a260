"""The state of a name's enrichment, from the cluster, the broker and this machine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from elasticsearch import Elasticsearch

from indexer.changes.feed import Feed
from indexer.cluster import stored
from indexer.cluster.catalog import Index, describe
from indexer.cluster.copies import CopyIndex, Link, copy_indices, find_link, written_in_place
from indexer.cluster.errors import MissingIndex, Outdated
from indexer.cluster.routes import Route
from indexer.cluster.settings import IndexSettings
from indexer.core.errors import IndexerError
from indexer.enrichment import fields
from indexer.enrichment.progress import ProgressFile
from indexer.queueing.broker import QUEUES, Broker
from indexer.queueing.coverage import ReasonCount, coverage
from indexer.queueing.ledger import Ledger
from indexer.sinks import safety
from indexer.sinks.sink import Rejection


@dataclass
class Status:
    """Sums over the source indices behind a name. This is the shape of `status --json`."""

    index: str
    indices: list[str]
    copy: str | None = None
    """The copy's name. None if there is none, as when the terms are written in place."""
    settings: IndexSettings | None = None
    documents: int = 0
    enriched: int = 0
    coverage: float = 1.0
    no_text: int = 0
    skipped: int = 0
    failed: int = 0
    skipped_reasons: list[ReasonCount] = field(default_factory=list)
    failed_reasons: list[ReasonCount] = field(default_factory=list)
    rejected: list[ReasonCount] = field(default_factory=list)
    fields_not_copied: list[str] = field(default_factory=list)
    """Fields that are empty in the copy, because the source's `_source` lacks them."""
    new_fields: list[str] = field(default_factory=list)
    """Fields with usual names that have appeared since the fields were chosen, and are not read."""
    lag_documents: int = 0
    """Documents whose latest change or delete has not been processed, by workers or from here."""
    lag_seconds: float | None = None
    """Known only while a watcher or `reindex --queue` runs."""
    queue: dict[str, int] | None = None
    """Pending ranges, by lane. Like the next two, it is None without a broker."""
    workers: int | None = None
    worker_processes: int | None = None
    problems: list[str] = field(default_factory=list)


def status(client: Elasticsearch, name: str, broker: Broker | None) -> Status:
    link = find_link(client, name)
    sources, copies = _sources_and_copies(client, link, must_be_copy=name != link.name)
    found = Status(name, [index.name for index in sources], link.alias if copies else None)
    broker = _add_workers(found, broker)
    for source in sources:
        own = [
            each.index
            for each in copies
            if each.of.uuid == source.uuid and not each.is_unfinished_rebuild
        ]
        destination = own[-1] if own else source
        settings = destination.settings if own or not copies else None
        if source.is_closed:
            found.problems.append(f"{source.name} is closed.")
        elif settings and (own or not settings.copy_of):
            _add_route(found, client, Route(source, destination, settings), broker)
        else:
            stored.refresh(client, source)
            found.documents += (documents := stored.count(client, source))
            found.lag_documents += documents
        found.problems += _rebuild_blocks(source)
    _add_leftovers(found, client, copies, sources)
    found.coverage = min(1.0, found.enriched / found.documents) if found.documents else 1.0
    return found


def _sources_and_copies(
    client: Elasticsearch, link: Link, *, must_be_copy: bool
) -> tuple[list[Index], list[CopyIndex]]:
    try:
        sources = describe(client, link.name)
    except MissingIndex:
        if not (copies := copy_indices(client, link)):
            raise
        return [], copies
    is_in_place = not must_be_copy and len(written_in_place(sources, link)) == len(sources)
    return sources, [] if is_in_place else copy_indices(client, link)


def _add_workers(found: Status, broker: Broker | None) -> Broker | None:
    """Return the broker if it answers."""
    if not broker:
        return None
    try:
        with broker.errors():
            workers = broker.workers()
    except IndexerError as error:
        found.problems.append(str(error))
        return None
    found.workers, found.worker_processes = len(workers), sum(workers)
    found.queue = dict.fromkeys(QUEUES, 0)
    return broker


def _add_route(found: Status, client: Elasticsearch, route: Route, broker: Broker | None) -> None:
    source, destination, found.settings = route.source, route.destination, route.settings
    for index in {source.name: source, destination.name: destination}.values():
        stored.refresh(client, index)
    found.documents += (documents := stored.count(client, source))
    for count, value in vars(coverage(client, destination, route.settings)).items():
        setattr(found, count, getattr(found, count) + value)
    found.new_fields = sorted({*found.new_fields, *fields.appeared(source, route.settings)})
    try:
        backlog = _backlog(found, Feed(client, route), broker)
    except Outdated:
        backlog = documents  # The source was restored, so a new index of the copy is due.
    if route.settings.copy_of:
        lacking = filter(source.lacks_in_source, source.value_fields)
        found.fields_not_copied = sorted({*found.fields_not_copied, *lacking})
        backlog = max(backlog, abs(documents - stored.count(client, destination)))
    else:
        try:
            safety.require_safe_in_place(source, route.settings)
        except IndexerError as error:
            found.problems.append(str(error))
    found.lag_documents += backlog


def _backlog(found: Status, feed: Feed, broker: Broker | None) -> int:
    """Add the route's queue to `found`, and return how many changed documents are waiting."""
    key, epoch = feed.route.key, feed.route.settings.epoch
    progress = ProgressFile(key).load(epoch)
    if broker and found.queue is not None:
        ledger = Ledger(broker, key)
        with broker.errors():
            entries, lag, error = ledger.read(epoch), ledger.lag(), ledger.error()
        progress.add(entries.progress)
        for each in entries.pending:
            found.queue[each.lane] += 1
        if lag is not None:
            found.lag_seconds = round(max(lag, found.lag_seconds or 0), 1)
        if error and entries.pending:
            found.problems.append(error)
    found.rejected += _grouped(progress.rejected)
    return sum(feed.count(shard, progress.left(shard)) for shard in feed.shards(require_all=True))


def _add_leftovers(
    found: Status, client: Elasticsearch, copies: Sequence[CopyIndex], sources: Sequence[Index]
) -> None:
    """Account for the indices of the copy that follow no source."""
    for each in copies:
        found.settings = found.settings or each.index.settings
        if each.is_unfinished_rebuild:
            found.problems.append(
                f"{each.index.name} belongs to a rebuild that is running or was killed. "
                "The next --rebuild deletes it."
            )
        elif each.of.uuid not in {source.uuid for source in sources}:
            found.lag_documents += stored.count(client, each.index)


def _rebuild_blocks(source: Index) -> list[str]:
    if source.write_block and any(alias.endswith("-paused") for alias in source.aliases):
        return [
            f"A rebuild has blocked writes to {source.name}. If it was killed, "
            "`indexer reindex --rebuild` lifts the block before it asks anything."
        ]
    return []


def _grouped(problems: list[Rejection]) -> list[ReasonCount]:
    return [
        ReasonCount(reason, count, [each.id for each in problems if each.reason == reason])
        for reason, count in Counter(each.reason for each in problems).items()
    ]
