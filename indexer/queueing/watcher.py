"""Follow indices for good, through rollovers, new settings, outages and recreation."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

from elasticsearch import Elasticsearch

from indexer.changes.feed import Feed
from indexer.cluster.catalog import Index, describe
from indexer.cluster.settings import IndexSettings
from indexer.core.errors import IndexerError
from indexer.core.retries import Backoff
from indexer.enrichment import prepare
from indexer.enrichment.prepare import Choices, NoTextYet
from indexer.queueing.broker import Broker
from indexer.queueing.dispatcher import Dispatcher, QueueState

log = logging.getLogger(__name__)

INTERVAL = 0.5
BACKOFF = Backoff(first=0.5, longest=5)


class Fault(NamedTuple):
    reason: str = ""
    failures: int = 0
    until: float = 0


class Watcher:
    def __init__(
        self,
        client: Elasticsearch,
        broker: Broker,
        names: Sequence[str],
        choices: Choices | None = None,
    ) -> None:
        """Fails now on what it would later wait out, so that a mistake shows at once."""
        self.client, self.broker = client, broker
        self.states: dict[str, QueueState] = {}
        """By concrete index."""
        self.faults: dict[str, Fault] = {}
        """By concrete index, or by quoted name where that could not be resolved."""
        self._dispatchers: dict[str, dict[str, Dispatcher]] = {name: {} for name in names}
        self._last_settings: dict[str, IndexSettings] = {}
        self._unmet: dict[str, Choices] = {}
        for name in names:
            try:
                prepare.prepare(client, name, choices or Choices(enabled=None))
            except NoTextYet:
                self._unmet[name] = choices or Choices(enabled=None)

    def run(self, interval: float = INTERVAL) -> NoReturn:
        try:
            while True:
                self.step()
                time.sleep(interval)
        finally:
            with suppress(IndexerError), self.broker.errors():
                for dispatchers in self._dispatchers.values():
                    for dispatcher in dispatchers.values():
                        dispatcher.close()

    def step(self) -> None:
        states = {}
        for name in self._dispatchers:
            for index in self._resolve(name):
                if self._due(index.name):
                    with self._surviving(index.name):
                        states[index.name] = self._dispatcher(name, index).step()
        self.states = states

    def _resolve(self, name: str) -> list[Index]:
        if self._due(repr(name)):
            with self._surviving(repr(name)):
                indices = describe(self.client, name)
                if name in self._unmet:
                    prepare.prepare(self.client, name, self._unmet[name])
                    del self._unmet[name]
                    indices = describe(self.client, name)
                if newest := next((i.settings for i in reversed(indices) if i.settings), None):
                    self._last_settings[name] = newest
                for gone in self._dispatchers[name].keys() - {index.name for index in indices}:
                    del self._dispatchers[name][gone]
                    self.faults.pop(gone, None)
                return indices
        return []

    def _dispatcher(self, name: str, index: Index) -> Dispatcher:
        known = self._dispatchers[name].get(index.name)
        if known and (known.feed.index.uuid, known.feed.settings) == (index.uuid, index.settings):
            known.feed.index = index
            return known
        # A new index, new settings, or an application that has replaced `_meta`.
        choices, inherited = Choices(enabled=None), self._last_settings.get(name)
        plans = prepare.plan(self.client, [index], choices, inherited)
        prepare.apply(self.client, plans)
        if known:
            known.close()
        settings = plans[0][1]
        log.info("Following %s: %s.", index.name, ", ".join(settings.fields))
        dispatcher = Dispatcher(Feed(self.client, index, settings), self.broker)
        self._dispatchers[name][index.name] = dispatcher
        return dispatcher

    def _due(self, subject: str) -> bool:
        return time.monotonic() >= self.faults.get(subject, Fault()).until

    @contextmanager
    def _surviving(self, subject: str) -> Iterator[None]:
        """Back off from one name or index, and let the others go on."""
        said, failures, _ = self.faults.get(subject, Fault())
        try:
            with self.broker.errors():
                yield
        except IndexerError as error:
            if str(error) != said:
                log.warning("Waiting on %s: %s", subject, error)
            # A first document may come at any moment, and should not wait.
            pause = 0 if isinstance(error, NoTextYet) else BACKOFF.pause(failures)
            self.faults[subject] = Fault(str(error), failures + 1, time.monotonic() + pause)
        else:
            if self.faults.pop(subject, None):
                log.info("Following %s again.", subject)
