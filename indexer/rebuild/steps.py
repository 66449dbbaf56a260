"""The steps of a rebuild in place, in order."""

import logging
import math
import time
from dataclasses import replace
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes.feed import read_shards
from indexer.cluster import disk, stored
from indexer.cluster.catalog import Index, describe, is_pattern
from indexer.cluster.client import connect
from indexer.cluster.creation import ACTIVE_SETTINGS
from indexer.cluster.errors import server_errors
from indexer.cluster.routes import Route, reloaded
from indexer.cluster.settings import CopyOf, save
from indexer.core import config
from indexer.core.errors import IndexerError
from indexer.enrichment.choices import Choices
from indexer.enrichment.planner import Planner
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.progress import Progress, ProgressFile
from indexer.enrichment.reindex import LocalRun, Report, no_report
from indexer.rebuild.guard import Guard
from indexer.rebuild.switch import SETTLE_SECONDS, Switch
from indexer.rebuild.tombstones import Tombstones
from indexer.sinks import layout, safety
from indexer.sinks.definition import Definition
from indexer.sinks.sink import Tally

log = logging.getLogger(__name__)

CLOSING_PASSES = 20
QUICK_PASS, SLOWEST_PASS = 0.3, 5.0
"""In seconds. The pass under the write block will take about as long as the one before it."""
BARELY_FASTER = 0.7
"""A pass that takes over this share of the time of the one before shows that more won't help."""
PAUSES = 3
"""The block is lifted and set again, up to this often, if the last pass finds deletes."""
WHILE_FILLING = {"index.gc_deletes": "-1"}
"""A document can come back after a delete under a lower version, so deletes are not remembered."""


class RebuildResult(NamedTuple):
    new: str
    kept: str
    """The name that the old index has now."""
    documents: int
    pause: float
    """The seconds for which writes were refused."""
    tally: Tally


