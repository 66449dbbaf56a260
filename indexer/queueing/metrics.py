"""Prometheus metrics. Workers report through the ledger, so the watcher serves theirs too."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from indexer.core.errors import IndexerError
from indexer.queueing.broker import QUEUES
from indexer.queueing.watcher import Watcher
from indexer.sinks.sink import Outcome


class Metrics(Collector):
    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher

    def collect(self) -> Iterator[Metric]:
        lag = _gauge("lag_seconds", "Age of the oldest change not yet processed.", "index")
        left = _gauge("changes_left", "Changes not yet processed.", "index")
        pending = _gauge("pending_ranges", "Ranges queued or being worked on.", "index", "lane")
        leading = _gauge("leading", "1 if this watcher holds the index's lease.", "index")
        documents = CounterMetricFamily(
            "indexer_documents", "Documents looked at by the workers.", labels=["index", "outcome"]
        )
        for index, state in self.watcher.states.items():
            lag.add_metric([index], state.lag)
            left.add_metric([index], state.changes_left)
            leading.add_metric([index], state.leading)
            for lane in QUEUES:
                pending.add_metric([index, lane], sum(p.lane == lane for p in state.pending))
            for outcome in get_args(Outcome):
                documents.add_metric([index, outcome], state.progress.tally[outcome])
        faults = _gauge("watcher_faults", "Names and indices that cannot be followed just now.")
        faults.add_metric([], len(self.watcher.faults))
        yield from (lag, left, pending, leading, documents, faults)
        try:
            processes = sum(self.watcher.broker.workers())
        except RedisError:
            return
        yield GaugeMetricFamily("indexer_worker_processes", "Live worker processes.", processes)


def serve(watcher: Watcher, host: str, port: int) -> None:
    registry = CollectorRegistry()
    registry.register(Metrics(watcher))
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise IndexerError(
            f"Cannot serve metrics on {host}:{port} ({error.strerror}): choose another port."
        ) from error


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"indexer_{name}", meaning, labels=labels)
