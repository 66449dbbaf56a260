"""Following indices for as long as it runs: through rollovers, new settings and outages."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

from elasticsearch import Elasticsearch

from indexer.cluster.errors import Outdated
from indexer.cluster.routes import Route
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.retries import Backoff
from indexer.enrichment.choices import KEEP, Choices
from indexer.enrichment.follower import Follower
from indexer.enrichment.planner import Planner
from indexer.queueing.broker import Broker
from indexer.queueing.dispatcher import Dispatcher, QueueState
from indexer.queueing.learner import Learner

log = logging.getLogger(__name__)

INTERVAL = 0.5
BACKOFF = Backoff(first=0.5, longest=5)


class Fault(NamedTuple):
    reason: str = ""
    failures: int = 0
    until: float = 0


class Watcher:
    def __init__(
        self, client: Elasticsearch, broker: Broker, names: Sequence[str], choices: Choices = KEEP
    ) -> None:
        """Raises on a mistake, such as a wrong name, that it would only wait out later."""
        self.client, self.broker = client, broker
        self.states: dict[str, QueueState] = {}
        """By source index."""
        self.faults: dict[str, Fault] = {}
        """By source index, or by quoted name where no plan could be made."""
        self._dispatchers: dict[Planner, dict[str, Dispatcher]] = {}
        """For each name, by route key."""
        self._learners: dict[Planner, Learner] = {}
        self._filled: set[str] = set()
        """The unpublished destinations that have caught up with their sources."""
        self._at_fault: set[str] = set()
        """The names and indices that are at fault in this step. Other faults are forgotten."""
        for name in names:
            planner = Planner(client, name, choices)
            plan = planner.prepare()
            mistakes = [e for e in plan.faults.values() if not isinstance(e, Unavailable)]
            if mistakes and not plan.routes:
                raise mistakes[0]
            self._dispatchers[planner], self._learners[planner] = {}, Learner(planner)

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
        now, states = time.monotonic(), {}
        resting = {subject for subject, fault in self.faults.items() if now < fault.until}
        filled, self._filled, self._at_fault = self._filled, set(), set(resting)
        for planner in self._dispatchers:
            routes = self._routes(planner, filled, resting)
            for route in routes:
                with self._surviving(route.source.name):
                    if state := self._follow(planner, route):
                        states[route.source.name] = state
            self._keep_topics(planner, routes, states)
        self.states = states
        self.faults = {key: fault for key, fault in self.faults.items() if key in self._at_fault}

    def _routes(self, planner: Planner, filled: set[str], resting: set[str]) -> list[Route]:
        if (subject := repr(planner.link.name)) in resting:
            return []
        with self._surviving(subject):
            plan = planner.prepare(filled=filled, resting=resting)
            for name, error in plan.faults.items():
                self._record(name, error)
            dispatchers, keys = self._dispatchers[planner], {route.key for route in plan.routes}
            for key, dispatcher in list(dispatchers.items()):
                if key not in keys and dispatcher.follower.source.name not in self.faults:
                    dispatchers.pop(key).close()
            return plan.routes
        return []

    def _keep_topics(
        self, planner: Planner, routes: Sequence[Route], states: Mapping[str, QueueState]
    ) -> None:
        own = [states[route.source.name] for route in routes if route.source.name in states]
        if own and len(own) == len(routes) and own[-1].leading:
            with self._surviving(f"the topics of {planner.link.name}"):
                self._learners[planner].step(routes, own)

    def _follow(self, planner: Planner, route: Route) -> QueueState | None:
        state = None
        if route.settings.fields:  # Otherwise it is waiting for its first documents.
            try:
                state = self._dispatcher(planner, route).step()
            except Outdated:
                planner.forget(route.source)
                raise
        if not route.is_published and (not state or state.is_filled):
            self._filled.add(route.destination.name)
        return state

    def _dispatcher(self, planner: Planner, route: Route) -> Dispatcher:
        known = self._dispatchers[planner].get(route.key)
        if known and known.epoch == route.settings.epoch:
            known.follower.route = route
            return known
        if known:
            known.close()
        where = planner.link.alias if route.settings.copy_of else "place"
        log.info(
            "Following %s: %s, in %s.", route.source.name, ", ".join(route.settings.fields), where
        )
        dispatcher = Dispatcher(Follower(self.client, route), self.broker)
        self._dispatchers[planner][route.key] = dispatcher
        return dispatcher

    @contextmanager
    def _surviving(self, subject: str) -> Iterator[None]:
        """After an error, back off from one name or index and let the others go on."""
        try:
            with self.broker.errors():
                yield
        except IndexerError as error:
            self._record(subject, error)
        else:
            if subject in self.faults and subject not in self._at_fault:
                log.info("Following %s again.", subject)

    def _record(self, subject: str, error: IndexerError) -> None:
        said, failures, _ = self.faults.get(subject, Fault())
        if str(error) != said:
            log.warning("Waiting on %s: %s", subject, error)
        self.faults[subject] = Fault(
            str(error), failures + 1, time.monotonic() + BACKOFF.pause(failures)
        )
        self._at_fault.add(subject)