class Rebuild:
    """Constructing one checks everything that can be checked, and `run` does the work."""

    def __init__(
        self, server: config.Server, name: str, choices: Choices, *, dry_run: bool = False
    ) -> None:
        self.server, self.name = server, name
        self.client = client = connect(server)
        _only_index(client, name)
        for earlier in [] if dry_run else Switch.abandoned(client, name, "paused"):
            log.warning("Lifting the write block that an earlier rebuild left.")
            earlier.clean_up(client)
        self.old = old = _only_index(client, name)
        if blocks := [k for k, v in old.server_settings.items() if ".blocks." in k and v == "true"]:
            raise IndexerError(f"{old.name} has {blocks[0]} set: lift that block first.")
        self.planner = Planner(client, name, replace(choices, in_place=True))
        if (plan := self.planner.plan()).faults:
            raise plan.faults[old.name]
        self.switch = Switch.new(name)
        self.kept = self.switch.backup if name == old.name else old.name
        settings = plan.routes[0].settings
        # An index from format 1 lists no names, so that later indices beside it are only read.
        has_names = choices.in_place or (old.settings and old.settings.in_place_for)
        names = (*settings.in_place_for, self.switch.copy) if has_names else ()
        self._final_settings = replace(
            settings, in_place_for=tuple(n for n in names if n != old.name or n == name)
        )
        copy_of = CopyOf(
            name=name,
            alias="",
            index=old.name,
            uuid=old.uuid,
            histories=[shard.history for shard in read_shards(client, old)],
            definition=vars(choices.definition or Definition()),
            replaces_source=True,
        )
        filling = replace(settings, copy_of=copy_of)
        self.route = Route(old, layout.successor_index(old, filling, self.switch.copy), filling)
        safety.require_safe_in_place(self.route.destination, settings)

    def run(self, pool: LocalPool | None = None, report: Report = no_report) -> RebuildResult:
        client, switch, tally = self.client, self.switch, Tally()
        for earlier in Switch.abandoned(client, self.name, "unfinished"):
            log.warning("Discarding %s, the copy of an unfinished rebuild.", earlier.copy)
            earlier.clean_up(client)
        disk.require_room(client, [self.route])
        self.planner.merger.store_lists()
        if topics := self.planner.first_topics([self.route]):
            self._final_settings = topics.applied_to(self._final_settings)
            filling = topics.applied_to(self.route.settings)
            self.route = Route(
                self.old, layout.successor_index(self.old, filling, switch.copy), filling
            )
        settings = self._final_settings
        is_internal = settings.versions == "internal" or settings.internal_versions
        tombstones = Tombstones(client, self.old)
        with Guard(self.server, switch) as guard:
            try:
                route = self._create()
                on_deleted = None if is_internal else tombstones.add
                run = LocalRun(client, route, tally, pool=pool, on_deleted=on_deleted)
                run.catch_up(report)
                if wait := 0 if is_internal else tombstones.seconds_to_wait():
                    log.info("Waiting %.0f s, until earlier deletes need not be remembered.", wait)
                deadline = time.monotonic() + wait
                while time.monotonic() < deadline:
                    run.catch_up()
                    tombstones.ask()
                    time.sleep(0.2)
                self._shorten_passes(run, tombstones)
                guard.start_clock()
                documents, pause = self._cut_over(run, tombstones)
            finally:
                time.sleep(SETTLE_SECONDS)
                switch.clean_up(client)
                guard.dismiss()
        if self.name != self.old.name and self.old.name.startswith(self.name):
            with server_errors():  # Or a search of NAME* would find each document twice.
                client.indices.put_settings(index=self.old.name, settings={"index.hidden": True})
        log.info("%s now stands for %s.", self.name, switch.copy)
        return RebuildResult(switch.copy, self.kept, documents, pause, tally)

    def _create(self) -> Route:
        """Create the new index. Pipelines and policies must not act on it until it is live."""
        future = self.route.destination
        passive = {
            k: v for k, v in future.server_settings.items() if not k.startswith(ACTIVE_SETTINGS)
        }
        new = self.switch.create(
            self.client, settings=passive | WHILE_FILLING, mappings=future.mapping
        )
        return replace(self.route, destination=new)

    @server_errors()
    def _shorten_passes(self, run: LocalRun, tombstones: Tombstones) -> None:
        """Leave as little as possible to do while writes are blocked."""
        if self.name == self.old.name:
            self.client.indices.flush(index=self.old.name)  # Or the clone would have to.
        took = math.inf
        for _ in range(CLOSING_PASSES):
            before, started = took, time.monotonic()
            run.catch_up()
            tombstones.ask()
            took = time.monotonic() - started
            if took < QUICK_PASS or before * BARELY_FASTER < took <= min(before, SLOWEST_PASS):
                return
        if took > SLOWEST_PASS:
            raise IndexerError(
                f"{self.name} changes too fast: writes would be refused for about {took:.0f} s. "
                "Nothing was changed. Rebuild it at a quieter time."
            )

    @server_errors()
    def _cut_over(self, run: LocalRun, tombstones: Tombstones) -> tuple[int, float]:
        client, new, started = self.client, run.route.destination, time.monotonic()
        for pauses_left in reversed(range(PAUSES)):
            self.switch.block(client, self.old.name)
            # A pass looks for new fields only after a write, and a field can be mapped without one.
            run.follower.follow_mapping(reloaded(client, run.route))
            run.catch_up(is_blocked=True)
            if not (tombstones.has_unasked and pauses_left):
                break
            self.switch.unblock(client, self.old.name)
            tombstones.ask()
        wanted = self.route.destination.server_settings
        late = dict.fromkeys((*WHILE_FILLING, "index.hidden"))
        late |= {k: v for k, v in wanted.items() if k in late or k.startswith(ACTIVE_SETTINGS)}
        client.indices.put_settings(
            index=new.name, settings={"index.gc_deletes": late.pop("index.gc_deletes")}
        )
        tombstones.write_to(new)
        documents = self._verified_count(new)
        save(client, new.name, self._final_settings)
        client.indices.put_settings(index=new.name, settings=late)
        done = Progress.up_to(read_shards(client, new), self._final_settings.epoch)
        self.switch.swap(client, self.name, self.old.name)
        pause = time.monotonic() - started
        ProgressFile(new.uuid).save(done)  # So that the next `reindex` need not read it all.
        return documents, pause

    def _verified_count(self, new: Index) -> int:
        stored.refresh(self.client, new)
        held, copied = stored.count(self.client, self.old), stored.count(self.client, new)
        if held != copied:
            raise IndexerError(
                f"The copy has {copied:,} documents and the original {held:,}. "
                "If documents share an id under different routing, keep the number of shards."
            )
        return copied


def _only_index(client: Elasticsearch, name: str) -> Index:
    indices = describe(client, name)
    if is_pattern(name) or len(indices) > 1 or indices[0].filter:
        raise IndexerError(
            f"{name} can stand for several indices, or for part of one: "
            "rebuild one whole index at a time, by its own name."
        )
    if indices[0].data_stream:
        raise IndexerError(
            f"{name} is part of a data stream, which cannot be swapped: "
            "change its template, roll it over and run `indexer reindex` without --rebuild."
        )
    return indices[0]
