"""The steps of a rebuild, in order."""

import dataclasses
import functools
import logging
import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.cluster.catalog import Index, describe
from indexer.cluster.client import connect
from indexer.cluster.errors import server_errors
from indexer.core import config
from indexer.core.errors import IndexerError
from indexer.core.retries import with_retries
from indexer.enrichment import prepare
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.reindex import Report, reindex
from indexer.rebuild.guard import Guard
from indexer.rebuild.mirror import Mirror
from indexer.rebuild.switch import SETTLE_SECONDS, Switch
from indexer.sinks import safety
from indexer.sinks.definition import Definition
from indexer.sinks.sink import Tally

log = logging.getLogger(__name__)

ENRICHING_ROUNDS = 4
FEW_CHANGES = 500
CLOSING_PASSES = 20
QUICK_PASS, SLOWEST_PASS = 0.3, 5.0
"""Seconds. The pass under the write block will take about as long as the one before it."""
BARELY_FASTER = 0.7
HELD_BACK = ("index.final_pipeline", "index.lifecycle.", "index.plugins.index_state_management.")
"""Settings that would act on the copy: the documents have been through the pipeline already."""


class RebuildResult(NamedTuple):
    new: str
    kept: str
    """The name of the old index now."""
    documents: int
    pause: float
    """Seconds for which writes were refused."""
    tally: Tally


def _unreported(step: str) -> AbstractContextManager[Report]:
    return nullcontext(lambda done, total: None)


class Rebuild:
    """Constructing one checks everything that can be checked, and `run` does the work."""

    def __init__(
        self,
        server: config.Server,
        name: str,
        choices: prepare.Choices,
        definition: Definition,
        *,
        dry_run: bool = False,
    ) -> None:
        self.server, self.name, self.definition = server, name, definition
        self.client = client = connect(server)
        _only_index(client, name)
        for earlier in [] if dry_run else Switch.abandoned(client, name, "paused"):
            log.warning("Lifting the write block that an earlier rebuild left.")
            earlier.clean_up(client)
        self.old = _only_index(client, name)
        if blocks := [
            k for k, v in self.old.server_settings.items() if ".blocks." in k and v == "true"
        ]:
            raise IndexerError(f"{self.old.name} has {blocks[0]} set: lift that block first.")
        # The future index, judged by the documents that it will get.
        self._future = dataclasses.replace(
            self.old,
            mapping=definition.mappings_from(self.old),
            server_settings=definition.settings_from(self.old),
        )
        [(_, self.settings)] = prepare.plan(client, [self._future], choices)
        safety.require_safe(self.old, self.settings)
        self.switch = Switch.new(client, name)
        self.kept = self.switch.backup if name == self.old.name else self.old.name

    def run(
        self,
        pool: LocalPool | None = None,
        progress: Callable[[str], AbstractContextManager[Report]] = _unreported,
    ) -> RebuildResult:
        client, switch = self.client, self.switch
        for earlier in Switch.abandoned(client, self.name, "unfinished"):
            log.warning("Discarding %s, the copy of an unfinished rebuild.", earlier.copy)
            earlier.clean_up(client)
        tally = Tally()

        def enrich(step: str) -> None:
            with progress(step) as report:
                tally.update(reindex(client, switch.copy, pool=pool, report=report))

        with Guard(self.server, switch) as guard:
            try:
                with closing(self._create()) as mirror:
                    for turn in range(ENRICHING_ROUNDS):
                        with progress("Catching up" if turn else "Copying") as report:
                            changes = with_retries(functools.partial(mirror.catch_up, report))
                        if turn and changes <= FEW_CHANGES:
                            break
                        enrich("Enriching")
                    self._close_in(mirror)
                    guard.start_clock()
                    documents, pause = self._cut_over(mirror)
            finally:
                time.sleep(SETTLE_SECONDS)
                switch.clean_up(client)
                guard.dismiss()
        log.info("%s now stands for %s.", self.name, switch.copy)
        enrich("Enriching the last changes")
        return RebuildResult(switch.copy, self.kept, documents, pause, tally)

    @server_errors()
    def _create(self) -> Mirror:
        settings = self._future.server_settings
        now = {name: value for name, value in settings.items() if not name.startswith(HELD_BACK)}
        self.switch.create(self.client, settings=now, mappings=self._future.mapping)
        # An index template may have brought a final pipeline too.
        self.client.indices.put_settings(index=self.switch.copy, settings={"final_pipeline": None})
        [new] = describe(self.client, self.switch.copy)
        safety.require_safe(new, self.settings)
        prepare.apply(self.client, [(new, self.settings)])
        return Mirror(self.client, self.old, new, self.settings, self.definition)

    @server_errors()
    def _close_in(self, mirror: Mirror) -> None:
        """Leave as little as possible to do while writes are blocked."""
        if self.name == self.old.name:
            self.client.indices.flush(index=self.old.name)  # Or the clone would have to.
        took = math.inf
        for _ in range(CLOSING_PASSES):
            before, started = took, time.monotonic()
            with_retries(mirror.catch_up)
            self.client.indices.refresh(index=self.switch.copy)
            took = time.monotonic() - started
            if took < QUICK_PASS or before * BARELY_FASTER < took <= min(before, SLOWEST_PASS):
                return
        if took > SLOWEST_PASS:
            raise IndexerError(
                f"{self.name} changes too fast: writes would be refused for about {took:.0f} s. "
                "Nothing was changed. Rebuild it at a quieter time."
            )

    @server_errors()
    def _cut_over(self, mirror: Mirror) -> tuple[int, float]:
        wanted = self._future.server_settings
        late = {name: value for name, value in wanted.items() if name.startswith(HELD_BACK)}
        started = self.switch.block(self.client, self.old.name)
        mirror.catch_up(blocked=True)
        documents = mirror.verify()
        if late:
            self.client.indices.put_settings(index=self.switch.copy, settings=late)
        self.switch.swap(self.client, self.name, self.old.name)
        return documents, time.monotonic() - started


def _only_index(client: Elasticsearch, name: str) -> Index:
    indices = describe(client, name)
    if "*" in name or "," in name or name.startswith("_") or len(indices) > 1:
        raise IndexerError(
            f"{name} can stand for several indices: rebuild one at a time, by its own name."
        )
    if indices[0].data_stream:
        raise IndexerError(
            f"{name} is part of a data stream, which cannot be swapped: "
            "change its template, roll it over and run `indexer reindex` without --rebuild."
        )
    return indices[0]
