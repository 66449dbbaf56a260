"""Local processes that enrich ranges: the workers of a `reindex` that has no broker."""

import functools
import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from indexer.changes.feed import Range
from indexer.cluster.client import connect
from indexer.core import config, logs
from indexer.core.errors import IndexerError
from indexer.core.options import Device, Options
from indexer.core.pool import ProcessDied, ProcessPool, cores
from indexer.core.retries import with_retries
from indexer.enrichment.enrich import enrich
from indexer.enrichment.progress import Receipt
from indexer.models.devices import Placement, device_for
from indexer.models.gpu import GpuProcess

log = logging.getLogger(__name__)

MAX_UNEXPLAINED_CRASHES = 3
"""A run gives up after this many crashes in a row that no document accounts for."""


class FileSuspects(NamedTuple):
    """Counts attempts in one file per document, which grows by a byte with each."""

    folder: Path

    def enter(self, seq_no: int) -> int:
        with (self.folder / str(seq_no)).open("ab") as tries:
            tries.write(b".")
            return tries.tell() - 1

    def leave(self, seq_no: int) -> None:
        (self.folder / str(seq_no)).unlink()

    def open_tries(self) -> int:
        return sum(tries.stat().st_size for tries in self.folder.iterdir())


class LocalPool(ProcessPool):
    """Enriches ranges in child processes. A range that `close` cuts short is done again later."""

    def __init__(
        self,
        server: config.Server | None = None,
        *,
        jobs: int | None = None,
        device: Device = "auto",
    ) -> None:
        super().__init__(logs.configure)
        self._server, self._jobs, self._device = server or config.server(), jobs, device
        self._gpu = GpuProcess()

    def run(
        self, ranges: Iterable[Range], options: Options, *, patience: float | None = None
    ) -> Iterator[Receipt]:
        """`patience` is how many seconds a range is retried for during an outage."""
        placement = device_for(options, self._device)
        device = self._gpu.start() if placement == "cuda" else placement
        task = functools.partial(self._enrich_range, device=device, patience=patience)
        return self.map(task, ranges, jobs=self._jobs or cores())

    def close(self) -> None:
        super().close()
        self._gpu.close()

    def _enrich_range(self, work: Range, device: Placement, patience: float | None) -> Receipt:
        attempt = functools.partial(self.call, _enrich, self._server, work, device, patience)
        with suppress(ProcessDied):
            return attempt(None)
        with tempfile.TemporaryDirectory() as folder:
            suspects, unexplained = FileSuspects(Path(folder)), 0
            while unexplained < MAX_UNEXPLAINED_CRASHES:
                before = suspects.open_tries()
                with suppress(ProcessDied):
                    receipt = attempt(suspects)
                    log.warning("A process died, so its documents were extracted one at a time.")
                    return receipt
                unexplained = 0 if suspects.open_tries() > before else unexplained + 1
        raise IndexerError("Processes keep dying, most likely for lack of memory: lower --jobs.")


_connected = functools.cache(connect)


def _enrich(
    server: config.Server,
    work: Range,
    device: Placement,
    patience: float | None,
    suspects: FileSuspects | None,
) -> Receipt:
    return with_retries(
        lambda: enrich(_connected(server), work, device=device, suspects=suspects), seconds=patience
    )
