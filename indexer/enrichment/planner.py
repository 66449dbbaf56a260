"""Planning the routes of all indices behind a name, and making the changes that they need."""

import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from elasticsearch import Elasticsearch

from indexer.cluster import disk
from indexer.cluster.catalog import Index, describe
from indexer.cluster.copies import CopyIndex, copy_indices, find_link, written_in_place
from indexer.cluster.errors import MissingIndex, Outdated
from indexer.cluster.routes import Route
from indexer.cluster.settings import IndexSettings
from indexer.core.errors import IndexerError, Unavailable
from indexer.enrichment import fields
from indexer.enrichment.choices import KEEP, Choices, SettingsMerger
from indexer.enrichment.plans import Closed, Plan, publish, set_up
from indexer.enrichment.router import Request, Router
from indexer.enrichment.topics import TopicKeeper, TopicSettings
from indexer.sinks import safety

log = logging.getLogger(__name__)


class Planner:
    """Plans for one name. The choices apply once, and later plans follow the stored settings.

    While nothing changes, a plan costs two requests, so a watcher makes one at every poll.
    """

    def __init__(self, client: Elasticsearch, name: str, choices: Choices | None = None) -> None:
        self.client, self.choices = client, choices or Choices()
        self.link = find_link(client, name, self.choices.into)
        self._is_named_by_copy = name != self.link.name
        if self._is_named_by_copy and self.choices.in_place:
            raise IndexerError(
                f"{name} is the copy of {self.link.name}: --in-place needs the source's own name."
            )
        self.merger = SettingsMerger(client)
        self._now = time.time()
        if self.choices.into:
            self.link = self.link._replace(chosen_at=self._now)
        self.router = Router(client, self.link, self.merger, now=self._now)
        self._awaiting_choices: set[str] | None = None
        """The sources that the choices have yet to be applied to. None until the first plan."""
        self.topics = TopicKeeper(client, self.link.name)
        self._chosen_topics: TopicSettings | None = None
        self._has_copied = False
        self._last: IndexSettings | None = None
        self._last_in_place: dict[str, IndexSettings] = {}
        """By UUID, the settings to store again if the application replaces `_meta`."""
        self._copy_names: list[str] = []

    def prepare(self, *, filled: Collection[str] = (), resting: Collection[str] = ()) -> Plan:
        """Plan, and make the changes that the plan needs. See `publish` and `plan`."""
        with suppress(Outdated, MissingIndex):  # Another process may have made them first.
            return self._apply(self.plan(resting), filled)
        return self._apply(self.plan(resting), filled)

    def plan(self, resting: Collection[str] = ()) -> Plan:
        """Work out and check every route, and write nothing. `resting` sources are passed over."""
        # The copy comes first. Read later, it could hold a new index that would seem obsolete.
        copies = self._copies()
        sources = self._sources(has_copy=bool(copies))
        in_place = self._in_place(sources)
        is_copied = len(in_place) < len(sources) or not sources
        if not is_copied:
            copies = []  # A copy from before --in-place is left alone, and its settings are stale.
        plan = Plan(self.link)
        self.router.forget_samples()
        if (names := [each.index.name for each in copies]) != self._copy_names:
            self._copy_names = names
            self.router.histories.clear()
        known = [s.in_place_settings for s in sources] + [each.index.settings for each in copies]
        self._last = next(filter(None, reversed(known)), self._last)

        if self.choices.enabled is False:
            in_place = [source for source in in_place if source.in_place_settings]
            plan.obsolete = copies
            if not (in_place or plan.obsolete):
                raise IndexerError(f"{self.link.name} has no copy, and no terms to remove.")
        elif is_copied and self._has_copied and not copies:
            plan.faults[self.link.alias] = IndexerError(
                f"The copy {self.link.alias} has been deleted: `indexer reindex` makes a new one."
            )
        elif is_copied:
            self._plan_copy(plan, sources, copies, resting)
        for source in in_place:
            if source.name not in resting:
                with self._isolating(plan, source):
                    stored = source.in_place_settings or self._last_in_place.get(source.uuid)
                    plan.routes.append(self.router.in_place(self._request(source), stored))
        if self._is_first_plan:
            self._raise_mistakes(plan)
        return plan

    def first_topics(self, routes: Sequence[Route]) -> TopicSettings | None:
        """Act on `--vocabulary`, or else learn if that is due. Returns None to keep the topics."""
        choice, readable = self.choices.vocabulary, [r for r in routes if r.settings.fields]
        if not routes or not routes[-1].settings.enabled:
            return None
        if not choice and not (
            readable and self.topics.is_due(readable, self.topics.shards(readable))
        ):
            return None
        return self.topics.chosen(
            routes, self.merger.options(routes[-1].settings), choice or "learn"
        )

    def adopt(self, topics: TopicSettings) -> None:
        """Have the next `prepare` give every index these topics."""
        self._chosen_topics = topics

    def is_all_in_place(self) -> bool:
        with suppress(MissingIndex):
            sources = describe(self.client, self.link.name)
            return self._in_place(sources) == sources
        return False

    def forget(self, source: Index) -> None:
        """Read this source's history again, as it may have been restored."""
        self.router.histories.pop(source.uuid, None)

    @property
    def _is_first_plan(self) -> bool:
        return self._awaiting_choices is None

    def _apply(self, plan: Plan, filled: Collection[str]) -> Plan:
        if self._is_first_plan:
            disk.require_room(self.client, (route for route in plan.routes if route.is_new))
        self.merger.store_lists()
        plan.routes = self.topics.caught_up(plan.routes)
        if self._is_first_plan and self._chosen_topics is None:
            self._chosen_topics = self.first_topics(plan.routes)
        if topics := self._chosen_topics:
            plan.routes = list(map(topics.given_to, plan.routes))
        planned, plan.routes = plan.routes, []
        for route in planned:
            with self._isolating(plan, route.source):
                if route.is_new and not self._is_first_plan:
                    disk.require_room(self.client, [route])
                plan.routes.append(set_up(self.client, route))
        if lost := [e for e in plan.faults.values() if isinstance(e, Outdated)]:
            raise lost[0]
        if _count_copied(plan.routes) == _count_copied(planned):
            publish(self.client, plan, filled)
        if any(route.is_new for route in planned) and not self._copy_names and plan.routes:
            log.warning(
                "%s holds whole documents, and the access rules of %s do not cover that name. "
                "docs/operations.md gives the roles to set.",
                *(self.link.alias, self.link.name),
            )
        self._chosen_topics = None
        self._has_copied |= any(route.settings.copy_of for route in plan.routes)
        awaiting = set(plan.faults) if self._awaiting_choices is None else self._awaiting_choices
        self._awaiting_choices = awaiting - {route.source.name for route in plan.routes}
        for route in plan.routes:
            self._last = route.settings
            if not route.settings.copy_of:
                self._last_in_place[route.source.uuid] = route.settings
        return plan

    def _copies(self) -> list[CopyIndex]:
        if self.choices.in_place:
            return []
        try:
            return [each for each in copy_indices(self.client, self.link) if self._concerns(each)]
        except IndexerError:
            # In place, it does not matter if the copy's name is taken, or hidden from this account.
            if self.is_all_in_place():
                return []
            raise

    def _concerns(self, copy: CopyIndex) -> bool:
        """Another command's unfinished rebuild concerns only `--rebuild` and `--remove`."""
        may_discard = self._is_first_plan and (
            self.choices.rebuild or self.choices.enabled is False
        )
        return not copy.is_unfinished_rebuild or copy.of.rebuilt_at == self._now or may_discard

    def _sources(self, *, has_copy: bool) -> list[Index]:
        try:
            sources = describe(self.client, self.link.name)
        except MissingIndex:
            if not has_copy:
                raise
            return []
        if ours := next((index for index in sources if index.is_ours), None):
            raise IndexerError(f"{ours.name} is one of our own indices: name its source instead.")
        return sources

    def _in_place(self, sources: Sequence[Index]) -> list[Index]:
        if self._is_named_by_copy:
            return []
        if self.choices.in_place:
            return list(sources)
        if self._last and self.link.name in self._last.in_place_for and self._last_in_place:
            return list(sources)
        chosen = written_in_place(sources, self.link)
        return [s for s in sources if s in chosen or s.uuid in self._last_in_place]

    def _plan_copy(
        self,
        plan: Plan,
        sources: Sequence[Index],
        copies: Sequence[CopyIndex],
        resting: Collection[str],
    ) -> None:
        for source in sources:
            if source.name not in resting:
                with self._isolating(plan, source):
                    own = [each for each in copies if each.of.uuid == source.uuid]
                    plan.routes.append(self.router.to_copy(self._request(source), own))
        kept = {route.destination.name for route in plan.routes}
        waiting = [s for s in sources if s.name in plan.faults or s.name in resting]
        published = {each.of.uuid for each in copies if each.is_published}
        # A source that is only briefly unavailable may be the successor of one that has gone.
        if any(s.uuid not in published and _is_temporary(plan.faults.get(s.name)) for s in waiting):
            return
        untouched = {source.uuid for source in waiting}
        plan.is_emptied = not (plan.routes or published & untouched)
        plan.obsolete = [
            each
            for each in copies
            if each.index.name not in kept and each.of.uuid not in untouched
            if each.of.uuid or not plan.is_emptied
        ]

    def _choices_for(self, source: Index) -> Choices:
        awaiting = self._awaiting_choices
        return self.choices if awaiting is None or source.name in awaiting else KEEP

    def _request(self, source: Index) -> Request:
        # The language is judged when a command starts, and whenever topics have been learnt.
        rechecks = self._is_first_plan or bool(self._chosen_topics)
        return Request(source, self._choices_for(source), self._last, rechecks)

    def _raise_mistakes(self, plan: Plan) -> None:
        """A mistake in the command, or an index that it would damage, stops the first plan."""
        for error in plan.faults.values():
            if isinstance(error, safety.Refused):
                raise error
        if wanted := self.choices.fields:
            known: list[str] = []
            has_documents = False
            for route in plan.routes:
                sample = self.router.sample(route.source) if set(wanted) - set(known) else []
                known += fields.string_fields(route.source, route.settings, sample)
                has_documents |= bool(sample)
            # A watcher waits for the documents that will bring the fields.
            if has_documents or (known and self.choices.enabled):
                fields.require_known(wanted, known)

    @staticmethod
    @contextmanager
    def _isolating(plan: Plan, source: Index) -> Iterator[None]:
        """Record one index's fault in the plan, so that the others go on."""
        try:
            yield
        except IndexerError as error:
            plan.faults[source.name] = error


def _count_copied(routes: Sequence[Route]) -> int:
    return sum(1 for route in routes if route.settings.copy_of)


def _is_temporary(fault: IndexerError | None) -> bool:
    return fault is None or (isinstance(fault, Unavailable) and not isinstance(fault, Closed))
